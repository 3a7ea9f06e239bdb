"""TRL's own loop over its reward functions, on a trainer that has no model."""

import json
from collections import defaultdict
from types import SimpleNamespace

from accelerate import Accelerator
from transformers import TrainerState
from trl import GRPOTrainer

from scorestream_client.trainers.trl import reward_function

trainer = object.__new__(GRPOTrainer)
vars(trainer).update(
    accelerator=Accelerator(cpu=True),
    args=SimpleNamespace(report_to=[]),
    state=TrainerState(global_step=3),
    reward_funcs=[reward_function()],
    reward_func_names=["scorestream"],
    reward_processing_classes=[None],
    environments=[SimpleNamespace(moves=1), SimpleNamespace(moves=2)],
    _pending_metrics=defaultdict(list),
)
rows = [{"prompt": "2 + 2 =", "answer": "4"}] * 2
rewards = trainer._calculate_rewards(rows, ["2 + 2 ="] * 2, ["4", "5"], [[4], [5]])
[grade] = trainer._pending_metrics["rewards/scorestream/grades/right"]
print(json.dumps({"rewards": rewards[:, 0].tolist(), "grade": grade}))
