"""The worker's side of a judges' process that makes many calls at once, and its watch for a frozen interpreter."""

import threading
import time
from collections.abc import Callable
from itertools import count
from queue import SimpleQueue
from typing import Any

from scorestream.evaluations.errors import InvalidFeedback
from scorestream.evaluations.running.judge_process import Ended, JudgeProcess, Setup, cannot_start
from scorestream.evaluations.running.tasks import AWAITING, Answer, Question, Task

MOST_HUNG_CALLS = 500
"""A thread cannot be stopped, so a process is replaced once this many are stuck in calls that timed out."""
_LOOK_SECONDS = 0.25

OnLost = Callable[[list[Task], list[Task]], None]
"""Is given the tasks that may have frozen or crashed a process, and the other tasks that were lost with it."""


class SharedProcess:
    """Any thread may ask. A thread of its own starts the process and reads from it, and another writes to it."""

    def __init__(
        self, setup: Setup, patience_seconds: Callable[[], float], on_lost: OnLost, started: JudgeProcess | None = None
    ) -> None:
        """The process counts as frozen once it has computed for `patience_seconds` without a sign of life."""
        self._setup, self._patience_seconds, self._on_lost = setup, patience_seconds, on_lost
        self._lock = threading.Lock()
        self._tasks: dict[int, Task] = {}
        self._numbers = count()
        self._unsent: SimpleQueue[tuple[int, Question] | None] = SimpleQueue()
        self._is_open = True
        self.hung: list[str] = []
        """The definition's id of each call that has timed out and still holds a thread."""
        threading.Thread(target=self._run, args=(started,), name="judges' answers", daemon=True).start()

    def ask(self, task: Task) -> bool:
        """Returns False if the process takes no more tasks, so that another must be started."""
        with self._lock:
            if self._is_open:
                number, task.thread = next(self._numbers), None
                self._tasks[number] = task
                self._unsent.put((number, task.question))
            return self._is_open

    def _close(self) -> list[Task]:
        """Take no more tasks. Returns those that are unanswered."""
        with self._lock:
            self._is_open = False
            return list(self._tasks.values())

    def _run(self, process: JudgeProcess | None) -> None:
        try:
            process = process or JudgeProcess(self._setup, shared=True)
        except InvalidFeedback as error:
            for task in self._close():
                task.on_answer(cannot_start(error))
            return
        threading.Thread(target=self._write, args=(process,), name="judges' questions", daemon=True).start()
        holder = None
        try:
            if self._read_until_frozen(process):
                holder = process.busiest_thread()
        except Ended:
            pass
        lost, self.hung = self._close(), []
        process.kill()
        self._unsent.put(None)
        if lost:
            suspects = _suspects(lost, holder)
            self._on_lost(suspects, [task for task in lost if task not in suspects])

    def _write(self, process: JudgeProcess) -> None:
        while True:
            some = [self._unsent.get()]
            some += [self._unsent.get() for _ in range(self._unsent.qsize())]
            if None in some:
                return
            process.send(*some)

    def _read_until_frozen(self, process: JudgeProcess) -> bool:
        """Returns False once the process is closed and has answered everything. Raises Ended."""
        silent_since: tuple[float, float] | None = None
        while self._is_open or self._tasks:
            messages = process.receive(_LOOK_SECONDS)
            for message in messages:
                self._take(*message)
            if messages or not self._tasks:
                silent_since = None
                continue
            now, cpu_seconds = time.monotonic(), process.cpu_seconds()
            silent_since = silent_since or (now, cpu_seconds)
            if cpu_seconds - silent_since[1] >= self._patience_seconds():
                return True
            if now - silent_since[0] >= self._setup.timeout.total_seconds():
                return True
        return False

    def _take(self, kind: str, number: int, content: Any) -> None:
        if kind == "beat":
            self.hung = content
            if len(content) >= MOST_HUNG_CALLS:
                self._close()
        elif kind == "began":
            if number in self._tasks:
                self._tasks[number].thread = content
        else:
            with self._lock:
                task, answer = self._tasks.pop(number), Answer(*content)
            # A thread goes on computing, or blocking an event loop, and only the end of the process stops that.
            if answer.computed or answer.status == "crowded":
                self._close()
            task.on_answer(answer)


def _suspects(lost: list[Task], holder: int | None) -> list[Task]:
    """`holder` is the thread that held the interpreter, if that is known. One that no task has is an event loop."""
    begun = [task for task in lost if task.thread is not None] or lost
    if holder is None:
        return begun
    return [t for t in begun if t.thread == holder] or [t for t in begun if t.thread == AWAITING] or begun
