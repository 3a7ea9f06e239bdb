"""For verl: `reward.custom_reward_function.path=pkg://scorestream_client.trainers.verl`."""

from collections.abc import Mapping
from typing import Any

from scorestream_client.trainers.core import SteadyGrades, first_of, outcome_of, shared_function, value_of
from scorestream_client.training.completions import as_id

_grades = SteadyGrades()


async def compute_score(
    data_source: str, solution_str: str, ground_truth: Any, extra_info: Mapping[str, Any] | None = None, **_: object
) -> dict[str, float]:
    """One sample's `score` and grades. The prompt, the task, the step and the group are those in `extra_info`."""
    function, info = shared_function(), dict(extra_info or {})
    # verl's rollout server notes the step of its weights as `global_steps`. A dataset numbers each split's rows anew.
    step = as_id(first_of(info, "step", "global_step", "global_steps", "max_global_steps"))
    task_id = as_id(info.get("task_id"))
    if task_id is None and info.get("index") is not None:
        task_id = "/".join(str(part) for part in (data_source, info.get("split"), info["index"]) if part is not None)
    group_id = first_of(info, "group_id", "uid")
    if group_id is None and step is not None and task_id is not None:
        group_id = function.group_id(str(step), str(task_id))
    outcome = outcome_of(
        first_of(info, "prompt", "question"),
        solution_str,
        info | {"data_source": data_source, "ground_truth": ground_truth},
        policy_version=step,
        task_id=task_id,
        group_id=group_id,
        output_tokens=info.get("output_tokens"),
    )
    [reward] = await function.ascore([outcome], for_trainer=True)
    stand_in = _grades.stand_in(outcome, reward)
    examples = await function.ascore([stand_in]) if stand_in else []
    return {"score": value_of(reward), **_grades.of(reward, *examples)}
