"""python -m benchmarks [SECTION...]: exits 1 if a section fails, or if a target is missed at full scale."""

import argparse
import json
import pkgutil
import signal
import sys
import time
import traceback
from importlib import import_module
from pathlib import Path

from benchmarks import sections
from benchmarks.bench import Bench, local_stack, say
from benchmarks.platforms import PLATFORMS
from benchmarks.report import Outcome, as_json, hardware, print_report
from tests.support.environment import forget_settings


def parse_arguments():
    found = [module.name for module in pkgutil.iter_modules(sections.__path__)]
    known = sorted(found, key=lambda name: (name != "drain", name))  # Others reuse the rate that `drain` finds.
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Measure speed and memory.")
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"of {', '.join(known)}; by default all")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies every size; targets are meant for 1")
    parser.add_argument("--runs", type=int, default=3, help="how many runs a median is taken over (default 3)")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the figures here")
    parser.add_argument("--no-peers", action="store_true", help="time only scorestream")
    parser.add_argument(
        "--product", action="append", choices=PLATFORMS, help="what `platforms` times; repeat it; by default all"
    )
    parser.add_argument("--agent-runs", type=int, metavar="N", help="how many runs `platforms` sends to each product")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.sections if name not in known]:
        parser.error(f"there is no section {unknown[0]}: choose from {', '.join(known)}")
    counts = arguments.runs, arguments.agent_runs
    if not 0 < arguments.scale < float("inf") or any(count is not None and count < 1 for count in counts):
        parser.error("--scale, --runs and --agent-runs must be above 0")
    if arguments.json and not arguments.json.parent.is_dir():
        parser.error(f"there is no folder {arguments.json.parent}")
    if sys.platform != "linux":
        parser.error("the benchmark reads peak memory from /proc, so it needs Linux")
    arguments.sections = [name for name in known if name in arguments.sections] or known
    arguments.product = ["scorestream"] if arguments.no_peers else arguments.product or list(PLATFORMS)
    return arguments


def run_section(name, bench):
    say(f"== {name}")
    outcome, started = Outcome(name), time.monotonic()
    try:
        for figure in import_module(f"{sections.__name__}.{name}").measure(bench):
            outcome.figures.append(figure)
    except Exception as error:
        traceback.print_exc()
        outcome.error = f"{type(error).__name__}: {error}".splitlines()[0]
    outcome.seconds = time.monotonic() - started
    return outcome


def main():
    arguments = parse_arguments()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the servers are stopped.
    forget_settings()
    with local_stack() as (stack, folder):
        bench = Bench(
            stack,
            folder,
            arguments.scale,
            arguments.runs,
            not arguments.no_peers,
            arguments.product,
            arguments.agent_runs,
        )
        machine = hardware(bench.servers)
        outcomes = [run_section(name, bench) for name in arguments.sections]
    print_report(outcomes, machine, bench)
    if arguments.json:
        arguments.json.write_text(json.dumps(as_json(outcomes, machine, bench), indent=2) + "\n")
    missed = any(figure.met is False for outcome in outcomes for figure in outcome.figures)
    return int(any(outcome.error for outcome in outcomes) or (missed and arguments.scale >= 1))


if __name__ == "__main__":
    sys.exit(main())
