import time
from typing import TYPE_CHECKING, Annotated

import typer

from scorestream.cli.options import Config, read_settings
from scorestream.cli.output import err

if TYPE_CHECKING:
    from scorestream_client.settings import Settings

_HINT_AFTER_SECONDS = 15


def wait_for_scores(settings: "Settings", timeout_seconds: float | None, evaluations: bool = False) -> None:
    """Wait at the barrier, with a progress bar on a terminal."""
    from rich.progress import Progress

    from scorestream.evaluations.barrier import judged
    from scorestream.runtime.barrier import Waiting, barrier, wait_until_scored

    with Progress(console=err, transient=True, disable=not err.is_terminal) as progress:
        task = progress.add_task("Scoring", total=None)
        totals: dict[str, int] = {}
        last: Waiting | None = None
        hint_at = 0.0

        def report(waiting: Waiting) -> None:
            nonlocal last, hint_at
            what, left = waiting
            total = totals.setdefault(what, left)
            progress.update(task, description=f"Scoring {what}", total=total, completed=total - left)
            if waiting != last:
                last, hint_at = waiting, time.monotonic() + _HINT_AFTER_SECONDS
            elif time.monotonic() > hint_at:
                err.print("Nothing is moving. Is `scorestream worker` running? `scorestream doctor` says what waits.")
                hint_at = float("inf")

        wait_until_scored(settings, timeout_seconds, report, judged if evaluations else barrier)


def wait(
    timeout: Annotated[
        float | None, typer.Option(min=0, help="Give up, with status 1, after this many seconds.")
    ] = None,
    evaluations: Annotated[bool, typer.Option("--evaluations", help="Also wait for the judges' results.")] = False,
    config: Config = None,
) -> None:
    """Return once everything published so far is scored or a dead letter."""
    wait_for_scores(read_settings(), timeout, evaluations)
