"""Leaderboards as tables."""

from collections.abc import Mapping, Sequence
from typing import Any

from rich.table import Table

from scorestream.cli.output import table

Rows = Sequence[Mapping[str, Any]]

_NAMES = {"tenant": [], "agent": ["agent"], "variant": ["agent", "variant"], "pattern": ["pattern_id"]}
_HEADINGS = {
    "tenant_id": "tenant",
    "pattern_id": "pattern",
    "scored_traces": "scored",
    "error_rate": "errors",
    "success_rate": "success",
    "successes": "in all",
}
FIGURES = (
    *("composite", "low", "high", "traces", "scored_traces", "error_rate", "success_rate", "successes"),
    *("satisfaction", "correctness", "completeness", "efficiency"),
)
_SLICE_COLUMNS = {
    "traces": "traces",
    "composite": "composite",
    "scored_traces": "of",
    "success_rate": "success",
    "success_traces": "of",
    "error_rate": "errors",
    "cost_usd": "cost $",
    "priced_traces": "of",
    "input_tokens": "tokens in",
    "output_tokens": "out",
    "median_duration_ms": "median ms",
    "p95_duration_ms": "p95 ms",
}
_STEPS_SHOWN = 20


def leaderboard_table(rows: Rows, scope: str, figures: Sequence[str] = FIGURES, title: str | None = None) -> Table:
    keys = ["tenant_id", *_NAMES[scope], *figures]
    headings = ["#", *(_HEADINGS.get(key, key) for key in keys)]
    cells = [
        [rank, *(successes_text(row) if key == "successes" else row[key] for key in keys)]
        for rank, row in enumerate(rows, 1)
    ]
    if scope == "pattern":
        headings.append("steps")
        for line, row in zip(cells, rows, strict=True):
            line.append(steps_text(row["steps"]))
    return table(headings, cells, title)


def successes_text(row: Mapping[str, Any]) -> str | None:
    """The plain counts, which a roll-up's rate does not equal, since recent traces weigh more in that."""
    return None if row["success_rate"] is None else f"{row['successes']:,}/{row['success_traces']:,}"


def steps_text(steps: Sequence[str] | None) -> str | None:
    if steps is None:
        return None
    more = len(steps) - _STEPS_SHOWN
    return " > ".join(steps[:_STEPS_SHOWN]) + (f" and {more:,} more" if more > 0 else "")


def metric_table(rows: Rows, scope: str, metric: str) -> Table:
    keys = ["tenant_id", *_NAMES[scope]]
    cells = [
        [rank, *(row[key] for key in keys), row["value"], scale_text(row), row["traces"]]
        for rank, row in enumerate(rows, 1)
    ]
    return table(["#", *(_HEADINGS.get(key, key) for key in keys), metric, "scale", "traces"], cells)


def _whole_ms(key: str, value: float | None) -> float | None:
    return round(value) if value is not None and key.endswith("_ms") else value


def slices_table(rows: Rows) -> Table:
    cells = [
        [row["tenant_id"], row["value"], *(_whole_ms(key, row[key]) for key in _SLICE_COLUMNS)]
        + ([row["metric"]["value"], scale_text(row["metric"]), row["metric"]["traces"]] if row["metric"] else [])
        for row in rows
    ]
    metric = [rows[0]["metric"]["metric"], "scale", "of"] if rows[0]["metric"] else []
    return table(["tenant", rows[0]["field"], *_SLICE_COLUMNS.values(), *metric], cells)


def scale_text(row: Mapping[str, Any]) -> str:
    low, high = row["scale"]
    return f"{low:g} to {high:g}" + ("" if row["higher_is_better"] else ", lower is better")
