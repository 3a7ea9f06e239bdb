"""Awaiting async judges, without letting one that blocks its event loop hold up the others."""

import asyncio
import logging
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, wait

from scorestream.evaluations.awaiting import start_loop

log = logging.getLogger("scorestream")

_PATIENCE_SECONDS = 1.0


class JudgeLoops:
    """Judges share one loop, as they may share a client. If a judge blocks it, the others move to a new loop."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._shared: asyncio.AbstractEventLoop | None = None
        self._own_loops: dict[str, asyncio.AbstractEventLoop] = {}
        self._names: dict[asyncio.Task[object] | None, str] = {}
        self._tasks: dict[Awaitable[object], asyncio.Task[object] | None] = {}
        """The task of each call that has begun."""

    def wait(self, name: str, awaitable: Awaitable[object], is_wanted: Callable[[], bool]) -> object:
        """Blocks. Within a second of `is_wanted` turning false, it cancels the call and raises TimeoutError."""
        taken = threading.Lock()
        answer: Future[object] = Future()

        async def run() -> None:
            if not taken.acquire(blocking=False):
                return  # Another loop got to it first.
            task = asyncio.current_task()
            self._names[task], self._tasks[awaitable] = name, task
            try:
                answer.set_result(await awaitable)
            except BaseException as error:  # SystemExit would end the loop.
                answer.set_exception(error)
            finally:
                del self._names[task]
                self._tasks.pop(awaitable, None)

        offers: dict[asyncio.AbstractEventLoop, Future[None]] = {}
        try:
            while is_wanted():
                if not taken.locked() and (loop := self._loop(name)) not in offers:
                    offers[loop] = asyncio.run_coroutine_threadsafe(run(), loop)
                if wait([answer], _PATIENCE_SECONDS).done:
                    return answer.result()
                if not taken.locked():
                    self._isolate_blocker(loop)
            raise TimeoutError
        finally:
            taken.acquire(blocking=False)
            for offer in offers.values():
                offer.cancel()

    def is_held_up(self, awaitable: Awaitable[object]) -> bool:
        """Whether the call could not begin, or another call has its loop now."""
        task = self._tasks.get(awaitable)
        return task is None or asyncio.current_task(task.get_loop()) not in (None, task)

    def _loop(self, name: str) -> asyncio.AbstractEventLoop:
        with self._lock:
            self._shared = self._shared or start_loop()
            return self._own_loops.get(name, self._shared)

    def _isolate_blocker(self, loop: asyncio.AbstractEventLoop) -> None:
        """A call could not begin, so the judge now running on the loop is blocking it."""
        with self._lock:
            name = self._names.get(asyncio.current_task(loop))
            if loop is self._shared and name is not None and name not in self._own_loops:
                log.warning("The async Feedback %r blocks its event loop: make it a plain function, or await.", name)
                self._own_loops[name], self._shared = loop, None
