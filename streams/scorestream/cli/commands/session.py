from scorestream.cli.options import Config, Json, open_database
from scorestream.cli.output import cell, err, out, print_json, printable
from scorestream.cli.queries import OneTenant, Typed, with_query


@with_query("scorestream.reports.session:SessionQuery", arguments={"session_id": "SESSION_ID"})
def session(typed: Typed, tenant: OneTenant = None, as_json: Json = False, config: Config = None) -> None:
    """Show a session's turns in order."""
    from scorestream.reports.session import SessionQuery, session_turns
    from scorestream.reports.tenants import one_tenant

    query = typed.read(SessionQuery)
    with open_database() as connection:
        found = session_turns(connection, one_tenant(connection, tenant), query)
    if as_json:
        print_json(found)
        return
    out.print(f"{printable(query.session_id)}: turns {found['traces']:,}, mean composite {cell(found['composite'])}")
    for turn in found["turns"]:
        facts = [turn["timestamp"], turn["trace_urn"], turn["status"], turn["composite"]]
        metrics = [f"{cell(each['metric'])} {cell(each['value'])}" for each in turn["metrics"]]
        out.print(f"\n{turn['turn']}. {'  '.join([*map(cell, facts), *metrics])}")
        if turn["text_expired"]:
            out.print("   Its text has expired.")
        for name, text in (
            ("input", turn["input"]),
            ("output", turn["output"]),
            *(("comment", c) for c in turn["comments"]),
        ):
            if text:
                out.print(f"   {name}: {printable(text)}")
        if turn["expired_comments"]:
            out.print(f"   Comments that have expired: {turn['expired_comments']:,}.")
    if found["next_offset"]:
        err.print(f"It goes on: add --offset {found['next_offset']}.")
