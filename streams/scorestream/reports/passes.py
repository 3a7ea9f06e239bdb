"""pass^k and pass@k: how often an agent passes a task in all, or in any, of k trials."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from scorestream.postgres.connection import Connection
from scorestream.postgres.database import snapshot
from scorestream.postgres.statements import statements
from scorestream.reports.compare import listed
from scorestream.reports.matching import Filters, Matching
from scorestream.reports.passing import PASSED, gate_of, gates_as_json
from scorestream.reports.query import Reply
from scorestream.scores.store.transactions import current
from scorestream_client.filters import described_as
from scorestream_client.query_errors import Name, NotFound, QueryError
from scorestream_schemas.fields import Id

_SQL = statements(__file__)


class PassQuery(Filters):
    sees_offline = True

    agent: Id = described_as("agent", "The agent whose trials count.", default=...)
    max_k: int = Field(100, ge=1, description="The largest k to list.")


class PassRate(Reply):
    k: int
    all: float
    any: float
    tasks: int


class PassReply(Reply):
    rows: list[PassRate]
    without_task: Annotated[int, Field(description="The traces that were left out for having no `task_id`.")]
    undecided: Annotated[
        int, Field(description="The trials whose gate has no grade or, without a gate, whose status is unknown.")
    ]


def pass_rates(connection: Connection, tenant_id: str | None, query: PassQuery) -> PassReply:
    """Reads every trace that matches. Raises NotFound where none does, and QueryError if several tenants have some."""
    with snapshot(connection):
        matching = Matching(connection, tenant_id, query)
        groups = matching.dicts(_SQL["tasks"], PASSED=PASSED, GATE=gate_of(matching.bind(_gates(connection, matching))))
    if not groups:
        narrowed = " and passes the filters" if len(query.given()) > 1 else ""
        of_tenant = "" if tenant_id is None else f" of tenant {tenant_id}"
        raise NotFound(
            f"No trace{of_tenant} has the agent {query.agent}{narrowed}: `scorestream top` lists the agents."
        )
    if len(tenants := {group["tenant_id"] for group in groups}) > 1:
        raise QueryError(f"Several tenants have this agent ({listed(tenants)}): choose one with ", Name("tenant"), ".")
    named = [group for group in groups if group["named"]]
    sums: dict[int, tuple[float, float, int]] = {}
    for group in named:
        tasks = group["tasks"]
        for k, (all_pass, any_passes) in enumerate(_chances(group["trials"], group["passes"], query.max_k), 1):
            alls, anys, count = sums.get(k, (0.0, 0.0, 0))
            sums[k] = alls + tasks * all_pass, anys + tasks * any_passes, count + tasks
    return {
        "rows": [
            {"k": k, "all": alls / count, "any": anys / count, "tasks": count}
            for k, (alls, anys, count) in sums.items()
        ],
        "without_task": sum(group["trials"] for group in groups if not group["named"]),
        "undecided": sum(group["undecided"] * group["tasks"] for group in named),
    }


def _gates(connection: Connection, matching: Matching) -> str:
    rules = current(connection).rules
    return gates_as_json(rules, (name for (name,) in (matching.tuples(_SQL["task_types"]) if rules.rubrics else ())))


def _chances(trials: int, passes: int, max_k: int) -> Iterator[tuple[float, float]]:
    """For each k from 1, the chances that all and that any of k trials pass, drawn from these without replacement."""
    all_pass = all_fail = 1.0
    for drawn in range(min(trials, max_k)):
        all_pass *= max(0, passes - drawn) / (trials - drawn)
        all_fail *= max(0, trials - passes - drawn) / (trials - drawn)
        yield all_pass, 1 - all_fail
