from scorestream.cli.options import Config, Json, Tenant, open_database
from scorestream.cli.output import err, out, print_json, table
from scorestream.cli.queries import Typed, with_query

_SHOWN_STEPS = 12
_COLUMNS = (
    "task_type",
    "pattern_id",
    "lower_bound",
    "composite",
    "success_rate",
    "successes",
    "success_traces",
    "traces",
    "taken",
)


@with_query("scorestream.reports.patterns:PatternQuery")
def patterns(typed: Typed, tenant: Tenant = None, json: Json = False, config: Config = None) -> None:
    """Rank step sequences for routing, by a lower confidence bound on their composite."""
    from scorestream.outcomes.paths import HOW_PATTERNS_FORM
    from scorestream.reports.patterns import PatternQuery, ranked_patterns

    query = typed.read(PatternQuery)
    limit = query.limit
    with open_database() as connection:
        rows = ranked_patterns(connection, tenant, query.changed(limit=limit + 1))
    more, rows = len(rows) > limit, rows[:limit]
    if json:
        print_json(rows)
    elif rows:
        columns = ("tenant_id", *_COLUMNS) if len({row["tenant_id"] for row in rows}) > 1 else _COLUMNS
        out.print(table((*columns, "steps"), ([*map(row.get, columns), _path(row["steps"])] for row in rows)))
    else:
        err.print(f"No patterns yet. {HOW_PATTERNS_FORM}")
    if more:
        err.print(f"These are the best {limit:,}: raise --limit for more.")


def _path(steps: list[str] | None) -> str | None:
    if steps is None:
        return None
    rest = f" > ... ({len(steps):,} steps)" if len(steps) > _SHOWN_STEPS else ""
    return " > ".join(steps[:_SHOWN_STEPS]) + rest
