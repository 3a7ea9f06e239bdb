"""Write the JSON Schema of every message: `python -m scorestream_schemas.export schemas/json`.

A schema accepts every event that its model does, if the fields have their exact names. It cannot state a few rules,
such as lengths in bytes and a tenant that differs from the URN's, so the models have the last word.
"""

import argparse
import json
from pathlib import Path
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from scorestream_schemas.enums import SOURCES, FeedbackSource
from scorestream_schemas.evaluations import FeedbackCall, FeedbackResult
from scorestream_schemas.events import ExecutionOutcome, FeedbackSignal
from scorestream_schemas.fields import ROUNDING_SLACK, Message, read_id
from scorestream_schemas.written import DeadLetter, FeedbackRecord, Reward, TraceScore

MODELS: dict[str, type[Message]] = {
    "outcomes": ExecutionOutcome,
    "signals": FeedbackSignal,
    "records": FeedbackRecord,
    "calls": FeedbackCall,
    "results": FeedbackResult,
    "scores": TraceScore,
    "rewards": Reward,
    "dead-letters": DeadLetter,
}
"""By topic."""

_NULL = {"type": "null"}
_NOTES = ("default", "description")


class _AsTheModelsRead(GenerateJsonSchema):
    def enum_schema(self, schema: Any) -> JsonSchemaValue:
        plain = super().enum_schema(schema)
        values = plain.pop("enum")
        return plain | {"anyOf": [{"enum": values}, _any_case(*values)]}

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        """A field that may be absent may be null."""
        plain = super().default_schema(schema)
        notes = {key: plain.pop(key) for key in _NOTES if key in plain}
        choices = plain["anyOf"] if list(plain) == ["anyOf"] else [plain]
        return notes | {"anyOf": choices if _NULL in choices else [*choices, _NULL]}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


class _AsEventsAreRead(_AsTheModelsRead):
    """Publishers may send an id as a whole number. In the messages that we write, it is always text."""

    def function_before_schema(self, schema: Any) -> JsonSchemaValue:
        plain = super().function_before_schema(schema)
        return plain | {"type": ["string", "integer"]} if schema["function"]["function"] is read_id else plain


def _any_case(*words: str) -> JsonSchemaValue:
    spelled = (
        "".join(f"[{char.upper()}{char.lower()}]" if char.isalpha() else char for char in word) for word in words
    )
    return {"pattern": f"^({'|'.join(spelled)})$"}


def _has(field: str, schema: JsonSchemaValue | None = None) -> JsonSchemaValue:
    return {"required": [field], "properties": {field: schema or {"not": _NULL}}}


def _signal_rules(properties: dict[str, JsonSchemaValue]) -> list[JsonSchemaValue]:
    """The rules that span fields. It moves the types of `value` and `scale` out of `properties`, under one of them."""
    retracted = _has("retracted", {"const": True})
    vote = [_has("actor_urn"), _has("feedback_source", _any_case(FeedbackSource.USER_RATING))]
    unless_scored = {name: {"anyOf": properties[name].pop("anyOf")} for name in ("value", "scale")}
    rules: list[JsonSchemaValue] = [
        {"anyOf": [_has("trace_urn"), _has("session_id", {"type": ["string", "integer"], "minLength": 1})]},
        {"if": _has("score"), "else": {"properties": unless_scored}},
        {"if": retracted, "then": {"anyOf": [_has("id"), {"allOf": vote}]}},
    ]
    for source, rule in SOURCES.items():
        slack = ROUNDING_SLACK * (rule.high - rule.low)
        then: JsonSchemaValue = {"properties": {"score": {"minimum": rule.low - slack, "maximum": rule.high + slack}}}
        if rule.default is None:
            then["anyOf"] = [_has("score"), _has("value"), retracted]
        rules.append({"if": _has("feedback_source", _any_case(source)), "then": then})
    return rules


def json_schema(model: type[Message]) -> JsonSchemaValue:
    is_event = model in (ExecutionOutcome, FeedbackSignal)
    schema = model.model_json_schema(schema_generator=_AsEventsAreRead if is_event else _AsTheModelsRead)
    if model is FeedbackSignal:
        schema["allOf"] = _signal_rules(schema["properties"])
    return {"$schema": _AsTheModelsRead.schema_dialect, **schema}


def export(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for topic, model in MODELS.items():
        (folder / f"{topic}.schema.json").write_text(json.dumps(json_schema(model), indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description="Write the JSON Schema of every message.")
    arguments.add_argument("folder", type=Path)
    export(arguments.parse_args().folder)
