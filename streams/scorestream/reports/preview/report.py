"""The report of `evaluations try`. It stores nothing but what a judge spends."""

from collections.abc import Sequence
from math import isclose
from typing import cast

import numpy as np

from scorestream.evaluations.feedback import Feedback
from scorestream.evaluations.judging.judge import Judge
from scorestream.evaluations.loading import feedbacks_of
from scorestream.evaluations.store.spending import StoredWorkplace
from scorestream.evaluations.trial import Trial, Tried
from scorestream.postgres.connection import Connection, Row
from scorestream.postgres.steps import OnProgress, unreported
from scorestream.reports.calibration.agreement import ROUNDING, judge_against
from scorestream.reports.preview.query import Cost, PreviewQuery, PreviewReply, TriedTrace, VersionAgreement
from scorestream.reports.preview.reading import newest_traces, readable_outcomes
from scorestream_client.query_errors import NotFound
from scorestream_client.settings import Settings
from scorestream_schemas.categories import declared_category

_OUTCOMES_AT_ONCE = 256
_FINISHED = ("done", "skipped", "failed")

_Comparable = float | str | None
"""A category, or a grade from 0 to 1 where 1 is best. None is no verdict."""


def preview(
    connection: Connection,
    tenant_id: str | None,
    query: PreviewQuery,
    settings: Settings,
    report: OnProgress = unreported,
) -> PreviewReply:
    """Blocks while the settings' version of the Feedback runs. Raises NotFound, QueryError or InvalidFeedback."""
    feedback = _named(query.name, feedbacks_of(settings, StoredWorkplace))
    rows = newest_traces(connection, tenant_id, query, feedback.definition)
    trial, tried = Trial(feedback, settings.evaluations.concurrency), list[tuple[Row, TriedTrace]]()
    for start in range(0, len(rows), _OUTCOMES_AT_ONCE):
        page = rows[start : start + _OUTCOMES_AT_ONCE]
        outcomes = readable_outcomes(connection, page)
        page = [row for row in page if (row["tenant_id"], row["trace_urn"]) in outcomes]
        verdicts = trial.run([outcomes[row["tenant_id"], row["trace_urn"]] for row in page])
        for row, new in zip(page, verdicts, strict=True):
            tried.append((row, _compared(row, new)))
            report(f"Trying {feedback.name}", len(tried), len(rows))
    if not tried:
        labelled = f", a label in {query.against}," if query.against else ""
        within = f" and the `when` of {feedback.name}" if feedback.definition.when else ""
        raise NotFound(f"No trace has an outcome that can still be read{labelled} and passes the filters{within}.")
    labels = [trace["label"] for _, trace in tried]
    olds = [_comparable(trace["old"], row["higher_is_better"]) for row, trace in tried]
    news = [_comparable(trace["new"], feedback.definition.higher_is_better) for _, trace in tried]
    return {
        "name": feedback.name,
        "version": feedback.description["version"],
        "traces": [trace for _, trace in tried],
        "differing": sum(trace["differs"] for _, trace in tried),
        "cost": cast(Cost, feedback.spent._asdict()) if isinstance(feedback, Judge) else None,
        "agreement": None
        if query.against is None
        else {"metric": query.against, "old": agreement_of(olds, labels), "new": agreement_of(news, labels)},
    }


def _named(name: str, feedbacks: Sequence[Feedback]) -> Feedback:
    known = {feedback.name: feedback for feedback in feedbacks}
    if name not in known:
        there_are = (
            f"They have: {', '.join(known)}." if known else f"Add [judges.{name}], or its module to [evaluations]."
        )
        raise NotFound(f"The settings have no judge or Feedback named {name!r}. {there_are}")
    return known[name]


def _compared(row: Row, tried: Tried) -> TriedTrace:
    verdict = tried.verdict
    old, new = row["category"] or row["result"], verdict.category or verdict.result
    is_near = isinstance(old, float) and isinstance(new, float) and isclose(old, new, abs_tol=ROUNDING)
    is_alike = row["old_status"] == verdict.status and (is_near or old == new)
    return {
        "tenant_id": row["tenant_id"],
        "trace_urn": row["trace_urn"],
        "timestamp": row["timestamp"],
        "old": old,
        "old_status": row["old_status"],
        "old_version": row["old_version"],
        "new": new,
        "new_status": str(verdict.status),
        "differs": row["old_status"] in _FINISHED and verdict.status in _FINISHED and not is_alike,
        "label": row["label"],
        "error": verdict.error,
        "calls": [{"ret": call.get("category") or call["ret"], "meta": call["meta"]} for call in tried.calls],
    }


def _comparable(given: float | str | None, higher_is_better: bool) -> _Comparable:
    return 1 - given if isinstance(given, float) and not higher_is_better else given


def agreement_of(verdicts: Sequence[_Comparable], labels: Sequence[_Comparable]) -> VersionAgreement:
    """Only a verdict of the label's own kind counts, since an older version may have given the other kind."""
    pairs = [
        pair for pair in zip(verdicts, labels, strict=True) if pair[0] is not None and type(pair[0]) is type(pair[1])
    ]
    if not pairs:
        return {"n": 0, "agreement": None, "correlation": None, "kappa": None}
    if isinstance(pairs[0][0], str):
        alike = sum(declared_category(label, [str(verdict)]) is not None for verdict, label in pairs)
        return {"n": len(pairs), "agreement": alike / len(pairs), "correlation": None, "kappa": None}
    judge, people = np.array(pairs, float).T
    found = judge_against(judge, people, is_yes_no=True)
    counts = found["confusion"]
    agreement = (counts["true_pass"] + counts["true_fail"]) / decided if (decided := sum(counts.values())) else None
    return {"n": len(pairs), "agreement": agreement, "correlation": found["correlation"], "kappa": found["kappa"]}
