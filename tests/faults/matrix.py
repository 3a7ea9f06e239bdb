"""Run rows of the fault matrix on real workers and servers, and print a table. Exits 1 if any row fails."""

import argparse
import multiprocessing
import shutil
import sys
import tempfile
import time
import traceback
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path

from rich.console import Console
from rich.table import Table
from rich.text import Text

from scorestream.local.stack import LocalStack
from tests.faults import (
    alerts,
    dashboard,
    heavy,
    hosted,
    messages,
    neighbours,
    readers,
    retention,
    rubrics,
    servers,
    soak,
    spans,
    standstills,
    topics,
    upkeep,
    workers,
)
from tests.faults.trial import Lab

ROWS = {
    1: ("SIGKILL at random", workers.killed_at_random),
    2: ("a crash at each step", workers.crashed_at_each_step),
    3: ("SIGTERM and scaling", workers.scaled_under_load),
    4: ("SIGSTOP past the session", workers.frozen_past_the_session),
    5: ("broker and leader loss", servers.brokers_lost),
    6: ("broker away for 70 s", servers.broker_away),
    7: ("Postgres away or read-only", servers.postgres_away),
    8: ("lost replies, silent links", servers.replies_lost),
    9: ("bad messages", messages.bad_messages),
    10: ("repeats, disorder, aborts", messages.careless_publishers),
    11: ("offsets reset", messages.offsets_reset),
    12: ("retention passes us", messages.retention_passed),
    13: ("the event loop hangs", workers.loop_hung),
    14: ("Postgres restored", servers.postgres_restored),
    15: ("a random mix", soak.random_mix),
    16: ("partitions added under a trainer", readers.partitions_added),
    17: ("the scoring lock held for 3 min", hosted.lock_held),
    18: ("PgBouncer, a crash, a restore", hosted.pooled),
    19: ("a publication, an old snapshot", hosted.published_and_backed_up),
    20: ("tokens expire and are withheld", hosted.tokens_withheld),
    21: ("init with a broker down", hosted.init_with_a_broker_down),
    22: ("topics created again, a restore", topics.topics_recreated),
    23: ("one tenant's heavy events", heavy.heavy_events),
    24: ("a worker is stuck", standstills.worker_stuck),
    25: ("spans: crashes, a restore, a reset", spans.spans_under_faults),
    26: ("rubrics: crashes and a restore", rubrics.rubrics_under_faults),
    27: ("the dashboard through outages", dashboard.watched_through_outages),
    28: ("alerts: crashes, a failing receiver", alerts.alerts_under_faults),
    29: ("pruning: crashes, a restore, a reset", retention.pruning_under_faults),
    30: ("rescore and erase killed midway", upkeep.upkeep_killed),
    31: ("a role with odd settings", neighbours.odd_settings),
    32: ("statistics of erased tables", neighbours.false_statistics),
    33: ("one tenant's 600-turn chat", neighbours.long_chat),
}


def run_row(number, home, seed, minutes):
    """Returns whether it passed, and its line of the table."""
    (title, row), folder, began = ROWS[number], home / f"row-{number}", time.monotonic()
    folder.mkdir()
    lab = Lab(folder, LocalStack(home / "shared").start, seed)
    with open(folder / "row.log", "w") as log, redirect_stdout(log), redirect_stderr(log):
        try:
            with lab:
                passed, note = True, row(lab, minutes) if row is soak.random_mix else row(lab)
        except Exception as error:
            traceback.print_exc()
            passed, note = False, f"{type(error).__name__}: {error}".splitlines()[0][:200]
    seconds, verdict = f"{time.monotonic() - began:.0f}", "pass" if passed else "FAIL"
    print(f"Row {number}: {verdict} in {seconds} s. {note}", file=sys.stderr, flush=True)
    sent = sum(len(trial.ledger.entries) for trial in lab.trials)
    recovery = f"{max(trial.recovery_seconds for trial in lab.trials):.1f}" if passed else ""
    return passed, (str(number), title, verdict, seconds, f"{sent:,}", recovery, note)


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.faults", description=__doc__)
    parser.add_argument("rows", nargs="*", type=int, metavar="ROW", help=f"1 to {max(ROWS)}; default: all")
    parser.add_argument("--jobs", type=int, default=1, help="rows to run side by side")
    parser.add_argument("--minutes", type=float, default=15, help="how long row 15 runs")
    parser.add_argument("--seed", type=int, default=1, help="of the stream and the random faults")
    options = parser.parse_args()
    if not set(options.rows) <= ROWS.keys() or options.jobs < 1 or options.minutes <= 0:
        parser.error(f"rows run from 1 to {max(ROWS)}, and --jobs and --minutes must be above 0")

    home = Path(tempfile.mkdtemp(prefix="scorestream-faults-"))
    print(f"Logs are in {home}, which is kept if a row fails.", file=sys.stderr)
    try:
        with ProcessPoolExecutor(options.jobs, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
            run = partial(run_row, home=home, seed=options.seed, minutes=options.minutes)
            results = list(pool.map(run, dict.fromkeys(options.rows or ROWS)))
    finally:
        LocalStack(home / "shared").stop()

    table = Table("row", "fault", "result", "seconds", "messages", "lag 0 in (s)", "what was seen", box=None)
    for _, line in results:
        table.add_row(*map(Text, line))
    Console(width=None if sys.stdout.isatty() else 180).print(table)
    if not all(passed for passed, _ in results):
        sys.exit(1)
    shutil.rmtree(home)
