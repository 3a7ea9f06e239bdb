"""Each tenant's horizons: the times before which its text, and its traces, have expired."""

from datetime import datetime, timedelta
from typing import Literal, NamedTuple, get_args

from pydantic import Field

from scorestream_client.retention_settings import Periods, Retention
from scorestream_client.rules import Section

TOO_OLD = "timestamp: is older than the traces' horizon, so the event has expired under [retention]"
"""The reason in the dead letter of such an event."""

RetentionKind = Literal["payloads", "traces", "offline_traces"]


class Horizon(NamedTuple):
    period: timedelta | None = None
    at: datetime | None = None
    """How far pruning has gone. It stays when the period is lengthened or turned off."""

    def has_passed(self, time: datetime, arrived_at: datetime | None = None) -> bool:
        """Whether an event of this time has expired. One that is older than the period as it arrives has too."""
        if self.at is not None and time < self.at:
            return True
        return self.period is not None and arrived_at is not None and arrived_at - time > self.period

    def moved(self, now: datetime) -> "Horizon":
        if self.period is None:
            return self
        return self._replace(at=now - self.period if self.at is None else max(self.at, now - self.period))


class Pair(NamedTuple):
    payloads: Horizon = Horizon()
    traces: Horizon = Horizon()
    offline: Horizon | None = None
    """That of offline traces, where it differs from that of the others."""

    @property
    def offline_traces(self) -> Horizon:
        return self.traces if self.offline is None else self.offline

    def of_traces(self, is_offline: bool) -> Horizon:
        return self.offline_traces if is_offline else self.traces

    def under(self, periods: Periods) -> "Pair":
        return _pair(*(getattr(self, name)._replace(period=getattr(periods, name)) for name in get_args(RetentionKind)))

    def moved(self, now: datetime) -> "Pair":
        return _pair(self.payloads.moved(now), self.traces.moved(now), self.offline_traces.moved(now))


def _pair(payloads: Horizon, traces: Horizon, offline: Horizon) -> Pair:
    return Pair(payloads, traces, None if offline == traces else offline)


class Horizons(Section):
    retention: Retention = Retention()
    general: Pair = Pair()
    tenants: dict[str, Pair] = Field(default_factory=dict)
    """Those that `retention` names, and those that it once named while their horizons still differ."""

    def of(self, tenant_id: str) -> Pair:
        return self.tenants.get(tenant_id, self.general)

    def latest(self, kept: RetentionKind, tenant_id: str | None = None) -> datetime | None:
        """A tenant's horizon, or the latest of any tenant. None means that nothing has been pruned."""
        pairs = [self.of(tenant_id)] if tenant_id else [self.general, *self.tenants.values()]
        return max(filter(None, (getattr(pair, kept).at for pair in pairs)), default=None)

    def under(self, retention: Retention) -> "Horizons":
        """The same horizons with other periods."""
        names = sorted({*self.tenants, *retention.tenants})
        tenants = {name: self.of(name).under(retention.tenants.get(name, retention)) for name in names}
        return _tidied(retention, self.general.under(retention), tenants)

    def moved(self, now: datetime) -> "Horizons":
        tenants = {name: pair.moved(now) for name, pair in self.tenants.items()}
        return _tidied(self.retention, self.general.moved(now), tenants)


def _tidied(retention: Retention, general: Pair, tenants: dict[str, Pair]) -> Horizons:
    own = {name: pair for name, pair in tenants.items() if name in retention.tenants or pair != general}
    return Horizons(retention=retention, general=general, tenants=own)
