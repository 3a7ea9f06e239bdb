"""Counting what judges spend, and keeping all processes within the day's cap.

Before a request, its process stores a hold for the most that it can cost, and then reads what the others have spent
and hold. Of two processes that do so at once, at least one sees the other's hold, so no lock is needed.
"""

import random
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from queue import Empty, SimpleQueue
from typing import Literal
from uuid import uuid4

from scorestream.evaluations.errors import WaitEval
from scorestream.evaluations.judging.workplace import BUDGET_HELD, BUDGET_SPENT, Quote, Spent, Workplace
from scorestream.postgres.connection import Connection, Link
from scorestream.postgres.statements import statements
from scorestream.scores.store import transactions
from scorestream_client.errors import ScorestreamError
from scorestream_client.json_bytes import encode
from scorestream_client.rules import Rules
from scorestream_client.settings import Settings

_SQL = statements(__file__)
_REST_SECONDS = 30
"""How long a judge rests at the cap, before it looks whether the day or the cap has changed."""
_NEARLY_ALL = 0.9
_CROWDED_SHARE = 0.05
"""Near the cap, a request waits this share of `[evaluations] timeout` for those in flight to end."""
_REPLY_SECONDS = 10
_NO_DATABASE = "The judge cannot reach Postgres, which has its budget and its rules."
_TOO_DEAR = "Judging this trace would cost more than is left of today's max_usd_per_day."

_Decision = Literal["granted", "crowded", "too_dear", "spent", "unknown"]
"""`crowded` means that there may be room once the requests in flight have ended."""


@dataclass(eq=False)
class _Hold:
    day: date
    definition_id: str
    quote: Quote
    spent: Spent | None = None
    """It is None until the request has ended."""
    decision: Future[_Decision] = field(default_factory=Future)


def spent_by_definition(connection: Connection, since: date | None = None) -> dict[str, Spent]:
    return {row[0]: Spent(*row[1:]) for row in connection.tuples(_SQL["by_definition"], (since,))}


class StoredWorkplace(Workplace):
    """It connects at the first request. One thread then stores the holds and the costs of many requests together."""

    def __init__(self, settings: Settings, today: Callable[[], date] = lambda: datetime.now(UTC).date()) -> None:
        super().__init__(settings)
        self._today, self._cap, self._process = today, settings.judging.max_usd_per_day, uuid4().hex
        self._link, self._using_link = Link(settings, _REPLY_SECONDS), threading.Lock()
        self._inbox: SimpleQueue[_Hold] = SimpleQueue()
        self._started = threading.Lock()
        # Only the storing thread uses these three.
        self._holds: set[_Hold] = set()
        self._totals: defaultdict[tuple[date, str], Spent] = defaultdict(Spent)
        self._unwritten: set[tuple[date, str]] = set()

    def rules(self) -> Rules:
        try:
            with self._using_link, self._link.use() as connection:
                return transactions.current(connection).rules
        except ScorestreamError:
            raise WaitEval(_NO_DATABASE) from None

    @contextmanager
    def paying(self, definition_id: str, quote: Quote) -> Iterator[Callable[[Spent], None]]:
        hold, used = self._hold(definition_id, quote), [Spent()]
        try:
            yield used.append
        finally:
            hold.spent, hold.decision = used[-1], Future()
            self._submit(hold)
            with super().paying(definition_id, quote) as count:
                count(used[-1])

    def _hold(self, definition_id: str, quote: Quote) -> _Hold:
        patience = time.monotonic() + self.settings.evaluations.timeout.total_seconds() * _CROWDED_SHARE
        while True:
            hold = _Hold(self._today(), definition_id, quote)
            match "granted" if self._cap is None or not quote.most_usd else self._submit(hold):
                case "granted":
                    return hold
                case "crowded" if time.monotonic() < patience:
                    time.sleep(random.uniform(0.02, 0.2))
                case "crowded":
                    raise WaitEval(BUDGET_HELD, 1)
                case "spent":
                    raise WaitEval(BUDGET_SPENT, _REST_SECONDS)
                case "too_dear":
                    raise WaitEval(_TOO_DEAR)
                case "unknown":
                    raise WaitEval(_NO_DATABASE, 1)

    def _submit(self, hold: _Hold) -> _Decision:
        if self._started.acquire(blocking=False):
            threading.Thread(target=self._store_for_ever, name="spending", daemon=True).start()
        decision = hold.decision
        self._inbox.put(hold)
        return decision.result()

    def _store_for_ever(self) -> None:
        while True:
            batch = []
            with suppress(Empty):  # What could not be written is tried again each second.
                batch.append(self._inbox.get(timeout=1 if self._unwritten else None))
            batch += [self._inbox.get() for _ in range(self._inbox.qsize())]
            asking = [hold for hold in batch if hold.spent is None]
            for hold in batch:
                self._unwritten.add(key := (hold.day, hold.definition_id))
                if hold.spent is not None:
                    self._totals[key] = self._totals[key].plus(hold.spent)
                    self._holds.discard(hold)
            decisions: dict[_Hold, _Decision] = {}
            with suppress(Exception), self._using_link, self._link.use() as connection:
                self._write(connection, asking)
                decisions = self._decide(connection, asking)
                self._holds |= {hold for hold in asking if decisions[hold] == "granted"}
                self._unwritten = {(hold.day, hold.definition_id) for hold in asking if hold not in self._holds}
                if self._unwritten:
                    self._write(connection, [])
                    self._unwritten = set()
            for hold in batch:
                hold.decision.set_result(decisions.get(hold, "unknown"))

    def _write(self, connection: Connection, asking: list[_Hold]) -> None:
        held: defaultdict[tuple[date, str], float] = defaultdict(float)
        for hold in (*self._holds, *asking):
            held[hold.day, hold.definition_id] += hold.quote.most_usd
        rows = [
            {"day": day, "process": self._process, "feedback_definition_id": at, "held_usd": held[day, at]}
            | self._totals[day, at]._asdict()
            for day, at in self._unwritten
        ]
        connection.execute(_SQL["write"], (encode(rows).decode(),))

    def _decide(self, connection: Connection, asking: list[_Hold]) -> dict[_Hold, _Decision]:
        """The last request of a day is let through on its likely cost, or a small cap would go partly unused."""
        decisions: dict[_Hold, _Decision] = {}
        cap, patience = self._cap or 0.0, self.settings.evaluations.timeout + timedelta(seconds=_REPLY_SECONDS)
        for day in {hold.day for hold in asking}:
            others = {"day": day, "process": self._process, "patience": patience}
            [(spent, held)] = connection.tuples(_SQL["others"], others)
            spent += sum(total.dollars for (its_day, _), total in self._totals.items() if its_day == day)
            held += sum(hold.quote.most_usd for hold in self._holds if hold.day == day)
            for hold in (hold for hold in asking if hold.day == day):
                if spent + hold.quote.likely_usd > cap:
                    decisions[hold] = "spent" if spent >= _NEARLY_ALL * cap else "too_dear"
                elif held and spent + held + hold.quote.most_usd > cap:
                    decisions[hold] = "crowded"
                else:
                    decisions[hold], held = "granted", held + hold.quote.most_usd
        return decisions
