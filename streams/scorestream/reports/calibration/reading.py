"""What `calibrate` reads: the labelled traces one by one, and all the traces only as sums."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime
from itertools import groupby
from math import fsum
from operator import itemgetter
from typing import NamedTuple

import orjson

from scorestream.postgres.statements import statements
from scorestream.reports.labels import QUEUE_KEY, SHUFFLED, grade_sql
from scorestream.reports.matching import Matching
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
    grades: dict[str, float]
    """Its grade in each metric, by the folded name."""
    labels: list[Label]

    @property
    def label(self) -> float:
        """A trace counts once, however many people labelled it."""
        return fsum(each.grade for each in self.labels) / len(self.labels)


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
    return [
        Labelled(urn, time, tuple(group), _grades(metrics), [Label(*row[6:]) for row in own])
        for (urn, time, *group, metrics), own in groupby(rows, itemgetter(slice(6)))
    ]


def _grades(metrics: str) -> dict[str, float]:
    """Of two spellings, the first in order wins, as it does in `grade_sql`."""
    scores = sorted(orjson.loads(metrics).items(), reverse=True)
    return {folded(name): (score + 1) / 2 for name, score in scores if score is not None}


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
    grades = (grade_sql(matching, each) for each in judges.values())
    totals = "".join(f", scorestream.count_and_sum({grade}) AS g{at}" for at, grade in enumerate(grades))
    rows = matching.dicts(_SQL["totals"], TOTALS=totals, CUTS=matching.bind(list(cuts)))
    graded = {name: sum(int(row[f"g{at}"][0]) for row in rows) for at, name in enumerate(judges)}
    means = {name: fsum(row[f"g{at}"][1] for row in rows) / graded[name] for at, name in enumerate(judges)}
    groups = Counter[tuple[str, str | None]]()
    for row in rows:
        groups.update({(field, row[field]): row["traces"] for field in GROUP_FIELDS})
    before = {cut: sum(row["traces"] for row in rows if row["part"] <= at) for at, cut in enumerate(cuts)}
    return Population(sum(row["traces"] for row in rows), graded, means, groups, before)
