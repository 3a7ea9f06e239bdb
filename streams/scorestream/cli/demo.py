"""Runs the demo in the terminal: two days of past traces, and then a live leaderboard."""

import shlex
import shutil
import signal
import sys
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from rich.console import Group
from rich.live import Live
from rich.table import Table
from rich.text import Text

from scorestream.cli.leaderboards import leaderboard_table
from scorestream.cli.output import err, out, printable
from scorestream.demo.installation import Installation, installed
from scorestream.demo.traffic import Traffic
from scorestream.demo.training import HACKED_RUN, publish_runs
from scorestream.postgres.database import database
from scorestream.reports.leaderboards import leaderboard
from scorestream.runtime.barrier import wait_until_scored
from scorestream_client.publishing.client import Client

_PAST_DAYS = 2
_PAST_TRACES = 1_440
_TRACES_A_SECOND = 8
_FIGURES = ("composite", "traces", "success_rate", "satisfaction")


def run_demo(home: Path, once: bool, port: int) -> None:
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(number, _interrupt)
    example = None
    with suppress(KeyboardInterrupt), installed(home) as demo, Client(settings=demo.settings) as client:
        demo.start("worker")
        if not once:
            demo.start("serve", "--port", str(port))
        traffic = Traffic(client, seed=time.time_ns() // 1_000_000)
        with err.status("Scoring two days of generated traces"):
            _publish_the_past(demo, client, traffic)
        example = traffic.last_urn
        if once:
            out.print(_board(demo))
        else:
            _go_live(demo, traffic, example)
    if example is not None:
        err.print(f"The demo's data is kept. To look into it:\n\n  {_program()} local start\n{_hints(example)}")


def _interrupt(number: int, frame: object) -> None:
    """Stop the demo, and ignore later signals so that a second Ctrl-C cannot leave servers running."""
    for again in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(again, signal.SIG_IGN)
    raise KeyboardInterrupt


def _publish_the_past(demo: Installation, client: Client, traffic: Traffic) -> None:
    now = datetime.now(UTC)
    for left in range(_PAST_TRACES, 0, -1):
        traffic.publish(now - timedelta(days=_PAST_DAYS * left / _PAST_TRACES))
    publish_runs(client)
    client.flush()
    wait_until_scored(demo.settings, 180, lambda _: demo.check())


def _go_live(demo: Installation, traffic: Traffic, example: str) -> None:
    dashboard = demo.address_of("serve")
    err.print(f"Dashboard: {dashboard}", style="bold")
    err.print(f"In another terminal, point the other commands at this data:\n\n{_hints(example)}")
    with Live(_board(demo), console=out, auto_refresh=False) as live:
        if not out.is_terminal:
            out.print(_board(demo))
        while True:
            for _ in range(_TRACES_A_SECOND):
                traffic.publish(datetime.now(UTC))
                time.sleep(1 / _TRACES_A_SECOND)
            demo.check()
            footer = Text(f"{traffic.traces:,} traces published. Dashboard: {dashboard}  Ctrl-C stops.")
            live.update(Group(_board(demo), footer), refresh=True)


def _board(demo: Installation) -> Table:
    with database(demo.settings) as connection:
        return leaderboard_table(leaderboard(connection, "variant"), "variant", _FIGURES, "Leaderboard")


def _hints(trace_urn: str) -> str:
    program = _program()
    commands = (
        "top",
        f"show {trace_urn}",
        "why --agent support --tenant shop",
        "calibrate --against correct --tenant shop  # The labels are generated, and one judge is too kind.",
        "compare baseline tuned --agent support --tenant shop",
        f"runs show {HACKED_RUN}  # A training run in which the policy learns to fool its verifier.",
    )
    return f'  eval "$({program} demo --env)"\n' + "".join(f"  {program} {command}\n" for command in commands)


def _program() -> str:
    """Return the command that runs scorestream, which under `make demo` is not its bare name."""
    if shutil.which("scorestream") == sys.argv[0]:
        return "scorestream"
    if sys.argv[0].endswith("__main__.py"):
        return printable(f"{shlex.quote(sys.executable)} -m scorestream")
    return printable(shlex.quote(sys.argv[0]))
