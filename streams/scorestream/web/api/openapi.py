"""The parts of the OpenAPI document that FastAPI cannot see, since we read request bodies ourselves."""

from typing import Any

from fastapi import FastAPI
from pydantic.json_schema import models_json_schema

from scorestream.web.api.models import Invalid, Refusal
from scorestream_schemas import ExecutionOutcome, FeedbackSignal

REFUSALS: dict[int | str, dict[str, Any]] = {
    401: {"model": Refusal, "description": "No valid key."},
    403: {"model": Refusal, "description": "The key is for another tenant or role."},
    422: {"model": Invalid, "description": "The request breaks a rule, and changed nothing."},
    429: {"model": Refusal, "description": "The tenant's slow reads take its whole share of the server. Try again."},
    503: {"model": Refusal, "description": "Kafka or Postgres is away, or too many bodies wait. Try again."},
}


def takes(schema: dict[str, Any]) -> dict[str, Any]:
    """A route's keywords for a JSON body."""
    return {
        "openapi_extra": {"requestBody": {"required": True, "content": {"application/json": {"schema": schema}}}},
        "responses": {413: {"model": Refusal, "description": "The body is past 10 MB."}},
    }


def add_event_schemas(app: FastAPI) -> None:
    """Call it once the routes are in place."""
    generate = app.openapi

    def with_events() -> dict[str, Any]:
        document = generate()
        _, events = models_json_schema(
            [(ExecutionOutcome, "validation"), (FeedbackSignal, "validation")],
            ref_template="#/components/schemas/{model}",
        )
        document["components"]["schemas"] |= events["$defs"]
        return document

    app.openapi = with_events  # type: ignore[method-assign]
