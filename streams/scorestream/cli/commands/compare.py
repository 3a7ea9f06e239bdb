from scorestream.cli.options import Config, Json, open_database
from scorestream.cli.output import out, print_json, printable, table
from scorestream.cli.queries import OneTenant, Typed, with_query


@with_query("scorestream.reports.compare:CompareQuery", arguments={"a": "A", "b": "B"})
def compare(typed: Typed, tenant: OneTenant = None, json: Json = False, config: Config = None) -> None:
    """A/B test two variants, agents, policy versions or runs. The verdict stays valid however often you look."""
    from scorestream.reports import compare as report

    query = typed.read(report.CompareQuery)
    with open_database() as connection:
        found = report.compare(connection, tenant, query)
    if json:
        print_json(found)
        return
    names = list(dict.fromkeys((query.by, "agent")))
    rows = [
        (
            *(side["name"], side["agent"])[: len(names)],
            side["n"],
            None if side["mean"] is None else f"{side['mean']: .4f}",
            sum(side["left_out"].values()),
        )
        for side in (found["a"], found["b"])
    ]
    out.print(table((*names, "composites" if query.live else "rewards", "mean", "left out"), rows))
    out.print(printable(found["summary"]))
