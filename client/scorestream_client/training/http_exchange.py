"""Getting rewards from `scorestream serve`, with only the standard library's HTTP."""

import threading
import time
from http.client import HTTPException
from typing import Any, NamedTuple
from urllib.parse import quote, urlsplit

from scorestream_client.errors import InvalidEvent, SettingsError, Unavailable
from scorestream_client.json_bytes import loads
from scorestream_client.plain_http import Http
from scorestream_client.training.calls import Exchange, PendingCall, Trace, log
from scorestream_schemas import Reward

_LANES = 8
"""How many requests may be open at once. Each has a thread."""
_LINGER_SECONDS = 0.001
"""How long the first lane waits for more calls to share its request. Each further lane waits twice as long."""
_BATCH_BYTES = 4_000_000
_BATCH_OUTCOMES = 1_000
_SHORTEST_WAIT_SECONDS, _LONGEST_WAIT_SECONDS = 2.0, 10.0
"""The server holds a request for as long as its calls have waited, within these bounds. Its reply then says why a judge
waits, and the outcomes without a reward are sent again. A proxy allows much longer."""
_REPLY_SECONDS = 20
"""How much longer than that a reply may take."""
_RETRY_SECONDS = 0.5


class RewardServer:
    """An address and a key. Neither its text nor its errors show the key."""

    def __init__(self, url: str, key: str | None) -> None:
        """Raises SettingsError."""
        self.url, key = url.strip().rstrip("/"), (key or "").strip()
        try:
            parts = urlsplit(self.url)
            is_plain = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            is_plain = False
        if not is_plain or any(mark in self.url for mark in "@?# "):
            raise SettingsError(
                "Give RewardFunction's url, or SCORESTREAM_URL, as the address of `scorestream serve` and nothing "
                "else, such as https://scores.example.com."
            )
        if not (key.isascii() and key.isprintable()):
            raise SettingsError(
                "Give RewardFunction's key, or SCORESTREAM_KEY, as `scorestream keys create` prints it."
            )
        self.headers = {"Content-Type": "application/json", "User-Agent": "scorestream-client"}
        self.headers |= {"Authorization": f"Bearer {key}"} if key else {}


class _Owed(NamedTuple):
    """One reward that a call waits for."""

    call: PendingCall
    trace: Trace

    @property
    def outcome(self) -> bytes:
        return self.call.messages[self.trace].value


