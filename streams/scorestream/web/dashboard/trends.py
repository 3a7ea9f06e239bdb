"""The lines of the overview's chart."""

from datetime import timedelta
from statistics import median
from typing import Any

from scorestream.postgres.connection import Connection, Row
from scorestream.reports.trends import active_hours, busiest_trends
from scorestream.web.dashboard.names import label, without_twins

RANGE_DAYS = {"24h": 1, "7d": 7, "30d": 30, "1y": 365}
LINES_DRAWN = 8
_STEP_HOURS = {"24h": (1, 3), "7d": (6, 24), "30d": (24, 72), "1y": (24, 168)}
"""For each range, the usual step and the one for thin traffic."""
_LABEL_LENGTH = 32
_FEW_TRACES = 10
_FEW_POINTS = 6


def _is_thin(series: list[Row], steps_per_merge: int) -> bool:
    """Whether the points have so few traces that they are noise, and enough would remain after merging steps."""
    points = [point for each in series for point in each["points"]]
    steps = len({point["time"] for point in points})
    return steps >= _FEW_POINTS * steps_per_merge and median(point["traces"] for point in points) < _FEW_TRACES


def _name(series: Row) -> str:
    return " / ".join(filter(None, (series["agent"], series["variant"])))


def trend_chart(
    connection: Connection, tenant_id: str, scope: str, figure: str, asked_range: str | None
) -> dict[str, Any] | None:
    """The lines of the busiest roll-ups. The range ends at the newest trace, so that history has a chart too."""
    hours = active_hours(connection, tenant_id)
    if hours is None:
        return None
    first, last = hours
    fitting = (name for name, days in RANGE_DAYS.items() if last - first < timedelta(days=days, hours=6))
    chosen = asked_range or next(fitting, "30d")
    step_hours, long_step_hours = _STEP_HOURS[chosen]
    since = last - min(last - first, timedelta(days=RANGE_DAYS[chosen]))
    busiest, left_out = busiest_trends(connection, tenant_id, scope, step_hours, since, LINES_DRAWN)
    if _is_thin(busiest, long_step_hours // step_hours):
        step_hours = long_step_hours
        busiest, left_out = busiest_trends(connection, tenant_id, scope, step_hours, since, LINES_DRAWN)
    labels = without_twins({_name(each): label(each["agent"], each["variant"], _LABEL_LENGTH) for each in busiest})
    lines = [
        {
            "name": _name(each),
            "filters": {name: each[name] for name in ("agent", "variant") if each[name]},
            "label": labels[_name(each)],
            "points": [
                (point["time"].replace(tzinfo=None), point[figure], point["traces"])
                for point in each["points"]
                if point[figure] is not None
            ],
        }
        for each in busiest
    ]
    drawn = [line for line in lines if line["points"]]
    return {"range": chosen, "step_hours": step_hours, "lines": drawn, "left_out": left_out}
