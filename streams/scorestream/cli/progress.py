"""Showing how far a long command has come: a bar on a terminal, and otherwise a line now and then, for a job's log."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, Task, TextColumn, TimeElapsedColumn, TimeRemainingColumn

from scorestream.cli.output import err
from scorestream.postgres.steps import OnProgress

_LINE_SECONDS = 10
_COUNT = "{task.completed:,.0f} of {task.total:,.0f}"


@contextmanager
def progress(console: Console = err, line_seconds: float = _LINE_SECONDS) -> Iterator[OnProgress]:
    """Nothing is shown until the first report. The estimate starts afresh with each new activity."""
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TextColumn(_COUNT), TimeElapsedColumn()
    bar = Progress(*columns, TimeRemainingColumn(), console=console, transient=True, disable=not console.is_terminal)
    task, ended = bar.add_task("", total=0, visible=False), threading.Event()
    [shown] = bar.tasks

    def report(activity: str, done: int, total: int) -> None:
        if activity == shown.description:
            bar.update(task, completed=done, total=max(done, total))
        else:
            bar.reset(task, description=activity, completed=done, total=max(done, total), visible=True)

    def print_lines() -> None:
        while not ended.wait(line_seconds):
            if shown.visible and not console.is_terminal:
                console.print(_line(shown))

    printer = threading.Thread(target=print_lines, daemon=True)
    printer.start()
    try:
        with bar:
            yield report
    finally:
        ended.set()
        printer.join()


def _line(task: Task) -> str:
    left = f", about {timedelta(seconds=task.time_remaining)} left" if task.time_remaining else ""
    return f"{task.description}: {_COUNT.format(task=task)} after {timedelta(seconds=int(task.elapsed or 0))}{left}"
