"""What a webhook is sent: the body, its text for a chat channel, and the Standard Webhooks headers."""

import base64
import hmac
import re
import uuid
from datetime import datetime
from typing import Any

import orjson

from scorestream.alerts.states import Reading
from scorestream.reports.why.wording import apart
from scorestream_client.alert_settings import Alert, signing_key
from scorestream_client.rules import write_duration

Message = dict[str, Any]

_INERT = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "@": "@\N{ZERO WIDTH SPACE}"})
"""Slack reads mentions and links between < and >. Other chat services read a bare @channel."""
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def condition(alert: Alert) -> str:
    if alert.watches_runs:
        return f"a warning about a run with traces in the last {write_duration(alert.window)}"
    filters = alert.filters
    if alert.against is not None:
        variant = filters.pop("variant")
        return f"{alert.figure} of {variant} surely worse than that of {alert.against}{_only(filters)}"
    if alert.drop is not None:
        limit = f"more than {alert.drop:g} worse than the week before"
    else:
        limit = f"below {alert.below:g}" if alert.below is not None else f"above {alert.above:g}"
    return f"{alert.figure} {limit}, in the last {write_duration(alert.window)}{_only(filters)}"


def _only(filters: dict[str, Any]) -> str:
    each = [
        f"{name} = {one}" for name, value in filters.items() for one in (value if isinstance(value, list) else [value])
    ]
    return f", where {' and '.join(each)}" if each else ""


def _traces(count: int) -> str:
    return f"{count:,} trace{'s' * (count != 1)}"


def message(
    name: str, alert: Alert, state: str, tenant_id: str, agent: str, reading: Reading, now: datetime
) -> Message:
    if reading.value is None or reading.room is None:
        found = "has had too few traces to tell for a day"
    else:
        limit = next(each for each in (alert.below, alert.above, reading.baseline) if each is not None)
        value, written_limit = apart(reading.value, limit)
        found = f"is at {value} on {_traces(reading.traces)}"
        if alert.against is not None:
            found += (
                f" of {alert.variant}, against {written_limit} on {_traces(reading.baseline_traces)} of {alert.against}"
            )
        elif reading.baseline is not None:
            found += f", against {written_limit} the week before"
    return {
        "id": f"msg_{uuid.uuid4().hex}",
        "alert": name,
        "state": state,
        "tenant_id": tenant_id,
        "agent": agent,
        "variant": alert.variant,
        "against": alert.against,
        "figure": alert.figure,
        "value": reading.value,
        "baseline": reading.baseline,
        "traces": reading.traces,
        "timestamp": now,
        "test": False,
        "text": f"{state.capitalize()}: {name} ({condition(alert)}). {agent} in {tenant_id} {found}.",
    }


def trial_message(name: str, alert: Alert, now: datetime) -> Message:
    """The message of `alerts test`."""
    text = f"This is a test of the alert {name} ({condition(alert)}). Nothing has changed."
    usual = message(name, alert, "firing", alert.tenant or "test", alert.agent or "test", Reading(), now)
    return usual | {"test": True, "text": text}


def body_of(sent: Message, cause: str | None = None) -> bytes:
    text = sent["text"] if cause is None else f"{sent['text']} {cause}"
    return orjson.dumps(sent | {"text": _CONTROL.sub(" ", text).translate(_INERT)}, option=orjson.OPT_UTC_Z)


def headers_of(alert: Alert, message_id: str, body: bytes, now: datetime) -> dict[str, str]:
    """The time is that of the attempt, since a receiver refuses an old one."""
    seconds = str(int(now.timestamp()))
    headers = {"content-type": "application/json", "webhook-id": message_id, "webhook-timestamp": seconds}
    if alert.secret is not None:
        digest = hmac.digest(signing_key(alert.secret), f"{message_id}.{seconds}.".encode() + body, "sha256")
        headers["webhook-signature"] = f"v1,{base64.b64encode(digest).decode()}"
    return headers
