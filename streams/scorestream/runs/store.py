"""A run's stored sums. A reader sums for itself the steps that have changed since, so what it sees is current."""

from collections.abc import Iterable, Mapping
from functools import cached_property

from scorestream.postgres.connection import Connection
from scorestream.postgres.statements import statements
from scorestream.reports.scales import metric_scales
from scorestream.runs.query import ListedRun, ListedWarning, RunTask, Solved
from scorestream.runs.rollouts import Summed, sum_step
from scorestream.runs.steps import StepSums, in_training_order
from scorestream.runs.warnings import Finding, findings
from scorestream.scores.metrics import folded
from scorestream.scores.scales import MetricScale
from scorestream.scores.store.run_changes import take_changes
from scorestream.scores.store.transactions import current
from scorestream_client.json_bytes import encode
from scorestream_client.rules import Rules

_SQL = statements(__file__)

_TOO_LARGE_TO_WAIT = 20_000
"""A reader takes a step with more rollouts than this as the workers last summed it."""


class Run:
    """One run, from its stored steps and some that were just summed. None among those is a step without traces."""

    def __init__(
        self, connection: Connection, rules: Rules, tenant_id: str, name: str, fresh: Mapping[str, Summed | None]
    ) -> None:
        self._connection, self._rules, self._fresh = connection, rules, fresh
        self.tenant_id, self.name = tenant_id, name
        self._key = {"tenant_id": tenant_id, "run": name, "fresh": list(fresh)}
        stored = (StepSums.model_validate_json(text) for (text,) in connection.tuples(_SQL["steps"], self._key))
        self.steps = in_training_order([*stored, *(one.sums for one in fresh.values() if one)])

    @cached_property
    def scales(self) -> dict[str, MetricScale]:
        names = sorted({name for step in self.steps for name in step.metrics})
        return metric_scales(self._connection, self.tenant_id, names)

    @cached_property
    def held_out(self) -> dict[str, MetricScale]:
        """The metrics that no rubric of the run's task types names."""
        rubrics = map(self._rules.rubric_for, {name for step in self.steps for name in step.task_types})
        named = {folded(metric) for rubric in rubrics if rubric for metric in rubric.metrics}
        return {name: scale for name, scale in self.scales.items() if folded(name) not in named}

    @cached_property
    def findings(self) -> list[Finding]:
        return findings(self.steps, self.held_out)

    def listed(self) -> ListedRun:
        rewards = [step.reward.mean for step in self.steps if step.reward.n] or [None]
        return {
            "tenant_id": self.tenant_id,
            "run": self.name,
            "agents": sorted({agent for step in self.steps for agent in step.agents}),
            "rollouts": sum(step.rollouts for step in self.steps),
            "first_at": min(step.first_at for step in self.steps),
            "last_at": max(step.last_at for step in self.steps),
            "steps": len(self.steps),
            "first_reward": rewards[0],
            "last_reward": rewards[-1],
            "warnings": list(map(as_warning, self.findings)),
        }

    def tasks(self, limit: int | None = None) -> tuple[dict[Solved, list[RunTask]], dict[Solved, int]]:
        """The first tasks of each kind, and how many of that kind there are."""
        fresh = [one for one in self._fresh.values() if one]
        arrays = {name: [item for one in fresh for item in getattr(one, name)] for name in Summed._fields[1:]}
        tasks: dict[Solved, list[RunTask]] = {"always": [], "never": [], "sometimes": []}
        counts = dict.fromkeys(tasks, 0)
        for kind, count, task_id, trials, solved in self._connection.tuples(
            _SQL["tasks"], self._key | arrays | {"limit": limit}
        ):
            counts[kind] = count
            tasks[kind].append({"task_id": task_id, "trials": trials, "solved": solved})
        return tasks, counts


def as_warning(found: Finding) -> ListedWarning:
    return {
        "kind": found.kind,
        "metric": found.metric,
        "step": found.step or None,
        "before": found.before,
        "after": found.after,
        "text": found.text,
    }


def read_run(connection: Connection, tenant_id: str, name: str) -> Run:
    """Call it inside `snapshot`. A run that does not exist has no steps."""
    connection.execute(_SQL["begin"])
    rules, key = current(connection).rules, {"tenant_id": tenant_id, "run": name, "most": _TOO_LARGE_TO_WAIT}
    changed = [step for (step,) in connection.tuples(_SQL["changed_steps"], key)]
    return Run(connection, rules, tenant_id, name, _summed(connection, rules, tenant_id, name, changed))


def sum_again(connection: Connection, tenant_id: str, name: str, steps: list[str]) -> None:
    """Store these steps' sums and the run's line. The caller holds the turn, and a transaction."""
    connection.execute(_SQL["begin"])
    take_changes(connection, tenant_id, name, steps)
    rules, key = current(connection).rules, {"tenant_id": tenant_id, "run": name}
    fresh = _summed(connection, rules, tenant_id, name, steps)
    connection.execute(_SQL["drop_steps"], key | {"steps": steps})
    for summed in filter(None, fresh.values()):
        text = {"step": summed.sums.step, "sums": summed.sums.model_dump_json()}
        connection.execute(_SQL["store_step"], key | summed._asdict() | text)
    run = Run(connection, rules, tenant_id, name, fresh)
    if run.steps:
        listed = run.listed()
        connection.execute(_SQL["store_run"], key | {"last_at": listed["last_at"], "listed": encode(listed).decode()})
    else:
        connection.execute(_SQL["drop_run"], key)


def _summed(
    connection: Connection, rules: Rules, tenant_id: str, name: str, steps: Iterable[str]
) -> dict[str, Summed | None]:
    return {step: sum_step(connection, rules, tenant_id, name, step) for step in steps}
