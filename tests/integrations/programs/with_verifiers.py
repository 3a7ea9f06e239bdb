"""A task of verifiers scores two traces, by the rewards that it discovers on itself."""

import asyncio
import json

import verifiers.v1 as vf
from verifiers.v1.graph import MessageNode
from verifiers.v1.trace import AgentInfo, TraceTask

from scorestream_client.trainers.verifiers import ScoredTask


class SumData(vf.TaskData):
    answer: str


class Sums(ScoredTask, vf.Task[SumData]):
    pass


def trace_of(task, answer):
    nodes = [
        MessageNode(parent=None, message=vf.UserMessage(content="2 + 2 =")),
        MessageNode(parent=0, message=vf.AssistantMessage(content=answer), sampled=True),
    ]
    solved, agent = TraceTask(type="Sums", data=task.data, key=task.key), AgentInfo(config=vf.AgentConfig())
    return vf.Trace(task=solved, agent=agent, nodes=nodes, info={"step": 3, "group_id": "g"})


async def main():
    task = Sums(SumData(prompt="2 + 2 =", answer="4"))
    traces = [trace_of(task, answer) for answer in "45"]
    await asyncio.gather(*map(task.score, traces))
    grade = sum(trace.metrics["grades/right"] for trace in traces) / 2
    print(json.dumps({"rewards": [trace.reward for trace in traces], "grade": grade}))


asyncio.run(main())
