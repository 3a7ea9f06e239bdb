"""The agent under test: a function in this process, or a service. Each is called on a thread of its own."""

import asyncio
import importlib
import inspect
import os
import sys
import threading
from collections.abc import AsyncGenerator, Callable, Generator, Mapping
from concurrent.futures import Future
from copy import deepcopy
from operator import attrgetter
from pathlib import Path
from typing import Any, Protocol
from urllib.parse import urlsplit

from scorestream.evaluations.awaiting import start_loop
from scorestream.experiments.tasks import Task
from scorestream.experiments.tracing import Tracing, traceparent
from scorestream_client.errors import ScorestreamError
from scorestream_client.json_bytes import dumps, loads
from scorestream_client.plain_http import Http
from scorestream_client.trimming import cut_text, plain_text

_STUCK_SECONDS = 1
_EXCERPT_BYTES = 500


class Agent(Protocol):
    calls_interfere: bool
    """Whether one call has been seen to hold up the others."""

    def __call__(self, task: Task, trace_id: str, timeout_seconds: float) -> object:
        """Blocks, perhaps for ever, and raises whatever the agent does."""

    def flush(self) -> None:
        """Have the spans of the finished calls sent, where we can. It blocks for a few seconds at most."""

    def recover(self) -> None:
        """Is called after a time-out and before the next call, which the hung one must not hold up."""


class Function:
    """Raises ScorestreamError if `target`, which is `module:function` or `path.py:function`, cannot be loaded."""

    calls_interfere = False

    def __init__(self, target: str, run: str) -> None:
        self._tracing = Tracing(run)  # The module may set its tracer up as it is imported.
        self._function = _load(target)
        self._loop: asyncio.AbstractEventLoop | None = None
        self._lock = threading.Lock()

    def __call__(self, task: Task, trace_id: str, timeout_seconds: float) -> object:
        with self._tracing.inside(trace_id):
            returned = self._function(deepcopy(task.input))
            if inspect.isawaitable(returned) or isinstance(returned, AsyncGenerator):
                returned = self._awaited(returned, timeout_seconds)
            return _joined(list(returned)) if isinstance(returned, Generator) else returned

    def flush(self) -> None:
        self._tracing.flush()

    def recover(self) -> None:
        """An async function that blocks has stopped the loop for every call, so the loop is replaced."""
        if self._loop:
            answered = threading.Event()
            self._loop.call_soon_threadsafe(answered.set)
            if not answered.wait(_STUCK_SECONDS):
                self._loop, self.calls_interfere = None, True

    def _awaited(self, returned: Any, timeout_seconds: float) -> object:
        """All calls share a loop, since an async client is tied to one."""

        async def finish() -> object:
            try:
                value = await returned if inspect.isawaitable(returned) else returned
                return _joined([part async for part in value]) if isinstance(value, AsyncGenerator) else value
            except SystemExit as error:  # It would end the loop.
                raise RuntimeError(f"The agent exited with {error.code!r}.") from None

        with self._lock:
            loop = self._loop = self._loop or start_loop()
        future = asyncio.run_coroutine_threadsafe(finish(), loop)
        try:
            return future.result(timeout_seconds)
        finally:
            future.cancel()


def _joined(parts: list[Any]) -> object:
    """A streamed answer."""
    return "".join(parts) if all(isinstance(part, str) for part in parts) else parts


def _load(target: str) -> Callable[[Any], object]:
    name, _, attribute = target.rpartition(":")
    if not (name and attribute):
        raise ScorestreamError("Give --call a module and a function, such as my_agent:answer.")
    sys.path.insert(0, os.getcwd())
    if name.endswith(".py"):
        sys.path.insert(0, str(Path(name).absolute().parent))
        name = Path(name).stem
    try:
        function: Callable[[Any], object] = attrgetter(attribute)(importlib.import_module(name))
    except (Exception, SystemExit) as error:
        raise ScorestreamError(f"Cannot load {target}: {type(error).__name__}: {plain_text(error)}") from None
    try:
        inspect.signature(function).bind(None)
    except TypeError:
        raise ScorestreamError(f"{target} must be a function of one argument, the task's input.") from None
    except ValueError:  # A function that is written in C may have no signature.
        pass
    return function


class ServiceError(Exception):
    """The agent's service did not answer with a status of 2xx."""


class Service:
    """Raises ScorestreamError if the address is not one of HTTP."""

    calls_interfere = False

    def __init__(self, url: str) -> None:
        try:
            parts = urlsplit(url)
            is_plain = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not parts.username
        except ValueError:
            is_plain = False
        if not (is_plain and url.isascii() and url.isprintable() and " " not in url):
            raise ScorestreamError(
                "Give --url an address such as http://127.0.0.1:9000/answer, with no password in it."
            )
        self._url, self._http = url, Http(url)

    def __call__(self, task: Task, trace_id: str, timeout_seconds: float) -> object:
        headers = {"Content-Type": "application/json", "traceparent": traceparent(trace_id)}
        reply = self._http.send(self._url, dumps(task._asdict()), headers, timeout_seconds, is_limited=True)
        text = reply.body.decode(reply.charset, errors="replace")
        if not 200 <= reply.status < 300:
            raise ServiceError(f"It answered {reply.status}. {cut_text(text, _EXCERPT_BYTES)}".strip())
        try:
            found = loads(text)
        except ValueError:
            return text
        return found if reply.is_json or isinstance(found, Mapping) else text

    def flush(self) -> None:
        """The service sends its spans when it will."""

    def recover(self) -> None:
        """Each call has its own connection."""


def call_in_thread(call: Callable[[], Any]) -> Future[Any]:
    """Python cannot end a thread, so one that hangs is left behind, and does not hold up the process's exit."""
    future: Future[Any] = Future()

    def run() -> None:
        try:
            future.set_result(call())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, name="scorestream-try", daemon=True).start()
    return future
