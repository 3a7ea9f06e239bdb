from scorestream.cli.options import Config, Json, open_database
from scorestream.cli.output import err, out, print_json, table
from scorestream.cli.queries import OneTenant, Typed, with_query


@with_query("scorestream.reports.metric_trends:MetricTrendQuery", defaults={"step": "day"})
def trend(typed: Typed, tenant: OneTenant = None, as_json: Json = False, config: Config = None) -> None:
    """Show each metric's mean over time, on its own scale."""
    from scorestream.cli.leaderboards import scale_text
    from scorestream.reports.metric_trends import MetricTrendQuery, metric_trends
    from scorestream.reports.tenants import one_tenant

    query = typed.read(MetricTrendQuery)
    with open_database() as connection:
        tenant_id = one_tenant(connection, tenant)
        series = metric_trends(connection, tenant_id, query)
    if as_json:
        print_json(series)
    for each in () if as_json else series:
        points = [(point["time"], point["value"], point["traces"]) for point in each["points"]]
        out.print(table(("from (UTC)", "mean", "traces"), points, f"{each['metric']} ({scale_text(each)})"))
    if not series:
        err.print("No trace that matches has a score in a metric. Check the tenant, and widen the filters.")
