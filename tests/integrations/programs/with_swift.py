"""ms-swift finds the reward functions by their names, and its own loop calls them."""

import json
from types import SimpleNamespace

import torch
from swift.rewards import orms
from swift.rl_core.data import GRPOSample
from swift.rl_core.grpo_algorithm import compute_rewards_per_func

from scorestream_client.trainers.swift import register

register("grades/right")
functions = [orms[name](args=SimpleNamespace(reward_weights=[1, 0])) for name in ("scorestream", "grades/right")]
samples = [
    GRPOSample(
        messages=[{"role": "user", "content": "2 + 2 ="}, {"role": "assistant", "content": answer}],
        extra={"answer": "4"},
        response_token_ids=[[ord(answer)]],
    )
    for answer in "45"
]
rewards = compute_rewards_per_func(samples, functions, None, torch.device("cpu"), SimpleNamespace(global_step=3))
print(json.dumps({"rewards": rewards[:, 0].tolist(), "grade": rewards[:, 1].mean().item()}))
