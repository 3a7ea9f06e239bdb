"""What `calibrate` reads: the labelled traces one by one, and all the traces only as sums."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime
from math import fsum
from typing import NamedTuple

import numpy as np
import orjson

from scorestream.postgres.connection import Connection
from scorestream.postgres.statements import statements
from scorestream.reports.calibration.agreement import Grades
from scorestream.reports.labels import QUEUE_KEY, SHUFFLED, grade_sql
from scorestream.reports.matching import Filters, Matching
from scorestream.scores.metrics import folded

_SQL = statements(__file__)

MOST_LABELLED = 20_000
GROUP_FIELDS = ("agent", "task_type", "status")


class Label(NamedTuple):
    grade: float
    is_rating: bool
    origin: str | None
    word: str | None = None
    """The value, where it was sent as a word."""


class Labelled(NamedTuple):
    trace_urn: str
    timestamp: datetime
    group: tuple[str | None, ...]
    """Its value in each of GROUP_FIELDS."""
    scores: dict[str, float | None]
    """Its score in each metric, by the name as it was sent."""
    labels: list[Label]

    @property
    def label(self) -> float:
        """A trace counts once, however many people labelled it."""
        labels = self.labels
        return labels[0].grade if len(labels) == 1 else fsum(each.grade for each in labels) / len(labels)


def labelled_traces(matching: Matching, spellings: Sequence[str]) -> list[Labelled]:
    """They come in a random order, so where there are over MOST_LABELLED, these are a random part of them."""
    rows = matching.tuples(
        _SQL["labelled"],
        LABEL=grade_sql(matching, spellings),
        SPELLINGS=matching.bind(list(spellings)),
        QUEUE_KEY=matching.bind(QUEUE_KEY),
        SHUFFLED=SHUFFLED,
        MOST=str(MOST_LABELLED),
    )
    found: dict[str, Labelled] = {}
    for row in rows:
        if (urn := row[0]) not in found:
            found[urn] = Labelled(urn, row[1], row[2:5], orjson.loads(row[5]), [])
        found[urn].labels.append(Label._make(row[6:]))
    return list(found.values())


def graded_counts(traces: Sequence[Labelled]) -> Counter[str]:
    """How many of the traces have a grade in each metric, by its folded name."""
    names = (tuple([name for name, score in trace.scores.items() if score is not None]) for trace in traces)
    counts = Counter[str]()
    for own, count in Counter(names).items():
        counts.update(dict.fromkeys(map(folded, own), count))
    return counts


def grades_of(traces: Sequence[Labelled], spellings: Sequence[str]) -> Grades:
    """Each trace's grade in a metric. Of two spellings the first wins, as it does in `grade_sql`."""
    scores: Grades = np.full(len(traces), np.nan)
    for name in spellings:
        scores = np.where(np.isnan(scores), np.array([trace.scores.get(name) for trace in traces], float), scores)
    return (scores + 1) / 2


def ungraded_agents(
    connection: Connection, tenant_id: str, task_types: Sequence[str], spellings: Sequence[str]
) -> dict[str, str]:
    """For each of the task types that has one in production, an agent that none of these metrics has ever graded."""
    asked = {"tenant_id": tenant_id, "metrics": list(spellings)}
    if not (agents := [agent for (agent,) in connection.tuples(_SQL["ungraded"], asked)]):
        return {}
    matching = Matching(connection, tenant_id, Filters())
    found = {
        name.casefold(): agent for name, agent in matching.tuples(_SQL["task_types"], AGENTS=matching.bind(agents))
    }
    return {name: found[name.casefold()] for name in task_types if name.casefold() in found}


class Population(NamedTuple):
    traces: int
    graded: dict[str, int]
    """How many traces each judge graded."""
    means: dict[str, float]
    """Each judge's mean grade, on those traces."""
    groups: Counter[tuple[str, str | None]]
    """How many traces have each value of each of GROUP_FIELDS."""
    before: dict[datetime, int]
    """How many traces are from before each cut."""


def population(matching: Matching, judges: Mapping[str, Sequence[str]], cuts: Sequence[datetime]) -> Population:
    """`judges` has each one's spellings. `cuts` must be in order."""
    grades = "".join(f", {grade_sql(matching, each)} AS g{at}" for at, each in enumerate(judges.values()))
    totals = "".join(f", scorestream.count_and_sum(g{at}) AS g{at}" for at in range(len(judges)))
    rows = matching.dicts(_SQL["totals"], GRADES=grades, TOTALS=totals, CUTS=matching.bind(list(cuts)))
    graded = {name: sum(int(row[f"g{at}"][0]) for row in rows) for at, name in enumerate(judges)}
    means = {name: fsum(row[f"g{at}"][1] for row in rows) / graded[name] for at, name in enumerate(judges)}
    groups = Counter[tuple[str, str | None]]()
    for row in rows:
        groups.update({(field, row[field]): row["traces"] for field in GROUP_FIELDS})
    before = {cut: sum(row["traces"] for row in rows if row["part"] <= at) for at, cut in enumerate(cuts)}
    return Population(sum(row["traces"] for row in rows), graded, means, groups, before)