class HttpExchange(Exchange):
    """The outcomes of calls that come together go in one request. The route is idempotent, so any may be repeated."""

    def __init__(self, server: RewardServer) -> None:
        self._server, self._http = server, Http(server.url)
        self._lock = threading.Lock()
        self._queue: list[_Owed] = []
        self._lanes = 0
        self._is_lingering = False
        self._batch_bytes = _BATCH_BYTES
        self._has_answered = False
        """Whether the server has ever answered. Until it has, silence is more likely a wrong address than an outage."""
        self._told: set[str] = set()
        """Why judges wait, as logged since the last time that no call waited."""
        self._is_accepted = False
        """Whether the server has ever taken our key."""

    def submit(self, call: PendingCall) -> None:
        with self._lock:
            self._queue += (_Owed(call, trace) for trace in call.messages)
            self._add_lane()

    def close(self) -> None:
        """Each connection has ended with its request."""

    def _add_lane(self) -> None:
        """Call it with the lock held."""
        if self._queue and not self._is_lingering and self._lanes < _LANES:
            linger_seconds = _LINGER_SECONDS * 2**self._lanes
            threading.Thread(target=self._run, args=[linger_seconds], name="scorestream-rewards", daemon=True).start()
            self._is_lingering, self._lanes = True, self._lanes + 1

    def _run(self, linger_seconds: float) -> None:
        time.sleep(linger_seconds)
        with self._lock:
            self._is_lingering = False
        while batch := self._take_batch():
            try:
                left, why = self._ask(batch)
            except BaseException as error:
                for owed in batch:
                    owed.call.fail(error)
                continue
            calls = {owed.call for owed in left}
            for call in calls:
                if time.monotonic() >= call.deadline:
                    call.time_out(why)
            self._remind([call for call in calls if not call.future.done()], why)
            with self._lock:
                self._queue[:0] = left

    def _take_batch(self) -> list[_Owed]:
        """The first outcomes of one tenant that fit in a request, each trace once. With none, the lane must end."""
        with self._lock:
            queue, self._queue = [owed for owed in self._queue if not owed.call.future.done()], []
            batch: dict[Trace, _Owed] = {}
            room_bytes = self._batch_bytes
            for owed in queue:
                fits = not batch or (len(owed.outcome) < room_bytes and len(batch) < _BATCH_OUTCOMES)
                if fits and owed.trace[0] == queue[0].trace[0] and owed.trace not in batch:
                    batch[owed.trace] = owed
                    room_bytes -= len(owed.outcome) + 1
                else:
                    self._queue.append(owed)
            self._lanes -= not batch
            if not self._lanes:
                self._told.clear()
            self._add_lane()
            return list(batch.values())

    def _ask(self, batch: list[_Owed]) -> tuple[list[_Owed], str]:
        """Give the calls the rewards that come. Returns what is still owed, and why. Raises what fails them all."""
        at = f"The server at {self._server.url}"
        # The first request is empty. A server that refuses a large one unread would only seem not to answer.
        is_first = not self._is_accepted
        try:
            status, reply = self._post(batch, is_empty=is_first)
        except (OSError, HTTPException) as error:
            why = f"{at} does not answer ({getattr(error, 'reason', error)}): check it, and SCORESTREAM_URL."
            if not self._has_answered:
                raise Unavailable(why) from None
            time.sleep(_RETRY_SECONDS)
            return batch, why
        self._has_answered = True
        if is_first and reply == []:
            self._is_accepted = True
            return self._ask(batch)
        fields = reply if isinstance(reply, dict) else {}
        rewards, detail = reply if status == 200 else fields.get("rewards"), fields.get("detail") or ""
        if isinstance(rewards, list):
            self._tell(fields.get("waiting_judges") or [])
            return _give(batch, rewards), str(detail)
        if isinstance(detail, list):
            return _refuse(batch, detail), f"{at} refused another call's outcome."
        why = f"{at} answered {status}. {detail}".strip()
        if status in (408, 429) or status >= 500:
            time.sleep(_RETRY_SECONDS)
        elif status == 413 and len(batch) > 1:  # A proxy has a lower limit than the server's.
            self._batch_bytes = sum(len(owed.outcome) for owed in batch) // 2
        else:
            raise SettingsError(f"{why} {_advice(status, batch[0].trace[0])}")
        return batch, why

    def _tell(self, reasons: list[str]) -> None:
        with self._lock:
            new = [reason for reason in reasons if reason not in self._told]
            self._told.update(new)
        for reason in new:
            log.warning("%s", reason)

    def _post(self, batch: list[_Owed], is_empty: bool) -> tuple[int, Any]:
        """The reply's status, and its JSON if it has any."""
        now, first = time.monotonic(), min((owed.call for owed in batch), key=lambda call: call.deadline)
        wait_seconds = min(max(now - first.began_at, _SHORTEST_WAIT_SECONDS), _LONGEST_WAIT_SECONDS)
        wait_seconds = max(0.0, min(wait_seconds, first.deadline - now))
        # The caller checks the set-up itself, since it remembers its earlier batches and the server does not.
        query = f"check_setup=false&timeout_seconds={wait_seconds:.3f}"
        url = f"{self._server.url}/v1/tenants/{quote(batch[0].trace[0], safe='')}/rewards?{query}"
        outcomes = b"[]" if is_empty else b"[%s]" % b",".join(owed.outcome for owed in batch)
        status, body, *_ = self._http.send(url, outcomes, self._server.headers, wait_seconds + _REPLY_SECONDS)
        try:
            return status, loads(body)
        except ValueError:
            return status, None


def _give(batch: list[_Owed], rewards: list[Any]) -> list[_Owed]:
    """Returns what is still owed, for which the reply has null."""
    left = []
    for owed, reward in zip(batch, rewards, strict=True):
        if reward is None:
            left.append(owed)
        else:
            owed.call.give(Reward.model_validate(reward))
    return left


def _refuse(batch: list[_Owed], faults: list[dict[str, Any]]) -> list[_Owed]:
    """Fail the calls whose outcomes are at fault, and return the other calls' outcomes, which were not taken."""
    for fault in faults:
        index = fault["loc"][1] if len(fault["loc"]) > 1 else None
        for owed in [batch[index]] if isinstance(index, int) else batch:
            owed.call.fail(InvalidEvent(fault["msg"]))
    return [owed for owed in batch if not owed.call.future.done()]


def _advice(status: int, tenant_id: str) -> str:
    if status in (401, 403):
        return (
            f"Set SCORESTREAM_KEY, or key=, to a write key of the tenant {tenant_id!r}, or name the key's own tenant "
            "in SCORESTREAM_TENANT, or tenant_id=."
        )
    if status == 413:
        return "Let the proxy in front of it take bodies of up to 10 MB."
    return "Check that SCORESTREAM_URL, or url=, is the address of `scorestream serve`, of release 0.3 or later."
