"""Mining's state: loaded for a batch, and saved after it."""

from collections.abc import Iterable

import orjson
from psycopg.rows import TupleRow

from scorestream.outcomes.arrival import Fields
from scorestream.outcomes.mining import MAX_PATTERN_BYTES, MAX_PATTERNS, InForce, Miner, needs_mining, pool_of, size_of
from scorestream.outcomes.paths import SUPPORT, Path, PathCounts, paths_of, task_pool
from scorestream.postgres.connection import Connection, columns, text_columns
from scorestream.postgres.statements import statements

_SQL = statements(__file__, SUPPORT=SUPPORT)


def load_miner(connection: Connection, arriving: list[Fields], leaving: Iterable[Fields]) -> Miner:
    """Load the counts that a batch needs, which are none if no arriving outcome needs mining."""
    miner = Miner()
    mined = [fields for fields in arriving if needs_mining(fields)]
    if not mined:
        return miner
    miner.candidates = {(fields["tenant_id"], pool_of(fields)): {} for fields in mined}
    pool_tenants, pools = columns(miner.candidates, 2)
    bounds = {"tenants": pool_tenants, "pools": pools, "most": MAX_PATTERNS, "bytes": MAX_PATTERN_BYTES}
    for tenant, path in _learn(miner, connection.tuples(_SQL["candidates"], bounds)):
        miner.candidates[tenant, path.pool][path.id] = path

    wanted = {*miner.candidates, *((fields["tenant_id"], task_pool(fields)) for fields in mined)}
    for fields in (*arriving, *leaving):
        tenant = fields["tenant_id"]
        # A trace's own path is looked up whatever its status: it may be a pattern beyond the candidates.
        paths = paths_of(fields if fields["status"] == "success" else fields | {"status": "success"})
        wanted.update((tenant, path.id) for path in paths if (tenant, path.pool) in miner.candidates)
    if groups := {(f["tenant_id"], f["group_id"], pool_of(f)) for f in mined if "group_id" in f}:
        for tenant, group_id, pool, baselines, fallback in connection.tuples(_SQL["groups"], columns(groups, 3)):
            miner.groups[tenant, group_id, pool] = InForce(baselines, fallback)
            wanted.update((tenant, pattern_id) for pattern_id in baselines)
    _learn(miner, connection.tuples(_SQL["by_id"], text_columns(wanted - miner.known.sums.keys(), 2)))
    return miner


def _learn(miner: Miner, rows: list[TupleRow]) -> list[tuple[str, Path]]:
    learned = []
    for tenant, *names, steps, traces, step_total in rows:
        path = Path._make((*names, steps and tuple(steps)))
        miner.known.add(tenant, path, traces, step_total)
        learned.append((tenant, path))
    return learned


def save_miner(connection: Connection, miner: Miner) -> None:
    if miner.new_groups:
        rows = (
            (*group, orjson.dumps(kept.baselines), kept.fallback) for group, kept in sorted(miner.new_groups.items())
        )
        # Where another worker stored the group first, this fails, and the batch runs again with that worker's figures.
        connection.copy_in("group_baselines", ("tenant_id", "group_id", "pool", *InForce._fields), rows)
    save_counts(connection, miner.changes)


def save_counts(connection: Connection, changes: PathCounts) -> None:
    """Other workers wait on these rows until the commit, so call it last."""
    rows = [
        (tenant, *path[:4], path.steps, size_of(path), traces, steps)
        for (tenant, _), (path, traces, steps) in sorted(changes.sums.items())
        if traces or steps
    ]
    if rows:
        connection.execute(_SQL["add"], (orjson.dumps(rows).decode(),))
    if fewer := [row[:2] for row in rows if row[7] < 0]:
        connection.execute(_SQL["drop_unused"], columns(fewer, 2))


def drop_rare_paths(connection: Connection, expired: list[Fields]) -> None:
    """Count expired outcomes out of the paths that are too rare to be a pattern, which would otherwise only gather."""
    counts = PathCounts()
    for fields in expired:
        for path in paths_of(fields):
            if path.kind in ("mined", "carried"):
                counts.add(fields["tenant_id"], path, 1, fields["step_count"])
    rows = [(*key, traces, steps) for key, (_, traces, steps) in sorted(counts.sums.items()) if traces < SUPPORT]
    if rows and (fewer := connection.tuples(_SQL["take_from_rare"], columns(rows, 4))):
        connection.execute(_SQL["drop_unused"], columns(fewer, 2))
