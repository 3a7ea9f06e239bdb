"""The calls inside a shared judges' process: a thread for each, and one more that times them."""

import asyncio
import sys
import threading
import time
from collections.abc import Awaitable, Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import timedelta
from traceback import walk_stack
from types import FrameType
from typing import Any

from scorestream.evaluations.feedback import Feedback
from scorestream.evaluations.outages import is_on_the_network
from scorestream.evaluations.running.answering import answer
from scorestream.evaluations.running.judge_loops import JudgeLoops
from scorestream.evaluations.running.tasks import AWAITING, Answer, Question, has_computed, timed_out
from scorestream_client.rules import write_duration

_RUNS_A_LOOP = asyncio.BaseEventLoop.run_forever.__code__
_BEAT_SECONDS = 0.1
_CROWDED_SHARE = 0.2
"""A process is crowded while a thread that is ready must wait for the interpreter for this share of the time."""


@dataclass(eq=False)
class _Running:
    definition_id: str
    late_seconds: float
    """The process's total as the call began. So is `cpu_seconds`."""
    cpu_seconds: float = field(default_factory=time.process_time)
    began_at: float = field(default_factory=time.monotonic)
    thread: int = field(default_factory=threading.get_ident)
    awaitable: Awaitable[object] | None = None


class CallThreads:
    """It sends the worker `began` and `answer` for each call, and a `beat` ten times a second while any runs."""

    def __init__(self, feedbacks: Mapping[str, Feedback], timeout: timedelta, send: Callable[[object], None]) -> None:
        self._feedbacks, self._timeout, self._send = feedbacks, timeout, send
        self._pool = ThreadPoolExecutor(sys.maxsize, "judge")  # The worker limits the calls.
        self._loops = JudgeLoops()
        self._running: dict[int, _Running] = {}
        """The calls that are unanswered. The thread that removes one sends its answer."""
        self._on_threads: set[_Running] = set()
        """The calls that hold a thread, which includes those that have timed out and not returned."""
        self._late_seconds = 0.0
        """How long the timing thread has had to wait for the interpreter, in all."""
        self._older_threads = set(sys._current_frames())
        """The threads that were there before any call, such as those that a library starts as it is imported."""
        threading.Thread(target=self._keep_time, name="timing", daemon=True).start()

    def begin(self, number: int, question: Question) -> None:
        self._pool.submit(self._make, number, question)

    def _make(self, number: int, question: Question) -> None:
        def wait_for(awaitable: Awaitable[object]) -> object:
            call.awaitable = awaitable
            self._send(("began", number, AWAITING))
            return self._loops.wait(
                self._feedbacks[call.definition_id].name, awaitable, lambda: number in self._running
            )

        call = self._running[number] = _Running(question.definition_id, self._late_seconds)
        self._on_threads.add(call)
        self._send(("began", number, threading.get_native_id()))
        reply = answer(self._feedbacks, question, wait_for)
        self._on_threads.remove(call)
        if self._running.pop(number, None):
            self._send(("answer", number, reply))

    def _keep_time(self) -> None:
        hung: list[str] = []
        while True:
            slept_at = time.monotonic()
            time.sleep(_BEAT_SECONDS)
            now = time.monotonic()
            self._late_seconds += now - slept_at - _BEAT_SECONDS
            too_old = now - self._timeout.total_seconds()
            for number, call in self._running.copy().items():
                if call.began_at < too_old:
                    reply = self._timed_out(call)
                    if self._running.pop(number, None):
                        self._send(("answer", number, reply))
            if hung or self._on_threads:
                hung = [call.definition_id for call in self._on_threads.copy() if call.began_at < too_old]
                self._send(("beat", None, hung))

    def _timed_out(self, call: _Running) -> Answer:
        """Who is at fault depends on what the call was doing, and on whether the others let it run."""
        computed = has_computed(time.process_time() - call.cpu_seconds, self._timeout)
        if call.awaitable is not None and self._loops.is_held_up(call.awaitable):
            return Answer("crowded")
        if is_on_the_network(_frames(call)) or (_waits_for_helpers(call) and is_on_the_network(self._helpers())):
            return Answer("outage", f"The judge's provider did not answer within {write_duration(self._timeout)}.")
        if computed and self._late_seconds - call.late_seconds > _CROWDED_SHARE * self._timeout.total_seconds():
            return Answer("crowded")
        return timed_out(self._timeout, computed)

    def _helpers(self) -> Iterator[FrameType]:
        """The frames of the threads and tasks that judges have started. Python does not say which call started each.

        So a call may be excused by another's helper. `Blame` then fails it once other calls have succeeded meanwhile.
        """
        calls = self._on_threads.copy()
        threads = {call.thread for call in calls} | self._older_threads
        of_calls = {frame for call in calls for frame in _awaited_frames(call.awaitable)}
        for thread, top in sys._current_frames().items():
            for frame, _ in walk_stack(top):
                if thread not in threads:
                    yield frame
                if frame.f_code is _RUNS_A_LOOP:
                    for task in asyncio.all_tasks(frame.f_locals["self"]):
                        yield from (each for each in _awaited_frames(task.get_coro()) if each not in of_calls)


def _waits_for_helpers(call: _Running) -> bool:
    """Whether the call waits for other threads or tasks, as in `ThreadPoolExecutor.map` or `asyncio.gather`."""
    frames = list(_frames(call))
    if call.awaitable is not None:
        return bool(frames) and frames[-1].f_code is not asyncio.sleep.__code__
    is_blocked = bool(frames) and frames[0].f_globals is vars(threading)
    return is_blocked or any(frame.f_code is _RUNS_A_LOOP for frame in frames)


def _frames(call: _Running) -> Iterator[FrameType]:
    """A thread's frames from the innermost, or a coroutine's from the outermost."""
    if call.awaitable is None and (top := sys._current_frames().get(call.thread)):
        yield from (frame for frame, _ in walk_stack(top))
    yield from _awaited_frames(call.awaitable)


def _awaited_frames(awaited: Any) -> Iterator[FrameType]:
    while (frame := getattr(awaited, "cr_frame", None)) and not _reads_a_pipe(frame):
        yield frame
        awaited = awaited.cr_await


def _reads_a_pipe(frame: FrameType) -> bool:
    """asyncio reads a child process as it does a socket, but a policy's program that never ends is no outage."""
    reader = frame.f_locals.get("self")
    transport = getattr(reader, "_transport", None) if isinstance(reader, asyncio.StreamReader) else None
    return transport is not None and transport.get_extra_info("pipe") is not None
