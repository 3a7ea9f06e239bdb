from scorestream.cli.options import Config, Json, open_database
from scorestream.cli.output import err, out, print_json, table
from scorestream.cli.queries import OneTenant, Typed, with_query

_COLUMNS = ("value", "metric", "comment", "trace_urn", "trace_timestamp")


@with_query("scorestream.reports.comments:CommentQuery", defaults={"limit": 50})
def comments(typed: Typed, tenant: OneTenant = None, as_json: Json = False, config: Config = None) -> None:
    """List the comments on the traces that match, the worst first."""
    from scorestream.reports.comments import CommentQuery, worst_comments
    from scorestream.reports.tenants import one_tenant

    query = typed.read(CommentQuery)
    with open_database() as connection:
        found = worst_comments(connection, one_tenant(connection, tenant), query)
    if as_json:
        print_json(found["items"])
    elif found["items"]:
        out.print(table(_COLUMNS, ([row.get(name) for name in _COLUMNS] for row in found["items"])))
    if found["more"]:
        err.print("More comments match: raise --limit.")
    elif not found["items"]:
        err.print("No comment matches. Check the tenant, and widen the filters.")
    if expired := found.get("expired_before"):
        err.print(f"Comments from before {expired:%Y-%m-%d %H:%M:%S} UTC have expired.")
