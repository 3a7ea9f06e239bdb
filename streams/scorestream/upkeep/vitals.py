"""The figures in Postgres that an operator watches. None of them scans the traces."""

from dataclasses import dataclass
from datetime import timedelta

from scorestream.alerts import deliveries
from scorestream.evaluations.store.results import Backlog, evaluation_backlog
from scorestream.postgres.connection import Connection, Row
from scorestream.postgres.statements import statements
from scorestream.rewards.counts import delays
from scorestream.runtime import outbox
from scorestream.scores.store.stand_ins import SCORE_SUMS
from scorestream.upkeep.heavy import Heavy, heavy_events
from scorestream.upkeep.retention.stored import stored_retention

_SQL = statements(__file__, SCORE_SUMS=SCORE_SUMS)

RECENT = timedelta(minutes=15)
USUAL = timedelta(days=7)
MOST_AGENTS = 200
NEWEST_TRACES = 50_000


@dataclass(frozen=True)
class Vitals:
    overdue_rewards: int
    held_rewards: int
    reward_delay_seconds: float
    outbox_age_seconds: float
    evaluations: Backlog
    quality: list[Row]
    """`tenant_id`, `agent`, `recent`, `usual`, `recent_traces` and `usual_traces`. A mean of no traces is None."""
    agents_left_out: int
    heavy: Heavy
    pruning_behind_seconds: float
    webhook_wait_seconds: float


def read_vitals(connection: Connection) -> Vitals:
    """Each statement blocks for four seconds at most."""
    with connection.transaction():
        connection.execute(_SQL["time_limits"])
        overdue, held, delay_seconds = delays(connection)
        limits = {"recent": RECENT, "usual": USUAL, "newest": NEWEST_TRACES, "agents": MOST_AGENTS}
        quality = connection.dicts(_SQL["quality"], limits)
        left_out = quality[0]["agents"] - len(quality) if quality else 0
        outbox_age_seconds, evaluations = outbox.age_seconds(connection), evaluation_backlog(connection)
        heavy, webhooks = heavy_events(connection), deliveries.wait_seconds(connection)
        behind = seen.behind_seconds if (seen := stored_retention(connection)) else 0.0
    return Vitals(
        overdue, held, delay_seconds, outbox_age_seconds, evaluations, quality, left_out, heavy, behind, webhooks
    )
