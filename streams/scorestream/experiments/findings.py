"""What an experiment's report means for CI: its exit status, and its findings in words."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from scorestream.decimals import decimals
from scorestream.runs.comparison import Change, ComparedTask, RunTasksReply, TaskSide
from scorestream.spans.values import as_text

PASSED, WORSE, COULD_NOT_TELL = 0, 1, 2
_CAUSES_NAMED = 3
_SURE_TRIALS = 3


class Finding(NamedTuple):
    exit_code: int
    summary: str


def finding_of(found: RunTasksReply, max_regressions: int) -> Finding:
    """A regression that is sure outweighs the tasks that could not be told."""
    counts, tasks, against = found["counts"], found["tasks"], found["against"]
    worse = f"{_tasks(counts['regression'])} of {len(tasks):,} got worse than in {against}"
    if counts["regression"] > max_regressions:
        return Finding(WORSE, f"{worse}.")
    if counts["unknown"]:
        causes = Counter(task["why"] or "" for task in tasks if task["verdict"] == "unknown").most_common(_CAUSES_NAMED)
        some = f"{_tasks(counts['unknown'])} of {len(tasks):,}"
        return Finding(COULD_NOT_TELL, f"Could not tell for {some}. {' '.join(cause for cause, _ in causes)}")
    if against and counts["unpaired"] == len(tasks):
        return Finding(COULD_NOT_TELL, f"Could not tell: {found['run']} and {against} share no task.")
    if not counts["regression"] and all(task["after"]["lost"] == len(task["after"]["scores"]) for task in tasks):
        return Finding(COULD_NOT_TELL, f"Could not tell: no try gave an answer. {tasks[0]['after']['reason']}")
    if not against:
        return Finding(PASSED, f"Scored {_tasks(len(tasks))}. Compare a later run with --against {found['run']}.")
    allowed = f"{worse}, which --max-regressions allows."
    return Finding(PASSED, allowed if counts["regression"] else f"No task got worse than in {against}.")


def figure_lines(found: RunTasksReply) -> Iterator[str]:
    yield from _changed("Score", found["score"], "{:z.3f}", 1, is_relative=False)
    if found["difference"] is not None and found["low"] is not None and found["high"] is not None:
        low, high = decimals(found["low"], 3), decimals(found["high"], 3)
        yield (
            f"Paired difference: {found['difference']:+z.3f} (95% interval {low} to {high}) over "
            f"{_tasks(found['pairs'])}, {found['wins']:,} up and {found['losses']:,} down"
        )
    yield from _changed("Cost of a try", found["cost_usd"], "${:.4g}", 1)
    yield from _changed(
        "Time of a try", found["duration_ms"], "{:.3f} s", 1000, (found["duration_ms"]["before"] or 0) >= 10
    )
    if lost := sum(task["after"]["lost"] for task in found["tasks"]):
        yield f"Tries that crashed, timed out or gave no answer: {lost:,}"
    if found["against"] and found["counts"]["unpaired"]:
        yield f"Not compared, since they are new or changed: {_tasks(found['counts']['unpaired'])}"
    if found["not_tried"]:
        yield f"In {found['against']} but not in this file: {_tasks(found['not_tried'])}"
    baselines = (task["before"] for task in found["tasks"] if task["verdict"] in ("regression", "flaky"))
    if (fewest := min((len(side["scores"]) for side in baselines if side), default=_SURE_TRIALS)) < _SURE_TRIALS:
        yield (
            f"{found['against']} has only {'one try' if fewest == 1 else f'{fewest} tries'} of a task that looks "
            f"worse, and may have been lucky: a baseline with --trials {_SURE_TRIALS} is surer."
        )


def _changed(name: str, change: Change, form: str, unit: int, is_relative: bool = True) -> Iterator[str]:
    before, after = change["before"], change["after"]
    if after is not None:
        share = f" ({after / before - 1:+z.0%})" if before and is_relative else ""
        figures = (form.format(each / unit) for each in (before, after) if each is not None)
        yield f"{name}: {' -> '.join(figures)}{share}"


def headline(task: ComparedTask) -> str:
    before, after = task["before"], task["after"]
    if task["verdict"] == "unknown":
        return task["why"] or ""
    tries = f", and its tries scored {', '.join(map(_score, after['scores']))}" if len(after["scores"]) > 1 else ""
    return f"{_score(before['score']) + ' -> ' if before else ''}{_score(after['score'])}{tries}"


def detail_lines(task: ComparedTask, found: RunTasksReply) -> Iterator[tuple[str, str]]:
    """Labels and texts: the input, both answers and the reasons."""
    if task["input"] is not None:
        yield "input", as_text(task["input"])
    sides: list[tuple[str, TaskSide | None]] = [(found["against"] or "", task["before"]), (found["run"], task["after"])]
    for name, side in sides:
        if side and side["output"] is not None:
            yield name, as_text(side["output"])
    for line in (task["after"]["reason"] or "").splitlines():
        yield "reason", line
    yield "trace", task["after"]["trace_urn"]


def _score(score: float | None) -> str:
    return "-" if score is None else decimals(score, 2)


def _tasks(count: int) -> str:
    return f"{count:,} task{'s' * (count != 1)}"
