"""What it means that a trace passed its task."""

from collections.abc import Iterable

import orjson

from scorestream_client.rules import Rules
from scorestream_schemas.fields import ROUNDING_SLACK

PASSED = """CASE WHEN has_rubric AND t.composite = -1 THEN false
                 WHEN gate IS NULL THEN nullif(t.status, 'unknown') = 'success'
                 WHEN t.grades ->> gate IS NOT NULL THEN (t.grades ->> gate)::float8 >= least_grade
                 WHEN t.status IN ('failure', 'cancelled') THEN false END"""
"""The SQL for whether the trace `t` passed, which is null without a verdict. The statement must join `gate_of`.

Under a rubric, only a tripped veto gives a composite of -1.
"""


def gate_of(gates: str) -> str:
    """The FROM item that gives the trace `t` its `gate` and `least_grade`, from the placeholder of `gates_as_json`."""
    own = f"{gates}::jsonb -> t.task_type"
    return f"""LATERAL (SELECT {own} IS NOT NULL, {own} ->> 'gate', ({own} ->> 'least')::float8
               ) AS rubric(has_rubric, gate, least_grade)"""


def gates_as_json(rules: Rules, task_types: Iterable[str]) -> str:
    """The gate of each task type, and the least grade that passes it.

    A `pass_at` of 0 sets no mark, so there only a full grade is a pass.
    """
    rubrics = {task_type: rubric for task_type in task_types if (rubric := rules.rubric_for(task_type))}
    gates = {name: {"gate": one.gate, "least": (one.pass_at or 1) - ROUNDING_SLACK} for name, one in rubrics.items()}
    return orjson.dumps(gates).decode()
