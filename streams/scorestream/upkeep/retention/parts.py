"""The parts of the database that expire: how the old rows of each are found, and what is done to them."""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import NamedTuple

from scorestream.indirect.signal import TEXTS
from scorestream.outcomes.arrival import PAYLOADS, PAYLOADS_SQL
from scorestream.outcomes.store.body_edits import BODY_EDITS
from scorestream.postgres.connection import columns
from scorestream.postgres.statements import statements
from scorestream.scores.horizons import RetentionKind
from scorestream.scores.store.forgetting import Forgetting
from scorestream.scores.store.transactions import Transaction
from scorestream.spans.store import aliases, joining
from scorestream.upkeep.forgetting import forget

EXPIRED_ERROR = "The text of this error has expired."
_SQL = statements(
    __file__, PAYLOADS=PAYLOADS_SQL, TEXTS=f"ARRAY{list(TEXTS)}", EXPIRED_ERROR=EXPIRED_ERROR, **BODY_EDITS
)

Old = tuple[str, str, datetime]
"""A row's tenant_id, its trace_urn or id, and its tenant's horizon."""


class Part(NamedTuple):
    name: str
    kept: RetentionKind
    table: str
    time: str
    """The SQL for a row's time. The rows from before the horizon are looked at."""
    among: str
    """The SQL for the rows that the part covers, which its index holds. `expire` must take a row out of them."""
    ready: str
    """The SQL for whether the row `x` may go, given its tenant's horizon `h.at`, which as a version is `h.version`."""
    expire: Callable[[Transaction, list[Old]], object]
    key: str = "trace_urn"
    has_own_index: bool = True


def _run(name: str, transaction: Transaction, old: list[Old]) -> int:
    return transaction.connection.execute(_SQL[name], columns(old, 3)).rowcount


def _forget_traces(transaction: Transaction, old: list[Old]) -> None:
    forget(transaction, Forgetting(traces=[row[:2] for row in old], expired=True))


def _forget_spans(transaction: Transaction, old: list[Old]) -> None:
    joining.delete(transaction.connection, [row[:2] for row in old])
    aliases.forget(transaction.connection, [row[:2] for row in old])


def _seal_spans(transaction: Transaction, old: list[Old]) -> None:
    joining.seal(transaction.connection, [row[:2] for row in old])


_TIME = '"timestamp"'
_INDIRECT_TIME = 'coalesce("timestamp", placed_at)'
_FINISHED, _NO_TRACE, _UNCHANGED = (_SQL[name].decode() for name in ("finished", "no_trace", "unchanged"))
_HAS_EXPIRED = f"{_SQL['has_expired'].decode()} AND {_FINISHED}"

TRACES = (
    Part(
        "traces", "traces", "traces", _TIME, f"{_TIME} IS NOT NULL", _HAS_EXPIRED, _forget_traces, has_own_index=False
    ),
    # A trace that has only retractions has no time, so each of these is looked at.
    Part(
        "empty_traces",
        "traces",
        "traces",
        "to_timestamp(0 * revision)",
        f"{_TIME} IS NULL",
        _HAS_EXPIRED,
        _forget_traces,
    ),
)
STRAYS = (
    Part(
        "stray_spans",
        "traces",
        "span_traces",
        "ended_at",
        "ended_at IS NOT NULL",
        f"x.state <> 'open' AND {_NO_TRACE}",
        _forget_spans,
    ),
    Part(
        "stray_results",
        "traces",
        "results",
        "last_ts",
        "outside AND last_ts > '-infinity'",
        _NO_TRACE,
        partial(_run, "delete_results"),
    ),
    Part(
        "stray_signals",
        "traces",
        "placed_signals",
        _INDIRECT_TIME,
        "counted_as IS NULL",
        f"{_UNCHANGED} AND {_NO_TRACE}",
        partial(_run, "delete_signals"),
        key="id",
    ),
)
"""What is on no scored trace, and so would not go with one."""
TEXT = (
    Part(
        "outcomes",
        "payloads",
        "standing_outcomes",
        _TIME,
        f"text_expired IS NULL AND body::text ~ '\"({'|'.join(PAYLOADS)})\":'",
        _FINISHED,
        partial(_run, "strip_outcomes"),
    ),
    Part(
        "comments",
        "payloads",
        "records",
        _TIME,
        "(comment IS NOT NULL OR kind = 'placed' AND details -> 'metadata' -> 'correction' IS NOT NULL)",
        "true",
        partial(_run, "strip_records"),
    ),
    Part(
        "results",
        "payloads",
        "results",
        "last_ts",
        f"due_at IS NULL AND (calls <> '[]' OR error <> '{EXPIRED_ERROR}')",
        "true",
        partial(_run, "strip_results"),
    ),
    Part(
        "signals",
        "payloads",
        "placed_signals",
        _INDIRECT_TIME,
        f"coalesce({', '.join(f'fields ->> {name!r}' for name in TEXTS)}) IS NOT NULL",
        "true",
        partial(_run, "strip_signals"),
        key="id",
    ),
    Part(
        "spans", "payloads", "span_traces", "ended_at", "state = 'joined' AND ended_at IS NOT NULL", "true", _seal_spans
    ),
)
PARTS = (*TRACES, *STRAYS, *TEXT)
