"""A pool of judges' processes that each make one call at a time, and are killed at its time-out."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from scorestream.evaluations.errors import InvalidFeedback
from scorestream.evaluations.running.judge_process import Ended, JudgeProcess, Setup, cannot_start
from scorestream.evaluations.running.tasks import Answer, Question, has_computed, timed_out


class LoneProcesses:
    """It grows to `most` processes, and further questions wait their turn. Any thread may ask."""

    def __init__(self, setup: Setup, most: int, *, keeps_idle: bool) -> None:
        """Without `keeps_idle`, the processes end whenever no question is left."""
        self._setup, self._keeps_idle = setup, keeps_idle
        self._threads = ThreadPoolExecutor(most, "lone judge")
        self._lock = threading.Lock()
        self._idle: list[JudgeProcess] = []
        self._unanswered = 0

    def ask(self, question: Question, on_answer: Callable[[Answer, bool], None]) -> None:
        """`on_answer` is also told whether the call cost its process, by timing out or crashing."""
        with self._lock:
            self._unanswered += 1
        self._threads.submit(self._serve, question, on_answer)

    def _serve(self, question: Question, on_answer: Callable[[Answer, bool], None]) -> None:
        on_answer(*self._answer(question))
        with self._lock:
            self._unanswered -= 1
            while self._idle and not self._unanswered and not self._keeps_idle:
                self._idle.pop().kill()

    def _answer(self, question: Question) -> tuple[Answer, bool]:
        try:
            process = self._take()
        except InvalidFeedback as error:
            return cannot_start(error), False
        timeout, cpu_seconds = self._setup.timeout, process.cpu_seconds()
        process.send(question)
        try:
            replies = process.receive(timeout.total_seconds())
        except Ended as how:
            return Answer("failed", f"The call's process {how}."), True
        if not replies:
            computed = has_computed(process.cpu_seconds() - cpu_seconds, timeout)
            process.kill()
            return timed_out(timeout, computed), True
        with self._lock:
            self._idle.append(process)
        return Answer(*replies[0]), False

    def _take(self) -> JudgeProcess:
        with self._lock:
            while self._idle:
                if (process := self._idle.pop()).alive:
                    return process
                process.kill()
        return JudgeProcess(self._setup, shared=False)
