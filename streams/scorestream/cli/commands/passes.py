from scorestream.cli.options import Config, Json, open_database
from scorestream.cli.output import err, out, print_json, table
from scorestream.cli.queries import OneTenant, Typed, with_query


@with_query("scorestream.reports.passes:PassQuery")
def passes(typed: Typed, tenant: OneTenant = None, json: Json = False, config: Config = None) -> None:
    """Show how often an agent passes a task in all of k trials (pass^k), and in any (pass@k)."""
    from scorestream.reports.passes import PassQuery, pass_rates

    query = typed.read(PassQuery)
    with open_database() as connection:
        found = pass_rates(connection, tenant, query)
    if json:
        print_json(found["rows"])
    elif found["rows"]:
        out.print(table(("k", "all (pass^k)", "any (pass@k)", "tasks"), (list(row.values()) for row in found["rows"])))
    if found["without_task"]:
        err.print(f"Traces left out for having no task_id: {found['without_task']:,}. Give outcomes one, as a string.")
    if found["undecided"]:
        err.print(f"Counted as no pass, for a gate without a grade or else an unknown status: {found['undecided']:,}.")
