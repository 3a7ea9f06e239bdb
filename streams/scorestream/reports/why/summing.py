"""Having Postgres sum the traces of two periods. Only traces with an outcome count, since the others have no fields."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from itertools import chain
from typing import Any, NamedTuple

from scorestream.postgres.connection import Connection, Row
from scorestream.postgres.statements import statements
from scorestream.reports.categories import category_names
from scorestream.reports.matching import Matching, during, scan_in_parallel
from scorestream.reports.why.causes import LEAST_SHARE, LEAST_TRACES, Cause
from scorestream.reports.why.figures import Figure
from scorestream.reports.why.periods import Bounds
from scorestream.reports.why.sums import ALL, Periods, Slice, Sums, Tallied, grown_slices
from scorestream.scores.stand_ins import ScoreSums
from scorestream.scores.store.stand_ins import SCORE_SUMS, growths
from scorestream_client.filters import CATEGORY, FIELDS, TAG, TraceFilters

_SQL = statements(__file__)

_SEARCHED = [name for name in FIELDS if name not in ("status", "error")]
"""The status and the error are part of the score, so they would explain every fall."""
_OWN_TAGS = 16
"""So many of the commonest tags are summed as columns are, since together they may make a set for each trace."""
_STEPS = 96
_METRIC_TRACES = 10_000
"""Reading a metric is slow, so the metrics of large periods come from a sample of at least about this many of each."""
_WEIGHTED = "round(sum({w}) FILTER (WHERE {x} IS NOT NULL))::bigint, sum({w} * {x}), sum({w} * {x} * {x})"


class Step(NamedTuple):
    is_later: bool
    first_at: datetime
    sums: list[Sums]


def _sums(row: Sequence[Any]) -> list[Sums]:
    return [Sums(*row[at : at + 3]) if row[at] else Sums() for at in range(0, len(row), 3)]


def _added(condition: str) -> str:
    """The SQL that adds up each field of ScoreSums, over the rows that meet the condition."""
    return ", ".join(
        f"coalesce(sum({name}) FILTER (WHERE {condition}), 0)::{'bigint' if kind is int else 'float8'}"
        for name, kind in ScoreSums.__annotations__.items()
    )


def _inside(matching: Matching, within: Slice) -> str:
    return "true" if within == ALL else matching.within(*within)


def _grouped_field(matching: Matching, columns: Mapping[str, str]) -> str:
    """The arms of a CASE that names the field by whose column a row of GROUPING SETS was grouped."""
    return " ".join(f"WHEN GROUPING({column}) = 0 THEN {matching.bind(name)}::text" for name, column in columns.items())


class Summer:
    """Use it inside one snapshot, so that its answers agree with each other."""

    def __init__(
        self,
        connection: Connection,
        tenant_id: str,
        filters: TraceFilters,
        figure: Figure,
        bounds: Bounds,
        before_scan: Callable[[], object] = lambda: None,
    ):
        self._before_scan = before_scan
        self._connection, self._tenant_id, self._figure, self._bounds = connection, tenant_id, figure, bounds
        self._filters = during(filters, bounds.before, bounds.until)
        connection.execute(_SQL["by_hash"])
        scan_in_parallel(connection)
        is_id = self._sampled_fields()
        tags = [field for field in is_id if field.startswith(TAG)]
        self._id_tags = [field.removeprefix(TAG) for field in tags if is_id[field]]
        self._own_tags = [field.removeprefix(TAG) for field in tags if not is_id[field]][:_OWN_TAGS]
        self._searched = [name for name in _SEARCHED if not is_id.get(name)] or _SEARCHED
        self._categories = _SQL["categories"].decode() if category_names(connection, tenant_id) else "NULL::jsonb"
        self._tallied = self._tally(ALL, None)
        self.large = self._grown(self._tallied)
        """The sums of the slices that are large enough to be searched."""

    def split(self, within: Slice) -> dict[Slice, Periods]:
        return self.large if within == ALL else self._grown(self._tally(within, list(self.large)))

    @property
    def knows_too_little(self) -> bool:
        """Whether a period has scores and yet no mean, since they are little but its crashes."""
        return any(
            own.scored and side.mean is None for own, side in zip(self._tallied[ALL], self.large[ALL], strict=True)
        )

    def series(self, causes: Sequence[Cause], metrics: Sequence[str]) -> list[Step]:
        """Sums through time, for each cause and then each metric. A shift in the mix is followed by its share."""
        matching = self._matching(ALL)
        score = self._figure.score(matching)
        numbers = [
            f"CASE WHEN {_inside(matching, cause.slice)} THEN {score} END"
            if cause.kind == "step"
            else f"CASE WHEN {_inside(matching, cause.slice)} THEN 1::float8 ELSE 0 END"
            for cause in causes
        ]
        weights = [self._weight(matching, cause) for cause in causes] + ["1"] * len(metrics)
        fewer = min(side.traces for side in self.large[ALL])
        sampled = f"hashtext(t.trace_urn) %% {max(1, fewer // _METRIC_TRACES)} = 0"
        numbers += [f"CASE WHEN {sampled} THEN {matching.metric(name)} END" for name in metrics]
        rows = matching.tuples(
            _SQL["series"],
            SINCE=matching.bind(self._bounds.since),
            SECONDS=matching.bind((self._bounds.until - self._bounds.since).total_seconds() / _STEPS),
            NUMBERS=", ".join(f"{number} AS x{at}, {weights[at]} AS w{at}" for at, number in enumerate(numbers)),
            SUMS=", ".join(_WEIGHTED.format(x=f"x{at}", w=f"w{at}") for at in range(len(numbers))),
        )
        return [Step(row[0] >= 0, row[1], _sums(row[2:])) for row in sorted(rows)]

    def worst(self, within: Slice, limit: int) -> list[Row]:
        """The slice's worst traces of the later period."""
        matching = self._matching(within, since=self._bounds.since)
        return matching.dicts(_SQL["worst"], SCORE=self._figure.score(matching), LIMIT=str(limit))

    def _matching(self, within: Slice, **changes: Any) -> Matching:
        self._before_scan()
        matching = Matching(self._connection, self._tenant_id, self._filters.changed(**changes))
        matching.where += f" AND {_inside(matching, within)}"
        return matching

    def _sampled_fields(self) -> dict[str, bool]:
        """Whether each field that a sample of the traces has is an id. The commonest come first."""
        matching = self._matching(ALL)
        columns = {name: matching.field(name) for name in _SEARCHED}
        rows = matching.tuples(
            _SQL["fields"],
            SINCE=matching.bind(self._bounds.since),
            SCORE=self._figure.score(matching),
            COUNTS=self._figure.counts,
            RARE=str(LEAST_SHARE / 3),
            COLUMNS=", ".join(columns.values()),
            GROUPED_FIELD=_grouped_field(matching, columns),
        )
        return dict(rows)

    def _weight(self, matching: Matching, cause: Cause) -> str:
        """The SQL for a trace's weight in a cause's series. A stand-in grows as it does in its whole period."""
        both = self._tallied[cause.slice]
        if cause.kind == "mix" or not any(period.judged for period in both):
            return "1"
        grown = growths(self._connection, both)
        before, after, since = map(matching.bind, (*(grown[period] or 1.0 for period in both), self._bounds.since))
        return (
            f'CASE WHEN t.composite_judged IS NULL THEN 1 WHEN t."timestamp" < {since} THEN {before} ELSE {after} END'
        )

    def _grown(self, slices: dict[Slice, Tallied]) -> dict[Slice, Periods]:
        every = self._tallied[ALL]
        return grown_slices(slices, every, growths(self._connection, chain(every, *slices.values())))

    def _tally(self, within: Slice, known: list[Slice] | None) -> dict[Slice, Tallied]:
        matching = self._matching(within, **self._narrowed(within))
        if known is None:
            kept = _SQL["is_large"].decode().format(least=LEAST_TRACES, share=LEAST_SHARE)
        else:
            fields, values = (matching.bind(list(set(column))) for column in zip(*known, strict=True))
            kept = _SQL["is_known"].decode().format(fields=fields, values=values)
        named = {name: f"f{at}" for at, name in enumerate([*self._searched, *(TAG + key for key in self._own_tags)])}
        rows = matching.tuples(
            _SQL["split"],
            FIELDS=", ".join(f"{matching.field(name)} AS {column}" for name, column in named.items()),
            NAMED=", ".join(named.values()),
            GROUPED_FIELD=_grouped_field(matching, named),
            OTHER_TAGS=f"t.tags - {matching.bind(self._id_tags + self._own_tags)}::text[]",
            SINCE=matching.bind(self._bounds.since),
            SCORED=self._figure.columns(matching),
            COUNTS=self._figure.counts,
            SCORE_SUMS=SCORE_SUMS,
            NAMES=", ".join(ScoreSums._fields),
            ADDED_BEFORE=_added("NOT later"),
            ADDED_AFTER=_added("later"),
            KEPT=kept,
            CATEGORIES=self._categories,
            BY_MODEL=str("model" in self._searched),
        )
        none, middle = (ScoreSums(), ScoreSums()), 2 + len(ScoreSums._fields)
        found = {ALL: none} | {Slice(*row[:2]): (ScoreSums(*row[2:middle]), ScoreSums(*row[middle:])) for row in rows}
        for lacking in {
            each for each in chain(found, known or ()) if each.field.startswith((TAG, CATEGORY)) and each.value is None
        }:
            before, after = map(ScoreSums.minus, found[ALL], found.get(lacking, none))
            found[lacking] = before, after
        return found

    def _narrowed(self, within: Slice) -> dict[str, datetime]:
        """The bound that leaves out a period in which the slice has no trace, as when it is new."""
        if within == ALL:
            return {}
        before, after = self._tallied[within]
        return {end: self._bounds.since for end, own in (("since", before), ("until", after)) if own == ScoreSums()}
