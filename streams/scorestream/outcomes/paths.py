"""The counts that mining rests on, and what one outcome adds to them."""

from collections.abc import Sequence
from itertools import groupby
from typing import Literal, NamedTuple

import orjson

from scorestream.outcomes.arrival import Fields
from scorestream_client.json_bytes import digest

SUPPORT = 5
"""How many successful traces make a pattern or a baseline. The index `paths_most_taken` is built for it."""
HOW_PATTERNS_FORM = f"One takes {SUPPORT} successful traces with the same `steps`, of one task type or else one agent."
_NOT_SENT = "default"
OFFLINE_POOL = "run\x1f"
"""How the name of an offline run's pool begins. The view `pattern_steps` leaves such pools out."""


class Path(NamedTuple):
    """Something that traces are counted under. `id` is unique within a tenant."""

    id: str
    kind: Literal["mined", "carried", "total", "given"]
    """
    mined: successful traces of a task type, or else of an agent, that took these steps.
    carried: successful traces with one outside `pattern_id` that took these steps.
    total: all successful traces of a pool that have a step count.
    given: production's traces with this `pattern_id` or these `expected_steps`. It only lets readers show the pattern.
    """
    pool: str
    task_type: str
    steps: tuple[str, ...] | None


def collapse(steps: list[str]) -> tuple[str, ...]:
    return tuple([step for step, _ in groupby(steps)])


def task_pool(fields: Fields) -> str:
    """The pool of an outcome's task type. Without one it is its agent's, since agents do different jobs."""
    if fields["task_type"] == _NOT_SENT != fields["agent"]:
        return _in_its_run(fields, f"agent\x1f{fields['agent']}")
    return _in_its_run(fields, f"task\x1f{fields['task_type']}")


def carrier_pool(fields: Fields) -> str:
    return _in_its_run(fields, f"pattern\x1f{fields['pattern_id']}")


def _in_its_run(fields: Fields, pool: str) -> str:
    """Each offline run has pools of its own, so that it moves no pattern or baseline of production or another run."""
    return f"{OFFLINE_POOL}{fields['offline_run']}\x1f{pool}" if "offline_run" in fields else pool


def path_id(pool: str, steps: Sequence[str]) -> str:
    return "p-" + digest(orjson.dumps((pool, steps)))[:16]


def given_pattern_id(fields: Fields) -> str | None:
    """The id of the pattern that the publisher supplied, if it did."""
    if "pattern_id" in fields:
        return str(fields["pattern_id"])
    expected = fields.get("expected_steps")
    return path_id("expected\x1f" + fields["task_type"], expected) if expected else None


def paths_of(fields: Fields) -> list[Path]:
    """Where a standing outcome is counted."""
    task_type = fields["task_type"]
    paths = []
    if (given := given_pattern_id(fields)) and "offline_run" not in fields:
        paths.append(Path(given_key(given), "given", given, task_type, tuple(fields.get("expected_steps", ())) or None))
    if fields["status"] == "success" and "step_count" in fields:
        steps = collapse(fields.get("steps", []))
        pools: dict[Literal["mined", "carried"], str] = {"mined": task_pool(fields)}
        if "pattern_id" in fields:
            pools["carried"] = carrier_pool(fields)
        for kind, pool in pools.items():
            paths.append(Path(pool, "total", pool, task_type, None))
            if steps:
                paths.append(Path(path_id(pool, steps), kind, pool, task_type, steps))
    return paths


def given_key(pattern_id: str) -> str:
    return "given\x1f" + pattern_id


class PathCounts:
    """Traces and their steps, summed for each path."""

    def __init__(self) -> None:
        self.sums: dict[tuple[str, str], tuple[Path, int, int]] = {}
        """(tenant_id, path id) to (path, traces, steps)"""

    def add(self, tenant_id: str, path: Path, traces: int, steps: int) -> int:
        """Returns the path's new number of traces."""
        _, had_traces, had_steps = self.sums.get((tenant_id, path.id), (path, 0, 0))
        self.sums[tenant_id, path.id] = path, had_traces + traces, had_steps + steps
        return had_traces + traces

    def traces(self, tenant_id: str, path_id: str) -> int:
        found = self.sums.get((tenant_id, path_id))
        return found[1] if found else 0

    def mean_steps(self, tenant_id: str, path_id: str) -> float | None:
        """Returns None for a path with fewer than SUPPORT traces."""
        found = self.sums.get((tenant_id, path_id))
        return found[2] / found[1] if found and found[1] >= SUPPORT else None
