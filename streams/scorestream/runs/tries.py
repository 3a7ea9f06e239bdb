"""Reading a run's tries at each task, with what its judges made of them."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from psycopg.rows import dict_row

from scorestream.evaluations.definitions import EXPERIMENT_TAG, RETRY_TAG
from scorestream.evaluations.reasoning import reasonings
from scorestream.evaluations.store.results import score_of
from scorestream.postgres.connection import Connection, Row
from scorestream.postgres.statements import statements
from scorestream.runs.verdicts import Ruling, Try
from scorestream.scores.metrics import folded, unscored_metrics
from scorestream_client.rules import Rules
from scorestream_client.trimming import cut, cut_text

_SQL = statements(__file__)

TASK_TAG = f"{EXPERIMENT_TAG}.task"
"""Its value is a digest of what the task asks and expects."""
_TEXT_BYTES = 10_000
_NO_JUDGE = (
    "No judge applied: add one to the settings, see that its `when` covers the task, and run `scorestream init`."
)


class Said(NamedTuple):
    """The texts of one try. They are None where they have expired."""

    input: Any = None
    output: Any = None
    error: str | None = None
    reasons: Mapping[str, str] = {}
    """By judge."""


def read_tries(
    connection: Connection, rules: Rules, tenant_id: str, run: str, execution: str | None = None
) -> dict[str, list[Try]]:
    """Each task's tries, oldest first."""
    asked = {"tenant_id": tenant_id, "run": run, "execution": execution, "tag": EXPERIMENT_TAG}
    tries: dict[str, list[Try]] = {}
    for row in connection.cursor(row_factory=dict_row).execute(_SQL["tries"], asked, prepare=False):
        tries.setdefault(row["task_id"], []).append(_try_of(row, rules))
    return tries


def _try_of(row: Row, rules: Rules) -> Try:
    tags, rubric = row["tags"] or {}, rules.rubric_for(row["task_type"])
    if rubric:
        results = [one for one in row["results"] if folded(one["name"]) in map(folded, rubric.metrics)]
    else:
        results = [one for one in row["results"] if one["confidence"] and not unscored_metrics(rules, [one["name"]])]
    rulings = {
        one["name"]: Ruling(one["feedback_definition_id"], score_of(one), one["confidence"])
        for one in results
        if one["status"] == "done" and one["result"] is not None
    }
    is_experiment, is_lost = EXPERIMENT_TAG in tags, row["status"] in ("failure", "cancelled")
    composite = row["composite"] if rubric or not is_experiment else None
    is_waiting = row["is_held"] or any(one["unfinished"] or (rubric and one["unstored"]) for one in results)
    trouble = next(_troubles(results), None) or ("Its score has not come." if is_waiting else None)
    needs_judge = is_experiment and (rubric is None or bool(rubric.metrics))
    if not trouble and (not rulings if needs_judge else composite is None):
        skips = (f"No judge applied. {one['name']!r} was skipped: {one['error']}" for one in results if one["error"])
        trouble = next(skips, _NO_JUDGE)
    return Try(
        row["trace_urn"],
        rulings,
        is_lost=is_lost,
        is_retry=RETRY_TAG in tags,
        composite=composite,
        trouble=None if is_lost else trouble,
        is_waiting=is_waiting and not is_lost,
        task_digest=tags.get(TASK_TAG),
        is_traced=row["is_traced"],
        cost_usd=row["cost_usd"],
        duration_ms=row["duration_ms"],
    )


def _troubles(results: list[Row]) -> Iterator[str]:
    """A judge that gave no verdict says nothing of the answer, so its try has no score."""
    for one in results:
        if one["status"] == "failed" or one["overdue"]:
            yield f"The judge {one['name']!r} failed. {one['error'] or ''}".strip()
        elif one["unfinished"] and one["error"]:
            yield f"The judge {one['name']!r} waits. {one['error']}"
    yield from (f"The judge {one['name']!r} has not finished." for one in results if one["unfinished"])


def read_texts(connection: Connection, tenant_id: str, urns: Collection[str]) -> dict[str, Said]:
    found, rows = {}, connection.tuples(_SQL["texts"], {"tenant_id": tenant_id, "urns": list(urns)}) if urns else []
    for urn, asked, answer, error, metas in rows:
        crash = ": ".join(filter(None, map((error or {}).get, ("type", "message"))))
        reasons = {
            name: cut_text(" ".join(reasonings({"meta": one} for one in meta)), _TEXT_BYTES)
            for name, meta in (metas or {}).items()
        }
        found[urn] = Said(cut(asked, _TEXT_BYTES), cut(answer, _TEXT_BYTES), crash or None, reasons)
    return found
