"""What a table declares of its lifecycle. Each folder that owns tables has them in its `tables.py`, as `TABLES`.

`upkeep/lifecycle/` derives erasure, the expiry of text and pruning from these declarations. Their strings are SQL
about one row `x` of the table. Where a trace is meant, `w.tenant` and `w.urn` name it. Where a horizon is meant,
`h.at` is its time and `h.version` is that time as a version.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

BY_URN = "trace_urn = w.urn"
"""The `trace` of a table that has the column `trace_urn`."""
BY_ACTOR = "actor_urn = %(actor)s"


class Edit(NamedTuple):
    """A change to some rows."""

    where: str = "true"
    set: str | None = None
    """What follows SET. None deletes the rows."""


DELETE = Edit()


class Expiry(NamedTuple):
    """Rows that pruning finds by the table's `time`, once that is before their tenant's horizon."""

    name: str
    """Its name in the counts of `prune`, and in the index that `init` builds for it."""
    edit: Edit
    """Its `where` is the index's condition, and the change must take a row out of that."""
    ready: str = "true"
    """Whether the row may go yet."""
    settled: str | None = None
    """What workers wait for besides. `prune` does not."""
    instead: Callable[[Any, Any], None] | None = None
    """A hook that makes the change, where no one statement can."""
    is_offline: bool = False
    """For strays: whether they are all of offline runs, and so pass the horizon of offline traces."""


@dataclass(frozen=True, kw_only=True)
class Table:
    name: str

    tenant: Edit | None = DELETE
    """What erasing a tenant does to the rows with its `tenant_id`. None is for a table without tenants' data."""
    trace: str | None = None
    """Whether the row is of the trace. Such rows are deleted when that trace is erased or expires."""
    actor: str | None = None
    """Whether `%(actor)s` sent the row. Such rows are deleted when that actor is erased."""
    trace_of_actor: str | None = None
    """Whether the row says that its trace is `%(actor)s`'s. Erasing the actor erases that trace's text everywhere."""
    mentions: Edit | None = None
    """What erasing the traces `%(urns)s` does to other traces' rows that name them."""
    bounded_by: str | None = None
    """For a table without `trace`: why it does not grow with traffic."""

    time: str | None = None
    key: str = "trace_urn"
    """The column by which pruning orders and finds the rows of one tenant and time."""
    keeps_trace: str | None = None
    """Whether the row keeps its trace from expiring: it is an event from after the horizon, or it awaits something."""
    strays: Expiry | None = None
    """The rows that may be on no scored trace, and so must pass the traces' horizon by themselves."""

    text: tuple[str, ...] = ()
    """The columns that hold users' text or actors' ids. Postgres must keep no statistics of them."""
    plain: str = ""
    """Every other column of text, JSON or bytes, with spaces between: ids, names and figures."""
    erased_text: Edit | None = None
    """What erasing an actor does to the rows of their traces."""
    expired_text: Expiry | None = None
    """What the payloads' horizon does."""
    follows: Mapping[str, Edit] = field(default_factory=dict)
    """For the name of another table's Expiry: what happens here to the rows of the traces that it takes."""

    goes_after: tuple[str, ...] = ()
    """The tables that must have forgotten a trace or an actor before this one does."""
    is_queue: bool = False
    """Whether a loop works through it. A tenant's erasure empties such tables first."""
    counted_as: str | None = None
    """The count in the report of `erase` to which its rows add."""
    spared: str = "false"
    """Whether a trace's erasure leaves the row to the `after` hook."""
    blanked: str | None = None
    """What follows SET, where an erased row must stay as an empty one."""

    before: Callable[[Any, Any], None] | None = None
    """A hook that is given the Transaction and the Forgetting before any table has changed."""
    after: Callable[[Any, Any, list[Any]], None] | None = None
    """A hook for the sums that must move. It is given those two, and `returning` of each row that the table lost."""
    after_tenant: Callable[[Any, Any, list[Any]], None] | None = None
    """The same for each step of a tenant's erasure."""
    returning: str = "true"
