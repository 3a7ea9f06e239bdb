from datetime import UTC, datetime
from typing import Annotated

import typer

from scorestream.cli.options import Config, Json, open_database
from scorestream.cli.output import out, print_json, printable


def why(
    agent: Annotated[str | None, typer.Option("--agent", help="Default: every agent, as one more field.")] = None,
    since: Annotated[str, typer.Option("--since", help="When the period starts: a duration ago, or a time.")] = "24h",
    until: Annotated[str | None, typer.Option("--until", help="When it ends. Default: now.")] = None,
    before: Annotated[
        str | None, typer.Option("--before", help="The earlier period's length, or its start. Default: as long.")
    ] = None,
    figure: Annotated[
        str, typer.Option("--figure", help="composite, success_rate, error_rate, satisfaction or a metric.")
    ] = "composite",
    tenant: Annotated[str | None, typer.Option("--tenant", help="Needed where several tenants have traces.")] = None,
    json: Json = False,
    config: Config = None,
) -> None:
    """Compare a period with the one before it, and say in which models, tasks or tags the change lies."""
    from scorestream.cli.misspellings import note_unknown_agent
    from scorestream.reports.why import report
    from scorestream.reports.why.periods import read_bounds
    from scorestream.reports.why.wording import signed

    try:
        bounds = read_bounds(since, until, before, datetime.now(UTC))
    except ValueError as error:
        name, _, fault = str(error).partition(": ")
        raise typer.BadParameter(fault, param_hint=f"--{name}") from None
    with open_database() as connection:
        found = report.why(connection, tenant or report.tenant_of(connection, agent), agent, figure, bounds)
        if not found["after"]["traces"]:
            note_unknown_agent(connection, found["tenant_id"], agent)
    if json:
        print_json(found)
        return
    lines = [f"{signed(cause['contribution'])}  {cause['text']}" for cause in found["causes"]] + found["notes"]
    if found["worst"]:
        lines += ["Worst new traces:", *(f"  {row['value']: z.2f}  {row['trace_urn']}" for row in found["worst"][:3])]
    out.print("\n  ".join(map(printable, (found["summary"], *lines))), soft_wrap=True)
