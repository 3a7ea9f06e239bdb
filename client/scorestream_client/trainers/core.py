"""What the trainers' modules share: one RewardFunction, set up from the environment, and outcomes in one shape."""

import os
import threading
from collections.abc import Mapping
from functools import cache
from typing import Any

from scorestream_client.training.completions import Fields, as_id, outcomes_of
from scorestream_client.training.reward_function import RewardFunction
from scorestream_schemas import Reward

_VARIABLES = {"agent": "SCORESTREAM_AGENT", "task_type": "SCORESTREAM_TASK_TYPE"}
_making = threading.Lock()


def new_function(**options: Any) -> RewardFunction:
    """A RewardFunction with the environment's settings, but for these arguments."""
    found = {name: value for name, variable in _VARIABLES.items() if (value := os.environ.get(variable))}
    allow_mean = os.environ.get("SCORESTREAM_ALLOW_MEAN", "").strip().lower() in ("1", "true", "yes")
    return RewardFunction(**{**found, "allow_mean": allow_mean, **options})


_made = cache(new_function)


def shared_function() -> RewardFunction:
    """The one function of this process, so that all its calls share connections, batches and the run's name."""
    with _making:
        return _made()


def outcome_of(
    prompt: object, completion: object, columns: Mapping[str, Any], *, state: object = None, **named: object
) -> Fields:
    """One rollout, as TRL's would be. `named` are further fields, of which a null one changes nothing.

    `state` is the environment that it ran in. A whole number as `policy_version`, `task_id` or `group_id` becomes text.
    """
    lists = {name: [value] for name, value in columns.items()} | {"environments": [state]}
    [outcome] = outcomes_of([prompt], [completion], lists, lambda _: "")
    given = {name: value if name == "output_tokens" else as_id(value) for name, value in named.items()}
    return outcome | {"group_id": None} | {name: value for name, value in given.items() if value is not None}


def first_of(columns: Mapping[str, Any], *names: str) -> Any:
    """The value of the first of these columns that has one."""
    return next((columns[name] for name in names if columns.get(name) is not None), None)


def value_of(reward: Reward) -> float:
    """The number to train on, of a Reward that was asked for with `for_trainer`."""
    assert reward.reward is not None
    return reward.reward


class SteadyGrades:
    """Grades under the same keys for every sample, for trainers that stack them into columns.

    The keys are the first rubric's terms, which every process of a run shares. Metrics are left out, since a judge
    that is sampled or skipped gives one to only some rollouts.
    """

    def __init__(self) -> None:
        self._terms: list[str] | None = None

    def stand_in(self, outcome: Fields, reward: Reward) -> Fields | None:
        """An outcome to score only to learn the terms, if the first completion was too large to have any."""
        if self._terms is None and any(reason.kind == "too_large" for reason in reward.reasons or ()):
            return outcome | {"output": "", "steps": None, "group_id": None}
        return None

    def of(self, reward: Reward, example: Reward | None = None) -> dict[str, float]:
        """A grade that it lacks is 0, the worst. `example` is the stand-in's reward."""
        if self._terms is None:
            self._terms = list((example or reward).grades or ())
        return {f"grades/{term}": (reward.grades or {}).get(term) or 0.0 for term in self._terms}
