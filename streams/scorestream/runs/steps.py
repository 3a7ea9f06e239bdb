"""What is known of one step of a run, and the order of steps."""

import re
from collections.abc import Collection, Iterable
from datetime import datetime
from typing import NamedTuple

from pydantic import BaseModel

NO_STEP = ""
"""The name of the step that holds a run's traces without a `policy_version`."""
_NUMBER = re.compile(r"([0-9]+)")


class Moments(NamedTuple):
    """How many rollouts have a figure, with its sum and the sum of its squares."""

    n: int = 0
    total: float = 0.0
    squares: float = 0.0

    @property
    def mean(self) -> float | None:
        return round(self.total / self.n, 12) if self.n else None


class StepSums(BaseModel):
    """The sums of a run's traces that have one `policy_version`. `run_steps` stores them as JSON."""

    step: str
    rollouts: int
    first_at: datetime
    last_at: datetime
    agents: list[str]
    task_types: list[str]
    reward: Moments
    output_tokens: Moments
    grades: dict[str, Moments]
    metrics: dict[str, Moments]
    """Of scores, which rise with quality whatever the metric's own direction."""
    groups: int
    """The groups that have two rewards or more."""
    flat_groups: int
    misjudged: int
    """The rollouts on which some judge failed for good."""
    failures: dict[str, int]
    """For each judge, the rollouts on which it did."""
    without_task: int


def in_training_order(steps: Iterable[StepSums]) -> list[StepSums]:
    """By their numbers where the names differ only in those, as `step-9` and `step-10` do, and otherwise by time."""
    ordered = sorted(steps, key=lambda step: by_number(step.step))
    if not are_numbered([step.step for step in ordered]):
        ordered.sort(key=lambda step: (step.step != NO_STEP, step.first_at))
    return ordered


def are_numbered(names: Collection[str]) -> bool:
    return len({_NUMBER.sub("0", name) for name in names if name != NO_STEP}) <= 1


def by_number(name: str) -> list[str | int]:
    """A key that sorts 9 before 10."""
    return [int(part) if at % 2 else part for at, part in enumerate(_NUMBER.split(name))]
