"""Telling an outage behind a judge from the judge's own error. It knows the HTTP libraries only by their names."""

import errno
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from traceback import walk_tb
from types import FrameType
from typing import Any, NamedTuple

from scorestream.dates import seconds_to_wait

LONGEST_RETRY_AFTER_SECONDS = 3_600
_PASSING_STATUSES = {401, 402, 403, 408, 429, *range(500, 600)}
"""A bad key or an unpaid bill is no more the judged agent's doing than an overloaded server is."""
_CONNECTION_ERRORS = {
    *("ConnectionError", "gaierror", "SSLError", "URLError", "IncompleteRead"),  # The standard library's, and urllib's.
    *("ReadTimeout", "ChunkedEncodingError", "MaxRetryError", "ProtocolError"),  # Those of requests and urllib3.
    *("TransportError", "ClientConnectionError", "ClientPayloadError"),  # Those of httpx and aiohttp.
    *("APIConnectionError", "RateLimitError"),  # Those of the providers' SDKs.
}
_ALSO_OFF_THE_NETWORK = {"TimeoutError", "CancelledError", "BrokenPipeError"}
"""An alarm or a child process raises these too, so they count only if they come from a network library."""
_NO_ROUTE = (errno.ENETDOWN, errno.ENETUNREACH, errno.EHOSTUNREACH, errno.ETIMEDOUT)
_NETWORK_MODULES = tuple(
    f"{name}."
    for name in (
        *("socket", "ssl", "http.client", "asyncio.streams", "urllib3", "aiohttp", "grpc"),
        *("httpcore", "httpx", "httpcore2", "httpx2"),
    )
)


class Unanswered(Exception):
    """A ready-made judge met an outage that the judged text may have caused. The message is safe to show."""


class ProviderFault(NamedTuple):
    why: str
    """A sentence for operators. It quotes nothing of the error's message, which may hold a key or a user's text."""
    retry_after_seconds: float = 0.0


def provider_fault(error: BaseException) -> ProviderFault | None:
    """The outage that the error, or one that led to it, stands for. None if the error is the judge's own."""
    if isinstance(error, Unanswered):
        return ProviderFault(str(error))
    for one in _with_causes(error):
        kind, kinds = type(one).__name__, {parent.__name__ for parent in type(one).__mro__}
        status, asked = _status(one), retry_after_seconds(one)
        if status in _PASSING_STATUSES:
            return ProviderFault(f"The judge's provider answered {status} ({kind}).", asked or 0.0)
        if asked is not None:
            return ProviderFault(f"The judge's provider asked it to wait ({kind}).", asked)
        if status is not None:
            return None
        if kinds & _ALSO_OFF_THE_NETWORK:
            frames = (frame for frame, _ in walk_tb(one.__traceback__))
            unreachable = one.args == ("timed out",) or is_on_the_network(frames)  # A socket says just that.
        else:
            unreachable = bool(kinds & _CONNECTION_ERRORS)
        if unreachable or (isinstance(one, OSError) and one.errno in _NO_ROUTE):
            return ProviderFault(f"The judge cannot reach its provider ({kind}).")
    return None


def is_on_the_network(frames: Iterable[FrameType]) -> bool:
    """Whether any of a call's frames is in a library that talks to a server."""
    return any(f"{frame.f_globals.get('__name__')}.".startswith(_NETWORK_MODULES) for frame in frames)


def _with_causes(error: BaseException) -> Iterator[BaseException]:
    left: list[BaseException | None] = [error]
    seen: set[int] = set()
    while left:
        if (one := left.pop()) is not None and id(one) not in seen:
            seen.add(id(one))
            yield one
            left += [one.__cause__ or one.__context__, *(one.exceptions if isinstance(one, BaseExceptionGroup) else ())]


def _attributes(error: BaseException, *names: str) -> Iterator[Any]:
    """The attributes by these names of the error, and then of its `response`."""
    for of_response in (False, True):
        for name in names:
            with suppress(Exception):  # A library's property may raise anything.
                yield getattr(error.response if of_response else error, name)  # type: ignore[attr-defined]


def _status(error: BaseException) -> int | None:
    found = _attributes(error, "status_code", "status", "http_status", "code")
    return next((int(code) for code in found if isinstance(code, int) and 400 <= code < 600), None)


def retry_after_seconds(error: BaseException) -> float | None:
    """`Retry-After` holds seconds or a date."""
    given = list(_attributes(error, "retry_after"))
    for headers in _attributes(error, "headers"):
        with suppress(Exception):
            given += [value for name, value in headers.items() if name.lower() == "retry-after"]
    for value in given:
        if (seconds := seconds_to_wait(str(value), datetime.now(UTC))) is not None:
            return min(seconds, LONGEST_RETRY_AFTER_SECONDS)
    return None
