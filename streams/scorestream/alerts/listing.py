"""The state of each alert, for the command, the API and the dashboard."""

from collections.abc import Mapping
from datetime import datetime
from typing import Annotated, Any, Literal, cast

from pydantic import Field

from scorestream.alerts.messages import condition
from scorestream.postgres.connection import Connection, Row
from scorestream.postgres.statements import statements
from scorestream.reports.query import (
    Reply,
)
from scorestream_client.alert_settings import Alert
from scorestream_client.rules import write_duration

_SQL = statements(__file__)

_UNCHECKED = "No worker is checking it: start one that has it in its settings."
_ORDER = ("firing", "ok", "too_few")


class ListedAlert(Reply):
    alert: str
    tenant_id: str | None
    agent: Annotated[str | None, Field(description="Null, with `tenant_id`, while the alert's window holds no trace.")]
    state: Literal["firing", "ok", "too_few"]
    value: float | None
    traces: int
    baseline: Annotated[
        float | None, Field(description="For `drop`: the figure over the week before. For `against`: that variant's.")
    ]
    since: datetime | None
    variant: str | None
    against: str | None
    counted_from: Annotated[
        datetime | None, Field(description="For `against`: since when the baseline's traces count.")
    ]
    filters: dict[str, Any]
    condition: str
    figure: str
    window: str
    checked_at: datetime | None
    undelivered: Annotated[int, Field(description="How many of its messages the webhook has yet to take.")]
    problem: str | None


def alert_states(connection: Connection, own: Mapping[str, Alert], tenant_id: str | None) -> list[ListedAlert]:
    """Those that fire come first. `own` are the alerts in this process's settings, which no worker may have seen.

    Any other alert is left out an hour after its last check, since it has been taken out of the settings.
    """
    covering = {name: alert for name, alert in own.items() if tenant_id is None or alert.tenant in (None, tenant_id)}
    rows = connection.dicts(_SQL["states"], {"tenant": tenant_id, "own": list(covering), "unchecked": _UNCHECKED})
    rows += [_never_checked(name, covering[name]) for name in covering.keys() - {row["alert"] for row in rows}]
    rows.sort(key=lambda row: (_ORDER.index(row["state"]), row["alert"], row["tenant_id"], row["agent"]))
    return cast(list[ListedAlert], rows)


def _never_checked(name: str, alert: Alert) -> Row:
    return {
        "alert": name,
        **dict.fromkeys(("tenant_id", "agent", "value", "baseline", "since", "counted_from", "checked_at")),
        "variant": alert.variant,
        "against": alert.against,
        "filters": alert.filters,
        "state": "too_few",
        "traces": 0,
        "condition": condition(alert),
        "figure": alert.figure,
        "window": write_duration(alert.window),
        "undelivered": 0,
        "problem": _UNCHECKED,
    }
