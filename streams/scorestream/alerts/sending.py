"""The loop that sends the queued messages. Each POST has a thread, so a receiver that hangs holds up no other."""

import logging
import threading
import time
from contextlib import suppress
from datetime import timedelta
from queue import Empty, SimpleQueue

from scorestream.alerts import deliveries, stops
from scorestream.alerts.deliveries import GIVE_UP_AFTER, Delivery
from scorestream.alerts.posting import TIMEOUT_SECONDS, Failure, post
from scorestream.monitoring import WEBHOOK_POSTS
from scorestream.postgres.connection import Link
from scorestream.runtime.health import Health
from scorestream_client.settings import Settings

log = logging.getLogger("scorestream")

_PART = "webhooks"
_IDLE_SECONDS = 1
_AT_ONCE = 8
"""How many of one alert's messages a worker sends at a time."""
_LEASE = timedelta(seconds=TIMEOUT_SECONDS + 10)
_LAST_ANSWERS_SECONDS = 5
"""How long a stopping worker waits for answers. A message without one is sent again."""
_STOPPED = Failure("the webhook is stopped, since it answered 410", is_final=True)


class Sender:
    def __init__(self, settings: Settings, health: Health) -> None:
        self._alerts, self._health, self._link = settings.alerts, health, Link(settings)
        self._sending = dict.fromkeys(self._alerts, 0)
        self._answers: SimpleQueue[tuple[Delivery, Failure | None]] = SimpleQueue()

    def run(self) -> None:
        """Blocks until the worker stops."""
        self._health.keep_trying(_PART, self._forget_replaced)
        self._health.repeat(_PART, self._start_due, self._store_answers)
        deadline = time.monotonic() + _LAST_ANSWERS_SECONDS
        while any(self._sending.values()) and time.monotonic() < deadline:
            self._store_answers(_IDLE_SECONDS)

    def _forget_replaced(self) -> None:
        with self._link.use() as connection:
            stops.forget_replaced(connection, self._alerts)

    def _start_due(self) -> float:
        with self._link.use() as connection:
            for name in self._alerts:
                for delivery in deliveries.lease(connection, name, _AT_ONCE - self._sending[name], _LEASE):
                    if stops.is_stopped(connection, self._alerts[name]):
                        self._answers.put((delivery, _STOPPED))
                    else:
                        threading.Thread(target=self._send, args=(delivery,), name=_PART, daemon=True).start()
                    self._sending[name] += 1
        return _IDLE_SECONDS

    def _send(self, delivery: Delivery) -> None:
        self._answers.put((delivery, post(self._alerts[delivery.alert], delivery.message, delivery.cause)))

    def _store_answers(self, seconds: float) -> None:
        """Store the receivers' answers, after waiting up to this long for the first."""
        with suppress(Empty):
            self._store(*self._answers.get(timeout=seconds))
            while True:
                self._store(*self._answers.get_nowait())

    def _store(self, delivery: Delivery, failure: Failure | None) -> None:
        gives_up = failure is not None and (failure.is_final or delivery.age > GIVE_UP_AFTER)
        problem = failure and f"A message {'was given up' if gives_up else 'waits to be sent again'}: {failure.reason}."

        def store() -> None:
            with self._link.use() as connection:
                if failure and failure.is_gone:
                    stops.stop(connection, self._alerts, delivery.alert)
                if failure and problem and not gives_up:
                    deliveries.postpone(connection, delivery, problem, failure.wait_seconds)
                else:
                    deliveries.finish(connection, delivery, problem)

        self._health.keep_trying(_PART, store)
        self._sending[delivery.alert] -= 1
        WEBHOOK_POSTS.labels("given_up" if gives_up else "retrying" if failure else "delivered").inc()
        if problem and (gives_up or delivery.attempts.bit_count() == 1):
            log.warning(
                "The alert %s, attempt %d at %s. %s", delivery.alert, delivery.attempts, delivery.message["id"], problem
            )
