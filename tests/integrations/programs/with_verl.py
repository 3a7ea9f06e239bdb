"""verl loads `compute_score` from its settings, and its reward manager calls it for each sample."""

import asyncio
import json
from types import SimpleNamespace

import numpy as np
import torch
from omegaconf import OmegaConf
from verl import DataProto
from verl.trainer.ppo.reward import load_reward_manager

CONFIG = {
    "custom_reward_function": {"path": "pkg://scorestream_client.trainers.verl", "name": "compute_score"},
    "reward_manager": {"source": "register", "name": "naive"},
}
tokenizer = SimpleNamespace(decode=lambda ids, **_: "".join(map(chr, ids.tolist())))


def sample(answer):
    columns = {
        "data_source": "sums",
        "reward_model": {"ground_truth": "4"},
        "extra_info": {"index": 7, "split": "train", "question": "2 + 2 ="},
        "tool_extra_fields": {"global_steps": 3},
    }
    tensors = {"responses": torch.tensor([[ord(answer)]]), "attention_mask": torch.ones(1, 2, dtype=torch.long)}
    columns = {name: np.array([value], dtype=object) for name, value in columns.items()}
    return DataProto.from_dict(tensors, columns | {"__num_turns__": np.array([2])})


async def main():
    manager = load_reward_manager(OmegaConf.create({"reward": CONFIG}), tokenizer)
    results = await asyncio.gather(*(manager.run_single(sample(answer)) for answer in "45"))
    grade = np.mean([result["reward_extra_info"]["grades/right"] for result in results])
    print(json.dumps({"rewards": [result["reward_score"] for result in results], "grade": grade}))


asyncio.run(main())
