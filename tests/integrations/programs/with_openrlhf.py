"""OpenRLHF's executor loads our file, and calls it with the query that it decodes. The model's answers are given."""

import asyncio
import json
from types import SimpleNamespace

import torch
from openrlhf.utils.agent import SingleTurnAgentExecutor

from scorestream_client.trainers import openrlhf


class Tokenizer:
    def __call__(self, text, **_):
        return {"input_ids": torch.tensor([list(map(ord, text))])}

    def decode(self, ids, **_):
        return "".join(map(chr, ids))


def engine(answer):
    async def generate(*_, **__):
        output = SimpleNamespace(token_ids=list(map(ord, answer + "<|im_end|>")), finish_reason="stop")
        return SimpleNamespace(outputs=[output])

    return SimpleNamespace(generate=generate)


async def main():
    executor, sampling = SingleTurnAgentExecutor(openrlhf.__file__), SimpleNamespace(max_tokens=16, logprobs=None)
    results = await asyncio.gather(
        *(executor.execute("2 + 2 =", "4", sampling, 64, Tokenizer(), engine(answer)) for answer in "45")
    )
    # OpenRLHF makes a tensor of each number in this way.
    rewards = torch.cat([torch.tensor([result["reward"]]) for result in results])
    grades = torch.cat([torch.tensor([result["extra_logs"]["grades/right"]]) for result in results])
    print(json.dumps({"rewards": rewards.tolist(), "grade": grades.mean().item()}))


asyncio.run(main())
