"""The reports that an assistant may read. Each tool's arguments are those of its report's query."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from scorestream.postgres.connection import Connection
from scorestream.reports.breakdown import BreakdownQuery, breakdown
from scorestream.reports.comments import CommentQuery, worst_comments
from scorestream.reports.compare import CompareQuery, compare
from scorestream.reports.leaderboards import LeaderboardQuery, ranked_rollups
from scorestream.reports.listing import ListingQuery, page_of_traces
from scorestream.reports.query import Parameter, Parameters, parameters_of
from scorestream.reports.trace import served_trace
from scorestream.reports.trace_query import TraceQuery
from scorestream.reports.why.query import WhyQuery
from scorestream.reports.why.report import why
from scorestream.runs.query import RunQuery, RunsQuery
from scorestream.runs.report import list_runs, show_run
from scorestream_client.query_errors import QueryError

_DEFAULTS = {"limit": 20}
"""A model reads fewer rows than a program does."""


class Tool(NamedTuple):
    route: str
    """The last part of the path at which `serve` gives the report."""
    query: type[Parameters]
    report: Callable[[Connection, str, Any], object]
    description: str

    @property
    def schema(self) -> dict[str, Any]:
        """The JSON Schema of its arguments, without the titles and nulls that would lengthen every prompt."""
        taken = parameters_of(self.query).values()
        return {
            "type": "object",
            "properties": {each.name: _schema(each) for each in taken},
            "required": [each.name for each in taken if each.is_required],
            "additionalProperties": False,
        }

    def typed(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """The arguments as a query string has them, so that each source reads them alike. Raises QueryError."""
        taken = parameters_of(self.query)
        if unknown := sorted(arguments.keys() - taken.keys()):
            raise QueryError(f"{unknown[0][:80]!r} is no argument of this tool: choose among {', '.join(taken)}.")
        given = _DEFAULTS | {name: value for name, value in arguments.items() if value not in (None, "", [])}
        typed = {name: str(it) if isinstance(it, int | float) else it for name, it in given.items() if name in taken}
        self.query.read(typed)
        return typed


def _schema(parameter: Parameter) -> dict[str, Any]:
    schema = {
        "type": parameter.kind,
        "items": {"type": "string"} if parameter.kind == "array" else None,
        "enum": parameter.choices or None,
        "default": _DEFAULTS.get(parameter.name, parameter.default),
        "description": parameter.help,
    }
    return {key: value for key, value in schema.items() if value is not None}


TOOLS = {
    "leaderboard": Tool(
        "rollups",
        LeaderboardQuery,
        ranked_rollups,
        "Rank the agents, variants or patterns by their composite. Start here to learn their names.",
    ),
    "breakdown": Tool(
        "breakdown",
        BreakdownQuery,
        breakdown,
        "Quality, cost and speed for each value of a field, such as model or task_type. The best comes first.",
    ),
    "why": Tool(
        "why",
        WhyQuery,
        why,
        "Say why a figure moved: compare a period with the one before, and name the slices and worst traces.",
    ),
    "traces": Tool(
        "traces",
        ListingQuery,
        page_of_traces,
        "List the traces that pass the filters, newest first. For the worst, set sort to composite and order to asc.",
    ),
    "trace": Tool(
        "trace",
        TraceQuery,
        served_trace,
        "One trace: its input, output and steps, its feedback, the judges' reasons, and how its score follows.",
    ),
    "comments": Tool(
        "comments",
        CommentQuery,
        worst_comments,
        "What people and judges said of the traces that pass the filters, lowest score first.",
    ),
    "runs": Tool("runs", RunsQuery, list_runs, "List the experiments and training runs, with their warnings."),
    "run": Tool("run", RunQuery, show_run, "One experiment or training run: its steps, tasks and warnings."),
    "compare": Tool(
        "compare",
        CompareQuery,
        compare,
        "A/B test two variants, agents, policy versions or runs. The verdict holds however often you look.",
    ),
}
