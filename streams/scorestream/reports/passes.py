"""pass^k and pass@k: how often an agent passes a task in all, or in any, of k trials."""

from collections.abc import Iterator
from typing import NamedTuple

import orjson

from scorestream.postgres.connection import Connection, Row
from scorestream.postgres.database import snapshot
from scorestream.postgres.statements import statements
from scorestream.reports.compare import listed
from scorestream.reports.filters import FILTERS
from scorestream.scores.store.transactions import current
from scorestream_client.errors import ScorestreamError
from scorestream_schemas.fields import ROUNDING_SLACK

_SQL = statements(__file__, **FILTERS)


class Passes(NamedTuple):
    rows: list[Row]
    """As `passes --json`: `k`, `all`, `any` and `tasks`, for each k."""
    without_task: int
    """The traces that were left out for having no `task_id`."""
    undecided: int
    """The trials without a verdict: their gate has no grade or, without a gate, their status is unknown."""


def pass_rates(
    connection: Connection,
    agent: str,
    *,
    max_k: int,
    tenant_id: str | None = None,
    variant: str | None = None,
    policy_version: str | None = None,
    task_type: str | None = None,
) -> Passes:
    """Reads every trace of the agent. Raises ScorestreamError where none fits, or where several tenants have some."""
    filters = {"tenant_id": tenant_id, "variant": variant, "policy_version": policy_version, "task_type": task_type}
    with snapshot(connection):
        groups = connection.dicts(
            _SQL["tasks"], filters | {"agent": agent, "gates": _gates(connection, agent, tenant_id)}
        )
    if not groups:
        where = "".join(f" and the {name} {value}" for name, value in filters.items() if value is not None)
        raise ScorestreamError(f"No trace has the agent {agent}{where}: `scorestream top` lists the agents.")
    if len(tenants := {group["tenant_id"] for group in groups}) > 1:
        raise ScorestreamError(f"Several tenants have this agent ({listed(tenants)}): choose one with --tenant.")
    named = [group for group in groups if group["named"]]
    sums: dict[int, tuple[float, float, int]] = {}
    for group in named:
        tasks = group["tasks"]
        for k, (all_pass, any_passes) in enumerate(_chances(group["trials"], group["passes"], max_k), 1):
            alls, anys, count = sums.get(k, (0.0, 0.0, 0))
            sums[k] = alls + tasks * all_pass, anys + tasks * any_passes, count + tasks
    return Passes(
        [{"k": k, "all": alls / count, "any": anys / count, "tasks": count} for k, (alls, anys, count) in sums.items()],
        without_task=sum(group["trials"] for group in groups if not group["named"]),
        undecided=sum(group["undecided"] * group["tasks"] for group in named),
    )


def _gates(connection: Connection, agent: str, tenant_id: str | None) -> str:
    """As JSON, the gate of each of the agent's task types, and the least grade that passes it.

    A `pass_at` of 0 sets no mark, so there only a full grade is a pass.
    """
    rules, gates = current(connection).rules, {}
    task_types = (
        connection.tuples(_SQL["task_types"], {"agent": agent, "tenant_id": tenant_id}) if rules.rubrics else []
    )
    for (task_type,) in task_types:
        if rubric := rules.rubric_for(task_type):
            gates[task_type] = {"gate": rubric.gate, "least": (rubric.pass_at or 1) - ROUNDING_SLACK}
    return orjson.dumps(gates).decode()


def _chances(trials: int, passes: int, max_k: int) -> Iterator[tuple[float, float]]:
    """For each k from 1, the chances that all and that any of k trials pass, drawn from these without replacement."""
    all_pass = all_fail = 1.0
    for drawn in range(min(trials, max_k)):
        all_pass *= max(0, passes - drawn) / (trials - drawn)
        all_fail *= max(0, trials - passes - drawn) / (trials - drawn)
        yield all_pass, 1 - all_fail
