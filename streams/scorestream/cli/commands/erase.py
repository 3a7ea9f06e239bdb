import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from scorestream.cli.confirming import confirm
from scorestream.cli.options import Config, Json, Tenant, read_settings
from scorestream.cli.output import err, out, print_json, printable

if TYPE_CHECKING:
    from scorestream.upkeep.erasing import Asked

_FILE = "Remove each {0} that this file lists: one id on each line, or CSV with a column {0}_urn. - is standard input."
_CHOICES = "--actor, --trace, --actors-from, --traces-from, --everything or --resume"
_NAMED = 3


def erase(
    actor: Annotated[
        list[str] | None, typer.Option(help="Remove this actor's signals, and strip their outcomes. May be repeated.")
    ] = None,
    trace: Annotated[
        list[str] | None, typer.Option(help="Remove this trace, and the records that it caused. May be repeated.")
    ] = None,
    actors_from: Annotated[list[Path] | None, typer.Option(metavar="FILE", help=_FILE.format("actor"))] = None,
    traces_from: Annotated[list[Path] | None, typer.Option(metavar="FILE", help=_FILE.format("trace"))] = None,
    everything: Annotated[
        bool, typer.Option("--everything", help="Remove all the data of --tenant, and revoke its keys.")
    ] = False,
    resume: Annotated[bool, typer.Option("--resume", help="Finish the erasures that were interrupted.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    tenant: Tenant = None,
    as_json: Json = False,
    config: Config = None,
) -> None:
    """Remove actors, traces or a whole tenant for good, while workers go on. A replay does not bring them back."""
    from scorestream.cli.progress import progress
    from scorestream.reports.expired import may_have_expired
    from scorestream.upkeep import erase as erasing
    from scorestream.upkeep.erasing import Asked
    from scorestream.upkeep.sending import changing

    urns, files = actor or trace or [], actors_from or traces_from or []
    if sum(map(bool, (actor, trace, actors_from, traces_from, everything, resume))) != 1 or "" in urns:
        raise typer.BadParameter("give one of them", param_hint=_CHOICES)
    if tenant == "" or (everything and tenant is None):
        raise typer.BadParameter("must name the tenant" if everything else "must not be empty", param_hint="--tenant")
    if resume and tenant:
        raise typer.BadParameter("finishes every erasure, so it takes no --tenant", param_hint="--resume")
    settings, of_tenant = read_settings(), f" of tenant {tenant}" if tenant else ""
    kind: Literal["actor", "trace"] = "actor" if actor or actors_from else "trace"
    asked, subject = list[Asked](), "the unfinished erasures"
    if len(urns) == 1:
        asked, subject = [Asked(kind, urns[0], tenant)], f"{kind} {urns[0]}{of_tenant}"
    elif urns or files:
        if Path("-") in files and not yes:
            raise typer.BadParameter("is needed where the ids come from standard input", param_hint="--yes")
        listed_ids = [one for file in dict.fromkeys(files) for one in _read(file, kind, tenant)]
        asked = list(dict.fromkeys(listed_ids + [Asked(kind, urn, tenant) for urn in urns]))
        subject = f"{len(asked):,} {kind}{'s' * (len(asked) > 1)}{of_tenant} ({_first([one.urn for one in asked])})"
    elif tenant:
        asked, subject = [Asked("tenant", tenant)], f"the data and keys of tenant {tenant}"
    subject = printable(subject)
    confirm(f"Erase {subject} for good?", yes or resume)
    with progress() as report, changing(settings) as connection:
        done = erasing.resume(connection, report) if resume else erasing.erase(connection, asked, report)
        expired = may_have_expired(connection, tenant) if trace else ""

    counts = vars(done.erasure)
    if as_json:
        print_json(counts | {"unmatched": done.unmatched} if files or len(urns) > 1 else counts)
    elif resume and not any(counts.values()):
        out.print("No erasure is unfinished now.")
    elif not any(counts.values()) and len(done.unmatched) == len(asked):
        out.print(
            f"Nothing matches {subject}.{expired} Any earlier event of it that is still on its way will be dropped."
        )
    else:
        uncounted = (
            "no trace was stored, only such things as roll-ups or keys" if everything else "only spans or mentions"
        )
        listed = ", ".join(f"{name} {count:,}" for name, count in counts.items() if count) or uncounted
        out.print(f"{'Finished' if resume else 'Erased'} {subject}: {listed}.")
        if done.unmatched and not resume:
            out.print(f"Nothing matches {len(done.unmatched):,} of the ids: {printable(_first(done.unmatched))}.")
        err.print("Kafka's copies last until its retention ends. Files that were exported earlier are yours to delete.")


def _first(urns: list[str]) -> str:
    return ", ".join(urns[:_NAMED]) + (f" and {len(urns) - _NAMED:,} more" if len(urns) > _NAMED else "")


def _read(file: Path, kind: Literal["actor", "trace"], tenant: str | None) -> list["Asked"]:
    from scorestream.files.id_lists import read_ids
    from scorestream.upkeep.erasing import Asked
    from scorestream_client.errors import ScorestreamError

    try:
        with sys.stdin.buffer if str(file) == "-" else file.open("rb") as stream:
            ids, doubts = read_ids(stream, f"{kind}_urn", f"erase --yes --{kind}s-from -")
    except OSError as error:
        raise ScorestreamError(f"{file} cannot be read: {error.strerror}.") from None
    if tenant and (other := next((its for _, its in ids if its not in (None, tenant)), None)):
        raise ScorestreamError(f"Nothing was erased: the file also names the tenant {other}, so leave out --tenant.")
    for doubt in doubts:
        err.print(f"Warning: {printable(doubt)}")
    return [Asked(kind, urn, its or tenant) for urn, its in ids]
