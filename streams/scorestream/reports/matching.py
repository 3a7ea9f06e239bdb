"""The one way in which a report selects traces: filters, turned into a condition on the table `traces`."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import cached_property
from string import Template
from typing import Any, ClassVar, Self

import orjson
from psycopg.rows import TupleRow, dict_row
from pydantic import Field, model_validator

from scorestream.evaluations.definitions import RETRY_TAG
from scorestream.postgres.connection import Connection, Row
from scorestream.postgres.database import snapshot
from scorestream.postgres.statements import statements
from scorestream.reports.figure_scores import FIGURE_SCORES
from scorestream.reports.query import (
    Moment,
    Parameters,
)
from scorestream.reports.scales import metric_scales
from scorestream.reports.searching import pattern_of, says
from scorestream.reports.tenants import one_tenant
from scorestream.scores.figures import TraceRow
from scorestream_client.filters import CATEGORY, RUN, TAG, TraceFilters, tag_readings
from scorestream_client.query_errors import Name, QueryError

_SQL = statements(__file__)
_PARTS = {name: re.sub(r"--.*\n", "", text.decode()).strip() for name, text in _SQL.items()}
_ROUNDING = 1e-9
"""A value goes through a score and back, so a bound gives way by this much of a score."""
_COMPARISONS = {
    "since": ("timestamp", ">="),
    "until": ("timestamp", "<"),
    "min_score": ("composite", ">="),
    "max_score": ("composite", "<="),
}
"""The column and the operator of each filter that is a bound. Other filters equal the column of their own name."""
_OUTCOME_COLUMNS = ("timestamp", "agent", "variant", "task_type", "group_id", "policy_version", "status")
REWARD_COLUMNS = {name: name for name in _OUTCOME_COLUMNS} | {"composite": "reward"}
"""For `Matching.rows_of`: a reward is selected by the fields and the score that were frozen with it."""
IS_TRIAL = f"(t.tags ? '{RETRY_TAG}') IS NOT true"
"""Leaves out an experiment's retries. Only the tasks that looked worse have them, so they would bias any figure."""


class Filters(TraceFilters, Parameters):
    """The base of every query that selects traces."""

    sees_offline: ClassVar[bool] = False
    """Whether offline traces match where no run is named. Otherwise only production's do."""
    sees_retries: ClassVar[bool] = False
    """Whether an experiment's retries match, as they do where traces are listed and not summed."""

    since: Moment | None = Field(
        None,
        title="Since (UTC)",
        description="From this time or date, a duration ago such as 24h, today or yesterday. No zone means UTC.",
    )
    until: Moment | None = Field(None, title="Until (UTC)", description="Before this time.", examples=["now"])

    @model_validator(mode="after")
    def _period_in_order(self) -> Self:
        if self.since and self.until and self.since > self.until:
            raise QueryError(Name("since"), " must not be after ", Name("until"))
        return self

    def given(self) -> dict[str, Any]:
        """The filters that are set, without the query's other parameters."""
        return {name: value for name in Filters.model_fields if (value := getattr(self, name)) is not None}


def during(filters: TraceFilters, since: datetime | None, until: datetime | None) -> Filters:
    """The same filters in this period."""
    values = {name: getattr(filters, name) for name in TraceFilters.model_fields}
    return Filters().changed(**values, since=since, until=until)


