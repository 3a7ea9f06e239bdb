"""What `lag --json` prints and `/v1/lag` answers."""

from enum import StrEnum
from typing import Annotated, NotRequired

from pydantic import Field

from scorestream.reports.query import Reply


class LagVerdict(StrEnum):
    """From best to worst."""

    OK = "ok"
    BEHIND = "behind"
    STALLED = "stalled"
    STOPPED = "stopped"


class Lag(Reply):
    lag: int
    seconds_behind: float
    verdict: LagVerdict


_Events = Annotated[int, Field(description="`lag`, without the `records` that workers have made from events.")]


class PartitionLag(Lag):
    topic: str
    partition: int
    committed: int | None
    end: int


class GroupLag(Lag):
    group: str
    members: int
    events: _Events
    partitions: list[PartitionLag]


class WaitingEvaluations(Reply):
    name: str
    reason: str
    results: int
    seconds: Annotated[float, Field(description="How long the oldest of them has been owed.")]


class LagReport(Lag):
    """What waits in Postgres is null while that is away, and absent from a report on other groups than the workers'."""

    events: _Events
    groups: list[GroupLag]
    deferred: NotRequired[Annotated[int | None, Field(description="Heavy events that wait in Postgres.")]]
    deferred_seconds: NotRequired[Annotated[float | None, Field(description="How long the oldest has waited.")]]
    waiting_evaluations: NotRequired[list[WaitingEvaluations] | None]
