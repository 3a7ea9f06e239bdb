"""One Feedback's calls: its own threads, concurrency, rate limit and time-outs, so that it holds up no other."""

import inspect
import logging
import math
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from queue import Empty, SimpleQueue

import orjson

from scorestream import monitoring
from scorestream.evaluations.errors import Unscorable
from scorestream.evaluations.evaluation import Evaluation, Verdict
from scorestream.evaluations.feedback import Feedback
from scorestream.evaluations.running.judge_loops import JudgeLoops
from scorestream.evaluations.running.processes import DEFAULT_PROCESSES, Processes, TimedOut
from scorestream.postgres.connection import Row
from scorestream_client.rules import write_duration
from scorestream_client.settings import Evaluations
from scorestream_schemas import ResultStatus

log = logging.getLogger("scorestream")

MOST_HUNG_CALLS = 500
"""A thread cannot be stopped. With this many stuck in timed-out calls, a lane takes no more work."""
MOST_TAKEOVERS = 10
"""A result fails after this many takeovers, in case its function crashes the process."""


@dataclass(eq=False)
class Job:
    """A claimed result."""

    claim: Row
    evaluation: Evaluation | None = None
    verdict: Verdict | None = None
    dropped: bool = False
    """Whether its lease is gone, so that further calls would be wasted."""


@dataclass(eq=False)
class _Call:
    job: Job
    evaluation: Evaluation
    number: int
    began_at: float = 0.0


