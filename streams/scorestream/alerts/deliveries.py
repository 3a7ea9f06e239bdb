"""The queue of messages that webhooks must still get. It holds no address: each worker takes that from its settings."""

import random
from datetime import timedelta
from typing import NamedTuple

import orjson

from scorestream.alerts.messages import Message
from scorestream.postgres.connection import Connection
from scorestream.postgres.statements import statements

_SQL = statements(__file__)

GIVE_UP_AFTER = timedelta(days=3)
_LONGEST_PAUSE_SECONDS = 300


class Delivery(NamedTuple):
    id: int
    alert: str
    message: Message
    cause: str | None
    attempts: int
    age: timedelta


def add(connection: Connection, message: Message, cause: str | None) -> None:
    text = orjson.dumps(message, option=orjson.OPT_UTC_Z).decode()
    connection.execute(_SQL["add"], (message["alert"], message["tenant_id"], message["agent"], text, cause))


def lease(connection: Connection, alert: str, limit: int, span: timedelta) -> list[Delivery]:
    """The messages that are due. No other worker takes them for the span."""
    return [Delivery(*row) for row in connection.tuples(_SQL["lease"], {"alert": alert, "limit": limit, "lease": span})]


def finish(connection: Connection, delivery: Delivery, problem: str | None = None) -> None:
    """Take a message off the queue. `problem` says why it was given up."""
    connection.execute(_SQL["remove"], [delivery.id])
    _note(connection, delivery, problem)


def postpone(connection: Connection, delivery: Delivery, problem: str, least_seconds: float) -> None:
    """Each pause is twice the last, with some chance in it, so that many messages do not come back together."""
    seconds = min(2 ** min(delivery.attempts, 20), _LONGEST_PAUSE_SECONDS) * random.uniform(0.5, 1)
    connection.execute(_SQL["postpone"], (timedelta(seconds=max(seconds, least_seconds)), delivery.id))
    _note(connection, delivery, problem)


def _note(connection: Connection, delivery: Delivery, problem: str | None) -> None:
    about = delivery.alert, delivery.message["tenant_id"], delivery.message["agent"]
    if problem is None:
        connection.execute(_SQL["clear_problem"], about)
    else:
        connection.execute(_SQL["note_problem"], (problem, *about))


def wait_seconds(connection: Connection) -> float:
    """The age of the oldest message that a webhook must still get."""
    return float(connection.value(_SQL["wait_seconds"]))
