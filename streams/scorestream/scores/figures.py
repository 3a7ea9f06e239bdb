"""A trace's figures, from its outcome and the tally of its other records."""

from datetime import datetime
from math import ldexp
from typing import NamedTuple

import orjson

from scorestream.scores.formula import composite_of
from scorestream.scores.kept import KeptRecord, dump_kept, with_kept
from scorestream.scores.metrics import dimension_of
from scorestream.scores.own_records import Summary
from scorestream.scores.records import Trace
from scorestream.scores.rubric import Facts, Graded, apply_rubric
from scorestream.scores.tally import Tally
from scorestream.scores.weights import ERA_BITS, ONE, EraSums, mean, means, weigh
from scorestream_client.json_bytes import encode
from scorestream_client.rules import BUILT_IN_TERMS, Rules
from scorestream_schemas import Dimension
from scorestream_schemas.enums import SOURCES

_RANGES = {
    source: (int(rule.low * ONE), int(rule.high * ONE) - int(rule.low * ONE)) for source, rule in SOURCES.items()
}
_JUDGES = ("EVALUATOR", "USER_RATING")
_NO_OUTCOME = (None,) * 7
_COPIED_FROM = Summary._fields.index("duration_ms")
_NONE_COPIED = (None,) * (len(Summary._fields) - _COPIED_FROM)

# Where each mean's sum of weights is in an era's list. Its sum of products follows.
_SCORED, _CORRECT, _COMPLETE, _EFFICIENT, _RATED, _SUMS = range(0, 12, 2)
_PLACES = {Dimension.CORRECTNESS: _CORRECT, Dimension.COMPLETENESS: _COMPLETE, Dimension.EFFICIENCY: _EFFICIENT}
_OWN_PLACES = {source: _PLACES[rule.dimension] for source, rule in SOURCES.items()}


class TraceRow(NamedTuple):
    """A row of `traces`. The fields up to `revision` are the public ones."""

    tenant_id: str
    trace_urn: str
    timestamp: datetime | None
    agent: str | None
    variant: str | None
    task_type: str | None
    group_id: str | None
    policy_version: str | None
    pattern_id: str | None
    status: str | None
    aggregate_score: float | None
    correctness: float | None
    completeness: float | None
    efficiency: float | None
    composite: float | None
    feedback_count: int
    evidence: float
    last_feedback_at: datetime | None
    grades: bytes | None
    """JSON: the grade of each term, or None without a rubric."""
    metrics: str | None
    """JSON: the mean score for each metric."""
    revision: int
    correctness_evidence: float
    satisfaction: float | None
    tally: str | None
    """The dumped Tally of the trace's rows in `records`, or None if it has none, not even a retraction."""
    first_record_at: datetime | None
    last_record_at: datetime | None
    kept: bytes | None = None
    """JSON: the records that have no row in `records`, and so no part in the three fields above."""
    duration_ms: float | None = None
    cost_usd: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    model: str | None = None
    environment: str | None = None
    tags: dict[str, str] | None = None
    offline_run: str | None = None
    error_type: str | None = None
    model_usage: dict[str, dict[str, float]] | None = None
    config_version: int | None = None
    """Of the rules that scored it. It is noted only while a `rescore` is unfinished."""
    composite_judged: bool | None = None
    correctness_judged: bool | None = None
    """Each is True where the trace is a stand-in for that figure, as stand_ins.py explains, and otherwise None."""


PUBLIC_FIELDS = TraceRow._fields[: TraceRow._fields.index("revision") + 1]


def _add_own(eras: dict[int, list[int]], outcome: Summary, rules: Rules) -> tuple[int, datetime | None]:
    """Add the records that an outcome gives its own trace. Returns their number, and the time of the newest."""
    records, last_at = outcome.records(), None
    for source, score, confidence, time in records:
        if time != last_at or confidence != 1:  # Most records share one weight, and `weigh` is slow.
            (era, weight), last_at = weigh(time, confidence, rules.scoring.half_life), time
        _add(eras, source, _OWN_PLACES[source], era, weight, weight * int(score * ONE))
    return len(records), last_at


def _add(eras: dict[int, list[int]], source: str, at: int, era: int, weight: int, product: int) -> None:
    """Add one source's weights and products to the dimension whose sums lie at `at`."""
    sums = eras.get(era) or eras.setdefault(era, [0] * _SUMS)
    sums[_SCORED] += weight
    sums[_SCORED + 1] += product
    if source == "USER_RATING":
        sums[_RATED] += weight
        sums[_RATED + 1] += product
    if at != _CORRECT:
        low, width = _RANGES[source]
        product = ((product - weight * low) << 64) // width
    sums[at] += weight
    sums[at + 1] += product


