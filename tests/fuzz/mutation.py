"""Mutations that keep an input well formed. Changing bytes alone seldom gets past the JSON parser."""

import json
import random
import re
from itertools import product

from scorestream_schemas import ExecutionOutcome, FeedbackSignal, FeedbackSource, OutcomeStatus

_NUMBERS = """0 -0.0 1 -1 0.5 -0.5 -0.3 5 1.0 0.1 0.9999999999999999 1e-17 1e-160 1e-300 2.3e-308 5e-324 -5e-324 1e-999
    1e9 1e11 -1e11 1e15 1e308 1.7976931348623157e308 -1.7976931348623157e308 1e999 NaN 2147483647 2147483648
    9007199254740993 9223372036854775807 -9223372036854775808 18446744073709551615 18446744073709551616
    315360000 -62135596800 1769851800 1769851800001 253402300799999 1<<307*0>> 0.<<400*9>>""".split()  # noqa: SIM905
_TIMES = [
    *("0001-01-01T00:00:00Z", "0001-01-01T00:00:00+01:00", "0001-01-01T00:04:00", "0099-12-31", "1582-10-10"),
    *("1969-12-31T23:59:59.999999Z", "2016-12-31T23:59:60Z", "2026-W05-6", "20260131T0930Z", "2026-01-31T09:30:00Z"),
    *("2026-01-31T09:31:00+00:00:01.5", "2026-02-01T00:04:59Z", "9999-12-31T23:59:59.999999Z", "2026-01-06"),
]
_WORDS = [
    *(
        "",
        " ",
        "t-1",
        "t0",
        "u",
        "erased",
        "default",
        "echo",
        "up",
        "DOWN",
        "pass",
        "NULL",
        "{}",
        "%s",
        "a,b",
        "'",
        '"',
    ),
    *(
        "\\",
        "\\u0000",
        "\0",
        "\x1f",
        "pattern\x1fp",
        "\n",
        "\ud800",
        "\ufeff",
        "\uffff",
        "\U0001f600",
        "\u0130",
        "\u0663",
    ),
    *("urn:a:trace:acme:1", "urn:a:trace:\x1f:\n", "outcome:status", "stars", "toxicity", "verdict", "coverage"),
    *("latency", "<<512*x>>", "<<513*x>>", "<<200*#>>", "<<512*\x01>>", "<<16001*x>>", "<<160000*\0>>", "<<990000*x>>"),
    *FeedbackSource,
    *OutcomeStatus,
]
_STRUCTURES = [
    *("null", "true", "false", "[]", "{}", "[1, 5]", "[0, 5e-324]", "[-8e307, 8e307]", '["a", "b"]', '[""]', "[null]"),
    *("<<64*[>><<64*]>>", "<<65*[>><<65*]>>", '<<63*{"a":>>{}<<63*}>>', '[<<300*"#",>>"a"]', "[<<3000*1e308,>>1]"),
    *('{"\\u0000": 1, "\\ufffd": 2}', '[{"ret": {"": 5e-324}, "id": "c"}]', '[{"args": [], "meta": "", "ret": []}]'),
]
_FIELDS = sorted({*ExecutionOutcome.model_fields, *FeedbackSignal.model_fields, "args", "ret", "meta", "result"})
_KINDS = {
    "timestamp": [*map(json.dumps, _TIMES), *_NUMBERS[-9:]],
    **dict.fromkeys(("score", "confidence", "step_count", "reward_window_seconds", "cost_usd"), _NUMBERS),
}
_VALUES = [*_NUMBERS, *map(json.dumps, _TIMES + _WORDS), *_STRUCTURES]
_SCALAR = re.compile(rb'(?:"(\w+)": ?)?("(?:[^"\\\n]|\\.)*"(?!:)|-?\d[\d.eE+-]*|true|false|null)')
_CELL = re.compile(rb"[^,;\t\r\n]*")


def mutate(data, most_bytes, seed, mutate_bytes):
    """As libFuzzer calls it. `mutate_bytes(data, most_bytes)` is its own mutation."""
    rng = random.Random(seed)
    change = rng.choice((None, None, _value, _value, _value, _field, _field, _line, _cell))
    changed = change and change(data, rng, mutate_bytes)
    return changed if changed and len(changed) <= most_bytes else mutate_bytes(data, most_bytes)


def every_field_with_every_value():
    """One pass of these finds what a single field can do, which chance takes long to."""
    for topic, model, least in (
        (b"o", ExecutionOutcome, b'"status": "success"'),
        (b"s", FeedbackSignal, b'"feedback_source": "EVALUATOR", "value": 1, "scale": [0, 1]'),
    ):
        for field, value in product(model.model_fields, _VALUES):
            yield b'%b{"trace_urn": "t", %b, "%b": %b}' % (topic, least, field.encode(), value.encode())


def _any_value(field, rng):
    return rng.choice(_KINDS.get(field, _VALUES) if rng.random() < 0.8 else _VALUES).encode()


def _replace(data, span, new):
    return data[: span[0]] + new + data[span[1] :]


def _value(data, rng, mutate_bytes):
    if not (scalars := list(_SCALAR.finditer(data))):
        return None
    found = rng.choice(scalars)
    if found[2][:1] == b'"' and rng.random() < 0.3:
        text = mutate_bytes(found[2][1:-1], len(found[2]) + 8).decode(errors="ignore")
        return _replace(data, found.span(2), json.dumps(text).encode())
    new = _any_value((found[1] or b"").decode(), rng)
    # Everywhere at once, so that the messages of a script still name one trace or take one path.
    return (
        data.replace(found[0], data[found.start() : found.start(2)] + new)
        if rng.random() < 0.4
        else _replace(data, found.span(2), new)
    )


def _field(data, rng, _):
    if not (ends := list(re.finditer(rb"}", data))):
        return None
    field = rng.choice(_FIELDS)
    added = b', "%b": %b}' % (field.encode(), _any_value(field, rng))
    return (
        re.sub(rb"(?m)}$", lambda _: added, data)
        if rng.random() < 0.3
        else _replace(data, rng.choice(ends).span(), added)
    )


def _line(data, rng, _):
    lines = data.split(b"\n")
    lines.insert(rng.randint(1, len(lines)), rng.choice([*lines, b""]))
    return b"\n".join(lines)


def _cell(data, rng, _):
    new = rng.choice((_any_value(None, rng), _any_value(None, rng).strip(b'"'), rng.choice(_FIELDS).encode()))
    return _replace(data, rng.choice(list(_CELL.finditer(data))).span(), new)
