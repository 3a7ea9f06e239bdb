"""When an alert fires and resolves. It fires at once, and resolves only on a sure recovery, so it does not flap."""

from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from scorestream.reports.ab_test import Sample, compare_samples
from scorestream.reports.why.sums import Sums
from scorestream.scores.scales import MetricScale
from scorestream_client.alert_settings import Alert

_SURE_ERRORS = 2
_SURE_PART = 0.02
"""A recovery is sure once it is this many standard errors past the limit, and this part of the figure's scale."""
_QUIET = timedelta(days=1)
"""After this long with too few traces a firing alert resolves, or a retired agent's would fire for ever."""
_ROUNDING = 1e-9
_TAKEN_OVER = 4
"""A variant has taken the traffic over once it has more than this many times the other's traces."""
_NEAR = 0.2
"""A variant has recovered once it is no worse on average, and surely within this much of the other's score."""

Watched = tuple[str, str]
"""(tenant_id, agent)"""


class Reading(NamedTuple):
    """One agent's figure over the window, on the figure's scale."""

    value: float | None = None
    traces: int = 0
    baseline: float | None = None
    """The figure over the week before the window, for `drop`, or that of the variant in `against`."""
    room: float | None = None
    """How far the value is on the good side of the limit. None if there are too few traces to tell."""
    margin: float = 0.0
    """The room that makes a recovery sure."""
    baseline_traces: int = 0
    counted_from: datetime | None = None
    """For `against`: how many traces the baseline rests on, and since when."""


class Side(NamedTuple):
    scores: Sample
    traces: int


class Canary(NamedTuple):
    """One agent's scores for an alert with `against`."""

    first: datetime
    """The time of the variant's first trace."""
    own: Side
    beside: Side
    """The other variant's since then."""
    with_earlier: Side
    """The other variant's since a window before then."""


class State(NamedTuple):
    state: Literal["ok", "firing", "too_few"]
    since: datetime
    judged_at: datetime
    """When there were last enough traces."""
    breached_at: datetime | None = None
    """When the limit was last found crossed."""


def read(alert: Alert, scale: MetricScale, window: Sums, week: Sums) -> Reading:
    """The sums are of scores. A `drop` is a move to the worse, which for a figure such as `error_rate` is a rise."""
    if window.mean is None:
        return Reading()
    value, stretch = scale.value(window.mean), abs(scale.value(1) - scale.value(0))
    baseline = room = None
    if alert.below is not None:
        room = value - alert.below
    elif alert.above is not None:
        room = alert.above - value
    elif alert.drop is not None and week.mean is not None and week.traces >= alert.min_traces:
        baseline, room = scale.value(week.mean), alert.drop - (week.mean - window.mean) * stretch
    margin = max(_SURE_ERRORS * window.standard_error * stretch, _SURE_PART * (scale.high - scale.low))
    return Reading(value, window.traces, baseline, room if window.traces >= alert.min_traces else None, margin)


def read_canary(alert: Alert, scale: MetricScale, canary: Canary) -> Reading:
    """The room is the top of `compare`'s interval, which holds however often it is read.

    Traces of the same time are compared, so that an outage of both variants is blamed on neither. Earlier ones count
    only where the variant has taken the traffic over, which would else leave nothing to compare it with.
    """
    if not canary.own.traces:
        return Reading()
    own, other, start = canary.own, canary.beside, canary.first
    if own.traces > _TAKEN_OVER * other.traces:
        other, start = canary.with_earlier, start - alert.window
    reading = Reading(scale.value(own.scores.mean), own.traces, baseline_traces=other.traces, counted_from=start)
    difference, low, high, _ = compare_samples(other.scores, own.scores)
    if difference is None or low is None or high is None:
        return reading
    return reading._replace(
        baseline=scale.value(other.scores.mean),
        room=high if own.traces >= alert.min_traces else None,
        margin=max(high - difference, high - low - _NEAR),
    )


def advance(old: State | None, reading: Reading, alert: Alert, now: datetime) -> State:
    """Time alone never resolves an alert with `against`, since a variant that was turned off is no better for it."""
    old, window = old or State("too_few", now, now), alert.window if alert.against is None else timedelta.max
    is_firing = old.state == "firing"
    if reading.room is None:
        new = old if is_firing and now - old.judged_at < max(window, _QUIET) else old._replace(state="too_few")
    elif reading.room < -_ROUNDING:
        new = State("firing", old.since, now, now)
    elif is_firing and reading.room < reading.margin and now - (old.breached_at or now) < window:
        new = old._replace(judged_at=now)
    else:
        new = State("ok", old.since, now)
    return new if new.state == old.state else new._replace(since=now)


def news(old: State | None, new: State) -> Literal["firing", "resolved"] | None:
    """What the webhook must be told of this move."""
    if (old is not None and old.state == "firing") == (new.state == "firing"):
        return None
    return "firing" if new.state == "firing" else "resolved"
