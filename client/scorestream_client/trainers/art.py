"""For ART: `art.gather_trajectory_groups(groups, after_each=after_each)`."""

from collections.abc import Mapping
from typing import Any
from uuid import uuid4

from scorestream_client.trainers.core import first_of, outcome_of, shared_function, value_of
from scorestream_client.training.completions import Fields
from scorestream_client.training.meaning import figures_of


async def after_each(group: Any, *, step: int | None = None) -> Any:
    """Set each trajectory's `reward`, add its grades and metrics to its `metrics`, and return the group."""
    group_id = uuid4().hex
    outcomes = [_outcome(one, group.metadata | one.metadata, group_id, step) for one in group.trajectories]
    rewards = await shared_function().ascore(outcomes, for_trainer=True)
    for trajectory, reward in zip(group.trajectories, rewards, strict=True):
        trajectory.reward = value_of(reward)
        trajectory.metrics.update(figures_of(reward))
    return group


def _outcome(trajectory: Any, metadata: Fields, group_id: str, step: int | None) -> Fields:
    """The completion begins at the first Choice, which is no dict, or without any at the first assistant's message."""
    messages = trajectory.messages()
    chosen = [number for number, item in enumerate(trajectory.messages_and_choices) if not isinstance(item, Mapping)]
    said = [number for number, message in enumerate(messages) if message["role"] == "assistant"]
    start = (chosen or said or [len(messages)])[0]
    further = [message for history in trajectory.additional_histories for message in history.messages()]
    steps = {"given": step, "noted": metadata.get("step"), "served": trajectory.initial_policy_version}
    return outcome_of(
        messages[:start],
        messages[start:] + further,
        metadata,
        group_id=group_id,
        task_id=first_of(metadata, "task_id", "scenario_id"),
        policy_version=first_of(steps, *steps),
        output_tokens=trajectory.metrics.get("completion_tokens"),
        tools=trajectory.tools,
    )
