"""The replies that are no report's, for the OpenAPI document. A later release may add fields. Null means unknown."""

from pydantic import BaseModel, Field

from scorestream_schemas import Reward


class Refusal(BaseModel):
    detail: str


class Fault(BaseModel):
    loc: list[str | int] = Field(
        description='Where it is, such as ["body", 3, "score"] for the fourth event of a list.'
    )
    msg: str
    type: str


class Invalid(BaseModel):
    detail: list[Fault]


class LeftOut(BaseModel):
    field: str
    events: int = Field(description="How many events have this key.")
    index: int = Field(description="The place of the first of them in the list, from 0.")
    reason: str = Field(description="Why it was not read, with the field that may be meant.")


class Accepted(BaseModel):
    accepted: int = Field(description="How many events Kafka has taken.")
    left_out: list[LeftOut] = Field([], description="Keys that name no field. Absent if there are none.")


class StillWaiting(BaseModel):
    detail: str = Field(description="Why rewards are missing, if that is known, or what to check.")
    waiting_judges: list[str] = Field(description="A sentence for each judge that waits, as for its provider.")
    trace_urns: list[str] = Field(description="The outcomes' ids, to send them again with.")
    rewards: list[Reward | None] = Field(description="The rewards so far, in order. Null for one that has not come.")
