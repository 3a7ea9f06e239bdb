"""The alert on offline runs' warnings. It has a state for each run, under the run's name in place of an agent's."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, NamedTuple

from scorestream.alerts.messages import Message, message
from scorestream.alerts.states import Reading, State
from scorestream.postgres.connection import Connection
from scorestream.postgres.statements import statements
from scorestream_client.alert_settings import Alert

_SQL = statements(__file__)


class RunCheck(NamedTuple):
    rows: list[tuple[object, ...]]
    """The rows of `alert_states`, whose `value` is the number of warnings."""
    messages: list[Message]


def check_runs(connection: Connection, name: str, alert: Alert, now: datetime) -> RunCheck:
    """A run fires with its first warning and again with each further one. It resolves once it has none, or is quiet."""
    asked = {"alert": name, "tenant": alert.tenant, "agent": alert.agent, "since": now - alert.window}
    check = RunCheck([], [])
    for tenant_id, run, listed, was, since, told in connection.tuples(_SQL["runs"], asked):
        warnings = listed["warnings"] if listed else []
        state = State("firing" if warnings else "ok", now, now)
        if listed:
            state = state._replace(since=since if was == state.state else now)
            check.rows.append((tenant_id, run, *state, float(len(warnings)), listed["rollouts"], None, None))
        if len(warnings) > told or (told and not warnings):
            check.messages.append(_message(name, alert, tenant_id, run, listed, now))
    return check


def _message(
    name: str, alert: Alert, tenant_id: str, run: str, listed: Mapping[str, Any] | None, now: datetime
) -> Message:
    """`listed` is the run's line in `scorestream runs`, or None where the window has no trace of it."""
    warnings, rollouts = (listed["warnings"], listed["rollouts"]) if listed else ([], 0)
    state, words = "resolved", "It has no warning now." if listed else "It has gone quiet."
    if warnings:
        state, words = "firing", " ".join(one["text"] for one in warnings)
    return message(name, alert, state, tenant_id, run, Reading(len(warnings), rollouts), now) | {
        "run": run,
        "warnings": warnings,
        "text": f"{state.capitalize()}: {name}, for the run {run} in {tenant_id}. {words}",
    }
