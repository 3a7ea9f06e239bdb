"""The loop that checks the alerts. One transaction moves a state and queues its message, so each move is told once."""

import logging
import time
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from functools import partial
from typing import Generic, TypeVar

from psycopg.types.json import Jsonb

from scorestream.alerts import deliveries
from scorestream.alerts.canaries import read_canaries
from scorestream.alerts.messages import condition, message
from scorestream.alerts.runs import check_runs
from scorestream.alerts.states import Canary, Reading, State, Watched, advance, news, read, read_canary
from scorestream.postgres.connection import Connection, Link, columns, translated
from scorestream.postgres.statements import statements
from scorestream.reports.matching import Matching, during
from scorestream.reports.why.figures import Figure, find_figure
from scorestream.reports.why.periods import Bounds
from scorestream.reports.why.report import first_cause
from scorestream.reports.why.sums import Sums, of_scored, with_unscored
from scorestream.runtime.health import Health
from scorestream.scores.stand_ins import ScoreSums
from scorestream.scores.store.stand_ins import SCORE_SUMS, growths
from scorestream_client.alert_settings import DROP_BASELINE, RUN_WARNINGS_FIGURE, Alert
from scorestream_client.errors import Unavailable
from scorestream_client.rules import write_duration
from scorestream_client.settings import Settings

log = logging.getLogger("scorestream")

_SQL = statements(__file__)

_PART = "alerts"
_IDLE_SECONDS = 1
_EVERY = timedelta(seconds=4)
_FAST_CLOCKS = timedelta(minutes=5)
"""A publisher's clock may be this far ahead."""
_SEARCH_SECONDS = 8
"""The time that one check may spend on causes. The messages that are left go without one, so that none is late."""
_EARLIER_TRACES = 50_000
"""A cause is sought against the week before, or against this many of the tenant's traces if they are fewer."""
TOO_FEW_LISTED = 1_000
"""An alert keeps the state of this many agents that have too few traces, since each may be just a run's id."""
_STORED = ("tenant_id", "agent", *State._fields, "value", "traces", "baseline", "counted_from")

T = TypeVar("T")


class _Kept(Generic[T]):
    """Each alert's sums of a long period, which are kept for some times as long as they took to make."""

    def __init__(self, times: float) -> None:
        self._times = times
        self._kept: dict[str, tuple[T, float]] = {}

    def get(self, name: str, make: Callable[[], T]) -> T:
        started = time.monotonic()
        if name not in self._kept or self._kept[name][1] < started:
            self._kept[name] = make(), started + self._times * (time.monotonic() - started)
        return self._kept[name][0]


class Checker:
    def __init__(self, settings: Settings, health: Health) -> None:
        self._alerts, self._health, self._link = settings.alerts, health, Link(settings, by_key=False)
        self._weeks = _Kept[dict[Watched, Sums]](times=50)
        self._canaries = _Kept[dict[Watched, Canary]](times=10)

    def run(self) -> None:
        """Blocks until the worker stops."""
        self._health.keep_trying(_PART, self._drop_abandoned)
        self._health.repeat(_PART, self._round)

    def _round(self) -> float:
        """An alert whose check keeps failing does not keep the others from theirs."""
        failure = None
        for name in self._alerts:
            self._health.beat(_PART)
            try:
                with self._link.use() as connection:
                    self.check(connection, name)
            except Unavailable as error:
                failure = error
        if failure is not None:
            raise failure
        return _IDLE_SECONDS

    def _drop_abandoned(self) -> None:
        with self._link.use() as connection:
            connection.execute(_SQL["drop_abandoned"], [list(self._alerts)])

    def check(self, connection: Connection, name: str) -> None:
        """Check one alert, if it is this worker's turn."""
        alert = self._alerts[name]
        about = {"alert": name, "condition": condition(alert), "tenant": alert.tenant, "every": _EVERY}
        connection.execute(_SQL["enrol"], about)
        with connection.transaction():
            connection.execute(_SQL["begin"])
            if (now := connection.value(_SQL["take_turn"], about)) is None:
                return
            if alert.watches_runs:
                moves, found = (
                    _move_runs(connection, name, alert, now),
                    {"figure": RUN_WARNINGS_FIGURE, "is_known": True},
                )
            else:
                if alert.against is not None:
                    connection.execute(_SQL["forget_other_canary"], about)
                figure = find_figure(connection, alert.tenant, alert.figure)
                moves = self._move_states(connection, name, figure, now)
                found = {"figure": alert.figure, "is_known": figure is not None}
            shown = {"window": write_duration(alert.window), "filters": Jsonb(alert.filters), "against": alert.against}
            connection.execute(_SQL["end_turn"], about | found | shown)
        kind = "run" if alert.watches_runs else "agent"
        for (tenant_id, watched), state in moves.items():
            log.info("The alert %s is %s for %s %r of tenant %r", name, state, kind, watched, tenant_id)

    def _move_states(
        self, connection: Connection, name: str, figure: Figure | None, now: datetime
    ) -> dict[Watched, str]:
        alert = self._alerts[name]
        bounds = Bounds(now - alert.window - DROP_BASELINE, now - alert.window, now + _FAST_CLOCKS)
        readings = {} if figure is None else self._readings(connection, name, figure, bounds)
        olds = {
            (tenant_id, agent): State(*state)
            for tenant_id, agent, *state in connection.tuples(_SQL["states"], [name])
            if alert.tenant in (None, tenant_id) and alert.agent in (None, agent)
        }
        if alert.against is not None:
            # A variant whose traces were erased or have expired has not recovered, so its state goes without a message.
            olds = {watched: state for watched, state in olds.items() if watched in readings}
        moves: dict[Watched, str] = {}
        rows, deadline = [], time.monotonic() + _SEARCH_SECONDS
        for watched in sorted(olds.keys() | readings.keys()):
            reading = readings.get(watched, Reading())
            new = advance(olds.get(watched), reading, alert, now)
            if reading.traces or new.state == "firing":
                rows.append((*watched, *new, reading.value, reading.traces, reading.baseline, reading.counted_from))
            if state := news(olds.get(watched), new):
                moves[watched] = state
                if alert.webhook is not None:
                    has_cause = state == "firing" and alert.against is None
                    cause = _cause(connection, alert, watched, figure, bounds, deadline) if has_cause else None
                    deliveries.add(connection, message(name, alert, state, watched[0], watched[1], reading, now), cause)
        _store_states(connection, name, rows)
        return moves

    def _readings(self, connection: Connection, name: str, figure: Figure, bounds: Bounds) -> dict[Watched, Reading]:
        alert = self._alerts[name]
        tenants = [alert.tenant] if alert.tenant else [tenant_id for (tenant_id,) in connection.tuples(_SQL["tenants"])]
        if alert.against is not None:
            canaries = self._canaries.get(name, lambda: read_canaries(connection, alert, figure, tenants, bounds.until))
            scales = figure.scales(connection, {tenant_id for tenant_id, _ in canaries})
            return _worth_listing({at: read_canary(alert, scales[at[0]], each) for at, each in canaries.items()})
        sums = partial(_sums, connection, name, alert, figure, tenants)
        windows = sums(bounds.since, bounds.until)
        weeks = self._weeks.get(name, lambda: sums(bounds.before, bounds.since)) if alert.drop else {}
        scales = figure.scales(connection, {tenant_id for tenant_id, _ in windows})
        return {at: read(alert, scales[at[0]], each, weeks.get(at, Sums())) for at, each in windows.items()}


