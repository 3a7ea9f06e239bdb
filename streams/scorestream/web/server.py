"""The listening socket and the life of the process."""

import logging
import signal
import socket
import sys

import uvicorn

from scorestream.postgres.connection import Refused
from scorestream.postgres.database import database
from scorestream.upkeep.keys import any_key
from scorestream.web.app import create_app
from scorestream.web.keyless import is_loopback, server_elsewhere
from scorestream_client.errors import ScorestreamError, Unavailable
from scorestream_client.settings import Settings

log = logging.getLogger("scorestream.serve")

KEEP_ALIVE_SECONDS = 620
"""A load balancer keeps an idle connection for up to ten minutes. If we close it first, a request may get a 502."""


def _has_keys(settings: Settings) -> bool | None:
    """Returns None while Postgres is unreachable, so that the server still starts. Raises Refused."""
    try:
        with database(settings) as connection:
            return any_key(connection)
    except Refused:
        raise
    except Unavailable as error:
        log.warning("%s Requests get 503 until it answers.", error)
        return None


def serve(settings: Settings, host: str, port: int) -> None:
    """Blocks until SIGTERM or Ctrl-C. Raises ScorestreamError where it cannot start."""
    has_keys = _has_keys(settings)
    if has_keys is False and not is_loopback(host):
        raise ScorestreamError(
            f"No key exists, so anyone who reaches {host} would get in: "
            "run `scorestream keys create --role admin` first, or leave out --host."
        )
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2_048
        )
    except OSError as error:
        cause = str(error.strerror).partition(" (while attempting")[0]
        raise ScorestreamError(f"Cannot listen on {host}:{port} ({cause}): choose another --host or --port.") from None
    address, port = listener.getsockname()[:2]
    app = create_app(settings, may_be_open=is_loopback(host) and is_loopback(address))
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=20,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
    )
    log.info("Serving the dashboard and the API at http://%s:%d", f"[{address}]" if ":" in address else address, port)
    if has_keys is False and (elsewhere := server_elsewhere(settings)):
        log.warning("%s is not on loopback, so nobody gets in without a key: run `scorestream keys create`.", elsewhere)
    elif has_keys is False:
        log.info("No key exists, so everyone on this machine has access. `scorestream keys create` closes it.")
    # Once it has finished its requests, uvicorn raises again the signal that stopped it.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: sys.exit(0))
    uvicorn.Server(config).run([listener])
