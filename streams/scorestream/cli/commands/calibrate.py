from scorestream.cli.options import Config, Json, open_database, read_settings
from scorestream.cli.output import print_json
from scorestream.cli.queries import OneTenant, Typed, with_query
from scorestream_client.errors import ScorestreamError


@with_query("scorestream.reports.calibration.query:CalibrateQuery")
def calibrate(typed: Typed, tenant: OneTenant = None, json: Json = False, config: Config = None) -> None:
    """Check the judges against people's labels, fit their shares, and estimate what people would say of every trace."""
    from scorestream.cli.calibration import print_calibration
    from scorestream.cli.misspellings import note_unknown_agent
    from scorestream.reports.calibration.query import CalibrateQuery
    from scorestream.reports.calibration.report import calibrate as report
    from scorestream.reports.labels import tenants_with

    query = typed.read(CalibrateQuery)
    with open_database() as connection:
        tenants = [tenant] if tenant else tenants_with(connection, query.against)
        if not tenants:
            raise ScorestreamError(
                f"No trace has the metric {query.against}: label some on the dashboard's Review page."
            )
        if len(tenants) > 1:
            raise ScorestreamError(f"Several tenants have it ({', '.join(tenants[:5])}): choose one with --tenant.")
        found = report(connection, tenants[0], query, read_settings().review.metrics)
        if not found["traces"]:
            note_unknown_agent(connection, tenants[0], query.agent)
    if json:
        print_json(found)
    else:
        print_calibration(dict(found))
