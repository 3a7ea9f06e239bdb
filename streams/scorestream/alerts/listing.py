"""The state of each alert, for the command, the API and the dashboard."""

from collections.abc import Mapping

from scorestream.alerts.messages import condition
from scorestream.postgres.connection import Connection, Row
from scorestream.postgres.statements import statements
from scorestream_client.alert_settings import Alert
from scorestream_client.rules import write_duration

_SQL = statements(__file__)

_UNCHECKED = "No worker is checking it: start one that has it in its settings."
_ORDER = ("firing", "ok", "too_few")


def alert_states(connection: Connection, own: Mapping[str, Alert], tenant_id: str | None) -> list[Row]:
    """Those that fire come first. `own` are the alerts in this process's settings, which no worker may have seen.

    Any other alert is left out an hour after its last check, since it has been taken out of the settings.
    """
    covering = {name: alert for name, alert in own.items() if tenant_id is None or alert.tenant in (None, tenant_id)}
    rows = connection.dicts(_SQL["states"], {"tenant": tenant_id, "own": list(covering), "unchecked": _UNCHECKED})
    rows += [_never_checked(name, covering[name]) for name in covering.keys() - {row["alert"] for row in rows}]
    return sorted(rows, key=lambda row: (_ORDER.index(row["state"]), row["alert"], row["tenant_id"], row["agent"]))


def _never_checked(name: str, alert: Alert) -> Row:
    return {
        "alert": name,
        **dict.fromkeys(("tenant_id", "agent", "value", "baseline", "since", "checked_at")),
        "state": "too_few",
        "traces": 0,
        "condition": condition(alert),
        "figure": alert.figure,
        "window": write_duration(alert.window),
        "undelivered": 0,
        "problem": _UNCHECKED,
    }
