from scorestream.cli.options import Config, Json, open_database
from scorestream.cli.output import err, out, print_json, table
from scorestream.cli.queries import NO_MATCH, OneTenant, Typed, with_query

_COLUMNS = ("timestamp", "trace_urn", "agent", "task_type", "model", "status", "composite")


@with_query("scorestream.reports.listing:ListingQuery", defaults={"limit": 50}, without=["cursor"])
def traces(typed: Typed, tenant: OneTenant = None, as_json: Json = False, config: Config = None) -> None:
    """List the traces that match, newest first or by a score."""
    from scorestream.cli.misspellings import note_unknown_metric
    from scorestream.reports.listing import METRIC, ListingQuery, page_of_traces
    from scorestream.reports.scales import metric_scales
    from scorestream.reports.tenants import one_tenant

    query = typed.read(ListingQuery)
    sorted_by = query.sort.removeprefix(METRIC) if query.sort.startswith(METRIC) else None
    with open_database() as connection:
        tenant_id = one_tenant(connection, tenant)
        page = page_of_traces(connection, tenant_id, query)
        rows, more = page["items"], page["next_cursor"]
        scales = metric_scales(connection, tenant_id, list(filter(None, (query.metric, sorted_by))))
        for name in scales:
            if not any(name in row["metrics"] for row in rows):
                note_unknown_metric(connection, tenant_id, name)
    columns = [*_COLUMNS, *(["satisfaction"] if query.sort == "satisfaction" else [])]
    columns += [name for name in ("error_type", "excerpt") if any(row.get(name) for row in rows)]
    if as_json:
        print_json(rows)
    elif rows:
        cells = [
            [row.get(name) for name in columns]
            + [None if (score := row["metrics"].get(n)) is None else scale.value(score) for n, scale in scales.items()]
            for row in rows
        ]
        out.print(table([*columns, *scales], cells))
    if more or not rows:
        err.print("More traces match: raise --limit." if more else NO_MATCH)
