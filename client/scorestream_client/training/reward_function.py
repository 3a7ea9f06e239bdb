"""The reward function for TRL and other trainers."""

import os
import time
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Self
from uuid import uuid4

from scorestream_client.errors import InvalidEvent, SettingsError
from scorestream_client.json_bytes import canonical, digest
from scorestream_client.settings import Settings, settings_for
from scorestream_client.training.completions import Fields, outcomes_of
from scorestream_client.training.exchange import Exchange, Offsets, log
from scorestream_client.training.meaning import History, meaning_of, whole_rewards
from scorestream_client.training.rollouts import fill
from scorestream_schemas import ExecutionOutcome, Reward


class RewardFunction:
    """Publishes an outcome for each completion, and waits for their rewards. It needs only Kafka.

    Use it as in `GRPOTrainer(..., reward_funcs=RewardFunction(agent="solver", task_type="coding"))`, or call `score`.
    It connects at its first call, and may be pickled, used after a fork, and called from several threads.

    Args:
        agent, task_type, variant, tenant_id: The outcomes' fields. The task type chooses the rubric.
        timeout_seconds: How long a call waits before it raises Unavailable.
        name: What TRL logs the rewards under.
        run_id: Any text that is the same in all processes of one run, and new for each run. With it, a prompt's
            rollouts share a `group_id` even where the trainer splits them among processes.
        allow_mean: Train on the mean where no rubric covers the task type. Without it, a call then raises.
        kafka, topic_prefix, config, settings: As for Client.

    Raises:
        SettingsError: A setting or argument is wrong.
    """

    def __init__(
        self,
        *,
        agent: str = "default",
        task_type: str = "default",
        variant: str = "default",
        tenant_id: str | None = None,
        timeout_seconds: float = 600.0,
        name: str = "scorestream",
        run_id: str | None = None,
        allow_mean: bool = False,
        kafka: str | None = None,
        topic_prefix: str | None = None,
        config: str | Path | None = None,
        settings: Settings | None = None,
    ) -> None:
        self.settings = settings_for("RewardFunction", settings, config, kafka, topic_prefix)
        if not 0 < timeout_seconds <= 86_400:
            raise SettingsError("Give RewardFunction a timeout_seconds above 0 and up to a day.")
        self._defaults: Fields = {"agent": agent, "task_type": task_type, "variant": variant}
        try:
            fill([{}], self._defaults, tenant_id)
        except InvalidEvent as error:
            raise SettingsError(f"Mend RewardFunction's {error}.") from None
        self.__name__ = name
        self.last_rewards: list[Reward] = []
        """The whole rewards of the latest call, in its order. Each has its `trace_urn`, `grades` and `metrics`."""
        self._tenant_id, self._timeout_seconds, self._run_id = tenant_id, timeout_seconds, run_id
        self._calls = 0
        self._allow_mean, self._history = allow_mean, History()
        self._idle: list[Exchange] = []
        self._unfinished: dict[frozenset[str], Offsets] = {}
        """Where each failed call began to read, by its traces. Their rewards may come before it is tried again."""

    def __call__(self, prompts: Sequence[Any], completions: Sequence[Any], **columns: Any) -> list[float | None]:
        """The completions' rewards, in order, as TRL asks for them. See `score` for what it raises.

        An unknown reward is that of a failure. Trainers would count None as 0, which beats a failure.
        """
        self._calls += 1
        outcomes = outcomes_of(prompts, completions, columns, partial(self._name_group, self._calls))
        return self._values(outcomes, for_trainer=True)

    def score(self, outcomes: Iterable[ExecutionOutcome | Mapping[str, Any]]) -> list[float | None]:
        """Publish the outcomes, and block until it can return their rewards, in order. None means unknown, not 0.

        A field that an outcome lacks is this function's own, a new `trace_urn`, the status `unknown` or a window of 0.
        Raises InvalidEvent, SettingsError for a broken set-up, such as a task type without a rubric, or Unavailable
        where Kafka is away or a reward has not come in `timeout_seconds`.
        """
        return self._values(outcomes, for_trainer=False)

    def close(self) -> None:
        """Release the connections. A later call makes new ones."""
        while (exchange := self._take_idle()) is not None:
            exchange.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_idle": [], "_unfinished": {}, "last_rewards": []}

    def _name_group(self, call: int, prompt: object) -> str:
        """A run's processes call in step with each other, so they agree on the number of the call."""
        return uuid4().hex if self._run_id is None else digest(canonical((self._run_id, call, prompt)))

    def _values(self, outcomes: Iterable[object], *, for_trainer: bool) -> list[float | None]:
        deadline = time.monotonic() + self._timeout_seconds
        rollouts = fill(outcomes, self._defaults, self._tenant_id)
        sent = [rollout.fields for rollout in rollouts if not rollout.too_large]
        rewards = self.last_rewards = whole_rewards(rollouts, self._exchange(sent, deadline) if sent else [])
        values, warnings, self._history = meaning_of(
            rollouts, rewards, self._history, allow_mean=self._allow_mean, for_trainer=for_trainer
        )
        for warning in warnings:
            log.warning("%s", warning)
        return values

    def _exchange(self, outcomes: list[Fields], deadline: float) -> list[Reward]:
        urns = frozenset(outcome["trace_urn"] for outcome in outcomes)
        exchange = self._take_idle() or Exchange(self.settings, self._tenant_id, self._timeout_seconds)
        try:
            if urns not in self._unfinished:
                self._unfinished[urns] = exchange.ends(deadline)
            rewards = exchange.rewards_for(outcomes, self._unfinished[urns], deadline)
        except BaseException:
            exchange.close()  # What it still holds must not fail a later call.
            raise
        self._unfinished.pop(urns, None)
        self._idle.append(exchange)
        return rewards

    def _take_idle(self) -> Exchange | None:
        """One of this process's exchanges that no call is using. `pop` is atomic, so threads need no lock."""
        try:
            while (exchange := self._idle.pop()).pid != os.getpid():
                pass
        except IndexError:
            return None
        return exchange
