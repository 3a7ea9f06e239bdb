"""The curves of a run's page, as places in a drawing that is 100 wide and 100 high."""

from collections.abc import Callable, Iterator, Sequence
from math import ceil, floor, log10
from typing import NamedTuple

from scorestream.runs.query import RunReply, RunStep, RunWarning
from scorestream.runs.steps import are_numbered, by_number

_MOST_POINTS = 120
"""A line has every step, and so many of them have a point that leads to the step."""
_TICKS = 6

Figure = Callable[[RunStep], float | None]


class Point(NamedTuple):
    x: float
    y: float
    step: str | None
    value: float


class DrawnRun(NamedTuple):
    run: str
    path: str
    """The `points` of an SVG polyline."""
    points: list[Point]
    last: float


class Plot(NamedTuple):
    title: str
    note: str
    low: float
    high: float
    lines: list[DrawnRun | None]
    """One for each run, or None where that run lacks the figure."""
    marks: list[float]
    """Where each of the first run's warnings about this figure began."""


class Curves:
    """The second run, if any, is laid over the first: step on step where both count their steps alike."""

    def __init__(self, runs: Sequence[RunReply]) -> None:
        self._runs = runs
        own = [[step["step"] or "" for step in run["steps"]] for run in runs]
        shared = sorted({name for names in own for name in names}, key=by_number)
        axes = [shared] * len(own) if are_numbered(shared) else own
        longest = max(map(len, axes))
        self._places = [
            {name: round(100 * at / (longest - 1), 2) if longest > 1 else 50 for at, name in enumerate(names)}
            for names in axes
        ]
        self.ticks = [(x, name or "no step") for name, x in self._places[0].items()][:: ceil(longest / _TICKS)]

    def plots(self) -> list[Plot]:
        """Those that a warning is about come first, after the reward."""
        first, *others = filter(None, self._every_plot())
        return [first, *sorted(others, key=lambda plot: not plot.marks)]

    def _every_plot(self) -> Iterator[Plot | None]:
        warnings = self._runs[0]["warnings"]

        def of_kind(kind: str, metric: str | None = None) -> list[RunWarning]:
            return [one for one in warnings if one["kind"] == kind and metric in (None, one["metric"])]

        yield self._plot("Reward", "mean", lambda step: step["reward"], of_kind("holdout_fell"), (0, 1))
        grades = sorted({name for run in self._runs for step in run["steps"] for name in step["grades"]})
        metrics = {one["metric"]: one for run in self._runs for one in run["metrics"] if one["metric"] not in grades}
        for name, one in metrics.items():
            note = ("held out" if one["held_out"] else "metric") + (
                "" if one["higher_is_better"] else ", lower is better"
            )
            yield self._plot(name, note, _named("metrics", name), of_kind("holdout_fell", name), one["scale"])
        for name in grades:
            yield self._plot(name, "grade in the rubric", _named("grades", name), [], (0, 1))
        yield self._plot("Output tokens", "mean", lambda step: step["output_tokens"], of_kind("length_drift"), (0, 1))
        flat, errors = "share with equal rewards", "share of rollouts"
        yield self._plot("Flat groups", flat, lambda step: step["flat_groups"], of_kind("no_signal"), (0, 1))
        yield self._plot("Judge errors", errors, lambda step: step["judge_errors"], of_kind("judge_errors"), (0, 1))

    def _plot(
        self, title: str, note: str, figure: Figure, warnings: list[RunWarning], least: Sequence[float]
    ) -> Plot | None:
        """Its axis covers at least the range `least`."""
        series = [
            [(step["step"], value) for step in run["steps"] if (value := figure(step)) is not None]
            for run in self._runs
        ]
        if not (values := [value for own in series for _, value in own]):
            return None
        low = least[0] if min(values) >= least[0] else floor(2 * min(values)) / 2
        high = least[1] if max(values) <= least[1] else _rounded_up(max(values))
        lines: list[DrawnRun | None] = []
        for run, places, own in zip(self._runs, self._places, series, strict=True):
            points = [Point(places[at or ""], round(100 * (high - y) / (high - low), 2), at, y) for at, y in own]
            linked = points[:: -max(1, ceil(len(points) / _MOST_POINTS))][::-1]
            path = " ".join(f"{point.x},{point.y}" for point in points)
            lines.append(DrawnRun(run["run"], path, linked, points[-1].value) if points else None)
        return Plot(title, note, low, high, lines, [self._places[0][one["step"] or ""] for one in warnings])


def _named(kind: str, name: str) -> Figure:
    return lambda step: (step["grades"] if kind == "grades" else step["metrics"]).get(name)


def _rounded_up(value: float) -> float:
    """To an even first digit, so that half of it is round too."""
    unit = 2 * 10.0 ** floor(log10(value)) if value > 0 else 1.0
    return ceil(value / unit) * unit
