"""The Runs pages: the list, one run's curves, and one step's groups."""

from itertools import takewhile

from fastapi import APIRouter, Request, Response

from scorestream.postgres.connection import Connection
from scorestream.runs.comparison import MARGIN, RunTasksQuery, RunTasksReply, compare_tasks
from scorestream.runs.query import GroupMember, RunQuery, RunReply, RunsQuery, RunStepQuery
from scorestream.runs.report import list_runs, run_names, show_run, show_step
from scorestream.spans.transcript import transcript_of
from scorestream.web.dashboard.curves import Curves
from scorestream.web.dashboard.rendering import render
from scorestream.web.dashboard.runs import Line, RunView, run_view
from scorestream.web.dashboard.sessions import Visitor
from scorestream.web.service import Shared

router = APIRouter()

_RUNS_SHOWN = 200
_TASKS_SHOWN = 50
_COMPARED_SHOWN = 200
_MOST_COMPARED_ROLLOUTS = 50_000


@router.get("/runs")
def runs(request: Request, service: Shared, visit: Visitor) -> Response:
    with service.pool.use() as connection:
        found = list_runs(connection, visit.tenant_id, RunsQuery(limit=_RUNS_SHOWN + 1))
    return render(request, "runs/list.html", runs=found, shown=_RUNS_SHOWN)


@router.get("/run")
def run(request: Request, service: Shared, visit: Visitor) -> Response:
    """`against` names a second run. Its curves are laid over the first's, or its tasks are compared with those."""
    asked = request.query_params
    names = dict.fromkeys([asked.get("run"), *filter(None, [asked.get("against")])])
    queries = [RunQuery.read({"run": name, "limit": _TASKS_SHOWN}) for name in names]
    with service.pool.use() as connection:
        both = [show_run(connection, visit.tenant_id, query) for query in queries]
        others = [name for name in run_names(connection, visit.tenant_id, _RUNS_SHOWN) if name != both[0]["run"]]
        compared = _compared(connection, both, asked.get("margin") or MARGIN)
    tasks = {"compared": compared, "tasks_shown": _COMPARED_SHOWN, "question_of": _question_of}
    return render(request, "runs/curves.html", run=both[0], both=both, others=others, curves=Curves(both), **tasks)


def _compared(connection: Connection, both: list[RunReply], margin: object) -> RunTasksReply | None:
    """A training run's policy changes from step to step, so only runs of one step are compared task by task."""
    if len(both) < 2 or any(len(run["steps"]) > 1 or run["rollouts"] > _MOST_COMPARED_ROLLOUTS for run in both):
        return None
    asked = {"run": both[0]["run"], "against": both[1]["run"], "margin": margin, "limit": _COMPARED_SHOWN}
    found = compare_tasks(connection, both[0]["tenant_id"], RunTasksQuery.read(asked))
    return found if found["tasks"] else None


def _question_of(asked: object) -> str:
    return transcript_of({"input": asked}).question or ""


@router.get("/run-step")
def step(request: Request, service: Shared, visit: Visitor) -> Response:
    with service.pool.use() as connection:
        found = show_step(connection, visit.tenant_id, RunStepQuery.read(dict(request.query_params)))
    views = list(map(_view, found["rollouts"]))
    prompt = _shared_prompt(views)
    own = [view._replace(lines=view.lines[len(prompt) :]) for view in views]
    members = list(zip(found["rollouts"], own, strict=True))
    return render(request, "runs/step.html", found=found, prompt=prompt, members=members)


def _view(member: GroupMember) -> RunView:
    return run_view({**member, "data": {"messages": member["messages"]}})


def _shared_prompt(views: list[RunView]) -> list[Line]:
    """The lines with which every rollout starts, up to the last of them that is the user's."""
    columns = zip(*(view.lines for view in views), strict=False)
    shared = [same[0] for same in takewhile(lambda lines: all(line == lines[0] for line in lines), columns)]
    return shared[: max((at for at, line in enumerate(shared, 1) if line.turn.role == "user"), default=0)]
