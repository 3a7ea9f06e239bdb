"""Running `scorestream experiment` to its exit, and printing what it found."""

import os
import signal
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from pathlib import Path
from typing import NoReturn

from scorestream.cli.options import read_settings
from scorestream.cli.output import err, out, print_json, printable
from scorestream.cli.progress import progress
from scorestream.experiments.agents import Function, Service
from scorestream.experiments.findings import COULD_NOT_TELL, Finding, detail_lines, figure_lines, finding_of, headline
from scorestream.experiments.junit import write_junit
from scorestream.experiments.running import Experiment, Plan
from scorestream.experiments.stacks import Stack, open_stack
from scorestream.experiments.tasks import read_tasks
from scorestream.runs.comparison import MOST_TRIES, RunTasksQuery, RunTasksReply
from scorestream.runs.verdicts import RETRIES
from scorestream_client.errors import ScorestreamError
from scorestream_client.redaction import redactor_for

_LETTERS_SHOWN = 1_000
_OTHERS_SHOWN = 10
"""Every regression is printed, and this many tasks of each other kind."""
_INTERRUPTED = 130
_NOT_FINISHED = Finding(COULD_NOT_TELL, "The experiment did not finish.")


def conduct(
    file: Path,
    plan: Plan,
    *,
    call: str | None,
    url: str | None,
    tenant: str | None,
    max_regressions: int,
    junit: Path | None,
    json: bool,
) -> NoReturn:
    """Any fault exits 2, since CI reads 1 as a worse agent."""
    experiment, found = None, None
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        if junit:
            write_junit(junit, plan.run, _NOT_FINISHED)
        if not (tasks := read_tasks(file)):
            raise ScorestreamError(f"{file} has no task: write some, or run `scorestream export tasks`.")
        if len(tasks) * (plan.trials + RETRIES) > MOST_TRIES:
            raise ScorestreamError(f"A run holds up to {MOST_TRIES:,} tries: lower --trials.")
        settings = read_settings()
        stack = open_stack(settings, tenant)
        if plan.against:
            _require_baseline(stack, plan.against)
        with _prints_to_stderr(), progress() as report:
            agent = Function(call, plan.run) if call is not None else Service(url or "")
            experiment = Experiment(plan, agent, stack, redactor_for(settings.redact), report)
            found = experiment.run(tasks)
        finding = finding_of(found, max_regressions)
        if junit:
            write_junit(junit, plan.run, finding, found)
    except KeyboardInterrupt:
        finding = Finding(_INTERRUPTED, "The experiment was interrupted.")
    except Exception as error:
        if not isinstance(error, ScorestreamError):
            traceback.print_exc()
        found, finding = None, Finding(COULD_NOT_TELL, str(error))
        with suppress(ScorestreamError):
            if junit:
                write_junit(junit, plan.run, finding)
    if found is None:
        err.print(f"Error: {printable(finding.summary)}")
    if json:
        lists = {"regressions": "regression", "flaky": "flaky", "unknown": "unknown"}
        rows = found["tasks"] if found else []
        named = {name: [task for task in rows if task["verdict"] == verdict] for name, verdict in lists.items()}
        whole = found or {"run": plan.run, "against": plan.against}
        print_json({**finding._asdict(), **named, "execution": experiment and experiment.execution, **whole})
    elif found:
        _print(found, finding)
    sys.stdout.flush()
    if experiment and experiment.has_left_calls:
        sys.stderr.flush()
        os._exit(finding.exit_code)  # An ordinary exit would wait for any pool of threads that a hung call has made.
    sys.stdout = sys.stderr  # The agent may print as the process ends.
    sys.exit(finding.exit_code)


def _require_baseline(stack: Stack, against: str) -> None:
    if not stack.compare(RunTasksQuery(run=against, limit=0))["tasks"]:
        raise ScorestreamError(f"The runs share no task, since no trace of {against} has a task_id.")


@contextmanager
def _prints_to_stderr() -> Iterator[None]:
    """What the agent or its child processes print must not mix with the report."""
    sys.stdout.flush()
    descriptor = sys.stdout.fileno()
    saved = os.dup(descriptor)
    os.dup2(sys.stderr.fileno(), descriptor)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        os.dup2(saved, descriptor)
        os.close(saved)


def _print(found: RunTasksReply, finding: Finding) -> None:
    """The finding comes last, where a long list leaves it in sight."""
    lines, tasks = [], found["tasks"]
    kinds = {
        "Regression": [task for task in tasks if task["verdict"] == "regression"],
        "Flaky": [task for task in tasks if task["verdict"] == "flaky"],
        "Unknown": [task for task in tasks if task["verdict"] == "unknown"],
        "Lost": [task for task in tasks if task["verdict"] in ("better", "same", "unpaired") and task["after"]["lost"]],
    }
    for kind, some in kinds.items():
        shown = some if kind == "Regression" else some[:_OTHERS_SHOWN]
        for task in shown:
            lines.append(f"{kind} {task['task_id']}: {headline(task)}")
            if kind != "Unknown":
                lines += [f"  {label}: {_shortened(text)}" for label, text in detail_lines(task, found)] + [""]
        if len(some) > len(shown):
            lines += [f"{kind}: {len(some) - len(shown):,} more, which --json lists.", ""]
    flaky = [f"Flaky, since not every try was worse: {len(kinds['Flaky']):,}"] if kinds["Flaky"] else []
    out.print("\n".join(map(printable, [*lines, *figure_lines(found), *flaky, finding.summary])), soft_wrap=True)


def _shortened(text: str) -> str:
    half = _LETTERS_SHOWN // 2
    return text if len(text) <= _LETTERS_SHOWN else f"{text[:half]} ... {text[-half:]}"
