"""For verifiers: `class Sums(ScoredTask, vf.Task[SumData])`."""

from typing import Any

import verifiers.v1 as vf  # type: ignore[import-not-found]

from scorestream_client.trainers.core import first_of, outcome_of, shared_function, value_of
from scorestream_client.training.meaning import figures_of


class ScoredTask:
    """Gives a task the reward `scorestream`, and records each grade and metric as a metric of the trace."""

    @vf.reward  # type: ignore[untyped-decorator]
    async def scorestream(self, trace: Any) -> float:
        # The completion has every branch, so that a veto sees all that the policy did.
        messages = [node.message.model_dump(mode="json", exclude_none=True) for node in trace.nodes]
        start = next((number for number, node in enumerate(trace.nodes) if node.sampled), len(messages))
        columns = trace.task.data.model_dump(mode="json", exclude=vf.TaskData.model_fields.keys() - {"id", "name"})
        known = columns | trace.info
        outcome = outcome_of(
            messages[:start],
            messages[start:],
            columns,
            state=trace.state,
            task_id=first_of(known, "task_id", "id") or trace.task.key,
            policy_version=known.get("step"),
            group_id=known.get("group_id"),
            output_tokens=trace.num_output_tokens or None,
        )
        [reward] = await shared_function().ascore([outcome], for_trainer=True)
        trace.record_metrics(figures_of(reward))
        return value_of(reward)
