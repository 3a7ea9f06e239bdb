"""The routes that read one tenant's offline runs."""

from typing import Annotated

from fastapi import APIRouter, Query

from scorestream.runs.comparison import RunTasksQuery, RunTasksReply, compare_tasks
from scorestream.runs.query import ListedRun, RunQuery, RunReply, RunsQuery, RunStepQuery, RunStepReply
from scorestream.runs.report import list_runs, show_run, show_step
from scorestream.web.access import ReadTenant
from scorestream.web.api.answers import answer
from scorestream.web.api.models import Refusal
from scorestream.web.messages import Json
from scorestream.web.service import Shared

router = APIRouter(tags=["Read"])


@router.get("/runs", response_model=list[ListedRun])
def get_runs(service: Shared, tenant_id: ReadTenant, query: Annotated[RunsQuery, Query()]) -> Json:
    """The training runs and experiments, newest first, with their warnings."""
    return answer(service, list_runs, tenant_id, query)


@router.get("/run", response_model=RunReply, responses={404: {"model": Refusal, "description": "No such run."}})
def get_run(service: Shared, tenant_id: ReadTenant, query: Annotated[RunQuery, Query()]) -> Json:
    """One run's steps in the order of training, its tasks and its warnings."""
    return answer(service, show_run, tenant_id, query)


@router.get(
    "/run-tasks", response_model=RunTasksReply, responses={404: {"model": Refusal, "description": "No such run."}}
)
def get_run_tasks(service: Shared, tenant_id: ReadTenant, query: Annotated[RunTasksQuery, Query()]) -> Json:
    """An experiment's tasks, each against the same task in another run, with both answers and the judges' reasons."""
    return answer(service, compare_tasks, tenant_id, query)


@router.get(
    "/run-step",
    response_model=RunStepReply,
    responses={404: {"model": Refusal, "description": "No such run, step or group."}},
)
def get_run_step(service: Shared, tenant_id: ReadTenant, query: Annotated[RunStepQuery, Query()]) -> Json:
    """One step's groups, and one group's rollouts with their text, grades and advantages."""
    return answer(service, show_step, tenant_id, query)
