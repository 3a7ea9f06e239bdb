"""One execution of an experiment: the trials, the wait for their judges, and the retries."""

import math
import secrets
import time
from collections import deque
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from scorestream.evaluations.definitions import EXPERIMENT_TAG, RETRY_TAG
from scorestream.experiments.agents import Agent, call_in_thread
from scorestream.experiments.answers import Fields, answered, crashed, failure, message_of
from scorestream.experiments.stacks import Stack
from scorestream.experiments.tasks import Task
from scorestream.postgres.steps import OnProgress
from scorestream.runs.comparison import MOST_TEXTS, ComparedTask, RunTasksQuery, RunTasksReply
from scorestream.runs.tries import TASK_TAG
from scorestream.runs.verdicts import RETRIES
from scorestream_client.errors import ScorestreamError, Unavailable
from scorestream_client.kafka.topics import Outgoing
from scorestream_client.query_errors import NotFound
from scorestream_client.redaction import Redactor
from scorestream_client.training.rollouts import fill

_SPANS_SECONDS = 10
"""How long after an answer its spans are waited for. OpenTelemetry's exporters send every 5 s."""
_SHORTEST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.05, 1.0
_AS_LETTERS = str.maketrans("0123456789", "ghijklmnop")
"""An id in a tag has no digits, which redaction could take for the number of a card or a telephone."""


class Plan(NamedTuple):
    run: str
    against: str | None
    margin: float
    trials: int
    concurrency: int
    timeout_seconds: float
    judge_timeout_seconds: float


class _Flight(NamedTuple):
    task: Task
    trace_id: str
    began_at: float


