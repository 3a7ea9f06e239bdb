from scorestream.cli.options import Config, Json, Tenant, open_database
from scorestream.cli.output import print_json
from scorestream.cli.queries import Typed, with_query
from scorestream_client.errors import ScorestreamError


@with_query(
    "scorestream.reports.trace_query:TraceQuery",
    arguments={"urn": "TRACE_URN"},
    helps={
        "urn": "The trace's URN, or the short id that the grid shows.",
        "limit": "Show this many records and results. Default: 200, and with --json all.",
    },
)
def show(typed: Typed, tenant: Tenant = None, as_json: Json = False, config: Config = None) -> None:
    """Show one trace, and why it scored as it did."""
    from scorestream.cli.explanation import print_trace
    from scorestream.reports.expired import may_have_expired
    from scorestream.reports.trace import explain_trace, scales_of, trace_meant_by
    from scorestream.reports.trace_query import TraceQuery

    query = typed.read(TraceQuery)
    page = query.page(heaviest_first=not as_json) if query.is_paged or not as_json else None
    with open_database() as connection:
        meant = trace_meant_by(connection, query.urn, tenant)
        trace = None if meant is None else explain_trace(connection, *meant, page)
        scales = scales_of(connection, trace) if trace else {}
        expired = "" if trace else may_have_expired(connection, tenant)
    if trace is None:
        raise ScorestreamError(
            f"No trace {query.urn} has a score: if you published it, see `scorestream lag` and "
            f"`scorestream dead-letters`.{expired}"
        )
    if as_json:
        print_json(trace)
    else:
        print_trace(dict(trace), scales)
