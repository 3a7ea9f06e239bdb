"""Where an experiment's outcomes go, and its report comes from: `scorestream serve`, or Kafka and Postgres."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from http.client import HTTPException
from typing import Any, Protocol, cast
from urllib.parse import quote, urlencode

from scorestream.kafka.publisher import Publisher
from scorestream.postgres.database import database
from scorestream.reports.tenants import one_tenant
from scorestream.runs.comparison import RunTasksQuery, RunTasksReply, compare_tasks
from scorestream_client.errors import ScorestreamError, SettingsError, Unavailable
from scorestream_client.json_bytes import loads
from scorestream_client.kafka.topics import Outgoing
from scorestream_client.plain_http import Http
from scorestream_client.query_errors import NotFound, QueryError
from scorestream_client.settings import Settings, read_variable
from scorestream_client.training.http_exchange import RewardServer

_DEFAULT_TENANT = "default"
_REPLY_SECONDS = 60
_PATIENCE_SECONDS = 30
"""How long a server that has answered before may be away."""
_BATCH_BYTES = 900_000  # A proxy often takes no more than 1 MB.


class Stack(Protocol):
    """Both methods block, and raise ScorestreamError."""

    tenant_id: str

    def publish(self, messages: Sequence[Outgoing]) -> None: ...

    def compare(self, query: RunTasksQuery) -> RunTasksReply:
        """Raises NotFound for a run that is not stored."""


def open_stack(settings: Settings, tenant_id: str | None) -> Stack:
    """It checks what it can, so that no agent is paid to answer into the void. Raises ScorestreamError."""
    tenant_id = tenant_id or read_variable("SCORESTREAM_TENANT")
    url = read_variable("SCORESTREAM_URL")
    return _Served(url, tenant_id or _DEFAULT_TENANT) if url else _Direct(settings, tenant_id)


class _Direct:
    def __init__(self, settings: Settings, tenant_id: str | None) -> None:
        self._settings, self._publisher = settings, Publisher(settings)
        self._publisher.connect()
        with database(settings) as connection, suppress(QueryError, NotFound):
            tenant_id = one_tenant(connection, tenant_id)
        self.tenant_id = tenant_id or _DEFAULT_TENANT

    def publish(self, messages: Sequence[Outgoing]) -> None:
        self._publisher.deliver(messages)

    def compare(self, query: RunTasksQuery) -> RunTasksReply:
        with database(self._settings) as connection:
            return compare_tasks(connection, self.tenant_id, query)


class _Served:
    def __init__(self, url: str, tenant_id: str) -> None:
        self.tenant_id, key = tenant_id, read_variable("SCORESTREAM_KEY")
        try:
            self._writer = RewardServer(url, key)
            self._reader = RewardServer(url, read_variable("SCORESTREAM_READ_KEY") or key)
        except SettingsError:
            raise SettingsError(
                "Give SCORESTREAM_URL as the address of `scorestream serve` and nothing else, and each key as "
                "`scorestream keys create` prints it."
            ) from None
        self._http, self._has_answered = Http(self._writer.url), False
        self._ask("outcomes", b"[]")
        self._ask("runs?limit=1")

    def publish(self, messages: Sequence[Outgoing]) -> None:
        for batch in _batches([message.value for message in messages]):
            self._ask("outcomes", b"[%s]" % b",".join(batch))

    def compare(self, query: RunTasksQuery) -> RunTasksReply:
        return cast(RunTasksReply, self._ask(f"run-tasks?{urlencode(query.model_dump(exclude_none=True))}"))

    def _ask(self, path: str, body: bytes | None = None) -> Any:
        """Each outcome has its timestamp, so a request may be repeated."""
        server, deadline = self._reader if body is None else self._writer, time.monotonic() + _PATIENCE_SECONDS
        url, at = f"{server.url}/v1/tenants/{quote(self.tenant_id, safe='')}/{path}", f"The server at {server.url}"
        while True:
            try:
                reply = self._http.send(url, body, server.headers, _REPLY_SECONDS)
                found = loads(reply.body) if reply.is_json else None
            except (OSError, HTTPException, ValueError) as error:
                why = f"{at} does not answer ({getattr(error, 'reason', error)}): check it, and SCORESTREAM_URL."
            else:
                self._has_answered = True
                if reply.status < 300 and found is not None:
                    return found
                detail = _detail(found)
                why = f"{at} answered {reply.status}. {detail}".strip()
                if reply.status == 404 and detail.startswith("There is no run"):
                    raise NotFound(detail)
                if reply.status not in (408, 429) and reply.status < 500:
                    raise ScorestreamError(f"{why} {self._advice(reply.status, body is None)}".strip())
            if not self._has_answered or time.monotonic() > deadline:
                raise Unavailable(why)
            time.sleep(0.5)

    def _advice(self, status: int, is_reading: bool) -> str:
        if status in (401, 403):
            variable, role = ("SCORESTREAM_READ_KEY", "read") if is_reading else ("SCORESTREAM_KEY", "write")
            return (
                f"Set {variable} to a {role} key of the tenant {self.tenant_id!r}, or name the key's own in --tenant."
            )
        return "" if status in (413, 422) else "Check that SCORESTREAM_URL names `scorestream serve`, 0.3 or later."


def _detail(found: Any) -> str:
    detail = found.get("detail", "") if isinstance(found, dict) else ""
    return "; ".join(str(fault.get("msg")) for fault in detail) if isinstance(detail, list) else str(detail)


def _batches(values: list[bytes]) -> Iterator[list[bytes]]:
    batch: list[bytes] = []
    size_bytes = 0
    for value in values:
        if batch and size_bytes + len(value) > _BATCH_BYTES:
            yield batch
            batch, size_bytes = [], 0
        batch.append(value)
        size_bytes += len(value) + 1
    if batch:
        yield batch
