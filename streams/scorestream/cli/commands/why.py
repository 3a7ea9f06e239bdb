from scorestream.cli.options import Config, Json, open_database
from scorestream.cli.output import out, print_json, printable
from scorestream.cli.queries import OneTenant, Typed, with_query
from scorestream.decimals import decimals


@with_query("scorestream.reports.why.query:WhyQuery")
def why(typed: Typed, tenant: OneTenant = None, json: Json = False, config: Config = None) -> None:
    """Compare a period with the one before it, and say in which models, tasks or tags the change lies."""
    from scorestream.cli.misspellings import note_unknown_agent
    from scorestream.reports.why import report
    from scorestream.reports.why.query import WhyQuery
    from scorestream.reports.why.wording import signed

    query = typed.read(WhyQuery)
    with open_database() as connection:
        found = report.why(connection, tenant or report.tenant_of(connection, query.agent, query.run), query)
        if not found["after"]["traces"]:
            note_unknown_agent(connection, found["tenant_id"], query.agent)
    if json:
        print_json(found)
        return
    lines = [f"{signed(cause['contribution'])}  {cause['text']}" for cause in found["causes"]] + found["notes"]
    if found["worst"]:
        lines += [
            "Worst new traces:",
            *(f"  {decimals(row['value']):>5}  {row['trace_urn']}" for row in found["worst"][:3]),
        ]
    out.print("\n  ".join(map(printable, (found["summary"], *lines))), soft_wrap=True)
