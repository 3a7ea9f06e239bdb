"""One run's tasks, each against the same task in another run. `experiment` and the Runs page share its verdicts."""

from collections import Counter
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Annotated, Any, NamedTuple, get_args

from pydantic import Field

from scorestream.postgres.connection import Connection
from scorestream.postgres.database import snapshot
from scorestream.reports.paired import TIE, compare_pairs
from scorestream.reports.query import Parameters, Reply
from scorestream.runs.report import find_run
from scorestream.runs.tries import Said, read_texts, read_tries
from scorestream.runs.verdicts import Judged, TaskVerdict, Try, judge_task, trials_mean
from scorestream.scores.store.transactions import current
from scorestream_client.filters import described_as
from scorestream_client.query_errors import QueryError
from scorestream_schemas.fields import Id

MARGIN = 0.1
MOST_TRIES = 200_000
MOST_TEXTS = 1_000
_VERDICTS: tuple[TaskVerdict, ...] = get_args(TaskVerdict)


class RunTasksQuery(Parameters):
    run: Id = described_as("run", "The run's name.", default=...)
    against: Id | None = Field(None, description="The run to compare it with.")
    margin: float = Field(MARGIN, ge=0, le=2, description="A task is worse if its score fell by more than this.")
    execution: Id | None = Field(
        None, description="Only the tries of this `experiment` command, by the id in its JSON."
    )
    limit: int = Field(100, ge=0, le=MOST_TEXTS, description="This many tasks, the first, have their texts.")


class TaskSide(Reply):
    score: Annotated[float | None, Field(description="The mean of its trials, from -1 to 1, without the retries.")]
    scores: Annotated[list[float | None], Field(description="Each try's, the retries too.")]
    lost: Annotated[int, Field(description="The tries that crashed, timed out, failed or gave no answer.")]
    retries: int
    is_traced: Annotated[bool, Field(description="Whether spans have joined every try that gave an answer.")]
    trace_urn: Annotated[str, Field(description="The try whose texts these are: the worst now, and the best before.")]
    output: Any
    reason: Annotated[str | None, Field(description="Its error, or else its judges' reasons, the lowest score first.")]


class ComparedTask(Reply):
    task_id: str
    verdict: TaskVerdict
    why: Annotated[str | None, Field(description="Why it is `unknown` or `unpaired`.")]
    is_waiting: Annotated[bool, Field(description="Whether a score is still to come.")]
    difference: float | None
    input: Any
    before: TaskSide | None
    after: TaskSide


class Change(Reply):
    """Means over the tasks that have the figure in both runs. Without a second run, `before` is null."""

    before: float | None
    after: float | None


class RunTasksReply(Reply):
    tenant_id: str
    run: str
    against: str | None
    margin: float
    counts: Annotated[dict[TaskVerdict, int], Field(description="How many tasks have each verdict.")]
    not_tried: Annotated[int, Field(description="The other run's tasks that this one lacks.")]
    pairs: Annotated[int, Field(description="The tasks that have a score in both runs.")]
    wins: int
    losses: int
    difference: Annotated[float | None, Field(description="The mean over the pairs of this run less the other.")]
    low: Annotated[float | None, Field(description="With `high`, its 95% interval, as in a paired `compare`.")]
    high: float | None
    score: Change
    cost_usd: Change
    duration_ms: Change
    tasks: Annotated[list[ComparedTask], Field(description="Regressions first, and the greatest fall first.")]


class _Task(NamedTuple):
    task_id: str
    before: Sequence[Try]
    after: Sequence[Try]
    judged: Judged

    @property
    def scores(self) -> tuple[float | None, float | None]:
        return trials_mean(self.before, self.judged.before), trials_mean(self.after, self.judged.after)

    @property
    def difference(self) -> float | None:
        before, after = self.scores
        return None if before is None or after is None or self.judged.verdict == "unknown" else after - before

    @property
    def shown(self) -> tuple[Try | None, Try]:
        """The baseline's best try, and this run's worst."""
        before = _ranked(self.before, self.judged.before)
        return before[-1] if before else None, _ranked(self.after, self.judged.after)[0]


