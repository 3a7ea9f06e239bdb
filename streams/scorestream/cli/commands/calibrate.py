from datetime import UTC, datetime
from typing import Annotated

import typer

from scorestream.cli.options import Config, Json, open_database, read_settings
from scorestream.cli.output import print_json
from scorestream_client.errors import ScorestreamError


def calibrate(
    against: Annotated[str, typer.Option("--against", metavar="METRIC", help="The metric with people's labels.")],
    tenant: Annotated[str | None, typer.Option("--tenant", help="Needed where several tenants have it.")] = None,
    agent: Annotated[str | None, typer.Option("--agent", help="Only this agent's traces.")] = None,
    since: Annotated[str | None, typer.Option("--since", help="Only traces from this time or duration ago on.")] = None,
    judges: Annotated[
        list[str] | None, typer.Option("--judges", metavar="A,B", help="Only these metrics. Default: all the others.")
    ] = None,
    json: Json = False,
    config: Config = None,
) -> None:
    """Check the judges against people's labels, fit their shares, and estimate what people would say of every trace."""
    from scorestream.cli.calibration import print_calibration
    from scorestream.cli.misspellings import note_unknown_agent
    from scorestream.reports.calibration.report import calibrate as report
    from scorestream.reports.labels import tenants_with
    from scorestream.reports.matching import Filters
    from scorestream.reports.moments import read_moment

    try:
        filters = Filters(agent=agent, since=None if since is None else read_moment(since, datetime.now(UTC)))
    except ValueError as error:
        raise typer.BadParameter(str(error), param_hint="--since") from None
    with open_database() as connection:
        tenants = [tenant] if tenant else tenants_with(connection, against)
        if not tenants:
            raise ScorestreamError(f"No trace has the metric {against}: label some on the dashboard's Review page.")
        if len(tenants) > 1:
            raise ScorestreamError(f"Several tenants have it ({', '.join(tenants[:5])}): choose one with --tenant.")
        found = report(connection, tenants[0], against, filters, judges or (), read_settings().review.metrics)
        if not found["traces"]:
            note_unknown_agent(connection, tenants[0], agent)
    if json:
        print_json(found)
    else:
        print_calibration(found)