class Lane:
    """`run` owns the state. Other threads only put steps in its inbox, and read counts."""

    def __init__(
        self, feedback: Feedback, settings: Evaluations, loops: JudgeLoops, on_verdict: Callable[[], None]
    ) -> None:
        self.feedback, self._loops, self._on_verdict = feedback, loops, on_verdict
        usual = min(settings.concurrency, DEFAULT_PROCESSES) if feedback.isolate else settings.concurrency
        self._concurrency = int(feedback.concurrency or usual)
        self._timeout = settings.timeout
        self._processes = (
            Processes(feedback, settings.modules, self._timeout.total_seconds()) if feedback.isolate else None
        )
        self._gap_seconds = 60 / feedback.calls_per_minute if feedback.calls_per_minute else 0.0
        self._inbox: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self._to_threads: SimpleQueue[_Call] = SimpleQueue()
        self._waiting: deque[_Call] = deque()
        self._running: dict[_Call, None] = {}  # Oldest first.
        self._hung: set[_Call] = set()
        self._ended_at = deque([0.0], maxlen=self._concurrency)
        self._added = self._planned = self._idle_threads = 0
        self._next_call_at = 0.0
        self._paused = False
        monitoring.HUNG_CALLS.labels(feedback.name).set_function(lambda: len(self._hung))
        for status in ("done", "skipped", "failed", "timeout"):
            monitoring.EVALUATION_CALLS.labels(feedback.name, status)

    def room(self) -> int:
        """How many results to claim. Quick calls are claimed ahead, so that no thread waits for Postgres."""
        if len(self._hung) >= MOST_HUNG_CALLS:
            return 0
        waiting = self._added - self._planned + len(self._waiting)
        lately = time.monotonic() - 0.5
        ahead = sum(at > lately for at in self._ended_at.copy())
        room = self._concurrency + ahead - waiting - len(self._running)
        return min(room, math.ceil(0.5 / self._gap_seconds) - waiting) if self._gap_seconds else room

    @property
    def busy(self) -> bool:
        return bool(self._running)

    def add(self, job: Job, body: str | None) -> None:
        self._added += 1
        self._inbox.put(partial(self._plan, job, body))

    def pause(self) -> None:
        """Begin no more calls."""
        self._paused = True

    def close(self) -> None:
        self._inbox.put(None)

    def run(self) -> None:
        while True:
            with suppress(Empty):
                if (step := self._inbox.get(timeout=self._wait_seconds())) is None:
                    return
                step()
            if self._inbox.empty():  # Otherwise an answer that came in time may be waiting there.
                self._time_out()
            self._begin_calls()

    def _may_begin(self) -> bool:
        return bool(self._waiting) and len(self._running) < self._concurrency and not self._paused

    def _deadline(self, call: _Call) -> float:
        """A process times its own call, since the time that it takes to start must not count."""
        return math.inf if self._processes else call.began_at + self._timeout.total_seconds()

    def _wait_seconds(self) -> float:
        now = time.monotonic()
        deadline = self._deadline(next(iter(self._running))) if self._running else math.inf
        return max(0, min(now + 1, deadline, self._next_call_at if self._may_begin() else math.inf) - now)

    def _plan(self, job: Job, body: str | None) -> None:
        if body is None:
            self._settle(job, Verdict(ResultStatus.SKIPPED, error="Its outcome no longer stands."))
        elif job.claim["takeovers"] > MOST_TAKEOVERS:
            why = f"The process that ran it died or froze {MOST_TAKEOVERS + 1} times."
            self._settle(job, Verdict(ResultStatus.FAILED, error=why))
        else:
            evaluation = Evaluation(self.feedback, orjson.loads(body), job.claim["calls"], job.claim["skipped_calls"])
            job.evaluation = evaluation
            self._waiting += (_Call(job, evaluation, number) for number in evaluation.owed())
            if evaluation.complete:
                self._settle(job, evaluation.verdict())
        self._planned += 1

    def _begin_calls(self) -> None:
        while self._may_begin() and (now := time.monotonic()) >= self._next_call_at:
            call = self._waiting.popleft()
            if call.job.dropped:
                continue
            call.began_at = now
            if not self._have_a_thread():
                self._note(call, None, Unscorable("No thread was free, since earlier calls have never returned."))
                continue
            self._running[call], self._next_call_at = None, now + self._gap_seconds
            self._to_threads.put(call)

    def _have_a_thread(self) -> bool:
        if self._idle_threads:
            self._idle_threads -= 1
            return True
        if len(self._hung) < MOST_HUNG_CALLS:
            with suppress(RuntimeError):  # The system is out of threads.
                threading.Thread(target=self._serve, name=f"judge {self.feedback.name}", daemon=True).start()
                return True
        return False

    def _serve(self) -> None:
        while True:
            self._inbox.put(self._call(self._to_threads.get()))

    def _call(self, call: _Call) -> Callable[[], None]:
        returned, error = None, None
        try:
            arguments = call.evaluation.arguments(call.number)
            returned = self._processes.call(arguments) if self._processes else self.feedback.function(**arguments)
            if inspect.isawaitable(returned):
                returned = self._loops.wait(self.feedback.name, returned, self._deadline(call))
        except BaseException as raised:
            error = raised
        late = isinstance(error, TimedOut) or time.monotonic() >= self._deadline(call)
        return partial(self._returned, call, returned, error, late)

    def _returned(self, call: _Call, returned: object, error: BaseException | None, late: bool) -> None:
        self._idle_threads += 1
        self._hung.discard(call)
        if call in self._running:
            self._ended_at.append(time.monotonic())
            if late:
                self._note_time_out(call)
            else:
                self._note(call, returned, error)
            del self._running[call]

    def _time_out(self) -> None:
        while self._running and self._deadline(call := next(iter(self._running))) <= time.monotonic():
            self._note_time_out(call)
            del self._running[call]
            self._hung.add(call)
            if len(self._hung) == MOST_HUNG_CALLS:
                log.error(
                    "%d calls of %r have never returned, so this process runs it no more until they do. "
                    "Give its client a time-out, and restart.",
                    MOST_HUNG_CALLS,
                    self.feedback.name,
                )

    def _note_time_out(self, call: _Call) -> None:
        self._note(
            call, None, Unscorable(f"Timeout: the call timed out after {write_duration(self._timeout)}."), "timeout"
        )

    def _note(self, call: _Call, returned: object, error: BaseException | None, label: str | None = None) -> None:
        status = call.evaluation.end(call.number, returned, error)
        monitoring.EVALUATION_CALLS.labels(self.feedback.name, label or status).inc()
        monitoring.EVALUATION_CALL_SECONDS.labels(self.feedback.name).observe(time.monotonic() - call.began_at)
        if call.evaluation.complete:
            self._settle(call.job, call.evaluation.verdict())

    def _settle(self, job: Job, verdict: Verdict) -> None:
        job.verdict = verdict
        self._on_verdict()
