"""Counting what judges spend, and keeping all processes within the day's cap.

Before a request, its process stores a hold for the most that it can cost, and then reads what the others have spent
and hold. Of two processes that do so at once, at least one sees the other's hold, so no lock is needed. Far from
the cap, a busy process also holds a spare amount, which its next requests use without waiting for Postgres.
"""

import random
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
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
_NEARLY_ALL, _FURTHEST_OVER = 0.9, 1.1
_CROWDED_SHARE = 0.05
"""Near the cap, a request waits this share of `[evaluations] timeout` for those in flight to end."""
_SPARE_SHARE = 0.01
"""The most of the cap that a process holds spare for one judge."""
_GATHER_SECONDS = 0.03
_REPLY_SECONDS = 10
_NO_DATABASE = "The judge cannot reach Postgres, which has its budget and its rules."
_TOO_DEAR = "Judging this trace could cost more than is left of max_usd_per_day: raise it, or lower max_output_tokens."

_Account = tuple[date, str]
"""A day, and a definition's id."""
_Decision = Literal["granted", "crowded", "too_dear", "spent", "unknown"]
"""`crowded` means that there may be room once the requests in flight have ended."""


@dataclass(eq=False)
class _Hold:
    account: _Account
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
        self._lock = threading.Lock()
        """It guards the three below."""
        self._holds: set[_Hold] = set()
        self._spare: dict[_Account, float] = {}
        self._totals: defaultdict[_Account, Spent] = defaultdict(Spent)
        self._unwritten: set[_Account] = set()
        """The accounts whose rows are out of date. Only the storing thread uses it."""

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
            with self._lock:
                self._holds.discard(hold)
                self._totals[hold.account] = self._totals[hold.account].plus(used[-1])
                is_last = not self._holds
            stored = self._submit(hold)
            if is_last:  # The process may be ended once its last call has answered.
                stored.result()
            with super().paying(definition_id, quote) as count:
                count(used[-1])

    def _hold(self, definition_id: str, quote: Quote) -> _Hold:
        patience = time.monotonic() + self.settings.evaluations.timeout.total_seconds() * _CROWDED_SHARE
        while True:
            hold = _Hold((self._today(), definition_id), quote)
            match "granted" if self._grant_at_once(hold) else self._submit(hold).result():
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

    def _grant_at_once(self, hold: _Hold) -> bool:
        """Grant the hold if it is free, or if the spare amount covers it."""
        with self._lock:
            if self._cap is not None and hold.quote.most_usd:
                if self._spare.get(hold.account, 0.0) < hold.quote.most_usd:
                    return False
                self._spare[hold.account] -= hold.quote.most_usd
            self._holds.add(hold)
            return True

    def _submit(self, hold: _Hold) -> Future[_Decision]:
        if self._started.acquire(blocking=False):
            threading.Thread(target=self._store_for_ever, name="spending", daemon=True).start()
        self._inbox.put(hold)
        return hold.decision

    def _store_for_ever(self) -> None:
        while True:
            batch = []
            with suppress(Empty):  # What could not be written is tried again each second.
                batch.append(self._inbox.get(timeout=1 if self._unwritten else None))
            if self._holds and all(hold.spent is not None for hold in batch):
                time.sleep(_GATHER_SECONDS)  # No request waits for this round.
            batch += [self._inbox.get() for _ in range(self._inbox.qsize())]
            self._unwritten |= {hold.account for hold in batch}
            decisions: dict[_Hold, _Decision] = {}
            with suppress(Exception), self._using_link, self._link.use() as connection:
                decisions = self._round(connection, [hold for hold in batch if hold.spent is None])
            for hold in batch:
                hold.decision.set_result(decisions.get(hold, "unknown"))

    def _round(self, connection: Connection, asking: list[_Hold]) -> dict[_Hold, _Decision]:
        """Store the totals and all that is asked for, and then decide. What is refused is given back."""
        with self._lock:
            in_flight = _held(self._holds)
            wanted = {at: min(in_flight[at], (self._cap or 0.0) * _SPARE_SHARE) for at in self._unwritten}
            self._spare |= {at: min(self._spare.get(at, 0.0), usd) for at, usd in wanted.items()}
            more = {at: usd - self._spare[at] for at, usd in wanted.items()}
        asked = _held(asking)
        self._write(connection, {at: asked[at] + usd for at, usd in more.items()})
        patience = self.settings.evaluations.timeout + timedelta(seconds=_REPLY_SECONDS)
        others = {
            day: connection.tuples(_SQL["others"], {"day": day, "process": self._process, "patience": patience})[0]
            for day in {day for day, _ in wanted}
        }
        decisions: dict[_Hold, _Decision] = {}
        with self._lock:
            self._unwritten = set()
            for hold in asking:
                decisions[hold] = self._decide(hold.quote, *self._used(hold.account[0], others[hold.account[0]]))
                if decisions[hold] == "granted":
                    self._holds.add(hold)
                else:
                    self._unwritten.add(hold.account)
            for at, usd in more.items():
                if sum(self._used(at[0], others[at[0]])) + usd <= _NEARLY_ALL * (self._cap or 0.0):
                    self._spare[at] += usd
                elif wanted[at]:
                    self._spare[at] = 0.0
                    self._unwritten.add(at)
        if self._unwritten:
            with suppress(Exception):  # The decisions stand, and the next round writes what this could not.
                self._write(connection, dict.fromkeys(self._unwritten, 0.0))
                self._unwritten = set()
        return decisions

    def _write(self, connection: Connection, asked: dict[_Account, float]) -> None:
        """Store these accounts, each with the dollars that are asked for on top of what it holds."""
        with self._lock:
            in_flight = _held(self._holds)
            rows = [
                {"day": at[0], "process": self._process, "feedback_definition_id": at[1]}
                | {"held_usd": in_flight[at] + self._spare[at] + usd, **self._totals[at]._asdict()}
                for at, usd in asked.items()
            ]
        connection.execute(_SQL["write"], (encode(rows).decode(),))

    def _used(self, day: date, others: tuple[float, ...]) -> tuple[float, float]:
        """What all processes have spent on that day, and what they hold."""
        spent = sum(total.dollars for at, total in self._totals.items() if at[0] == day)
        held = sum(usd for at, usd in (*_held(self._holds).items(), *self._spare.items()) if at[0] == day)
        return others[0] + spent, others[1] + held

    def _decide(self, quote: Quote, spent: float, held: float) -> _Decision:
        """The last request of a day may pass the cap by a tenth at worst, or a small cap would go partly unused."""
        cap = self._cap or 0.0
        if spent + quote.likely_usd > cap or spent + quote.most_usd > _FURTHEST_OVER * cap:
            return "spent" if spent >= _NEARLY_ALL * cap else "too_dear"
        return "crowded" if held and spent + held + quote.most_usd > cap else "granted"


def _held(holds: Iterable[_Hold]) -> defaultdict[_Account, float]:
    held: defaultdict[_Account, float] = defaultdict(float)
    for hold in holds:
        held[hold.account] += hold.quote.most_usd
    return held
