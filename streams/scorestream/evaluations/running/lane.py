"""One Feedback's calls: its own concurrency, rate limit and outages, so that it holds up no other."""

import math
import time
from collections import deque
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

from scorestream import monitoring
from scorestream.evaluations.blame import PROBE, Blame
from scorestream.evaluations.errors import Hopeless, SkipEval, Unscorable, WaitEval
from scorestream.evaluations.evaluation import Evaluation, Verdict
from scorestream.evaluations.feedback import Feedback
from scorestream.evaluations.judging.items import count_items
from scorestream.evaluations.judging.workplace import AT_THE_CAP
from scorestream.evaluations.returns import Aggregated
from scorestream.evaluations.running.judges import Judges
from scorestream.evaluations.running.stand_ins import PLAIN_AGGS
from scorestream.evaluations.running.tasks import Answer, Question, Task
from scorestream.evaluations.store.leases import Lease, lease_of
from scorestream.postgres.connection import Row
from scorestream_client.json_bytes import loads
from scorestream_schemas import ResultStatus

MOST_TAKEOVERS = 10
"""A result fails after this many takeovers, in case it is what brings its workers down."""
_DOWN_AFTER_FAULTS, _CLAIMS_A_SECOND_WHILE_DOWN = 200, 4
"""After so many faults with no success between them, a lane claims few results, so a backlog does not churn."""


@dataclass(eq=False)
class Job:
    """A claimed result."""

    claim: Row
    claimed_at: float = field(default_factory=time.monotonic)
    evaluation: Evaluation | None = None
    verdict: Verdict | None = None
    dropped: bool = False
    """Whether its lease is gone, so that further calls would be wasted."""


@dataclass(eq=False)
class Repeatable:
    """A call that has succeeded, with what finds its stored result."""

    arguments: dict[str, Any]
    lease: Lease
    inputs_hash: str | None


@dataclass(eq=False)
class _Call:
    job: Job
    evaluation: Evaluation
    number: int
    probe: dict[str, Any] | None = None
    """If it has these arguments, it is no call of its job, but a probe made beside one. Its scores are not kept."""

    @property
    def key(self) -> Hashable:
        return (self.evaluation.inputs_hash, self.number) if self.probe is None else PROBE


