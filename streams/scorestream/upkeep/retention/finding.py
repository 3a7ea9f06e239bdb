"""Finding the rows of a part that are past their tenant's horizon."""

from collections.abc import Sequence
from datetime import datetime
from functools import cache
from typing import NamedTuple

from scorestream.postgres.connection import Connection, columns
from scorestream.postgres.statements import statements
from scorestream.scores.horizons import Horizon, Horizons, Pair, RetentionKind
from scorestream.scores.records import version_at
from scorestream.upkeep.retention.parts import Old, Part

_TENANTS_AT_ONCE = 500


class Place(NamedTuple):
    """How far the search has come in one tenant."""

    tenant_id: str
    horizon: datetime
    version: str
    time: datetime
    key: str = ""


@cache
def sql_of(part: Part) -> dict[str, bytes]:
    names = {"TABLE": part.table, "TIME": part.time, "KEY": part.key, "KEPT": part.kept, "INDEX": index_name(part.name)}
    return statements(__file__, AMONG=part.among, READY=part.ready, **names)


def index_name(name: str) -> str:
    return f"retention_{name}"


def pruned_to(pair: Pair, kept: RetentionKind) -> datetime | None:
    """Nothing more goes once a period is turned off, though its horizon stays."""
    horizon: Horizon = getattr(pair, kept)
    return horizon.at if horizon.period else None


def is_pruned(horizons: Horizons, kept: RetentionKind) -> bool:
    return any(getattr(pair, kept).period for pair in (horizons.general, *horizons.tenants.values()))


def first_places(connection: Connection, part: Part, horizons: Horizons) -> list[Place]:
    """A place for each tenant that has a row from before its horizon. It is past the index's deleted entries."""
    return [
        Place(tenant, horizon, version_at(horizon), oldest_at)
        for tenant, oldest_at in connection.tuples(sql_of(part)["oldest"])
        if (horizon := pruned_to(horizons.of(tenant), part.kept)) and oldest_at < horizon
    ]


def next_page(connection: Connection, part: Part, places: Sequence[Place], size: int) -> tuple[list[Old], list[Place]]:
    """Look at `size` rows at most. Returns those that may go, and the places from which to go on."""
    asked = places[:_TENANTS_AT_ONCE]
    arrays = dict(zip(("tenants", "horizons", "versions", "times", "keys"), columns(asked, 5), strict=True))
    rows = connection.tuples(sql_of(part)["page"], arrays | {"size": size})
    old = [(asked[number - 1].tenant_id, key, asked[number - 1].horizon) for number, _, key, ready in rows if ready]
    if len(rows) < size:
        return old, list(places[len(asked) :])
    number, time, key, _ = rows[-1]
    return old, [asked[number - 1]._replace(time=time, key=key), *places[number:]]


def horizon_parameters(horizons: Horizons, kept: RetentionKind) -> dict[str, object]:
    """For the statement `all`."""
    general, own = pruned_to(horizons.general, kept), [pruned_to(pair, kept) for pair in horizons.tenants.values()]
    parameters = {
        "horizon": general,
        "version": general and version_at(general),
        "tenants": list(horizons.tenants),
        "horizons": own,
        "versions": [horizon and version_at(horizon) for horizon in own],
    }
    return {f"{kept}.{name}": value for name, value in parameters.items()}
