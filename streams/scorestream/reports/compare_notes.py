"""What a comparison's summary says beside its verdict: which traces wait, are left out, or count at another score."""

from collections.abc import Iterable
from typing import Literal

from scorestream.postgres.connection import Row
from scorestream.reports.ab_test import clearly_differ

By = Literal["variant", "agent", "policy_version", "run"]

NOUNS = {"variant": "variant", "agent": "agent", "policy_version": "policy version", "run": "run"}
UNSCORED = {"null": "with a null reward", "pending": "still waiting for one", "backfill": "from a backfill"}


def still_waiting(a: Row, b: Row) -> str | None:
    if not (count := a["pending"] + b["pending"]):
        return None
    verb = "is" if count == 1 else "are"
    return f"{some(count, 'reward')} {verb} still waiting: use --live to compare the current scores."


def unequal_shares(a: Row, b: Row) -> str | None:
    """A warning where one side has neither a score nor a stand-in for clearly more of its traces than the other."""
    out_a, out_b = (sum(side[reason] for reason in UNSCORED) - side["carried"] for side in (a, b))
    all_a, all_b = (out + side["carried"] + side["n"] for out, side in ((out_a, a), (out_b, b)))
    if not clearly_differ(out_a, all_a, out_b, all_b):
        return None
    return (
        f"Warning: {out_a / all_a:.0%} of the traces of {a['label']} have no score to compare, against "
        f"{out_b / all_b:.0%} of {b['label']}. If those are unlike the rest, the comparison is biased."
    )


def notes_on(a: Row, b: Row, by: By, live: bool) -> Iterable[str]:
    """Sentences on the traces that were left out, or that count at something other than their own reward."""
    counts = {reason: a[reason] + b[reason] for reason in UNSCORED}
    unscored, unpaired = sum(counts.values()), a.get("unpaired", 0) + b.get("unpaired", 0)
    if unscored and live:
        yield f"Left out {some(unscored, 'trace')} for having no composite."
    elif unscored:
        reasons = ", ".join(f"{count:,} {UNSCORED[reason]}" for reason, count in counts.items() if count)
        yield f"Left out {some(unscored, 'trace')} for having no reward: {reasons}."
    if unpaired:
        yield f"Left out {some(unpaired, 'trace')} with no task_id, or with a task that the other side lacks."
    if not unscored and not unpaired:
        yield "No trace was left out."
    if counts["backfill"] and not (a["n"] and b["n"]):
        yield "Use --live to count backfill too."
    for side in (a, b):
        if side["carried"]:
            judged, verb = some(side["judged"], "judged trace"), "stands" if side["judged"] == 1 else "stand"
            yield f"{judged} of {side['label']} also {verb} for {side['carried']:,} without a score."
        elif side["growth"] is None and side["scored"]:
            yield f"There is no mean for {side['label']}: most of its runs ended unknown, and none was judged or rated."
        if failed := side["failed_evaluations"]:
            yield f"An evaluation failed on {some(failed, 'trace')} of {side['label']}, counted at the live composite."
    if defaulted := a["defaulted"] + b["defaulted"]:
        yield f"{defaulted:,} of the rewards had no evidence and got the default."
    if by != "agent" and a["agent"] != b["agent"]:
        yield f"The {NOUNS[by]}s belong to different agents, {a['agent']} and {b['agent']}."


def some(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
