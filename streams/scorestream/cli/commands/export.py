import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from scorestream.cli.options import Config, Tenant, open_database
from scorestream.cli.output import err, out, print_json, printable
from scorestream.cli.queries import Typed, with_query
from scorestream.reports.exports.kinds import Kind

if TYPE_CHECKING:
    from scorestream.experiments.exporting import Exported
    from scorestream.reports.exports.export import Written

_LOG_EVERY_SECONDS = 5
_TASKS_LEFT_OUT = {
    "repeated": "traces that repeat a task",
    "in_file": "tasks that the file has already",
    "no_input": "traces whose input was not captured, has expired or was erased",
    "incomplete": "traces whose input was cut short, or holds a stand-in such as [image]",
}


@with_query("scorestream.reports.exports.selection:ExportQuery", arguments={"kind": "KIND"})
def export(
    typed: Typed,
    out: Annotated[
        Path,
        typer.Option(
            "--out", help="A .jsonl file. For training data also .parquet, for tasks .csv, and for the others both."
        ),
    ],
    append: Annotated[bool, typer.Option("--append", help="tasks: add the new ones to the file.")] = False,
    tenant: Tenant = None,
    json: Annotated[bool, typer.Option("--json", help="Print the counts as JSON.")] = False,
    config: Config = None,
) -> None:
    """Write scores, rewards, training data or an experiment's tasks to a file, whole or not at all."""
    from scorestream.reports.exports.export import export as write
    from scorestream.reports.exports.selection import ExportQuery

    query = typed.read(ExportQuery)
    suffixes = (".jsonl", ".parquet") if query.kind.has_payloads else (".jsonl", ".parquet", ".csv")
    if query.kind is Kind.TASKS:
        suffixes = (".jsonl", ".csv")
    elif append:
        raise typer.BadParameter("--append is only for tasks")
    if out.suffix.lower() not in suffixes:
        raise typer.BadParameter(f"must end in {' or '.join(suffixes)} for {query.kind}", param_hint="--out")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # Exiting by an exception removes the half-written file.
    if query.kind is Kind.TASKS:
        from scorestream.experiments.exporting import export_tasks

        with open_database() as connection:
            return _report_tasks(export_tasks(connection, tenant, query, out, append), out, json)
    with open_database() as connection, _progress() as report:
        written = write(connection, tenant, query, out, report)
    _report(written, query.kind, out, json)


@contextmanager
def _progress() -> Iterator[Callable[[str, int], None]]:
    """Yield a callback that shows a live count of rows on a terminal, and elsewhere logs a line now and then."""
    logged_at = time.monotonic()

    def log(doing: str, rows: int) -> None:
        nonlocal logged_at
        if time.monotonic() - logged_at > _LOG_EVERY_SECONDS:
            logged_at = time.monotonic()
            err.print(f"{doing} rows: {rows:,}")

    if not err.is_terminal:
        yield log
        return
    with err.status("Sorting rows") as status:
        yield lambda doing, rows: status.update(f"{doing} rows: {rows:,}")


def _report_tasks(exported: "Exported", path: Path, json: bool) -> None:
    warnings = []
    if not exported.rows and not exported.left_out:
        warnings = ["Nothing matched: check the filters. Offline traces need --run, and --worst needs scores."]
        err.print(f"Warning: {warnings[0]}")
    if json:
        print_json(exported._asdict() | {"warnings": warnings})
        return
    tasks = f"{exported.rows:,} {'task' if exported.rows == 1 else 'tasks'}"
    added = f"Added {tasks} to the {exported.kept:,} in {path}."
    out.print(printable(added if exported.kept else f"Wrote {tasks} to {path}."))
    for reason, words in _TASKS_LEFT_OUT.items():
        if exported.left_out[reason]:
            out.print(f"Left out {words}: {exported.left_out[reason]:,}.")


def _report(written: "Written", kind: Kind, path: Path, json: bool) -> None:
    from scorestream.reports.exports.preferences import REASONS

    good, bad = written.labels[True], written.labels[False]
    warnings = list(_warnings(written, kind))
    for warning in warnings:
        err.print(f"Warning: {warning}")
    if json:
        counts: dict[str, object] = {"rows": written.rows, "form": written.form, "left_out": written.left_out}
        if kind is Kind.KTO:
            counts |= {"desirable": good, "undesirable": bad}
        if kind is Kind.GROUPS:
            counts |= {"waiting": written.waiting_groups}
        print_json(counts | {"warnings": warnings})
        return
    classes = f": {good:,} desirable (label true), {bad:,} undesirable (label false)" if kind is Kind.KTO else ""
    out.print(printable(f"Wrote {written.rows:,} {'row' if written.rows == 1 else 'rows'} to {path}{classes}."))
    for reason, words in REASONS.items():
        if written.left_out[reason]:
            part = "the text of " if kind is Kind.GROUPS and words.startswith("traces") else ""
            out.print(f"Left out {part}{words}: {written.left_out[reason]:,}.")
    if written.waiting_groups:
        out.print(f"Groups with a member whose score is still to come: {written.waiting_groups:,}.")


def _warnings(written: "Written", kind: Kind) -> Iterator[str]:
    from scorestream.reports.exports.preferences import REASONS

    if written.doubted:
        names = ", ".join(sorted(written.doubted))
        yield f"`datasets` takes types from a file's start, and may refuse or misread {names}: use Parquet for it."
    if not written.rows and written.left_out:
        counts = "; ".join(f"{REASONS[reason]}: {count:,}" for reason, count in written.left_out.most_common())
        yield f"The export is empty, since all was left out ({counts})."
    elif not written.rows:
        grouped = " and that outcomes have a `group_id`" if kind.is_grouped else ""
        frozen = " `scorestream rewards` shows those still to come." if kind is Kind.REWARDS else ""
        yield f"The export is empty. Nothing matched: check the filters{grouped}.{frozen}"