class Experiment:
    def __init__(self, plan: Plan, agent: Agent, stack: Stack, redactor: Redactor | None, report: OnProgress) -> None:
        self._plan, self._agent, self._stack, self._redactor, self._report = plan, agent, stack, redactor, report
        self.execution = secrets.token_hex(8).translate(_AS_LETTERS)
        self._query = RunTasksQuery(
            run=plan.run, against=plan.against, margin=plan.margin, execution=self.execution, limit=0
        )
        self._published, self._published_at = 0, time.monotonic()
        self._given_up: set[str] = set()
        self._flights: dict[Future[tuple[Fields, float]], _Flight] = {}
        self._abandoned: list[Future[tuple[Fields, float]]] = []

    @property
    def has_left_calls(self) -> bool:
        """Whether a call of the agent is still running, though nothing waits for it."""
        return not all(future.done() for future in (*self._flights, *self._abandoned))

    def run(self, tasks: Sequence[Task]) -> RunTasksReply:
        """Blocks. Raises ScorestreamError."""
        try:
            self._try([task for _ in range(self._plan.trials) for task in tasks], "Trying tasks", is_retry=False)
            while True:
                found = self._judged(texts=0)
                # Late spans can change a verdict at any time, so the report with the texts is checked too.
                if not _to_retry(found) and not _to_retry(found := self._judged(texts=MOST_TEXTS)):
                    return found
                worse = _to_retry(found)
                self._try([task for task in tasks if task.task_id in worse], "Trying worse tasks again", is_retry=True)
        finally:
            self._disown_flights()

    def _try(self, tasks: list[Task], activity: str, *, is_retry: bool) -> None:
        """Publishes each outcome as its call ends, so the judges work meanwhile."""
        left, timeout_seconds = deque(tasks), self._plan.timeout_seconds
        while left or self._flights:
            self._report(activity, len(tasks) - len(left) - len(self._flights), len(tasks))
            # A call that blocks the others would make each of their retries time out with it.
            while left and len(self._flights) < (1 if self._agent.calls_interfere else self._plan.concurrency):
                flight = _Flight(left.popleft(), secrets.token_hex(16), time.monotonic())
                self._flights[call_in_thread(partial(self._call, flight))] = flight
            first_deadline = min(flight.began_at for flight in self._flights.values()) + timeout_seconds
            wait(self._flights, max(0, first_deadline - time.monotonic()), FIRST_COMPLETED)
            now = time.monotonic()
            ended = {f: one for f, one in self._flights.items() if f.done() or now >= one.began_at + timeout_seconds}
            timeouts = len(self._abandoned)
            messages = [self._ending(future, flight, is_retry) for future, flight in ended.items()]
            # A reward waits for the spans that have arrived before it, so the judges then see them.
            self._agent.flush()
            self._stack.publish(messages)
            self._published, self._published_at = self._published + len(ended), time.monotonic()
            for future in ended:
                del self._flights[future]
            if len(self._abandoned) > timeouts:
                self._agent.recover()

    def _call(self, flight: _Flight) -> tuple[Fields, float]:
        try:
            fields = answered(self._agent(flight.task, flight.trace_id, self._plan.timeout_seconds))
        except BaseException as error:
            fields = crashed(error)
        return fields, time.monotonic() - flight.began_at

    def _ending(self, future: Future[tuple[Fields, float]], flight: _Flight, is_retry: bool) -> Outgoing:
        limit_seconds, task = self._plan.timeout_seconds, flight.task
        fields, seconds = future.result() if future.done() else ({}, math.inf)
        if seconds >= limit_seconds:
            fields, seconds = failure("Timeout", f"The agent did not answer in {limit_seconds:g} s."), limit_seconds
            self._abandoned.append(future)
        asked = task.digest.translate(_AS_LETTERS)
        tags = {EXPERIMENT_TAG: self.execution, TASK_TAG: asked} | ({RETRY_TAG: "true"} if is_retry else {})
        own = {"trace_urn": flight.trace_id, "offline_run": self._plan.run, "tags": tags, "duration_ms": 1000 * seconds}
        return message_of(task, fields, own, self._stack.tenant_id, self._redactor)

    def _disown_flights(self) -> None:
        """A service goes on with an interrupted call, so its spans need an outcome that keeps them from production."""
        ended = {"status": "cancelled", "offline_run": self._plan.run}
        outcomes = [{"trace_urn": flight.trace_id} for flight in self._flights.values()]
        with suppress(ScorestreamError):
            self._stack.publish([one.message for one in fill(outcomes, ended, self._stack.tenant_id)])

    def _judged(self, texts: int) -> RunTasksReply:
        """Waits for the scores, for as long as some keep coming. A task that was given up is not waited for again."""
        began_at = progressed_at = time.monotonic()
        most = 0
        while True:
            asked_at, found = time.monotonic(), None
            with suppress(NotFound):
                found = self._stack.compare(self._query.changed(limit=texts))
            now, tasks = time.monotonic(), found["tasks"] if found else []
            scores = [score for task in tasks for score in task["after"]["scores"]]
            waiting = {task["task_id"] for task in tasks if task["is_waiting"]} - self._given_up
            scored = sum(score is not None for score in scores)
            self._report("Waiting for the judges", scored, self._published)
            if (progress := len(scores) + scored + len(tasks) - len(waiting)) > most:
                most, progressed_at = progress, now
            is_stalled = now - progressed_at > self._plan.judge_timeout_seconds
            awaits_spans = now - self._published_at < _SPANS_SECONDS and any(map(_lacks_spans, tasks))
            is_stored = len(scores) >= self._published
            if found and is_stored and (is_stalled or not waiting) and not awaits_spans:
                self._given_up |= waiting
                return found
            if is_stalled and not is_stored:
                raise Unavailable(
                    f"No worker has stored the answers in {self._plan.judge_timeout_seconds:g} s: check that "
                    "`scorestream worker` is running, `scorestream lag` and `scorestream dead-letters`."
                )
            pause_seconds = min(_SHORTEST_PAUSE_SECONDS + (now - began_at) / 10, _LONGEST_PAUSE_SECONDS)
            time.sleep(max(pause_seconds, 2 * (now - asked_at)))


def _to_retry(found: RunTasksReply) -> set[str]:
    worse = (task for task in found["tasks"] if task["verdict"] == "regression")
    return {task["task_id"] for task in worse if task["after"]["retries"] < RETRIES}


def _lacks_spans(task: ComparedTask) -> bool:
    """Judges that read the baseline's tool calls and documents must read this run's too."""
    before, after = task["before"], task["after"]
    return bool(before and before["is_traced"]) and not after["is_traced"] and after["lost"] < len(after["scores"])
