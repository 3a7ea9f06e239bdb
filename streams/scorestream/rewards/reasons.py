"""The `reasons` that a Reward carries. A trainer has only Kafka, so they are how it learns of a broken set-up."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import orjson

from scorestream.postgres.connection import Connection, Row, text_columns
from scorestream.postgres.statements import statements
from scorestream.scores.metrics import folded, unscored_metrics
from scorestream.scores.records import Trace
from scorestream.scores.rubric import Reported
from scorestream.scores.store.rubrics import reported_by
from scorestream.scores.store.transactions import Transaction
from scorestream_client.rules import Rubric, Rules
from scorestream_client.trimming import cut_text

_SQL = statements(__file__)
_DETAIL_BYTES = 500
# The two errors with which an evaluation ends where a selector, or `if_exists`, finds nothing.
_UNMATCHED = re.compile(r"The selector for \w+, (\$.*), matches nothing|(\$.*) is absent from this outcome")
_NO_PROCESS = (
    "no running process has its code. Start `scorestream worker` with the settings file whose [evaluations] names its "
    "module, or run `scorestream evaluations retire`"
)

Reason = dict[str, str | None]
"""A RewardReason's fields."""


class Scored(NamedTuple):
    """A trace as its reward is frozen."""

    trace: Trace
    task_type: str
    grades: Mapping[str, float | None] | None
    """None where the mean scored it."""
    metrics: str | None
    """JSON: the mean score for each metric."""
    failed: bool
    """Whether an evaluation has made its reward null."""
    given_up: Sequence[str]
    """The judges that the reward did not wait for, because no process has them."""


class _Result(NamedTuple):
    name: str
    status: str
    error: str | None
    """The first line of its error, if it has finished."""


def reasons_for(transaction: Transaction, traces: Sequence[Scored]) -> list[list[Reason]]:
    """Each trace's reasons, in order. It reads nothing for a trace under the mean whose evaluations succeeded."""
    connection, rules = transaction.connection, transaction.rules
    rubrics = {one.trace: r for one in traces if one.grades is not None and (r := rules.rubric_for(one.task_type))}
    results: defaultdict[Trace, list[_Result]] = defaultdict(list)
    if judged := [one.trace for one in traces if one.failed or (one.trace in rubrics and rubrics[one.trace].metrics)]:
        for tenant, urn, *result in connection.tuples(_SQL["results"], text_columns(judged, 2)):
            results[tenant, urn].append(_Result(*result))
    feedbacks = {folded(name) for (name,) in connection.tuples(_SQL["feedbacks"])} if judged else set()
    reported = reported_by(
        connection, [t.trace for t in traces if t.trace in rubrics and _may_lack(t, rubrics[t.trace])]
    )
    stored = cut_text(", ".join(rules.rubrics), _DETAIL_BYTES) or None

    def of_trace(one: Scored) -> Iterator[Reason]:
        for name in one.given_up:
            yield _reason("no_judge", name, _NO_PROCESS)
        own = results.get(one.trace, [])
        if (rubric := rubrics.get(one.trace)) is None:
            yield _reason("no_rubric", one.task_type, stored)
            for result in own:
                if result.status == "failed" and not unscored_metrics(rules, [result.name]):
                    yield from _without_verdict(result, None)
            return
        yield from _of_judges(one, rubric, own, feedbacks, rules)
        if one.trace in reported:
            yield from _unreported(rubric, reported[one.trace])
        if rubric.gate and one.grades and (grade := one.grades.get(rubric.gate)) and not rubric.reaches_pass(grade):
            yield _reason("below_pass", rubric.gate, f"{rubric.pass_at:g}", "gate")

    return [list(of_trace(one)) for one in traces]


def to_store(reasons: Sequence[Reason] | None) -> list[Reason] | None:
    """The reasons without the exceptions. Those may quote a trace's text, so Postgres has them only in its results."""
    return [reason | {"detail": None} if reason["kind"] == "failed" else reason for reason in reasons or ()] or None


def with_exceptions(connection: Connection, rewards: list[Row]) -> list[Row]:
    """Rows of `rewards`, given back the exceptions that `to_store` took, for as long as their results have them."""
    failed = {
        (row["tenant_id"], row["trace_urn"], reason["name"]): reason
        for row in rewards
        for reason in row["reasons"] or ()
        if reason["kind"] == "failed"
    }
    if traces := {key[:2] for key in failed}:
        for tenant, urn, name, status, error in connection.tuples(_SQL["results"], text_columns(traces, 2)):
            if status == "failed" and error and (reason := failed.get((tenant, urn, name))):
                reason["detail"] = cut_text(error, _DETAIL_BYTES)
    return rewards


def _reason(kind: str, name: str, detail: str | None = None, role: str | None = None) -> Reason:
    return {"kind": kind, "name": name, "detail": detail, "role": role}


def _of_judges(one: Scored, rubric: Rubric, own: list[_Result], feedbacks: set[str], rules: Rules) -> Iterator[Reason]:
    """Why each metric that the rubric names has no verdict, unless it is declared as one that signals may bring."""
    results = {folded(result.name): result for result in own}
    for metric in rubric.metrics:
        key, role = folded(metric), "veto" if metric in rubric.vetoes else "gate" if metric == rubric.gate else "share"
        if key in results:
            yield from _without_verdict(results[key], role)
        elif key in map(folded, orjson.loads(one.metrics or "{}")) or (role == "share" and metric in rubric.missing):
            continue
        elif key in feedbacks:
            why = "its Feedback did not run on this outcome. See that the Feedback's `when` covers it"
            yield _reason("no_judge", metric, why, role)
        elif key not in map(folded, rules.metrics):
            why = (
                "no current Feedback has that name, and no signal gave a verdict. See `scorestream evaluations list`, "
                "or declare it in [metrics] if its verdicts come as signals"
            )
            yield _reason("no_judge", metric, why, role)


def _without_verdict(result: _Result, role: str | None) -> Iterator[Reason]:
    """A skip has a reason only if a selector or a long wait caused it. Any other is the judge's own choice."""
    if result.status == "overdue":
        yield _reason("overdue", result.name, None, role)
    if result.error is None:
        return
    if found := _UNMATCHED.match(result.error):
        kind = "unmatched" if result.status == "failed" else "skipped"
        yield _reason(kind, result.name, cut_text(found[1] or found[2], _DETAIL_BYTES), role)
    elif result.status == "failed":
        yield _reason("failed", result.name, cut_text(result.error, _DETAIL_BYTES), role)


def _may_lack(one: Scored, rubric: Rubric) -> bool:
    """Whether a grade is the one that an outcome gets for leaving a field out. Only then is the outcome read."""
    grades = one.grades or {}
    return grades.get("BUDGET") == 0 or ("PATH" in grades and not grades["PATH"] and "PATH" not in rubric.missing)


def _unreported(rubric: Rubric, reported: Reported) -> Iterator[Reason]:
    for name in rubric.budget.limits:
        if getattr(reported, name) is None:
            yield _reason("unreported", name, "BUDGET")
    if "PATH" in rubric.terms and "PATH" not in rubric.missing:
        for name, count in (("steps", reported.listed_steps), ("expected_steps", reported.expected_steps)):
            if count is None:
                yield _reason("unreported", name, "PATH")
