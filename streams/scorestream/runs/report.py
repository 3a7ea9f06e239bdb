"""The reports on offline runs: their list, one run, and one step's groups."""

from collections.abc import Iterable
from typing import cast

from pydantic import TypeAdapter

from scorestream.postgres.connection import Connection
from scorestream.postgres.database import snapshot
from scorestream.postgres.statements import statements
from scorestream.reports.compare import listed
from scorestream.reports.tenants import OF_TENANT
from scorestream.runs.query import (
    ExampleRollout,
    GroupMember,
    ListedGroup,
    ListedRun,
    RunMetric,
    RunQuery,
    RunReply,
    RunsQuery,
    RunStep,
    RunStepQuery,
    RunStepReply,
)
from scorestream.runs.rollouts import read_step
from scorestream.runs.steps import NO_STEP, StepSums
from scorestream.runs.store import Run, as_warning, read_run
from scorestream.runs.warnings import Finding
from scorestream_client.query_errors import Name, NotFound, QueryError

_SQL = statements(__file__, OF_TENANT=OF_TENANT)
_LISTED = TypeAdapter(ListedRun)

_EXAMPLES = 3
_MOST_GROUPS, _MOST_MEMBERS = 1_000, 64


def list_runs(connection: Connection, tenant_id: str | None, query: RunsQuery) -> list[ListedRun]:
    """The run with the newest trace comes first."""
    asked = {"tenant_id": tenant_id, "limit": query.limit}
    with snapshot(connection):
        runs = [_LISTED.validate_json(text) for (text,) in connection.tuples(_SQL["settled"], asked)]
        changed = (read_run(connection, *key) for key in connection.tuples(_SQL["changed"], asked))
        runs += [run.listed() for run in changed if run.steps]
    runs.sort(key=lambda run: (-run["last_at"].timestamp(), run["tenant_id"], run["run"]))
    return runs[: query.limit]


def run_names(connection: Connection, tenant_id: str | None, limit: int) -> list[str]:
    """The newest runs' names, for a form's choices."""
    return [name for (name,) in connection.tuples(_SQL["names"], {"tenant_id": tenant_id, "limit": limit})]


def show_run(connection: Connection, tenant_id: str | None, query: RunQuery) -> RunReply:
    """Raises NotFound, and QueryError where several tenants have a run of this name."""
    with snapshot(connection):
        run = find_run(connection, tenant_id, query.run)
        line, (tasks, counts) = run.listed(), run.tasks(query.limit)
        return {
            "tenant_id": run.tenant_id,
            "run": run.name,
            "agents": line["agents"],
            "rollouts": line["rollouts"],
            "first_at": line["first_at"],
            "last_at": line["last_at"],
            "steps": [_step(run, step) for step in run.steps],
            "metrics": _metrics(run, run.scales),
            "tasks": tasks,
            "task_counts": counts,
            "without_task": sum(step.without_task for step in run.steps),
            "warnings": [{**as_warning(one), "examples": _examples(connection, run, one)} for one in run.findings],
        }


def show_step(connection: Connection, tenant_id: str | None, query: RunStepQuery) -> RunStepReply:
    """A step's groups, and one group's rollouts. It raises as `show_run` does."""
    with snapshot(connection):
        run = find_run(connection, tenant_id, query.run)
        key = run.tenant_id, run.name, query.step or NO_STEP
        groups = read_step(connection, "groups", *key, group_id=query.group_id, limit=_MOST_GROUPS)
        if not groups:
            wanted = "rollouts without a step" if query.step is None else f"step {query.step}"
            first, last = run.steps[0].step or "none", run.steps[-1].step or "none"
            raise NotFound(f"The run {run.name} has no {wanted}: its steps go from {first} to {last}.")
        shown = groups[0]
        if query.group_id not in (None, shown["group_id"]):
            raise NotFound(f"That step of the run {run.name} has no group {query.group_id}.")
        members = read_step(connection, "members", *key, group_id=shown["group_id"], limit=_MOST_MEMBERS)
        for member in members:
            has_advantage = shown["group_id"] is not None and member["reward"] is not None
            member["advantage"] = round(member["reward"] - shown["reward"], 12) if has_advantage else None
            scores = member["metrics"].items()
            member["metrics"] = {name: run.scales[name].value(score) for name, score in scores if name in run.scales}
        metrics = _metrics(run, sorted({name for member in members for name in member["metrics"]}))
    counted = [group.pop("groups") for group in groups]
    return {
        "tenant_id": run.tenant_id,
        "run": run.name,
        "step": query.step,
        "groups": cast(list[ListedGroup], groups),
        "left_out": counted[0] - len(groups),
        "metrics": metrics,
        "rollouts": cast(list[GroupMember], members),
    }


def find_run(connection: Connection, tenant_id: str | None, name: str) -> Run:
    """Call it inside `snapshot`. It raises as `show_run` does."""
    tenants = connection.tuples(_SQL["tenants"], {"tenant_id": tenant_id, "run": name})
    runs = [run for (tenant,) in tenants if (run := read_run(connection, tenant, name)).steps]
    if len(runs) > 1:
        names = listed(run.tenant_id for run in runs)
        raise QueryError(f"Several tenants have this run ({names}): choose one with ", Name("tenant"), ".")
    if not runs:
        known = set(run_names(connection, tenant_id, 11)) - {name}
        hint = f"choose among {listed(known)}" if known else "publish outcomes that have an offline_run"
        raise NotFound(f"There is no run {name}: {hint}.")
    return runs[0]


def _step(run: Run, step: StepSums) -> RunStep:
    return {
        "step": step.step or None,
        "rollouts": step.rollouts,
        "reward": step.reward.mean,
        "grades": {name: sums.mean or 0.0 for name, sums in step.grades.items()},
        "metrics": {name: round(run.scales[name].value(sums.mean or 0.0), 12) for name, sums in step.metrics.items()},
        "output_tokens": step.output_tokens.mean,
        "judge_errors": step.misjudged / step.rollouts,
        "groups": step.groups,
        "flat_groups": step.flat_groups / step.groups if step.groups else None,
    }


def _metrics(run: Run, names: Iterable[str]) -> list[RunMetric]:
    return [cast(RunMetric, run.scales[name].described() | {"held_out": name in run.held_out}) for name in names]


def _examples(connection: Connection, run: Run, found: Finding) -> list[ExampleRollout]:
    about = {"kind": found.kind, "metric": found.metric, "sign": 1 if found.after > (found.before or 0) else -1}
    rows = read_step(connection, "examples", run.tenant_id, run.name, found.shown_at, limit=_EXAMPLES, **about)
    return [cast(ExampleRollout, row | {"step": found.shown_at or None}) for row in rows]
