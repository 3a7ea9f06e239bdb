"""The reward function for TRL and other trainers."""

import asyncio
import os
import threading
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple, Self

from scorestream_client.errors import InvalidEvent, SettingsError, in_own_words
from scorestream_client.json_bytes import canonical, digest
from scorestream_client.redaction import redactor_for
from scorestream_client.settings import Settings, read_variable, settings_for
from scorestream_client.training.calls import Exchange, PendingCall, log
from scorestream_client.training.completions import Fields, outcomes_of
from scorestream_client.training.exchange import KafkaExchange
from scorestream_client.training.http_exchange import HttpExchange, RewardServer
from scorestream_client.training.meaning import History, figures_of, meaning_of, whole_rewards
from scorestream_client.training.rollouts import Rollout, fill
from scorestream_client.training.run_names import launchers_id, made_up_name
from scorestream_schemas import ExecutionOutcome, Reward

Outcomes = Iterable[ExecutionOutcome | Mapping[str, Any]]


class _InProcess(NamedTuple):
    """What a function has for each process, since none of it survives a fork or a pickle."""

    exchange: Exchange
    history_lock: threading.Lock
    of_thread: threading.local


class RewardFunction:
    """Publishes an outcome for each completion, and waits for their rewards. It needs only Kafka, or only HTTP.

    Use it as in `GRPOTrainer(..., reward_funcs=RewardFunction(agent="solver", task_type="coding"))`, or call `score`
    or `ascore`. It connects at its first call, and may be pickled, used after a fork, and called from many threads and
    tasks, which then share its connections.

    Args:
        agent, task_type, variant, tenant_id, environment, tags: The outcomes' fields. The task type chooses the rubric.
        timeout_seconds: How long a call waits before it raises Unavailable.
        name: What TRL logs the rewards under.
        run_id: The outcomes' `offline_run`: the same in all processes of one run, and new for each run. Default:
            SCORESTREAM_RUN, the launcher's id for the job, then a name that it makes up and logs.
        allow_mean: Train on the mean where no rubric covers the task type. Without it, a call then raises.
        url, key: The address of `scorestream serve` and a write key, to use in place of Kafka. Default:
            SCORESTREAM_URL and SCORESTREAM_KEY, unless `kafka`, `topic_prefix` or `settings` is given.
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
        environment: str | None = None,
        tags: Mapping[str, str] | None = None,
        timeout_seconds: float = 600.0,
        name: str = "scorestream",
        run_id: str | None = None,
        allow_mean: bool = False,
        url: str | None = None,
        key: str | None = None,
        kafka: str | None = None,
        topic_prefix: str | None = None,
        config: str | Path | None = None,
        settings: Settings | None = None,
    ) -> None:
        self.settings = settings_for("RewardFunction", settings, config, kafka, topic_prefix)
        if not 0 < timeout_seconds <= 86_400:
            raise SettingsError("Give RewardFunction a timeout_seconds above 0 and up to a day.")
        if url and (kafka, topic_prefix) != (None, None):
            raise SettingsError("Give RewardFunction either `url`, or `kafka` and `topic_prefix`.")
        if (kafka, topic_prefix, settings) == (None, None, None):
            url = url or read_variable("SCORESTREAM_URL")
        if key and not url:
            raise SettingsError("Give RewardFunction a `url` with its `key`, or set SCORESTREAM_URL.")
        self._server = RewardServer(url, key or read_variable("SCORESTREAM_KEY")) if url else None
        named = read_variable("SCORESTREAM_RUN") or launchers_id() if run_id in (None, "") else str(run_id)
        self.run_id = named or made_up_name()
        """The `offline_run` of its outcomes."""
        self._defaults: Fields = {"agent": agent, "task_type": task_type, "variant": variant}
        self._defaults |= {"environment": environment, "tags": tags, "offline_run": self.run_id}
        tenant_id = tenant_id or read_variable("SCORESTREAM_TENANT")
        try:
            fill([{}], self._defaults, tenant_id)
        except InvalidEvent as error:
            raise SettingsError(f"Mend RewardFunction's {in_own_words(str(error), offline_run='run_id:')}.") from None
        if not named:
            log.warning("This run is named %s. To name it yourself, set SCORESTREAM_RUN or run_id.", self.run_id)
        self.__name__ = name
        self._tenant_id, self._timeout_seconds = tenant_id, timeout_seconds
        self._calls = 0
        self._allow_mean, self._history = allow_mean, History()
        self._latest: list[Reward] = []
        self._processes: dict[int, _InProcess] = {}

    @property
    def last_rewards(self) -> list[Reward]:
        """The whole rewards of this thread's latest call, in its order. A thread that made none gets any thread's."""
        return getattr(self._here().of_thread, "rewards", self._latest)

    def __call__(self, prompts: Sequence[Any], completions: Sequence[Any], **columns: Any) -> list[float | None]:
        """The completions' rewards, in order, as TRL asks for them. See `score` for what it raises.

        An unknown reward is that of a failure. The mean of each grade and metric goes to TRL's `log_metric`.
        """
        self._calls += 1
        # A run's processes call in step with each other, so they agree on the number of the call. A resumed run
        # counts its calls from 1 again, but at another step.
        step = getattr(columns.get("trainer_state"), "global_step", None)
        outcomes = outcomes_of(prompts, completions, columns, partial(self.group_id, self._calls, str(step)))
        rewards = self.rewards(outcomes, for_trainer=True)
        if callable(log_metric := columns.get("log_metric")):
            figures = defaultdict(list)
            for reward in rewards:
                for name, value in figures_of(reward).items():
                    figures[name].append(value)
            for name, values in figures.items():
                log_metric(f"rewards/{self.__name__}/{name}", fmean(values))
        return [reward.reward for reward in rewards]

    def score(self, outcomes: Outcomes) -> list[float | None]:
        """Publish the outcomes, and block until it can return their rewards, in order. None means unknown, not 0.

        A field that an outcome lacks is this function's own, a new `trace_urn`, the status `unknown` or a window of 0.
        Raises InvalidEvent, SettingsError for a broken set-up, such as a task type without a rubric, or Unavailable
        where Kafka or the server is away or a reward has not come in `timeout_seconds`.
        """
        return [reward.reward for reward in self.rewards(outcomes)]

    def rewards(self, outcomes: Outcomes, *, for_trainer: bool = False) -> list[Reward]:
        """As `score`, but it returns the whole Rewards.

        With `for_trainer`, an unknown reward is that of a failure. Trainers count None as 0, which beats a failure.
        """
        rollouts, call = self._submit(outcomes)
        try:
            return self._read(rollouts, call.future.result(), for_trainer)
        finally:
            call.future.cancel()

    async def ascore(self, outcomes: Outcomes, *, for_trainer: bool = False) -> list[Reward]:
        """As `rewards`, without blocking. Calls at the same moment share their batches."""
        rollouts, call = self._submit(outcomes)
        return self._read(rollouts, await asyncio.wrap_future(call.future), for_trainer)

    def group_id(self, *problem: object) -> str:
        """A group's id that is the same in every process of this run, for any JSON values that name a problem."""
        return digest(canonical((self._defaults["agent"], self._defaults["task_type"], self.run_id, problem)))

    def close(self) -> None:
        """Release the connections. A later call makes new ones."""
        self._here().exchange.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_processes": {}, "_latest": []}

    def _here(self) -> _InProcess:
        """An exchange connects only when it is used, so two threads may make one at once, and one is kept."""
        if (here := self._processes.get(os.getpid())) is None:
            server = self._server
            exchange = HttpExchange(server) if server else KafkaExchange(self.settings, self._timeout_seconds)
            here = self._processes.setdefault(os.getpid(), _InProcess(exchange, threading.Lock(), threading.local()))
        return here

    def _submit(self, outcomes: Outcomes) -> tuple[list[Rollout], PendingCall]:
        rollouts = fill(outcomes, self._defaults, self._tenant_id, redactor_for(self.settings.redact))
        call = PendingCall(rollouts, self._timeout_seconds)
        if call.messages:
            self._here().exchange.submit(call)
        return rollouts, call

    def _read(self, rollouts: list[Rollout], frozen: list[Reward], for_trainer: bool) -> list[Reward]:
        here = self._here()
        rewards = here.of_thread.rewards = self._latest = whole_rewards(rollouts, frozen)
        with here.history_lock:
            values, warnings, self._history = meaning_of(
                rollouts, rewards, self._history, allow_mean=self._allow_mean, for_trainer=for_trainer
            )
        for warning in warnings:
            log.warning("%s", warning)
        return [
            reward if value == reward.reward else reward.model_copy(update={"reward": value})
            for reward, value in zip(rewards, values, strict=True)
        ]
