"""A result's calls and groundedness statements, as tables. `args` and `meta` may be any JSON."""

import re
from collections.abc import Sequence
from statistics import fmean
from typing import Any, NamedTuple

from scorestream.decimals import dollars
from scorestream.evaluations.judging.workplace import Spent

COLUMNS = 8
"""The most columns that `args` and `meta` each get. Further keys share the last column."""

Scale = tuple[float, float]

_UNIT: Scale = (0, 1)
_STATEMENT_SCALES: tuple[Scale, ...] = (_UNIT, (0, 3), (0, 5), (1, 5), (0, 10), (1, 10), (0, 100))
_ON_THE_PAGE = {
    *("question", "answer", "conversation", "dialogue", "told", "documents", "tools", "error", "criteria", "task_type")
}
_OTHER = "…"
_STATEMENT = re.compile(r"STATEMENT \d+:")
_LABEL = re.compile(r"^[ \t]*(Criteria|Supporting Evidence|Score):", re.MULTILINE | re.IGNORECASE)


class Statement(NamedTuple):
    criteria: Any
    evidence: Any
    score: Any


class Call(NamedTuple):
    args: dict[str, Any]
    ret: Any
    """What it returned: its scores, or its category."""
    score: float | None
    """The mean of what it returned, on the table's `scale`. None unless that is all numbers on the scale."""
    meta: dict[str, Any]
    statements: list[Statement]


class CallTable(NamedTuple):
    arg_names: list[str]
    meta_names: list[str]
    calls: list[Call]
    scale: Scale
    statement_scale: Scale


def call_table(calls: Sequence[dict[str, Any]], scale: Scale = _UNIT, result: float | None = None) -> CallTable:
    """`scale` is the one on which an outside judge gave its result, and `result` is that from 0 to 1.

    Such a judge's calls may be on its scale, or from 0 to 1 as a Feedback's are.
    """
    returned = [_numbers(call.get("ret")) for call in calls]
    own = _likeliest((scale, _UNIT), [(result, [number for numbers in returned for number in numbers])]) or scale
    rows = []
    for call, numbers in zip(calls, returned, strict=True):
        meta, statements = _take_statements(_named(call.get("meta"), "meta"))
        score = fmean(numbers) if numbers and all(own[0] <= number <= own[1] for number in numbers) else None
        row = Call(_named(call.get("args"), "args"), call.get("category") or call.get("ret"), score, meta, statements)
        rows.append(_of_a_judge(row) if _is_a_judges(call) else row)
    scored = [
        (None if row.score is None else _fraction(row.score, own), _numbers([each.score for each in row.statements]))
        for row in rows
    ]
    scales = [_UNIT] if any(map(_is_a_judges, calls)) else [own, *_STATEMENT_SCALES]
    of_statements = _likeliest(scales, scored) or _STATEMENT_SCALES[-1]
    names = _columns([row.args for row in rows]), _columns([row.meta for row in rows])
    return CallTable(*names, rows, own, of_statements)


def _is_a_judges(call: dict[str, Any]) -> bool:
    """Whether a ready-made judge made the call, which its `usage` shows."""
    usage = _named(_named(call.get("meta"), "meta").get("usage"), "usage")
    return usage.keys() == {"model", *Spent._fields} and len(_numbers(usage)) == len(Spent._fields)


def _of_a_judge(call: Call) -> Call:
    """The page shows the conversation already, so the row leaves it out, and has room for the reasoning."""
    args = {name: value for name, value in call.args.items() if name not in _ON_THE_PAGE and value is not None}
    meta = {name: call.meta[name] for name in ("verdict", "reasoning") if name in call.meta} | call.meta
    usage = meta["usage"] | {"dollars": dollars(meta["usage"]["dollars"])}
    meta["usage"] = "{model}: {input_tokens:,} tokens in, {output_tokens:,} out, {dollars}".format(**usage)
    return call._replace(args=args, ret=call.score if call.statements else call.ret, meta=meta)


def _likeliest(scales: Sequence[Scale], groups: list[tuple[float | None, list[float]]]) -> Scale | None:
    """The scale of some groups of numbers, which judges do not state. Each group has its mean from 0 to 1, if known.

    It is the scale on which every group averages to its mean, or else the first that holds all the numbers.
    """
    groups = [(mean, numbers) for mean, numbers in groups if numbers]
    holding = [each for each in scales if all(each[0] <= min(own) and max(own) <= each[1] for _, own in groups)]
    for scale in holding:
        if all(mean is not None and abs(_fraction(fmean(own), scale) - mean) < 0.006 for mean, own in groups):
            return scale
    return holding[0] if holding else None


def _fraction(number: float, scale: Scale) -> float:
    return (number - scale[0]) / (scale[1] - scale[0])


def _named(value: Any, name: str) -> dict[str, Any]:
    return dict(value) if isinstance(value, dict) else {} if value is None else {name: value}


def _numbers(ret: Any) -> list[float]:
    items = ret.values() if isinstance(ret, dict) else ret if isinstance(ret, list) else [ret]
    return [item for item in items if isinstance(item, int | float)]


def _columns(rows: list[dict[str, Any]]) -> list[str]:
    """Returns the keys in order of appearance. In each row, it moves the keys past the limit under `_OTHER`."""
    names = list(dict.fromkeys(name for row in rows for name in row))
    if len(names) <= COLUMNS:
        return names
    kept = [name for name in names[: COLUMNS - 1] if name != _OTHER]
    for row in rows:
        if rest := {name: row.pop(name) for name in list(row) if name not in kept}:
            row[_OTHER] = rest
    return [*kept, _OTHER]


def _take_statements(meta: dict[str, Any]) -> tuple[dict[str, Any], list[Statement]]:
    """The statements of a groundedness result, and the rest of its `meta`."""
    for name in ("reasons", "explanation", "reason", "meta"):
        found = meta.get(name)
        if isinstance(found, dict) and found.keys() == {"reasons"}:
            found = found["reasons"]
        if statements := _statements(found):
            return {key: value for key, value in meta.items() if key != name}, statements
    return meta, []


def _statements(reasons: Any) -> list[Statement]:
    if isinstance(reasons, str):
        reasons = [_block(block) for block in _STATEMENT.split(reasons)[1:]]
    if not isinstance(reasons, list) or not all(isinstance(each, dict) and "criteria" in each for each in reasons):
        return []
    return [Statement(each["criteria"], each.get("supporting_evidence"), each.get("score")) for each in reasons]


def _block(text: str) -> dict[str, Any]:
    _, *parts = _LABEL.split(text)
    fields: dict[str, Any] = {
        label.lower().replace(" ", "_"): value.strip() for label, value in zip(parts[::2], parts[1::2], strict=True)
    }
    if re.fullmatch(r"\d{1,9}(\.\d+)?", fields.get("score", "")):
        fields["score"] = float(fields["score"])
    return fields
