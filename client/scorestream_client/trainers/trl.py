"""For TRL: `GRPOTrainer(..., reward_funcs=reward_function())`."""

from scorestream_client.trainers.core import new_function as reward_function

__all__ = ["reward_function"]
