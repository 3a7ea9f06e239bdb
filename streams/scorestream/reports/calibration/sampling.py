"""Which labels may stand for all the traces, and signs that they cannot."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np

from scorestream.reports.calibration.agreement import Grades
from scorestream.reports.calibration.inference import FEWEST_LABELS, is_uneven
from scorestream.reports.calibration.reading import GROUP_FIELDS, Label, Labelled, Population


def keeping(traces: Sequence[Labelled], wanted: Callable[[Label], bool]) -> list[Labelled]:
    """The traces that have a wanted label, with those labels only."""
    return [
        trace if kept == trace.labels else trace._replace(labels=kept)
        for trace in traces
        if (kept := list(filter(wanted, trace.labels)))
    ]


class Sample(NamedTuple):
    traces: list[Labelled]
    left_out: dict[str, int]
    """How many labels are not in it, from the queue `disagree`, on `chosen` traces, and `published` elsewhere."""
    is_assumed: bool
    """Whether it holds labels from other publishers, of which we cannot know how they were chosen."""


def random_sample(traces: Sequence[Labelled]) -> Sample:
    """Other publishers' labels count only until the random queue has given enough of its own."""
    kinds, counts = {"random"}, Counter(_kind(label) for trace in traces for label in trace.labels)
    kept = keeping(traces, lambda label: _kind(label) in kinds) if counts["random"] else []
    if len(kept) < FEWEST_LABELS:
        kinds.add("published")
        kept = keeping(traces, lambda label: _kind(label) in kinds)
    left_out = {kind: 0 if kind in kinds else counts[kind] for kind in ("disagree", "chosen", "published")}
    return Sample(kept, left_out, "published" in kinds and counts["published"] > 0)


def _kind(label: Label) -> str:
    if label.origin is None:
        return "published"
    return label.origin if label.origin in ("random", "disagree") else "chosen"


def cuts_of(sample: Sequence[Labelled]) -> list[datetime]:
    """The times at which to compare the sample with all the traces: its quartiles, and just past its last."""
    times = sorted(trace.timestamp for trace in sample)
    if not times:
        return []
    return sorted({*(times[len(times) * quarter // 4] for quarter in range(4)), times[-1] + timedelta(microseconds=1)})


def unevenness(sample: Sequence[Labelled], everyone: Population) -> str | None:
    """A sentence on the group that the sample misrepresents most, if one is beyond chance."""
    groups = list(_groups(sample, everyone))
    gaps = [
        (abs(labelled / len(sample) - traces / everyone.traces), words, labelled, traces)
        for words, labelled, traces in groups
        if is_uneven(labelled, len(sample), traces / everyone.traces, len(groups))
    ]
    if not gaps:
        return None
    _, words, labelled, traces = max(gaps)
    return (
        f"The labels are not a random sample of these traces, so the estimate may be wrong: traces {words} are "
        f"{traces / everyone.traces:.0%} of all and {labelled / len(sample):.0%} of the labelled. "
        "Label more from the random queue, or narrow the agent or the period."
    )


def _groups(sample: Sequence[Labelled], everyone: Population) -> Iterator[tuple[str, int, int]]:
    labelled, times = Counter[tuple[str, str | None]](), sorted(trace.timestamp for trace in sample)
    for group, count in Counter(trace.group for trace in sample).items():
        labelled.update(dict.fromkeys(zip(GROUP_FIELDS, group, strict=True), count))
    for (field, value), traces in everyone.groups.items():
        yield "without an outcome" if value is None else f"with {field} = {value}", labelled[field, value], traces
    for cut, traces in everyone.before.items():
        yield f"from before {cut:%Y-%m-%d %H:%M %Z}", bisect_left(times, cut), traces


def follows_the_labels(judge: str, sample: Grades, everyone: Population) -> bool:
    """Whether the judge grades labelled traces more often than others. Its mean then says little of the others.

    `sample` has its grade of each trace in the sample.
    """
    graded, share = int(np.sum(~np.isnan(sample))), everyone.graded[judge] / everyone.traces
    return graded > share * len(sample) and is_uneven(graded, len(sample), share, 1)
