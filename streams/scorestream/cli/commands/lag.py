import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import orjson
import typer
from rich.console import Group, RenderableType
from rich.text import Text

from scorestream.cli.options import Config, Json, read_settings
from scorestream.cli.output import err, out, print_json, printable, table
from scorestream_client.errors import Unavailable

if TYPE_CHECKING:
    from scorestream.upkeep.lag_reply import GroupLag, LagReport

_REFRESH_SECONDS = 2
_MEANINGS = {
    "ok": "keeping up",
    "behind": "moving, but late; add consumers if it does not catch up",
    "stalled": "it has members, but commits nothing; read their logs",
    "stopped": "it has no member",
}


def lag(
    group: Annotated[
        list[str] | None, typer.Option("--group", help="A trainer's group, in place of the workers'. Repeatable.")
    ] = None,
    watch: Annotated[bool, typer.Option("--watch", help="Refresh until Ctrl-C; with --json, a line each.")] = False,
    check: Annotated[bool, typer.Option("--check", help="Exit 1 unless the verdict is ok.")] = False,
    behind_after: Annotated[
        float, typer.Option(min=0.1, help="Behind once the oldest waiting message is this many seconds old.")
    ] = 30,
    stalled_after: Annotated[
        float, typer.Option(min=0.1, help="Stalled once messages have waited this many seconds with no commit.")
    ] = 10,
    as_json: Json = False,
    config: Config = None,
) -> None:
    """Say whether scoring keeps up: events waiting, seconds behind and a verdict."""
    from scorestream.upkeep.heavy import waiting_if_known, with_heavy, with_postponed
    from scorestream.upkeep.lag import LagMeter
    from scorestream_client.kafka.topics import worker_group

    if watch and check:
        raise typer.BadParameter("--watch never ends, so it has no status to check.", param_hint="--check")
    if not all(group or ()):
        raise typer.BadParameter("a group's name cannot be empty.", param_hint="--group")
    settings = read_settings()
    meter, workers = LagMeter(settings, behind_after, stalled_after), worker_group(settings)

    def measure(patient: bool = True) -> "LagReport":
        report = meter.measure(group or (), patient=patient)
        if all(each["group"] != workers for each in report["groups"]):
            return report
        heavy, postponed = waiting_if_known(settings)
        return with_postponed(with_heavy(settings, report, heavy, behind_after), postponed)

    if watch:
        _watch(measure, as_json)
        return
    report = measure()
    if as_json:
        print_json(report)
    else:
        out.print(_shown(report))
    if check and report["verdict"] != "ok":
        raise typer.Exit(1)


def _shown(report: "LagReport") -> Group:
    from scorestream.evaluations.store.results import Postponed

    parts: list[RenderableType] = []
    columns = ("topic", "partition", "committed", "end", "lag", "seconds_behind", "verdict")
    for group in report["groups"]:
        meaning = _MEANINGS[group["verdict"]]
        if not group["members"] and all(row["committed"] is None for row in group["partitions"]):
            meaning += ", and has never committed"
        parts += [
            Text.assemble(
                f"{printable(group['group'])}: ",
                (group["verdict"], "bold green" if group["verdict"] == "ok" else "bold red"),
                f" ({meaning})\nlag {_waiting(group)}, {group['seconds_behind']:,.1f} s behind, ",
                f"members {group['members']}",
            ),
            table(columns, ([row.get(column) for column in columns] for row in group["partitions"])),
        ]
    if report.get("deferred"):
        parts.append(
            f"Heavy events that are read, and wait their turn: {report['deferred']:,}, "
            f"the oldest for {report['deferred_seconds']:,.1f} s."
        )
    elif "deferred" in report and report["deferred"] is None:
        parts.append("Heavy events that wait their turn are not counted, since Postgres cannot be asked.")
    parts += (Text(printable(str(Postponed(**one)))) for one in report.get("waiting_evaluations") or ())
    return Group(*parts)


def _waiting(group: "GroupLag") -> str:
    events, records = group["events"], group["lag"] - group["events"]
    words = f"{events:,} event{'s' * (events != 1)}"
    return f"{words} (and {records:,} on records, made from events already read)" if records else words


def _watch(measure: Callable[[bool], "LagReport"], as_json: bool) -> None:
    """Refresh until Ctrl-C. After the first report, a broker's outage is printed and does not end the command."""
    with suppress(KeyboardInterrupt):
        report: LagReport | Unavailable = measure(True)
        while True:
            if not as_json:
                out.clear()
            if isinstance(report, Unavailable):
                err.print(printable(str(report)))
            elif as_json:
                print(orjson.dumps(report).decode(), flush=True)
            else:
                out.print(time.strftime("%H:%M:%S"), _shown(report))
            time.sleep(_REFRESH_SECONDS)
            try:
                report = measure(False)
            except Unavailable as error:
                report = error
