"""From a FeedbackResult, or its fields, to the EVALUATOR signal that carries it."""

import asyncio
import concurrent.futures
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from scorestream_client.errors import InvalidEvent, describe
from scorestream_client.json_bytes import canonical, digest
from scorestream_client.publishing.encoding import fields_of
from scorestream_client.publishing.iterators import without_iterators
from scorestream_client.trimming import as_json, cut, size
from scorestream_schemas import FeedbackCall, FeedbackResult, FeedbackSource, ResultStatus
from scorestream_schemas.evaluations import AS_GIVEN
from scorestream_schemas.fields import clamped
from scorestream_schemas.limits import SCORES_BYTES

Given = FeedbackResult | concurrent.futures.Future[FeedbackResult] | asyncio.Future[FeedbackResult] | str | None

_OF_THE_SIGNAL = ("confidence", "comment", "timestamp", "session_id", "step_id")
_CALLS_BYTES = 800_000
_ANY_TRACE = {"trace_urn": "any"}
"""A FeedbackResult needs a trace, so a session's result is checked with this one."""


def signal_fields(given: Given, keywords: Mapping[str, Any]) -> dict[str, Any]:
    """Waits for a Future, and passes on its exception. Raises InvalidEvent."""
    if unknown := keywords.keys() - {*FeedbackResult.model_fields, *_OF_THE_SIGNAL}:
        raise InvalidEvent(
            f"{min(unknown)}: is not an argument of add_feedback, which needs trace_urn, name and result"
        )
    fields = _fields(given) | {name: value for name, value in without_iterators(keywords).items() if value is not None}
    result = _checked(fields if fields.get("trace_urn") or "session_id" not in fields else fields | _ANY_TRACE)
    step = [str(fields["step_id"])] if "step_id" in fields else []
    score = result.result
    if score is None and result.multi_result:
        score = sum(result.multi_result.values()) / len(result.multi_result)
    if (score is None) == (result.category is None):
        raise InvalidEvent("result: is required, as a number from 0 to 1, or else a category, but not both")
    signal = {name: fields.get(name) for name in ("trace_urn", "tenant_id", "actor_urn", *_OF_THE_SIGNAL)} | {
        "id": "feedback:" + digest(canonical((result.name, result.actor_urn, *step))),
        "feedback_source": FeedbackSource.EVALUATOR,
        "metric": result.name,
        "calls": _fitted(result.calls) or None,
    }
    signal["timestamp"] = signal["timestamp"] or keywords.get("last_ts")
    if score is None:
        return signal | {"value": result.category}
    as_given = {"result": score, "multi_result": result.multi_result, "higher_is_better": result.higher_is_better}
    signal["metadata"] = {AS_GIVEN: as_given}
    if result.higher_is_better is None:  # A `value` takes its direction from the [metrics] settings.
        return signal | {"value": score, "scale": (0, 1)}
    return signal | {"score": 2 * score - 1 if result.higher_is_better else 1 - 2 * score}


def _fields(given: object) -> dict[str, Any]:
    if isinstance(given, asyncio.Future) and not given.done():
        raise InvalidEvent("result: is an asyncio Future that has not finished, so await it first")
    if isinstance(given, concurrent.futures.Future | asyncio.Future):
        given = given.result()
    if isinstance(given, FeedbackResult):
        return fields_of(given)
    if given is None or isinstance(given, str):
        return {"trace_urn": given}
    raise InvalidEvent(f"trace_urn: must be a string, a FeedbackResult or its Future, not {type(given).__name__}")


def _checked(fields: dict[str, Any]) -> FeedbackResult:
    readable = dict(fields)
    readable["result"] = _fraction(fields.get("result"))
    if isinstance(scores := fields.get("multi_result"), dict):
        readable["multi_result"] = {key: _fraction(score) for key, score in scores.items()}
    if isinstance(calls := fields.get("calls"), list | tuple):
        readable["calls"] = [_parts_as_json(call) for call in calls]
    try:
        result = FeedbackResult.model_validate(readable)
    except ValidationError as error:
        raise InvalidEvent(describe(error)) from None
    if result.status is not ResultStatus.DONE:
        why = f" ({result.error.splitlines()[0]})" if result.error else ""
        raise InvalidEvent(f"status: is {result.status}{why}, and only a done result has a score")
    if size(result.multi_result) > SCORES_BYTES:
        raise InvalidEvent(f"multi_result: is larger than {SCORES_BYTES:,} bytes")
    return result


def _fraction(score: Any) -> object:
    """Also reads a boolean, a Decimal or NumPy's numbers. What is no number is left for the model to refuse."""
    return clamped(float(score), 0.0, 1.0) if hasattr(score, "__float__") else score


def _parts_as_json(call: object) -> object:
    if not isinstance(call, dict):
        return call
    return call | {part: as_json(call[part]) for part in ("args", "meta") if part in call}


def _fitted(calls: list[FeedbackCall]) -> list[dict[str, Any]]:
    """Cut large `args` and `meta`, so that the signal fits in a message."""
    sent = [{"args": call.args, "ret": call.ret, "meta": call.meta} for call in calls]
    if size(sent) <= _CALLS_BYTES:
        return sent
    share = _CALLS_BYTES // len(sent) // 2
    return [call | {"args": cut(call["args"], share), "meta": cut(call["meta"], share)} for call in sent]
