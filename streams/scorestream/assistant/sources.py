"""Where a tool's report comes from: the database, or `scorestream serve`. Both block, and give the API's JSON."""

from collections.abc import Callable
from http.client import HTTPException
from typing import Any
from urllib.parse import quote, urlencode

import orjson

from scorestream.assistant.tools import Tool
from scorestream.postgres.database import database, snapshot
from scorestream.reports.tenants import one_tenant
from scorestream_client.errors import ScorestreamError, SettingsError, Unavailable
from scorestream_client.json_bytes import dumps, loads
from scorestream_client.plain_http import Http
from scorestream_client.query_errors import QueryError
from scorestream_client.settings import load_settings
from scorestream_client.training.http_exchange import RewardServer

Source = Callable[[Tool, dict[str, Any]], Any]
"""Gives a tool's reply to its typed arguments. Raises ScorestreamError."""

_REPLY_SECONDS = 60


def from_database(tenant_id: str | None) -> Source:
    """Each call reads the settings again, since the local stack may start after the assistant, or on another port."""

    def ask(tool: Tool, typed: dict[str, Any]) -> Any:
        with database(load_settings()) as connection, snapshot(connection):
            try:
                tenant = one_tenant(connection, tenant_id)
            except QueryError as error:
                raise SettingsError(error.worded(lambda name: f"`scorestream mcp --{name}`")) from None
            return loads(dumps(tool.report(connection, tenant, tool.query.read(typed)), orjson.OPT_UTC_Z))

    return ask


def from_server(url: str, key: str | None, tenant_id: str) -> Source:
    """Raises SettingsError."""
    try:
        server = RewardServer(url, key)
    except SettingsError:
        raise SettingsError(
            "Give --url as the address of `scorestream serve` and nothing else, such as https://scores.example.com, "
            "and the key as `scorestream keys create` prints it."
        ) from None
    http = Http(server.url)

    def ask(tool: Tool, typed: dict[str, Any]) -> Any:
        address = f"{server.url}/v1/tenants/{quote(tenant_id, safe='')}/{tool.route}?{urlencode(typed, doseq=True)}"
        try:
            status, body, *_ = http.send(address, None, server.headers, _REPLY_SECONDS)
        except (OSError, HTTPException) as error:
            raise Unavailable(f"{server.url} does not answer ({getattr(error, 'reason', error)}).") from None
        try:
            found = loads(body)
            if status == 200:
                return found
            detail = found["detail"]
            words = detail if isinstance(detail, str) else " ".join(fault["msg"] for fault in detail)
        except (ValueError, LookupError, TypeError):
            words = f"{server.url} answered {status}, but not as `scorestream serve` does: check the address."
        if status in (401, 403):
            words += (
                f" Start `scorestream mcp` with a read key of the tenant {tenant_id!r}, or with the key's --tenant."
            )
        raise ScorestreamError(words)

    return ask
