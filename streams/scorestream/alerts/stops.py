"""Webhooks that have answered 410 Gone. Nothing is sent to one until it takes a message from `alerts test`."""

from collections.abc import Mapping
from hashlib import sha256

from scorestream.postgres.connection import Connection
from scorestream.postgres.statements import statements
from scorestream_client.alert_settings import Alert

_SQL = statements(__file__)


def _address_hash(alert: Alert) -> str | None:
    return None if alert.webhook is None else sha256(alert.webhook.get_secret_value().encode()).hexdigest()


def stop(connection: Connection, alerts: Mapping[str, Alert], name: str) -> None:
    """Stop the named alert's webhook, for each of the alerts that have it."""
    gone = _address_hash(alerts[name])
    connection.execute(_SQL["stop"], (gone, [each for each in alerts if _address_hash(alerts[each]) == gone]))


def is_stopped(connection: Connection, alert: Alert) -> bool:
    return bool(connection.value(_SQL["is_stopped"], [_address_hash(alert)]))


def resume(connection: Connection, alert: Alert) -> None:
    connection.execute(_SQL["resume"], [_address_hash(alert)])


def forget_replaced(connection: Connection, alerts: Mapping[str, Alert]) -> None:
    """An alert that has been given another address is no longer stopped."""
    for name, alert in alerts.items():
        connection.execute(_SQL["forget_other"], (name, _address_hash(alert)))
