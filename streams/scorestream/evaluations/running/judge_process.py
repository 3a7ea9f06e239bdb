"""One process that imports the user's Feedbacks and makes their calls. serving.py is the program that it runs."""

import os
import pickle
import selectors
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from datetime import timedelta
from typing import Any, NamedTuple

import psutil

from scorestream.evaluations.errors import InvalidFeedback
from scorestream.evaluations.running.tasks import Answer
from scorestream_client.json_bytes import loads
from scorestream_client.settings import Settings

_START_SECONDS = 600  # Importing a judge may load a model.
_RESTART_SECONDS = 10
# The watcher kills its process group once its input ends, which happens however the worker ends. A thread of the
# judges' own process could not, since code that spins in C never lets it run.
_WATCHER = ("/bin/sh", "-c", "trap '' TERM; read line; kill -s KILL 0")


class Setup(NamedTuple):
    """What every judges' process of one worker is told first."""

    settings: Settings
    path: list[str]
    json_logs: bool = False

    @property
    def timeout(self) -> timedelta:
        return self.settings.evaluations.timeout


class Ended(Exception):
    """The process has ended. The message says how."""


def cannot_start(error: InvalidFeedback) -> Answer:
    """The answer to a task for which no process could be started, which is not the judged agent's doing."""
    return Answer("waiting", str(error), seconds=_RESTART_SECONDS)


class JudgeProcess:
    """It is in a process group of its own with all that it starts. It reads pickles, and writes lines of JSON."""

    def __init__(self, setup: Setup, *, shared: bool) -> None:
        """Blocks until the Feedbacks are imported. Raises InvalidFeedback.

        A `shared` process makes many calls at once, on threads. Any other makes one at a time, on its main thread.
        """
        self._socket, theirs = socket.socketpair()
        self._unread = bytearray()
        self._readable = selectors.PollSelector()
        self._readable.register(self._socket, selectors.EVENT_READ)
        program = (sys.executable, "-P", "-u", "-m", f"{__package__}.serving", str(theirs.fileno()))
        try:
            with theirs:
                self._child = subprocess.Popen(
                    program, stdin=subprocess.DEVNULL, pass_fds=[theirs.fileno()], process_group=0
                )
            self._watcher = subprocess.Popen(_WATCHER, stdin=subprocess.PIPE, process_group=self._child.pid)
        except OSError as error:
            self._socket.close()
            raise InvalidFeedback(f"No process can be started for the judges: {error.strerror}.") from None
        self._usage = psutil.Process(self._child.pid)
        self.send((setup, shared))
        try:
            late = {"error": f"The modules in [evaluations] did not import within {_START_SECONDS} s."}
            [opening, *_] = self.receive(_START_SECONDS) or [late]
        except Ended as how:
            raise InvalidFeedback(f"The process that imported the modules in [evaluations] {how}.") from None
        if "error" in opening:
            self.kill()
            raise InvalidFeedback(opening["error"])
        self.outlines: list[dict[str, Any]] = opening["feedbacks"]

    @property
    def alive(self) -> bool:
        return self._child.poll() is None

    def send(self, *messages: object) -> None:
        """Blocks while the process does not read. If it has ended, `receive` says so."""
        with suppress(OSError):
            self._socket.sendall(b"".join(map(pickle.dumps, messages)))

    def receive(self, timeout_seconds: float) -> list[Any]:
        """The messages that have come, or none if none comes in time. Raises Ended."""
        deadline = time.monotonic() + timeout_seconds
        while self._readable.select(max(0, deadline - time.monotonic())):
            received = b""
            with suppress(OSError):
                received = self._socket.recv(1 << 18)
            if not received:
                raise self._ended()
            self._unread += received
            if b"\n" in received:
                *lines, self._unread = self._unread.split(b"\n")
                return [loads(bytes(line)) for line in lines]
        if not self.alive:  # A process that it forked may keep the socket open.
            raise self._ended()
        return []

    def cpu_seconds(self) -> float:
        with suppress(psutil.Error):
            return float(sum(self._usage.cpu_times()[:2]))
        return 0.0

    def busiest_thread(self) -> int | None:
        """The system's id of the thread that computes most, from watching for a moment. macOS does not say."""
        with suppress(psutil.Error):
            before = {thread.id: thread.user_time + thread.system_time for thread in self._usage.threads()}
            time.sleep(0.2)
            used = {t.id: t.user_time + t.system_time - before.get(t.id, 0) for t in self._usage.threads()}
            if any(used.values()):
                return int(max(used, key=used.__getitem__))
        return None

    def kill(self) -> int:
        """End it, and all that it started. Returns its exit status."""
        if self._watcher.returncode is None:
            with suppress(ProcessLookupError, PermissionError):  # All of the group may have ended already.
                os.killpg(self._child.pid, signal.SIGKILL)
            self._watcher.communicate()
            self._socket.close()
        return self._child.wait()

    def _ended(self) -> Ended:
        with suppress(subprocess.TimeoutExpired):  # Its socket closes a moment before it has an exit status.
            self._child.wait(1)
        if (status := self.kill()) < 0:
            return Ended(f"was ended by signal {-status} ({signal.strsignal(-status)})")
        return Ended(f"exited with {status}")
