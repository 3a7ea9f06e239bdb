"""Where each call runs. The user's code never runs in the worker's own process, so it cannot hold up scoring.

All Feedbacks begin in one shared process, which is small and quick. If a call freezes or crashes it, that call is made
again alone, where it can be killed at its time-out, and the others are made again in a new process. Its Feedback then
gets a shared process of its own, so that it interrupts no other Feedback again.
"""

import logging
import os
import sys
import threading
from dataclasses import replace
from functools import partial

from scorestream.evaluations.feedback import Feedback
from scorestream.evaluations.running.alone import LoneProcesses
from scorestream.evaluations.running.judge_process import JudgeProcess, Setup
from scorestream.evaluations.running.shared import SharedProcess
from scorestream.evaluations.running.stand_ins import stand_in
from scorestream.evaluations.running.tasks import Answer, Task
from scorestream_client.settings import Settings

log = logging.getLogger("scorestream")

_CORES = min(os.cpu_count() or 1, 8)
_SUSPECTS_AT_ONCE = max(_CORES, 4)
_PATIENCE_SECONDS = 1.0
_EVERYONE = ""
"""In place of a Feedback's name, this stands for all that have no process of their own."""


class Judges:
    """The Feedbacks that the settings name, and the processes that run them. Any thread may ask."""

    def __init__(self, settings: Settings, json_logs: bool = False) -> None:
        """Blocks until a first process has imported the modules. Raises InvalidFeedback."""
        self._settings = settings.evaluations
        self._setup = Setup(settings, list(map(str, sys.path)), json_logs)
        self._lock = threading.Lock()
        self._shared: dict[str, SharedProcess] = {}
        self._patience_seconds: dict[str, float] = {}
        """For each Feedback with a process of its own, how long a call may hold the interpreter there."""
        self._suspects = LoneProcesses(self._setup, _SUSPECTS_AT_ONCE, keeps_idle=False)
        self.feedbacks: list[Feedback] = []
        """Stand-ins, without the code."""
        if settings.has_feedbacks:
            first = JudgeProcess(self._setup, shared=True)
            self.feedbacks = list(map(stand_in, first.outlines))
            self._share(_EVERYONE, first)
        self._isolated = {
            feedback.name: LoneProcesses(self._setup, self.concurrency(feedback), keeps_idle=True)
            for feedback in self.feedbacks
            if feedback.isolate
        }

    def concurrency(self, feedback: Feedback) -> int:
        usual = self._settings.concurrency
        return int(feedback.concurrency or (min(usual, _CORES) if feedback.isolate else usual))

    def hung_calls(self, feedback: Feedback) -> int:
        return sum(one.hung.count(feedback.feedback_definition_id) for one in self._shared.copy().values())

    def ask(self, task: Task) -> None:
        """It does not block. The task's answer is never `crowded`."""
        if isolated := self._isolated.get(task.feedback.name):
            isolated.ask(task.question, lambda answer, _: task.on_answer(answer))
        else:
            self._ask_shared(replace(task, on_answer=partial(self._answered_in_company, task)))

    def _ask_shared(self, task: Task) -> None:
        with self._lock:
            home = task.feedback.name if task.feedback.name in self._patience_seconds else _EVERYONE
            while home not in self._shared or not self._shared[home].ask(task):
                self._share(home)

    def _share(self, home: str, started: JudgeProcess | None = None) -> None:
        def patience_seconds() -> float:
            return self._patience_seconds.get(home, _PATIENCE_SECONDS)

        self._shared[home] = SharedProcess(self._setup, patience_seconds, self._lost, started)

    def _answered_in_company(self, task: Task, answer: Answer) -> None:
        if answer.status == "crowded":
            self._ask_alone(task)
        else:
            task.on_answer(answer)

    def _lost(self, suspects: list[Task], others: list[Task]) -> None:
        """Where the culprit is not known, a task gets one more try in company."""
        if len(suspects) == 1:
            self._set_apart(suspects[0].feedback)
        for task in suspects:
            task.suspicions += 1
            if len(suspects) == 1 or task.suspicions > 1:
                self._ask_alone(task)
            else:
                self._ask_shared(task)
        for task in others:
            self._ask_shared(task)

    def _ask_alone(self, task: Task) -> None:
        def answered(answer: Answer, cost_its_process: bool) -> None:
            name = task.feedback.name
            if cost_its_process:
                self._set_apart(task.feedback)
            elif name in self._patience_seconds and answer.seconds > self._patience_seconds[name] / 2:
                # It holds the interpreter for long and then answers, as loading a model does, so let it.
                self._patience_seconds[name] *= 2
            task.on_answer(answer)

        self._suspects.ask(task.question, answered)

    def _set_apart(self, feedback: Feedback) -> None:
        with self._lock:
            if feedback.name not in self._patience_seconds:
                self._patience_seconds[feedback.name] = _PATIENCE_SECONDS
                log.warning("A call of %r froze or crashed the judges' process. It now has its own.", feedback.name)
