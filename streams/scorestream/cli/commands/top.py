from typing import TYPE_CHECKING

import typer

from scorestream.cli.options import Config, Json, Tenant, open_database
from scorestream.cli.output import err, out, print_json, printable
from scorestream.cli.queries import NO_MATCH, Typed, with_query

if TYPE_CHECKING:
    from scorestream.reports.breakdown import BreakdownQuery

_ROWS_PRINTED = 1_000


@with_query(
    "scorestream.reports.leaderboards:LeaderboardQuery",
    "scorestream.reports.breakdown:BreakdownQuery",
    defaults={"by": "agent"},
    helps={"limit": "Show only this many."},
    without=["offset"],
)
def top(typed: Typed, tenant: Tenant = None, as_json: Json = False, config: Config = None) -> None:
    """Show the leaderboard, highest composite or --metric first. With --by or a filter: plain means, cost and speed."""
    from scorestream.reports.breakdown import BreakdownQuery
    from scorestream.reports.leaderboards import LeaderboardQuery

    board, slices = typed.read(LeaderboardQuery), typed.read(BreakdownQuery)
    if typed.given.keys() <= {"scope", "limit", "metric"}:
        _leaderboard(board.scope, slices.metric, board.limit, tenant, as_json)
    elif "scope" not in typed.given or ("by" not in typed.given and board.scope == "agent"):
        _breakdown(slices, tenant, as_json)
    else:
        raise typer.BadParameter("does not go with --by or a filter: name a field in --by", param_hint="--scope")


def _breakdown(query: "BreakdownQuery", tenant: str | None, as_json: bool) -> None:
    from scorestream.cli.leaderboards import slices_table
    from scorestream.cli.misspellings import note_unknown_metric
    from scorestream.reports.breakdown import breakdown

    with open_database() as connection:
        found = breakdown(connection, tenant, query)
        if query.metric and not any(row["metric"] and row["metric"]["traces"] for row in found["slices"]):
            note_unknown_metric(connection, tenant, query.metric)
    if as_json:
        print_json(found["slices"])
    elif found["slices"]:
        out.print(slices_table(found["slices"]))
    if found["left_out"]:
        err.print(f"Less busy slices that are left out: {found['left_out']:,}. Raise --limit to see them.")
    elif not found["slices"]:
        err.print(NO_MATCH)


def _leaderboard(scope: str, metric: str | None, limit: int | None, tenant: str | None, as_json: bool) -> None:
    from scorestream.cli.leaderboards import leaderboard_table, metric_table
    from scorestream.reports import leaderboards

    if metric is not None and scope == "pattern":
        raise typer.BadParameter("metrics are kept by tenant, agent and variant", param_hint="--scope")
    is_capped = limit is None and not as_json
    limit = _ROWS_PRINTED + 1 if is_capped else limit
    with open_database() as connection:
        if metric is None:
            rows = leaderboards.leaderboard(connection, scope, tenant, limit)
        else:
            rows = leaderboards.metric_leaderboard(connection, metric, tenant, scope)[:limit]
        known = leaderboards.metric_names(connection, tenant) if metric is not None and not rows else []
        tenants = [] if rows else [row["tenant_id"] for row in leaderboards.leaderboard(connection, "tenant")]
    if as_json:
        print_json(rows)
    elif rows:
        shown = rows[:_ROWS_PRINTED] if is_capped else rows
        out.print(leaderboard_table(shown, scope) if metric is None else metric_table(shown, scope, metric))
        if len(shown) < len(rows):
            err.print(f"These are the best {_ROWS_PRINTED:,}. Raise --limit to see more, or use --json for all.")
    if not rows:
        err.print(printable(_why_empty(scope, tenant, tenants, metric, known)))


def _why_empty(scope: str, tenant: str | None, tenants: list[str], metric: str | None, metrics: list[str]) -> str:
    from scorestream.outcomes.paths import HOW_PATTERNS_FORM

    if tenants and tenant is not None and tenant not in tenants:
        return f"No trace has that tenant. There are: {', '.join(tenants[:20])}."
    if metrics and metric not in metrics:
        return f"No record has that metric. There are: {', '.join(metrics[:20])}."
    if tenants and metric is not None and not metrics:
        return "No record has a metric yet. Publish signals that name one, or add an evaluation."
    if tenants and scope == "pattern":
        return f"No trace has a pattern yet. {HOW_PATTERNS_FORM}"
    return "Nothing to rank yet. Publish outcomes, with `scorestream worker` running."