class Lane:
    """`run` owns the state. Other threads only put steps in its inbox, and read counts."""

    def __init__(self, feedback: Feedback, judges: Judges, wake_evaluator: Callable[[], None]) -> None:
        self.feedback, self._judges, self._wake_evaluator = feedback, judges, wake_evaluator
        self._concurrency = judges.concurrency(feedback)
        self._gap_seconds = 60 / feedback.calls_per_minute if feedback.calls_per_minute else 0.0
        self._inbox: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self._waiting: deque[_Call] = deque()
        self._ended_at = deque([0.0], maxlen=self._concurrency)
        self._added = self._planned = self._running = self._faults_in_a_row = 0
        self._added_at = self._next_call_at = 0.0
        self._paused = self._is_probing = False
        self._blame = Blame[Repeatable]()
        self._proposed: tuple[Repeatable, _Call] | None = None
        """The call that a probe would repeat, and the probe, until Postgres has said that its text is still stored."""
        self._rest_until, self._why_resting = 0.0, ""
        """Until when the judge or its provider has asked for no more calls, and why."""
        monitoring.HUNG_CALLS.labels(feedback.name).set_function(partial(judges.hung_calls, feedback))
        for status in ("done", "skipped", "failed", "timeout", "waiting"):
            monitoring.EVALUATION_CALLS.labels(feedback.name, status)

    def room(self) -> int:
        """How many results to claim. Quick calls are claimed ahead, so that no call waits for Postgres."""
        waiting, now = self._added - self._planned + len(self._waiting), time.monotonic()
        ahead = sum(at > now - 0.5 for at in self._ended_at.copy())
        room = self._concurrency + ahead - waiting - self._running
        if self._faults_in_a_row >= _DOWN_AFTER_FAULTS:
            room = min(room, _CLAIMS_A_SECOND_WHILE_DOWN if now - self._added_at >= 1 else 0)
        return min(room, math.ceil(0.5 / self._gap_seconds) - waiting) if self._gap_seconds else room

    @property
    def busy(self) -> bool:
        return bool(self._running)

    @property
    def is_resting(self) -> bool:
        return time.monotonic() < self._rest_until

    def add(self, job: Job, body: str | None) -> None:
        self._added, self._added_at = self._added + 1, time.monotonic()
        self._inbox.put(partial(self._plan, job, body))

    def vet_probe(self, is_stored: Callable[[Repeatable], bool]) -> None:
        """Let a proposed probe begin, unless the text that it would send has been erased or has expired."""
        if proposed := self._proposed:
            may_begin, self._proposed = is_stored(proposed[0]), None
            self._inbox.put(partial(self._vetted, *proposed, may_begin))

    def pause(self) -> None:
        """Begin no more calls."""
        self._paused = True

    def close(self) -> None:
        self._inbox.put(None)

    def run(self) -> None:
        while True:
            with suppress(Empty):
                wait_seconds = max(0, self._next_call_at - time.monotonic()) if self._may_begin() else None
                if (step := self._inbox.get(timeout=wait_seconds)) is None:
                    return
                step()
            self._begin_calls()

    def _may_begin(self) -> bool:
        return bool(self._waiting) and self._running < self._concurrency and not self._paused

    def _plan(self, job: Job, body: str | None) -> None:
        if body is None:
            self._settle(job, Verdict(ResultStatus.SKIPPED, error="Its outcome no longer stands."))
        elif job.claim["takeovers"] > MOST_TAKEOVERS:
            why = f"The process that ran it died or froze {MOST_TAKEOVERS + 1} times."
            self._settle(job, Verdict(ResultStatus.FAILED, error=why))
        else:
            evaluation = Evaluation(self.feedback, loads(body), job.claim["calls"], job.claim["skipped_calls"])
            job.evaluation = evaluation
            self._waiting += (_Call(job, evaluation, number) for number in evaluation.owed())
            self._conclude(job, evaluation)
        self._planned += 1

    def _begin_calls(self) -> None:
        while self._waiting and (left_seconds := self._rest_until - time.monotonic()) > 0:
            self._end(self._waiting.popleft(), error=WaitEval(self._why_resting, left_seconds))
        while self._may_begin() and (now := time.monotonic()) >= self._next_call_at:
            call = self._waiting.popleft()
            if call.job.dropped and call.probe is None:
                continue
            if why := self._blame.charge(call.key, now):
                self._end(call, error=Hopeless(why))
                continue
            arguments = call.evaluation.arguments(call.number) if call.probe is None else call.probe
            self._ask(partial(self._answered, call, arguments, now), arguments=arguments)
            if self._gap_seconds:
                self._next_call_at = now + self._gap_seconds * count_items(self.feedback.request_for_each, arguments)
            if not self._is_probing and (earlier := self._blame.probe_for(call.key, now)):
                self._is_probing, self._proposed = True, (earlier, replace(call, probe=earlier.arguments))
                self._wake_evaluator()

    def _vetted(self, earlier: Repeatable, probe: _Call, may_begin: bool) -> None:
        if may_begin:
            self._waiting.appendleft(probe)
        else:
            self._blame.forget(earlier)
            self._is_probing = False

    def _ask(self, then: Callable[[Answer], None], **question: Any) -> None:
        def answered(answer: Answer) -> None:
            then(answer)
            self._running -= 1

        self._running += 1
        asked = Question(self.feedback.feedback_definition_id, **question)
        self._judges.ask(Task(self.feedback, asked, lambda answer: self._inbox.put(partial(answered, answer))))

    def _answered(self, call: _Call, arguments: dict[str, Any], began_at: float, answer: Answer) -> None:
        now, must_wait = time.monotonic(), answer.status in ("outage", "waiting")
        self._ended_at.append(now)
        self._faults_in_a_row = self._faults_in_a_row + 1 if must_wait and answer.why not in AT_THE_CAP else 0
        if answer.status == "done":
            repeatable = Repeatable(arguments, lease_of(call.job.claim), call.evaluation.inputs_hash)
            self._blame.succeeded(call.key, repeatable, began_at, answer.seconds)
        elif answer.status == "outage":
            self._blame.faulted(call.key, answer.why, began_at)
        if must_wait and now + answer.seconds > self._rest_until:
            self._rest_until, self._why_resting = now + answer.seconds, answer.why
        monitoring.EVALUATION_CALLS.labels(self.feedback.name, "waiting" if must_wait else answer.status).inc()
        monitoring.EVALUATION_CALL_SECONDS.labels(self.feedback.name).observe(now - began_at)
        self._end(call, answer.returned and tuple(answer.returned), _error(answer, call.job))

    def _end(self, call: _Call, returned: object = None, error: Exception | None = None) -> None:
        if call.probe is None:
            call.evaluation.end(call.number, returned, error)
            self._conclude(call.job, call.evaluation)
        else:
            self._is_probing = False

    def _conclude(self, job: Job, evaluation: Evaluation) -> None:
        """Give the job its verdict, if all its calls have ended. An `agg` of the user's own runs as a call does."""

        def aggregated(answer: Answer) -> Aggregated:
            if error := _error(answer, job):
                raise error
            return answer.returned[0], answer.returned[1]

        if not evaluation.complete:
            return
        if self.feedback.agg in PLAIN_AGGS.values() or not (rets := evaluation.rets()):
            self._settle(job, evaluation.verdict())
        else:
            self._ask(lambda answer: self._settle(job, evaluation.verdict(partial(aggregated, answer))), rets=rets)

    def _settle(self, job: Job, verdict: Verdict) -> None:
        job.verdict = verdict
        self._wake_evaluator()


def _error(answer: Answer, job: Job) -> Exception | None:
    match answer.status:
        case "done":
            return None
        case "skipped":
            return SkipEval(answer.why)
        case "outage" | "waiting":
            return WaitEval(answer.why, answer.seconds)
    # A trainer should not wait while the same computation runs out of time again.
    return Hopeless(answer.why) if answer.computed and job.claim["is_awaited"] else Unscorable(answer.why)
