"""Rows as messages: checked, given an id where they need one, and stamped."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import islice
from typing import Any

from scorestream.files.identity import RowIds
from scorestream.files.rows import Caution, Refusal, Row
from scorestream.scores.horizons import Horizons
from scorestream.signals.records import content_id
from scorestream.signals.values import score_of
from scorestream_client.errors import InvalidEvent
from scorestream_client.publishing.encoding import FIELDS, Encoded, encode
from scorestream_client.rules import Rules
from scorestream_schemas import ExecutionOutcome, FeedbackSignal
from scorestream_schemas.spelling import with_known_names

_IGNORED_NAMES = 20
_NOT_COUNTED = "timestamp: is older than [retention] keeps traces, so the event will be a dead letter, and not count"
_NO_TEXT = "timestamp: is older than [retention] keeps payloads, so the event will be stored without any text"


@dataclass
class Warned:
    """One kind of caution, as the first of its rows had it."""

    line: int
    item: int | None
    field: str
    reason: str
    rows: int = 0
    left_out: bool = False
    """Always false, since a value that draws a warning is sent as it is."""

    def __str__(self) -> str:
        rows = "1 row" if self.rows == 1 else f"{self.rows:,} rows"
        place = "at" if self.rows == 1 else "first at"
        return f"Check {self.field} in {rows}, {place} {Refusal(self.line, self.reason, self.item)}"


@dataclass
class RowEncoder:
    model: type[ExecutionOutcome] | type[FeedbackSignal]
    tenant_id: str | None = None
    backfill: bool = False
    stamp: bool = True
    rules: Callable[[], Rules | None] = lambda: None
    """Gives the rules to check a signal's `value` by. None leaves that to the worker."""
    horizons: Callable[[], Horizons | None] = lambda: None
    """Gives the horizons, to warn of an event that is too old to count or to keep its text."""
    ignored: set[str] = field(default_factory=set)
    """Some of the names in the rows that are no field of the model."""
    warnings: dict[tuple[str, str], Warned] = field(default_factory=dict)
    """The cautions about the rows that were not refused, by field and doubt."""

    def encode_all(self, rows: Iterable[Row | Refusal]) -> Iterator[Encoded[Any] | Refusal]:
        with closing(RowIds()) as ids:
            for row in rows:
                try:
                    yield row if isinstance(row, Refusal) else self._encode(row, ids)
                except InvalidEvent as error:
                    yield Refusal(row.line, str(error), row.item)

    def _encode(self, row: Row, ids: RowIds) -> Encoded[Any]:
        fields, row = row.fields, row._replace(fields=dict(with_known_names(row.fields, FIELDS[self.model])))
        self.ignored.update(islice(row.fields.keys() - FIELDS[self.model], _IGNORED_NAMES - len(self.ignored)))
        if self.model is ExecutionOutcome:
            fields = fields | {"backfill": True} if self.backfill else fields
        elif row.fields.get("id") is None:
            fields = fields | {"id": self._id_for(row, ids)}
        # What is not UTF-8 in a file is another encoding, which the user can still convert without loss.
        encoded: Encoded[Any] = encode(self.model, fields, tenant_id=self.tenant_id, stamp=self.stamp, mend_text=False)
        if self.model is FeedbackSignal and encoded.event.value is not None and (rules := self.rules()) is not None:
            score_of(encoded.event, rules)
        for name, reason, doubt in (*row.cautions, *self._too_old(row.fields, encoded.event)):
            self.warnings.setdefault((name, doubt), Warned(row.line, row.item, name, reason)).rows += 1
        return encoded

    def _too_old(self, fields: dict[str, Any], event: ExecutionOutcome | FeedbackSignal) -> list[Caution]:
        """It is sent all the same, since the worker decides."""
        if fields.get("timestamp") is not None and event.timestamp and (horizons := self.horizons()):
            from scorestream.scores.store.gate import by_age  # It loads Postgres's driver.

            is_offline = bool(getattr(event, "offline_run", None))
            verdict = by_age(horizons, event.tenant_id, event.timestamp, datetime.now(UTC), is_offline)
            if verdict.is_too_old:
                return [Caution("timestamp", _NOT_COUNTED, "traces")]
            if verdict.text_expired:
                return [Caution("timestamp", _NO_TEXT, "payloads")]
        return []

    def _id_for(self, row: Row, ids: RowIds) -> str | None:
        """An id comes from the row as release 0.1 read it, so that a file which that published still counts once."""
        timed = row.fields.get("timestamp") is not None
        if timed and not row.in_0_1:
            return None
        # Check the row before it gets an id, or a retraction that names nothing would pass.
        signal = self._unnamed(row.fields)
        if row.in_0_1:
            with suppress(InvalidEvent):
                signal = self._unnamed({**row.fields, **row.in_0_1})
        return content_id(signal) if timed else ids.next_for(signal)

    def _unnamed(self, fields: dict[str, Any]) -> FeedbackSignal:
        return encode(FeedbackSignal, fields, tenant_id=self.tenant_id, stamp=False).event
