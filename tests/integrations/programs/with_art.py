"""ART gathers a group of two trajectories, and hands it to our `after_each`."""

import asyncio
import json

import art
from openai.types.chat.chat_completion import Choice

from scorestream_client.trainers.art import after_each


async def rollout(answer):
    choice = Choice(index=0, finish_reason="stop", message={"role": "assistant", "content": answer})
    messages = [{"role": "user", "content": "2 + 2 ="}, choice]
    return art.Trajectory(messages_and_choices=messages, metadata={"answer": "4", "step": 3})


async def main():
    groups = [art.TrajectoryGroup(rollout(answer) for answer in "45")]
    [group] = await art.gather_trajectory_groups(groups, after_each=after_each)
    ranked = sorted(group, key=lambda trajectory: trajectory.messages()[-1]["content"])
    grade = sum(trajectory.metrics["grades/right"] for trajectory in ranked) / 2
    print(json.dumps({"rewards": [trajectory.reward for trajectory in ranked], "grade": grade}))


asyncio.run(main())
