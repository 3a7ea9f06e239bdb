"""Why a trace has no reward, or a null one."""

from collections.abc import Mapping, Sequence
from typing import Any

from scorestream.evaluations.rubrics import rubric_metrics
from scorestream.scores.metrics import folded, unscored_metrics
from scorestream_client.rules import Rules


def why_no_reward(trace: Mapping[str, Any], own: Sequence[Mapping[str, Any]], rules: Rules) -> str | None:
    """A sentence on a trace as `explain_trace` gives it, or None if its reward is a number.

    `own` are all its results but the outside ones.
    """
    outcome, reward = trace["outcome"], trace["reward"]
    if reward is None:
        if outcome is None:
            return "No outcome has arrived, so its window has not opened."
        if outcome["backfill"]:
            return "A backfill gets no reward."
        named = rubric_metrics(rules)
        held_by = (one for one in own if not one["is_weightless"] or folded(one["name"]) in named)
        if owed := [one["name"] for one in held_by if one["status"] in ("none", "running") or one["retry_at"]]:
            return f"Not frozen yet: it waits for {_evaluations(owed)}."
        return "Not frozen yet: a worker does that once its window has ended."
    if reward["reward"] is not None:
        return None
    if absent := [
        why["name"] for why in reward["reasons"] or () if why["kind"] == "no_judge" and why["role"] != "share"
    ]:
        return f"Null: no worker ran {_evaluations(absent)}."
    if overdue := [why["name"] for why in reward["reasons"] or () if why["kind"] == "overdue"]:
        return f"Null: {_evaluations(overdue)} waited two days for a provider or the budget."
    if reward["grades"] is not None:
        return "Null: its rubric lacked the gate's evidence, or an evaluation's record, when it was frozen."
    failed = [result["name"] for result in own if result["status"] == "failed" and not result["retry_at"]]
    unscored = unscored_metrics(rules, failed)
    if counting := [name for name in failed if name not in unscored]:
        return f"Null: {_evaluations(counting)} failed for good."
    if reward["correctness"] is None:
        return "Null: no correctness record had any weight when it was frozen."
    return "Null: an evaluation had no result when it was frozen. Running it again changes only the score."


def _evaluations(names: list[str]) -> str:
    return f"the evaluation{'s' * (len(names) > 1)} {', '.join(names)}"
