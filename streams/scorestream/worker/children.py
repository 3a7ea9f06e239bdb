"""The parent of `worker --processes`, which keeps its children running and answers the probes for them all."""

import logging
import subprocess
import sys
import threading
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import partial
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import NamedTuple

from prometheus_client.core import CounterMetricFamily, Metric

from scorestream.runtime.health import Health, Loops
from scorestream.worker.probes import Findings
from scorestream.worker.process import STOP_SECONDS
from scorestream_client.errors import ScorestreamError
from scorestream_client.settings import Settings

log = logging.getLogger("scorestream")

_ANSWER_SECONDS = 2
_LOOK_SECONDS = 0.2
_SETTLED_SECONDS = 60
"""Once a child has run for this long, its earlier crashes no longer count against it."""
_MOST_DEATHS = 3
"""`/healthz` fails once a child has ended this many times in a row, each time before it had settled."""
_LONGEST_PAUSE_SECONDS = 30


class Orders(NamedTuple):
    """What a child is told. It reads no settings itself, so one that starts again agrees with the others."""

    number: int
    settings: Settings
    evaluates: bool
    json_logs: bool
    path: list[str]


class Children:
    def __init__(self, count: int, settings: Settings, *, evaluates: bool, json_logs: bool) -> None:
        self._all = [_Child(Orders(number, settings, evaluates, json_logs, sys.path)) for number in range(1, count + 1)]
        self._asking = threading.Lock()

    def loops(self, health: Health) -> Loops:
        return {f"process {child.number}": partial(child.keep_running, health) for child in self._all}

    def findings(self) -> Findings:
        """Blocks for two seconds at most, after any call before it."""
        with self._asking:
            for child in self._all:
                child.ask()
            deadline = time.monotonic() + _ANSWER_SECONDS
            found = {child.number: child.findings(deadline) for child in self._all}
        restarts = CounterMetricFamily("scorestream_restarts", "Times that the process was started again.")
        for child in self._all:
            restarts.add_sample("scorestream_restarts_total", {"process": str(child.number)}, child.restarts)
        return Findings(
            " ".join(f"Process {number}: {its.unhealthy}" for number, its in found.items() if its.unhealthy),
            " ".join(f"Process {number}: {its.unready}" for number, its in found.items() if its.unready),
            [restarts, *_labelled(found)],
        )


def _labelled(found: Mapping[int, Findings]) -> Iterable[Metric]:
    """Label each child's metrics. A sum would fall when one child restarts, which Prometheus reads as a full reset."""
    families: dict[str, Metric] = {}
    for number, its in found.items():
        for metric in its.metrics:
            family = families.setdefault(metric.name, Metric(metric.name, metric.documentation, metric.type))
            family.samples += (one._replace(labels=one.labels | {"process": str(number)}) for one in metric.samples)
    return families.values()


class _Child:
    """One of the numbered workers. Whenever its process ends, a new process is started under the same number."""

    def __init__(self, orders: Orders) -> None:
        self.number, self._orders = orders.number, orders
        self.restarts = self._deaths = 0
        self._started_at = 0.0
        self._has_worked = False
        self._working: Connection | None = None
        """The connection to the process, from when it has made its loops until it ends."""
        self._asked: Connection | None = None
        """The connection on which the process was asked for its findings, until it answers."""

    def keep_running(self, health: Health) -> None:
        """Blocks until the worker stops. Raises ScorestreamError if the first process cannot start."""
        while True:
            how = self._run(health)
            if health.stopping.wait(_LOOK_SECONDS):  # A service manager may signal every process at once.
                return
            if not self._has_worked:
                raise ScorestreamError(f"Process {self.number} could not start. {how}")
            self._deaths = self._recent_deaths() + 1
            pause_seconds = min(2 ** (self._deaths - 1), _LONGEST_PAUSE_SECONDS)
            log.error("Process %d has ended, and starts again in %d s. %s", self.number, pause_seconds, how)
            self._started_at = time.monotonic()
            if health.stopping.wait(pause_seconds):
                return
            self.restarts += 1

    def _recent_deaths(self) -> int:
        return self._deaths if time.monotonic() - self._started_at < _SETTLED_SECONDS else 0

    def _run(self, health: Health) -> str:
        """Run one process to its end, and say how it ended."""
        ours, theirs = Pipe()
        with theirs:
            program = (sys.executable, "-P", "-m", f"{__package__}.child", str(theirs.fileno()))
            # The child has its own process group, so that a Ctrl-C reaches only the parent, which then stops it.
            process = subprocess.Popen(program, stdin=subprocess.DEVNULL, pass_fds=[theirs.fileno()], process_group=0)
        self._started_at, refusal = time.monotonic(), None
        with suppress(EOFError, OSError):
            ours.send(self._orders)
            while not ours.poll(_LOOK_SECONDS) and process.poll() is None and not health.stopping.is_set():
                pass
            if ours.poll() and (refusal := ours.recv()) is None:
                self._working, self._has_worked = ours, True
        while process.poll() is None and not health.stopping.wait(_LOOK_SECONDS):
            pass
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(STOP_SECONDS - 1)
        process.kill()
        status, self._working = process.wait(), None
        return refusal or (f"Signal {-status} ended it." if status < 0 else f"It exited with status {status}.")

    def ask(self) -> None:
        """A process that owes an answer is not asked again, so that questions cannot pile up on a frozen one."""
        working = self._working
        with suppress(EOFError, OSError):
            if working is not None and (self._asked is not working or working.poll()):
                if self._asked is working:
                    working.recv()
                working.send(None)
        self._asked = working

    def findings(self, deadline: float) -> Findings:
        """The answer to `ask`."""
        deaths = self._recent_deaths()
        dying = f"It has ended {deaths} times in a row." if deaths >= _MOST_DEATHS else ""
        with suppress(EOFError, OSError):
            if (asked := self._asked) is not None:
                if not asked.poll(max(0, deadline - time.monotonic())):
                    return Findings("It does not answer.", "It does not answer.", [])
                self._asked = None
                found: Findings = asked.recv()
                return Findings(found.unhealthy or dying, found.unready, found.metrics)
        return Findings(dying, "It is starting.", [])