def compare_tasks(connection: Connection, tenant_id: str | None, query: RunTasksQuery) -> RunTasksReply:
    """Raises NotFound, and QueryError for a run that is too large or that several tenants have."""
    with snapshot(connection):
        rules = current(connection).rules
        tenant_id = _tenant_of(connection, tenant_id, query.run)
        new, old = read_tries(connection, rules, tenant_id, query.run, query.execution), {}
        if query.against:
            old = read_tries(connection, rules, _tenant_of(connection, tenant_id, query.against), query.against)
        tasks = [_task(task_id, old.get(task_id, []), tries, query.margin) for task_id, tries in new.items()]
        tasks.sort(key=lambda one: (_VERDICTS.index(one.judged.verdict), one.difference or 0, one.scores[1] or 0))
        urns = [one.trace_urn for task in tasks[: query.limit] for one in task.shown if one]
        texts = read_texts(connection, tenant_id, urns)
    differences = [task.difference for task in tasks if task.difference is not None]
    paired, counts = compare_pairs(differences), Counter(task.judged.verdict for task in tasks)
    told, is_alone = [task for task in tasks if task.judged.verdict != "unknown"], not query.against
    return {
        "tenant_id": tenant_id,
        "run": query.run,
        "against": query.against,
        "margin": query.margin,
        "counts": {verdict: counts[verdict] for verdict in _VERDICTS},
        "not_tried": len(old.keys() - new.keys()),
        "pairs": len(differences),
        "wins": sum(each > TIE for each in differences),
        "losses": sum(each < -TIE for each in differences),
        "difference": paired.difference,
        "low": paired.low,
        "high": paired.high,
        "score": _change([task.scores for task in told], is_alone),
        "cost_usd": _change([_means(task, lambda one: one.cost_usd) for task in tasks], is_alone),
        "duration_ms": _change([_means(task, lambda one: one.duration_ms) for task in tasks], is_alone),
        "tasks": [_described(task, texts, is_alone) for task in tasks],
    }


def _tenant_of(connection: Connection, tenant_id: str | None, name: str) -> str:
    run = find_run(connection, tenant_id, name)
    if sum(step.rollouts for step in run.steps) > MOST_TRIES:
        raise QueryError(f"The run {name} has over {MOST_TRIES:,} traces: use `compare --by run --paired`.")
    return run.tenant_id


def _task(task_id: str, before: list[Try], after: list[Try], margin: float) -> _Task:
    before = [one for one in before if not one.is_retry]
    judged = judge_task(before, after, margin)
    return _Task(task_id, before if judged.before else [], after, judged)


def _ranked(tries: Sequence[Try], scores: Sequence[float | None]) -> list[Try]:
    both = sorted(zip(tries, scores, strict=True), key=lambda pair: (not pair[0].is_lost, pair[1] or 0))
    return [one for one, _ in both]


def _means(task: _Task, figure: Callable[[Try], float | None]) -> tuple[float | None, float | None]:
    before, after = (trials_mean(tries, list(map(figure, tries))) for tries in (task.before, task.after))
    return before, after


def _change(pairs: list[tuple[float | None, float | None]], is_alone: bool) -> Change:
    known = [
        (before or 0.0, after) for before, after in pairs if after is not None and (is_alone or before is not None)
    ]
    before, after = map(fmean, zip(*known, strict=True)) if known else (None, None)
    return {"before": None if is_alone else before, "after": after}


def _described(task: _Task, texts: dict[str, Said], is_alone: bool) -> ComparedTask:
    before, after = task.shown
    return {
        "task_id": task.task_id,
        "verdict": task.judged.verdict,
        "why": None if is_alone and task.judged.verdict == "unpaired" else task.judged.why,
        "is_waiting": any(one.is_waiting for one in (*task.before, *task.after)),
        "difference": task.difference,
        "input": texts.get(after.trace_urn, Said()).input,
        "before": _side(task.before, task.judged.before, before, texts) if before else None,
        "after": _side(task.after, task.judged.after, after, texts),
    }


def _side(tries: Sequence[Try], scores: list[float | None], shown: Try, texts: dict[str, Said]) -> TaskSide:
    said = texts.get(shown.trace_urn)
    return {
        "score": trials_mean(tries, scores),
        "scores": scores,
        "lost": sum(one.is_lost for one in tries),
        "retries": sum(one.is_retry for one in tries),
        "is_traced": any(one.is_traced for one in tries) and all(one.is_traced or one.is_lost for one in tries),
        "trace_urn": shown.trace_urn,
        "output": said.output if said else None,
        "reason": _reason(shown, said) if said else None,
    }


def _reason(shown: Try, said: Said) -> str | None:
    if shown.is_lost:
        return said.error or "It ended in failure."
    lowest_first = sorted(shown.rulings.items(), key=lambda pair: pair[1].score)
    lines = (
        f"{name} ({one.score:z.2f}): {said.reasons.get(name) or 'It gave no reason.'}" for name, one in lowest_first
    )
    return "\n".join(lines) or None