def _add_tally(eras: dict[int, list[int]], tally: Tally, rules: Rules) -> tuple[int, str | None]:
    """Add a tally to `eras`. Returns its number of records, and their mean for each metric as JSON."""
    count = 0
    metrics: dict[str, list[EraSums]] = {}
    for (source, metric, era), (records, weight, product) in tally.cells.items():
        count += records
        if metric:
            terms = metrics.setdefault(metric, [])
            if weight:
                terms.append((era, weight, product))
        at = _PLACES.get(dimension_of(source, metric, rules)) if metric and rules.metrics else _OWN_PLACES[source]
        if at is not None:
            _add(eras, source, at, era, weight, product)
    return count, orjson.dumps({name: mean(metrics[name]) for name in sorted(metrics)}).decode() if metrics else None


def grade_trace(outcome: Summary | None, tally: Tally | None, rules: Rules, facts: Facts) -> Graded | None:
    """None where the mean applies: to a trace without an outcome, and to a task type without a rubric."""
    if outcome is None or (rubric := rules.rubric_for(outcome.task_type)) is None:
        return None
    return apply_rubric(rubric, outcome, (tally.undecayed if tally else None) or {}, facts)


def _judged(tally: Tally | None, graded: Graded | None, rules: Rules) -> tuple[bool | None, bool | None]:
    """Whether a judge or a rating gave the trace its composite, and its correctness. Under a gate, only that can."""
    composite = correctness = tally is not None and any(
        weight and source in _JUDGES and dimension_of(source, metric or None, rules) is Dimension.CORRECTNESS
        for (source, metric, _), (_, weight, _) in tally.cells.items()
    )
    for term in graded.terms if graded else ():
        if term.role == "gate":
            composite = term.grade is not None and (term.term in _JUDGES or term.term not in BUILT_IN_TERMS)
    return composite or None, correctness or None


def score_trace(
    trace: Trace,
    outcome: Summary | None,
    tally: Tally | None,
    rules: Rules,
    revision: int,
    facts: Facts | None = None,
    kept: list[KeptRecord] | None = None,
) -> TraceRow:
    """A trace under a rubric needs its `facts`."""
    scoring = rules.scoring
    eras: dict[int, list[int]] = {}
    count, last_at = _add_own(eras, outcome, rules) if outcome else (0, None)
    stored = (tally.dump(), tally.first_at, tally.last_at) if tally else (None, None, None)
    if kept:
        tally = with_kept(tally, kept, rules)
    metrics = None
    if tally is not None:
        tallied, metrics = _add_tally(eras, tally, rules)
        count += tallied
        if last_at is None or (tally.last_at is not None and tally.last_at > last_at):
            last_at = tally.last_at

    aggregate, correctness, completeness, efficiency, satisfaction = means(eras, _SUMS // 2)
    evidence = correctness_evidence = 0.0
    if last_at is not None:
        unit_era, unit = weigh(last_at, 1.0, scoring.half_life)
        for era in sorted(eras):  # Floats add up the same only in the same order.
            evidence += ldexp(eras[era][_SCORED] / unit, (era - unit_era) * ERA_BITS)
            correctness_evidence += ldexp(eras[era][_CORRECT] / unit, (era - unit_era) * ERA_BITS)
    if graded := None if facts is None else grade_trace(outcome, tally, rules, facts):
        composite, grades = graded.composite, encode(graded.grades)
    else:
        composite, grades = composite_of(correctness, completeness, efficiency, scoring.weights), None
    return TraceRow._make(
        trace
        + (outcome[:8] if outcome else (tally.first_at if tally else None, *_NO_OUTCOME))
        + (
            aggregate,
            correctness,
            completeness,
            efficiency,
            composite,
            count,
            evidence,
            last_at,
            grades,
            metrics,
            revision,
            correctness_evidence,
            satisfaction,
            *stored,
            dump_kept(kept) if kept else None,
        )
        + (outcome[_COPIED_FROM:] if outcome else _NONE_COPIED)
        + ((None, *_judged(tally, graded, rules)) if outcome and outcome.status == "unknown" else (None, None, None))
    )
