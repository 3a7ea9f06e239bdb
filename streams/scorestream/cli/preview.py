"""The command `evaluations try`, and how it prints a preview."""

import sys
from collections import Counter
from contextlib import redirect_stdout
from typing import TYPE_CHECKING

from scorestream.cli.options import Config, Json, Tenant, open_database, read_settings
from scorestream.cli.output import err, out, print_json, printable, table
from scorestream.cli.queries import Typed, with_query
from scorestream.decimals import dollars
from scorestream.evaluations.reasoning import reasonings
from scorestream_client.errors import ScorestreamError

if TYPE_CHECKING:
    from scorestream.reports.preview.query import PreviewReply, TriedTrace

_WHY_LETTERS = 100


@with_query("scorestream.reports.preview.query:PreviewQuery", arguments={"name": "NAME"})
def try_(typed: Typed, tenant: Tenant = None, as_json: Json = False, config: Config = None) -> None:
    """Run the settings' version of a judge or a Feedback on stored traces, and compare. It stores no result."""
    from scorestream.cli.progress import progress
    from scorestream.reports.preview.query import PreviewQuery
    from scorestream.reports.preview.report import preview

    query = typed.read(PreviewQuery)
    # What the user's function prints must not end up in the JSON.
    with open_database() as connection, progress() as report, redirect_stdout(sys.stderr):
        found = preview(connection, tenant, query, read_settings(), report)
    if as_json:
        print_json(found)
    else:
        _print(found)
    unjudged = Counter(trace["error"] for trace in found["traces"] if trace["new_status"] == "none")
    for why, count in unjudged.most_common(3):
        err.print(printable(f"Not judged: {count:,}. {why}"))
    if unjudged.total() == len(found["traces"]):
        raise ScorestreamError("No trace could be judged.")


def _print(found: "PreviewReply") -> None:
    traces, agreement = found["traces"], found["agreement"]
    columns = ["trace", "old", "new", "differs", *(["people"] if agreement else []), "why"]
    rows = (
        [
            trace["trace_urn"],
            _verdict(trace["old"], trace["old_status"]),
            _verdict(trace["new"], trace["new_status"]),
            "yes" if trace["differs"] else "",
            *([trace["label"]] if agreement else []),
            _why(trace),
        ]
        for trace in sorted(traces, key=lambda trace: not trace["differs"])
    )
    out.print(table(columns, rows, f"{found['name']}, version {found['version']}"))
    unknown = sum(trace["old_status"] is None for trace in traces)
    without = f" Without a stored result: {unknown:,}." if unknown else ""
    out.print(f"Tried: {len(traces):,}. Differing: {found['differing']:,}.{without} No result was stored.")
    if (cost := found["cost"]) is None:
        out.print("Cost: not known, since the function is your own.")
    else:
        tokens = f"{cost['input_tokens']:,} tokens in and {cost['output_tokens']:,} out"
        out.print(f"Cost: {dollars(cost['dollars'])}, for {cost['requests']:,} requests with {tokens}.")
    if agreement:
        sides = (("old", agreement["old"]), ("new", agreement["new"]))
        figures = ([name, own["n"], own["agreement"], own["correlation"], own["kappa"]] for name, own in sides)
        title = f"Agreement with {agreement['metric']}"
        out.print()
        out.print(table(("version", "traces", "agreement", "correlation", "kappa"), figures, title))


def _verdict(given: float | str | None, status: str | None) -> float | str | None:
    if given is not None:
        return given
    return "waiting" if status == "none" else status


def _why(trace: "TriedTrace") -> str:
    """The first line of the error, or of the first call's reasoning. `--json` has all of it."""
    line = str(trace["error"] or next(reasonings(trace["calls"]), "")).partition("\n")[0]
    return line if len(line) <= _WHY_LETTERS else line[: _WHY_LETTERS - 1] + "…"
