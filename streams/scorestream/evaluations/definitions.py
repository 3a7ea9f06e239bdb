"""What is stored of a Feedback, and the ids and samples that follow from it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from scorestream.scores.records import Trace
from scorestream_client.json_bytes import canonical, digest

WHEN_FIELDS = ("agent", "task_type", "tenant_id", "environment")
"""The fields of an outcome by which a Feedback can be limited."""
EXPERIMENT_TAG = "scorestream.experiment"
"""The tag of an experiment's traces. Its value names one execution of the command."""
RETRY_TAG = f"{EXPERIMENT_TAG}.retry"
"""The tag of the further tries at a task that looked worse."""


class Definition(NamedTuple):
    id: str
    name: str
    higher_is_better: bool
    confidence: float
    sample: float
    when: dict[str, list[str]] | None = None
    """For each field that limits it, the values that it is meant for."""
    categories: list[str] | None = None
    """If it has these, each result is one of them, and has no score."""

    def covers(self, outcome: Mapping[str, Any]) -> bool:
        return self.when is None or all(
            _among(field, outcome.get(field), values) for field, values in self.when.items()
        )

    def takes(self, trace: Trace, outcome: Mapping[str, Any]) -> bool:
        """An experiment compares single answers, so a judge of a sample takes all of its traces."""
        is_experiment = bool(outcome.get("offline_run")) and EXPERIMENT_TAG in (outcome.get("tags") or ())
        return self.covers(outcome) and (self.samples(trace) or (is_experiment and self.sample > 0))

    def samples(self, trace: Trace) -> bool:
        """Only the trace decides, so a replay agrees, and a smaller sample lies within a larger one."""
        return self.sample >= 1 or int(digest(canonical(("sample", *trace)))[:12], 16) < self.sample * 16**12


def _among(field: str, value: str | None, wanted: list[str]) -> bool:
    """A task type matches in any letter case, as it does for a rubric."""
    if field == "task_type" and value is not None:
        return value.casefold() in map(str.casefold, wanted)
    return value in wanted


def result_id(trace: Trace, definition_id: str) -> str:
    return digest(canonical((*trace, definition_id)))
