"""One dead letter as people need it: what was refused, where it came from, and how to mend it."""

import json
import re
from typing import Any

from scorestream.scores.horizons import TOO_OLD
from scorestream_client.errors import MISDIRECTED
from scorestream_schemas import DeadLetter
from scorestream_schemas.fields import tenant_in

_TEXT_BYTES = 300
_VALUE_BYTES = 120
_NAME_BYTES = 512
_NEAR_BYTES = 30
_POSITION = re.compile(r"Invalid JSON: .* at (line (\d+) column (\d+))")
_ABSENT = object()
_REPLAY = (
    "run `scorestream init` with that settings file (or `scorestream rescore`, if init asks for it), "
    "and then `scorestream dead-letters replay`"
)


def tenant_of(payload: bytes) -> object:
    """The tenant that a payload names, or None if it is unreadable."""
    return _tenant(_parsed(payload))


def example_of(letter: DeadLetter, payload: bytes, *, is_input: bool, is_valid: bool) -> dict[str, Any]:
    """`is_input` is whether it came on a topic that services publish to, and `is_valid` whether it would pass now.

    `value` is the JSON of the field at fault. Whatever the payload does not give is None.
    """
    event, field = _parsed(payload), letter.reason.partition(":")[0]
    value = _at(event, field.split("."))
    sent = {"trace_urn": event.get("trace_urn"), "tenant_id": _tenant(event), "metric": event.get("metric")}
    names = {key: _cut(_bytes(name), _NAME_BYTES) if isinstance(name, str) else None for key, name in sent.items()}
    if is_valid:
        advice = "The stored rules now accept it: run `scorestream dead-letters replay`."
    elif letter.reason == TOO_OLD:
        advice = "Nothing was changed. After a replay this is as it should be. Otherwise check the publisher's clock."
    elif not is_input:
        advice = "Only workers write to this topic: send it again, to signals or outcomes."
    else:
        advice = _advice(letter.reason, field, event, names["metric"])
    return letter.model_dump(include={"partition", "offset", "arrived_at"}) | {
        **names,
        "value": None if value is _ABSENT else _cut(_bytes(json.dumps(value, ensure_ascii=False)), _VALUE_BYTES),
        "position": _position(letter.reason, payload),
        "text": _cut(payload, _TEXT_BYTES, is_whole=not letter.truncated),
        "advice": advice,
    }


def _position(reason: str, payload: bytes) -> str | None:
    """Where broken JSON breaks, with the text around that place. The parser counts its columns in bytes."""
    if not (found := _POSITION.search(reason)):
        return None
    number, column = int(found[2]), int(found[3])
    line = b"".join(payload.split(b"\n", number)[number - 1 : number])
    near = line[max(0, column - _NEAR_BYTES) : column + _NEAR_BYTES].decode(errors="ignore")
    return f"{found[1]}, in: {near}" if near else found[1]


def _advice(reason: str, field: str, event: dict[str, Any], metric: str | None) -> str:
    section = f"[metrics.{metric if re.fullmatch(r'[A-Za-z0-9_-]+', metric or '') else json.dumps(metric)}]"
    if reason in MISDIRECTED.values():
        return "Have its publisher send it to that topic. A replay would send it to this one again."
    if reason.startswith("value: is off the scale"):
        if event.get("scale") is not None:
            return "Send it again with a value that lies on its own `scale`, or with a wider `scale`."
        resend = 'Send it again with its scale, such as "scale": [1, 5]'
        return f"{resend}. Or set `scale` under {section}, {_REPLAY}." if metric else f"{resend}."
    if reason.startswith("value: needs a scale"):
        where = f"`scale` under {section}" if metric else "`default_scale` under [scoring]"
        return f'Send it again with its scale, such as "scale": [1, 5]. Or set {where}, {_REPLAY}.'
    if reason.startswith("value: is neither"):
        if metric:
            return f"Add the word to `labels` under {section}, {_REPLAY}. Or send it again as a number and `scale`."
        return "Send it again as a number with its `scale`, or with a `metric` whose `labels` have the word."
    if reason.startswith("score: must be from"):
        return 'Send it again with a score in that range, or as a `value` with its scale, such as "scale": [1, 5].'
    mend = "the message" if field == "message" else f"`{field}`"
    return f"Mend {mend} in its publisher, and send it again. No setting makes it valid, so a replay does not help."


def _parsed(payload: bytes) -> dict[str, Any]:
    """Python's own parser reads NaN and huge numbers too, which may be just what was refused."""
    try:
        event = json.loads(payload)
    except (ValueError, RecursionError):
        return {}
    return event if isinstance(event, dict) else {}


def _tenant(event: dict[str, Any]) -> object:
    if not event:
        return None
    trace_urn = event.get("trace_urn")
    return (isinstance(trace_urn, str) and tenant_in(trace_urn)) or event.get("tenant_id") or "default"


def _at(event: dict[str, Any], path: list[str]) -> Any:
    """The deepest value on this path. A reason's path may end in the name of a type, which the event does not have."""
    value = event.get(path[0], _ABSENT)
    for step in path[1:]:
        if isinstance(value, dict) and step in value:
            value = value[step]
        elif isinstance(value, list) and step.isdecimal() and int(step) < len(value):
            value = value[int(step)]
        else:
            break
    return value


def _bytes(text: str) -> bytes:
    return text.encode(errors="replace")  # JSON can spell half of a surrogate pair, which UTF-8 cannot.


def _cut(text: bytes, limit: int, is_whole: bool = True) -> str:
    if len(text) <= limit:
        return text.decode(errors="replace")
    start = text[:limit].decode(errors="replace").removesuffix("\ufffd")
    return f"{start}… (cut: {'' if is_whole else 'over '}{len(text):,} bytes in all)"
