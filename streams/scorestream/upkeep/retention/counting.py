"""Counting what pruning would take, without taking it."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import get_args

from scorestream.postgres.connection import Connection
from scorestream.postgres.database import snapshot
from scorestream.postgres.statements import statements
from scorestream.scores.horizons import Horizons, RetentionKind
from scorestream.upkeep.retention.finding import horizon_parameters, sql_of
from scorestream.upkeep.retention.parts import STRAYS, TEXT, TRACES, Part, followers

COUNTED = ("traces", "strays", *(part.name for part in TEXT))
_COUNTED_AS = {part.name: "traces" for part in TRACES} | {part.name: "strays" for part in STRAYS}


def _all_of(parts: Iterable[Part]) -> str:
    return " UNION ALL ".join(
        f"SELECT *, '{part.name}' AS name FROM ({sql_of(part)['all'].decode()}) p" for part in parts
    )


def _all_text() -> str:
    """A row that is old and also follows another part's is listed once."""
    following = (
        f"""SELECT x.*, '{counted_as}' FROM ({sql_of(part)["all"].decode()}) p JOIN (
            SELECT tenant_id, trace_urn, tableoid, ctid FROM scorestream.{table.name} x WHERE {edit.where}
        ) x USING (tenant_id, trace_urn)"""
        for part in TEXT
        for table, edit, counted_as in followers(part.name)
        if counted_as
    )
    return " UNION ".join([_all_of(TEXT), *following])


_SQL = statements(__file__, TRACES=_all_of(TRACES), STRAYS=_all_of(STRAYS), TEXT=_all_text())


@dataclass
class Expiring:
    """For each tenant: how many `traces` and `strays` go, and how many rows of each other part lose their text."""

    tenants: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))

    def add(self, tenant_id: str, part_name: str) -> None:
        self.tenants[tenant_id][_COUNTED_AS.get(part_name, part_name)] += 1

    @property
    def total(self) -> Counter[str]:
        return sum(self.tenants.values(), Counter())

    def as_json(self) -> dict[str, object]:
        def whole(counts: Counter[str]) -> dict[str, int]:
            return {name: counts[name] for name in COUNTED}

        rows = [{"tenant_id": tenant, **whole(counts)} for tenant, counts in sorted(self.tenants.items())]
        return {**whole(self.total), "tenants": rows}


def count_expiring(connection: Connection, horizons: Horizons) -> Expiring:
    """It scans the tables, since their indexes may be yet to come, and holds up no worker."""
    expiring = Expiring()
    with snapshot(connection):
        parameters = {
            name: value
            for kept in get_args(RetentionKind)
            for name, value in horizon_parameters(horizons, kept).items()
        }
        for tenant, name, count in connection.tuples(_SQL["count"], parameters):
            expiring.tenants[tenant][name] = count
    return expiring


def unknown_tenants(connection: Connection, tenants: Iterable[str]) -> list[str]:
    return [tenant for (tenant,) in connection.tuples(_SQL["unknown_tenants"], (list(tenants),))]