class Matching:
    """The traces of a tenant, or of all, that pass some filters. Its SQL calls the table `t`.

    Only the filters that are given appear in `where`, so that Postgres plans for them. Users' text is never in the SQL:
    it is in `parameters`. Bounds on a metric are on one tenant's scale, so they raise QueryError among several tenants.
    `with_offline` overrules the filters' `sees_offline`.
    """

    def __init__(
        self, connection: Connection, tenant_id: str | None, filters: Filters, *, with_offline: bool = False
    ) -> None:
        self._connection, self._filters = connection, filters
        self._tenant_id = one_tenant(connection, tenant_id) if filters.has_metric_bounds else tenant_id
        self.parameters: dict[str, Any] = {}
        self._conditions = {name: self._condition(name, value) for name, value in filters.given().items()}
        period = [self._conditions[name] for name in ("since", "until") if name in self._conditions]
        is_production = not (with_offline or filters.sees_offline or filters.run)
        counted = "t.offline_run IS NULL" if is_production else "" if filters.sees_retries else IS_TRIAL
        self.span = _all(['t."timestamp" IS NOT NULL', self._of_tenant("t"), *period, counted])
        """The part of `where` that a walk along the index on time applies."""
        self.where = _all([self.span, *(each for each in self._conditions.values() if each not in period)])

    def rows_of(self, table: str, columns: Mapping[str, str]) -> str:
        """The condition for another table, whose rows belong to traces.

        `columns` maps columns of `traces` to that table's copies of them, and their filters read the copies. Only the
        other filters look the trace up.
        """
        own, of_trace = [self._of_tenant(table)], []
        for name, value in self._filters.given().items():
            column, operator = _COMPARISONS.get(name, (name, "="))
            if column in columns:
                own.append(f'{table}."{columns[column]}" {operator} {self.bind(value)}')
            else:
                of_trace.append(self._conditions[name])
        if of_trace:
            own.append(_PARTS["has_trace"].format(table=table, conditions=_all([self._of_tenant("t"), *of_trace])))
        return _all(own)

    def bind(self, value: object) -> str:
        """The placeholder of a new parameter."""
        name = f"p{len(self.parameters)}"
        self.parameters[name] = value
        return f"%({name})s"

    def field(self, name: str) -> str:
        """The SQL for a column of `traces`, or for `tag:KEY` or `category:NAME`."""
        if name.startswith(TAG):
            return f'(t.tags ->> {self.bind(name.removeprefix(TAG))}::text) COLLATE "C"'
        if name.startswith(CATEGORY):
            return _PARTS["category"].format(name=self.bind(name.removeprefix(CATEGORY)))
        if name == RUN:
            return "t.offline_run"
        if name == "error":
            return "t.error_type"
        if name not in TraceRow._fields:
            raise KeyError(name)
        return f't."{name}"'

    def within(self, field: str, value: str | None) -> str:
        """The condition for one slice. A run is in the slice of each model that it used."""
        inside = f"{self.field(field)} " + ("IS NULL" if value is None else f"= {self.bind(value)}")
        return f"({inside} OR t.model_usage ? {self.bind(value or '')}::text)" if field == "model" else inside

    def metric(self, name: str) -> str:
        """The SQL for a trace's mean score in a metric, which is null where it has none."""
        return _PARTS["metric"].format(name=self.bind(name), key=f"{self.bind(orjson.dumps(name).decode())}::text")

    def words(self, text: str) -> str:
        """The condition that the comment of the record `r` holds each word, whatever the database's locale."""
        patterns = map(pattern_of, text.split())
        return " AND ".join(["r.comment <> ''", *(f"r.comment ~ {self.bind(pattern)}" for pattern in patterns)])

    def dicts(self, statement: bytes, **parts: str) -> list[Row]:
        """Run a statement in which `$WHERE` is the condition, and each other `$NAME` is one of `parts`."""
        text = self.filled(statement, **parts)
        with self._scanning():
            cursor = self._connection.cursor(row_factory=dict_row)
            return cursor.execute(text, self.parameters, prepare=False, binary=True).fetchall()

    def tuples(self, statement: bytes, **parts: str) -> list[TupleRow]:
        text = self.filled(statement, **parts)
        with self._scanning():
            return self._connection.execute(text, self.parameters, prepare=False, binary=True).fetchall()

    def filled(self, statement: bytes, **parts: str) -> bytes:
        """The statement's text, to be run with `parameters`."""
        return Template(statement.decode()).substitute(parts, WHERE=self.where, SPAN=self.span).encode()

    @contextmanager
    def _scanning(self) -> Iterator[None]:
        with snapshot(self._connection):
            self._connection.execute(_SQL["for_scans"])
            yield

    def _of_tenant(self, table: str) -> str:
        return "" if self._tenant_id is None else f"{table}.tenant_id = {self._tenant}"

    @cached_property
    def _tenant(self) -> str:
        """The SQL for the tenant's id. A subquery hides one that the statistics lack, so it counts as average.

        The planner would take a new tenant for one row, and read all of one table for each row of another.
        """
        placeholder = self.bind(self._tenant_id)
        is_known = self._connection.value(_SQL["is_in_statistics"], (self._tenant_id,))
        return placeholder if is_known else f"(SELECT {placeholder}::text)"

    def _condition(self, name: str, value: Any) -> str:
        """The SQL of one filter. One that is named after a column of `traces` needs no case here."""
        match name:
            case "tag":
                return _all(map(self._has_tag, value))
            case "category":
                return _all(self._among(self._has_category(each)) for each in value)
            case "missing":
                return _all(self.within(each, None) for each in value)
            case "model":
                return self.within(name, value)
            case "search":
                return _PARTS["has_outcome"].format(conditions=_all([*self._outcome_span(), says(value, self.bind)]))
            case "session_id" | "actor_urn":
                return _PARTS["has_outcome"].format(conditions=f"o.{name} = {self.bind(value)}")
            case "counted_in":
                score = FIGURE_SCORES.get(value) or self.metric(value.removeprefix("metric:"))
                counted = IS_TRIAL if self._filters.run else "t.offline_run IS NULL"
                return _all(["t.status IS NOT NULL", counted, f"{score} IS NOT NULL"])
            case "evaluation":
                return self._among(_PARTS["has_failed"])
            case "comment":
                return self._among(_PARTS["has_comment"].format(words=self.words(value)))
            case "metric":
                return self._in_bounds(value, self._filters.min_value, self._filters.max_value)
            case "min_value" | "max_value":
                return ""  # They are part of the metric's condition.
        column, operator = _COMPARISONS.get(name, (name, "="))
        return f"{self.field(column)} {operator} {self.bind(value)}"

    def _among(self, condition: str) -> str:
        """A condition that the trace is IN a list. Within a run, IS true has Postgres hash the list, and not join it.

        The planner takes a run that is newer than the statistics for one trace, and would read it for each of the list.
        """
        return f"({condition}) IS true" if self._filters.run else condition

    def _outcome_span(self) -> Iterator[str]:
        """The tenant and the period for the outcome `o`, so that no plan reads the bodies of other outcomes."""
        yield self._of_tenant("o")
        for moment, sign in ((self._filters.since, ">="), (self._filters.until, "<")):
            if moment is not None:
                yield f'o."timestamp" {sign} {self.bind(moment)}'

    def _has_tag(self, tag: str) -> str:
        readings = [f"{self.field(TAG + key)} = {self.bind(value)}" for key, value in tag_readings(tag)]
        return f"({' OR '.join(readings)})"

    def _has_category(self, category: str) -> str:
        readings = [
            _PARTS["has_category"].format(name=self.bind(name), value=self.bind(value), own=self.field(CATEGORY + name))
            for name, value in tag_readings(category)
        ]
        return f"({' OR '.join(readings)})"

    def _in_bounds(self, metric: str, low: float | None, high: float | None) -> str:
        score = self.metric(metric)
        if low is None and high is None:
            return f"{score} IS NOT NULL"
        assert self._tenant_id is not None
        scale = metric_scales(self._connection, self._tenant_id, [metric])[metric]
        least, most = (low, high) if scale.higher_is_better else (high, low)
        bounds = (">=", least, -_ROUNDING), ("<=", most, _ROUNDING)
        return " AND ".join(
            f"{score} {sign} {self.bind(scale.score(value) + slack)}"
            for sign, value, slack in bounds
            if value is not None
        )


def scan_in_parallel(connection: Connection) -> None:
    """Have several processes share each scan of this transaction. Starting them adds some milliseconds to each."""
    connection.execute(_SQL["in_parallel"])


def _all(conditions: Iterable[str]) -> str:
    return " AND ".join(filter(None, conditions)) or "true"


def select_traces(
    connection: Connection, tenant_id: str | None, filters: Filters, columns: Sequence[str], metrics: Sequence[str] = ()
) -> list[TupleRow]:
    """A tuple for each trace that matches, in no order: its `columns`, and then its mean score in each of `metrics`.

    A column is any of `traces`, or `tag:KEY`. The column `tags` is a dict, or None.
    """
    matching = Matching(connection, tenant_id, filters)
    selected = [*map(matching.field, columns), *map(matching.metric, metrics)]
    return matching.tuples(_SQL["select"], COLUMNS=", ".join(selected))
