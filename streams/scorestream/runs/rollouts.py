"""Reading the traces of one step: summed, or one by one."""

from typing import NamedTuple

from psycopg.rows import dict_row

from scorestream.postgres.connection import Connection, Row
from scorestream.postgres.statements import statements
from scorestream.reports.matching import IS_TRIAL
from scorestream.reports.passing import PASSED, gate_of, gates_as_json
from scorestream.runs.steps import StepSums
from scorestream_client.rules import Rules

_OF_STEP = (
    "t.tenant_id = %(tenant_id)s AND t.offline_run = %(run)s AND coalesce(t.policy_version, '') = %(step)s "
    f"AND {IS_TRIAL}"
)
_PARTS = statements(__file__, OF_STEP=_OF_STEP, PASSED=PASSED, GATE=gate_of("%(gates)s"), EQUAL=1e-9)
_SQL = {name: text.replace(b"{ROLLOUTS}", _PARTS["rollouts"]) for name, text in _PARTS.items()}


class Summed(NamedTuple):
    """A row of `run_steps`, without its key."""

    sums: StepSums
    task_ids: list[str]
    trials: list[int]
    solved: list[int]


def sum_step(connection: Connection, rules: Rules, tenant_id: str, run: str, step: str) -> Summed | None:
    """None where the step has no trace."""
    key = {"tenant_id": tenant_id, "run": run, "step": step}
    task_types = [name for (name,) in connection.tuples(_SQL["task_types"], key)] if rules.rubrics else []
    for row in _rows(connection, "sums", key | {"gates": gates_as_json(rules, task_types)}):
        return Summed(StepSums.model_validate(row | {"step": step}), row["task_ids"], row["trials"], row["solved"])
    return None


def read_step(connection: Connection, statement: str, tenant_id: str, run: str, step: str, **more: object) -> list[Row]:
    """Run `examples`, `groups` or `members`, none of which asks whether a rollout passed."""
    return _rows(connection, statement, {"tenant_id": tenant_id, "run": run, "step": step, "gates": "{}", **more})


def _rows(connection: Connection, statement: str, parameters: dict[str, object]) -> list[Row]:
    """It runs unprepared, since a plan that was made while the tables were tiny would scan them."""
    return connection.cursor(row_factory=dict_row).execute(_SQL[statement], parameters, prepare=False).fetchall()