def _worth_listing(readings: dict[Watched, Reading]) -> dict[Watched, Reading]:
    """Those that can be judged, and the busiest of the rest."""
    too_few = sorted((-each.traces, watched) for watched, each in readings.items() if each.room is None)
    left_out = {watched for _, watched in too_few[TOO_FEW_LISTED:]}
    return {watched: each for watched, each in readings.items() if watched not in left_out}


def _move_runs(connection: Connection, name: str, alert: Alert, now: datetime) -> dict[Watched, str]:
    rows, messages = check_runs(connection, name, alert, now)
    _store_states(connection, name, rows)
    for each in messages if alert.webhook is not None else ():
        deliveries.add(connection, each, None)
    return {(each["tenant_id"], each["run"]): each["state"] for each in messages}


def _store_states(connection: Connection, name: str, rows: Sequence[Sequence[object]]) -> None:
    stored = dict(zip(_STORED, columns(rows, len(_STORED)), strict=True))
    connection.execute(_SQL["store_states"], stored | {"alert": name})


def _sums(
    connection: Connection,
    name: str,
    alert: Alert,
    figure: Figure,
    tenants: list[str],
    since: datetime,
    until: datetime,
) -> dict[Watched, Sums]:
    matching = Matching(connection, alert.tenant, during(alert, since, until))
    values = {"TENANTS": tenants, "ALERT": name, "ENOUGH": alert.min_traces, "OTHERS": TOO_FEW_LISTED}
    bound = {key: matching.bind(value) for key, value in values.items()}
    rows = matching.tuples(
        _SQL["sums"], SCORED=figure.columns(matching), COUNTS=figure.counts, SCORE_SUMS=SCORE_SUMS, **bound
    )
    found = {(tenant_id, agent): ScoreSums(*sums) for tenant_id, agent, *sums in rows}
    grown = growths(connection, found.values())
    return {
        watched: (with_unscored if sums.judged else of_scored)(sums, grown[sums]) for watched, sums in found.items()
    }


def _cause(
    connection: Connection, alert: Alert, watched: Watched, figure: Figure | None, bounds: Bounds, deadline: float
) -> str | None:
    """A sentence on the first cause. A search that fails or runs out of time does not hold the message back."""
    unsought = "There was no time to seek a cause: run scorestream why."
    if figure is None or deadline - time.monotonic() < 0.1:
        return unsought

    def limit_to_time_left() -> None:
        connection.execute(_SQL["limit_search"], [f"{max(1, (deadline - time.monotonic()) * 1000):.0f}ms"])

    try:
        with translated(), connection.transaction(force_rollback=True):
            limit_to_time_left()
            start = connection.value(
                _SQL["start_of_newest"], (watched[0], bounds.before, bounds.since, _EARLIER_TRACES)
            )
            bounds = bounds._replace(before=start or bounds.before)
            filters = during(alert, None, None).changed(agent=watched[1])
            cause = first_cause(connection, watched[0], filters, figure, bounds, limit_to_time_left)
    except Unavailable:
        return unsought
    return cause and f"Why: {cause}."
