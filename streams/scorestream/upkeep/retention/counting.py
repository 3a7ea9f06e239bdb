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
from scorestream.upkeep.retention.parts import STRAYS, TEXT, TRACES, Part

COUNTED = ("traces", "strays", *(part.name for part in TEXT))


def _all_of(parts: Iterable[Part]) -> str:
    return " UNION ALL ".join(
        f"SELECT *, '{part.name}' AS name FROM ({sql_of(part)['all'].decode()}) p" for part in parts
    )


_SQL = statements(__file__, TRACES=_all_of(TRACES), STRAYS=_all_of(STRAYS), TEXT=_all_of(TEXT))


@dataclass
class Expiring:
    """For each tenant: how many `traces` and `strays` go, and how many rows of each other part lose their text."""

    tenants: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))

    def add(self, tenant_id: str, part: Part) -> None:
        self.tenants[tenant_id]["traces" if part in TRACES else "strays" if part in STRAYS else part.name] += 1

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
