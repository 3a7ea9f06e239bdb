"""The hooks that bring what was derived from outcomes to those that are left."""

from psycopg.rows import TupleRow

from scorestream.outcomes.paths import PathCounts, paths_of
from scorestream.outcomes.store import retries
from scorestream.outcomes.store.admitting import admitted_outcomes
from scorestream.outcomes.store.deferring import packed, unpacked
from scorestream.outcomes.store.paths import drop_rare_paths, save_counts
from scorestream.postgres.connection import Connection, columns
from scorestream.postgres.statements import statements
from scorestream.runtime import deferred
from scorestream.scores.store.forgetting import Forgetting
from scorestream.scores.store.transactions import Transaction
from scorestream_client.json_bytes import canonical

_SQL = statements(__file__)


def note_deferred(transaction: Transaction, forgetting: Forgetting) -> None:
    """Add the traces of the actor's deferred outcomes to those that lose their text."""
    if forgetting.actor:
        connection, (tenant, actor) = transaction.connection, forgetting.actor
        for found in deferred.holding(connection, [canonical(actor)]):
            [outcome] = map(unpacked, deferred.read(connection, [found]))
            if outcome.fields.get("actor_urn") == actor and tenant in (None, outcome.trace[0]):
                forgetting.stripped.add(outcome.trace)


def move_what_was_derived(transaction: Transaction, forgetting: Forgetting, lost: list[TupleRow]) -> None:
    """Mined paths, baselines and inferred retries were worked out from the outcomes that were deleted or stripped."""
    connection, counts = transaction.connection, PathCounts()
    if groups := {(tenant, group) for tenant, group, *_ in lost if group is not None}:
        connection.execute(_SQL["delete_empty_groups"], columns(groups, 2))
    if forgetting.expired:
        _keep_retries(connection, lost)
        drop_rare_paths(connection, [fields for *_, fields in lost if fields])
        return
    for tenant, *_, fields in lost:
        for path in paths_of(fields):
            counts.add(tenant, path, -1, -fields.get("step_count", 0))
    save_counts(connection, counts)
    # A retry is inferred from two inputs, so erasing either input withdraws it.
    gone = [retries.Touched(tenant, key, at, retry_of) for tenant, _, retry_of, key, at, _ in lost]
    if forgetting.actor:
        forgetting.touched.update(forgetting.stripped)
        repeats = connection.tuples(_SQL["forget_repeats"], columns(forgetting.stripped, 2))
        gone += [retries.Touched(tenant, key, at, None) for tenant, key, at in repeats]
    forgetting.touched.update(retries.infer(transaction, gone))
    if forgetting.actor or forgetting.traces:
        forgetting.counts["outcomes"] += _forget_deferred(transaction, forgetting)


def _keep_retries(connection: Connection, gone: list[TupleRow]) -> None:
    """Retries are worked out from the outcomes, so those that stay are told of the retries that expire."""
    if named := [(tenant, group, retry_of) for tenant, group, retry_of, *_ in gone if retry_of]:
        connection.execute(_SQL["keep_retries"], columns(named, 3))
    if repeats := [(group, key, time) for _, group, _, key, time, _ in gone if key]:
        connection.execute(_SQL["keep_repeats"], columns(repeats, 3))


def _forget_deferred(transaction: Transaction, forgetting: Forgetting) -> int:
    """Apply the new tombstones to the outcomes that wait. Returns how many it deleted or stripped."""
    connection, count = transaction.connection, 0
    urns = [urn for _, urn in (*forgetting.traces, *filter(None, [forgetting.actor]))]
    for found in deferred.holding(connection, map(canonical, urns)):
        [outcome] = map(unpacked, deferred.read(connection, [found]))
        if kept := admitted_outcomes(transaction, [outcome]):
            deferred.replace(connection, found, packed(kept[0]))
        else:
            deferred.remove(connection, [found])
        count += not kept or kept[0].anonymous > outcome.anonymous
    return count
