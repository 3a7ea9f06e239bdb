"""Heavy events and evaluations that wait in Postgres. Kafka has them as read, so they are added to its lag."""

from datetime import UTC, datetime
from typing import NamedTuple, cast

from scorestream.evaluations.store.results import Postponed, postponed_results
from scorestream.postgres.connection import Connection, connect, translated
from scorestream.runtime import deferred
from scorestream.upkeep.lag import BEHIND_SECONDS
from scorestream.upkeep.lag_reply import Lag, LagReport, LagVerdict, WaitingEvaluations
from scorestream_client.errors import ScorestreamError
from scorestream_client.kafka.topics import INPUTS, worker_group
from scorestream_client.settings import Settings

_REPLY_SECONDS = 3


class Heavy(NamedTuple):
    events: int
    seconds: float
    """How long ago the oldest of them reached Kafka."""


def heavy_events(connection: Connection) -> Heavy:
    tenants, now = deferred.backlog(connection, INPUTS).values(), datetime.now(UTC)
    oldest_at = min([now, *(tenant.since for tenant in tenants)])
    return Heavy(sum(tenant.events for tenant in tenants), round((now - oldest_at).total_seconds(), 3))


def waiting_if_known(settings: Settings) -> tuple[Heavy | None, list[Postponed] | None]:
    """Both are None without a Postgres that answers, since `lag` must work then too. Blocks for some seconds."""
    try:
        with connect(settings, _REPLY_SECONDS) as connection, translated():
            return heavy_events(connection), postponed_results(connection)
    except ScorestreamError:
        return None, None


def with_postponed(report: LagReport, postponed: list[Postponed] | None) -> LagReport:
    """Adds `waiting_evaluations`. They leave the verdict alone, since more workers would not help."""
    waiting = [cast(WaitingEvaluations, one._asdict()) for one in postponed or ()]
    return {**report, "waiting_evaluations": None if postponed is None else waiting}


def with_heavy(
    settings: Settings, report: LagReport, heavy: Heavy | None, behind_seconds: float = BEHIND_SECONDS
) -> LagReport:
    """Adds `deferred` and `deferred_seconds` to a report on the workers, who are behind while an old one waits."""
    events, seconds = heavy or (None, None)

    def judged(part: Lag) -> LagVerdict:
        is_late = part["verdict"] == LagVerdict.OK and (seconds or 0) > behind_seconds
        return LagVerdict.BEHIND if is_late else part["verdict"]

    groups = [group.copy() for group in report["groups"]]
    for group in groups:
        if group["group"] == worker_group(settings):
            group["verdict"] = judged(group)
    return {**report, "verdict": judged(report), "deferred": events, "deferred_seconds": seconds, "groups": groups}
