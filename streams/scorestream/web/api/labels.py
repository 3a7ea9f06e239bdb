"""The body and the reply of `POST /review`."""

from typing import Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from scorestream.reports.labels import Origin
from scorestream.review.questions import Answer
from scorestream_schemas.fields import Comment, Id


class Label(BaseModel):
    model_config = ConfigDict(extra="forbid")

    trace_urn: Id
    labels: dict[Id, Answer | None] = Field({}, description="An answer for each metric. Null takes a label back.")
    comment: Comment | None = None
    skip: bool = Field(False, description="In place of `labels`: leave the trace to other reviewers.")

    @model_validator(mode="after")
    def _one_of_them(self) -> Self:
        if self.skip == bool(self.labels):
            raise ValueError("send either labels or skip")
        return self


class Labelled(BaseModel):
    accepted: int = Field(description="How many votes Kafka has taken.")
    queue: Origin | None = Field(description="Null for a skip.")
