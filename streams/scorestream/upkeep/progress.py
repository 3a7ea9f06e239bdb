"""Finding the workers that have work and make no progress."""

from scorestream.postgres.connection import Connection
from scorestream.runtime.health import STALLED_AFTER_SECONDS
from scorestream.runtime.stuck import describe, stuck_processes
from scorestream.upkeep.lag import LagMeter
from scorestream.upkeep.lag_reply import LagVerdict, PartitionLag
from scorestream_client.settings import Settings

_WATCH_SECONDS = 15


def standstills(settings: Settings, connection: Connection) -> list[str]:
    """What stuck workers say that they wait for. If none says anything, it asks Kafka, and may watch for 15 s."""
    if said := stuck_processes(connection):
        return [f"{process}: {describe(parts)}" for process, parts in said.items()]
    # A worker that cannot write to Postgres, or that has hung as a whole, can say nothing.
    meter = LagMeter(settings, stalled_seconds=_WATCH_SECONDS)
    if meter.measure(patient=False)["seconds_behind"] < STALLED_AFTER_SECONDS:
        return []
    waiting: dict[str, list[PartitionLag]] = {}
    for row in meter.measure()["groups"][0]["partitions"]:
        if row["lag"]:
            waiting.setdefault(row["topic"], []).append(row)
    return [
        f"Read the workers' /readyz or their logs: messages on {topic} have waited over a minute, and none is stored."
        for topic, rows in waiting.items()
        if all(row["verdict"] == LagVerdict.STALLED for row in rows)
        and any(row["seconds_behind"] >= STALLED_AFTER_SECONDS for row in rows)
    ]
