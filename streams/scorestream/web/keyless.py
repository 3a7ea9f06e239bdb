"""When a server that has no keys may let a caller in: only when everything is on one machine."""

import ipaddress
import os
import re

from fastapi import Request
from psycopg import ProgrammingError
from psycopg.conninfo import conninfo_to_dict

from scorestream_client.settings import Settings

_FORWARDING = re.compile(r"forwarded|via|x-forwarded-.*|x-original-.*|x-envoy-.*|x-real-ip|.*-(?:client|connecting)-ip")
"""The headers that proxies and tunnels add."""


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def is_loopback_address(address: str) -> bool:
    """The same for `host:port`, as in a Host header or a list of brokers."""
    found = re.fullmatch(r"(?:\[(.+)\]|([^:]+))(?::\d+)?", address)
    return found is not None and is_loopback(found[1] or found[2])


def was_forwarded(request: Request) -> bool:
    """With its default settings nginx adds no header, and shows only by speaking HTTP/1.0."""
    return request.scope["http_version"] == "1.0" or any(map(_FORWARDING.fullmatch, request.headers.keys()))


def server_elsewhere(settings: Settings) -> str | None:
    """The name of Kafka or Postgres, if it is not on loopback. Such a server holds data that others share."""
    brokers = (settings.kafka.bootstrap_servers or "localhost").split(",")
    if not all(is_loopback_address(broker.strip()) for broker in brokers if broker.strip()):
        return "Kafka"
    return None if settings.database_url is None or _is_local_postgres(settings.database_address()) else "Postgres"


def _is_local_postgres(url: str) -> bool:
    """libpq takes from the environment what the URL leaves out. No host, or a path, means a Unix socket."""
    try:
        given = conninfo_to_dict(url)
    except ProgrammingError:
        return False
    host, address, service = (
        str(given.get(key) or os.environ.get(f"PG{key.upper()}", "")) for key in ("host", "hostaddr", "service")
    )
    if service:  # A file that we do not read may name any host.
        return False
    return all(each[:1] in ("", "/", "@") or is_loopback(each) for each in f"{host},{address}".split(","))
