"""Plain HTTP requests with the standard library, from any thread."""

import ssl
from collections.abc import Mapping
from typing import NamedTuple
from urllib.request import HTTPHandler, HTTPSHandler, OpenerDirector, ProxyHandler, Request

from scorestream_schemas import limits

_MOST_BYTES = 8 * limits.MESSAGE_BYTES


class HttpReply(NamedTuple):
    status: int
    body: bytes
    is_json: bool
    charset: str


class Http:
    """It returns a reply of any status, and follows no redirect, which would carry a key or a task elsewhere."""

    def __init__(self, url: str) -> None:
        # Loading the trusted certificates is slow, so it is done once, and only where they are needed.
        tls = ssl.create_default_context() if url.lower().startswith("https") else None
        self._opener = OpenerDirector()
        for handler in (ProxyHandler(), HTTPHandler(), HTTPSHandler(context=tls)):
            self._opener.add_handler(handler)

    def send(
        self, url: str, body: bytes | None, headers: Mapping[str, str], timeout_seconds: float, is_limited: bool = False
    ) -> HttpReply:
        """A POST, or without a body a GET. Raises OSError or HTTPException. A limited reply is cut at 8 MB."""
        with self._opener.open(Request(url, body, dict(headers)), timeout=timeout_seconds) as reply:
            is_json, charset = reply.headers.get_content_type().endswith("json"), reply.headers.get_content_charset()
            return HttpReply(reply.status, reply.read(_MOST_BYTES if is_limited else None), is_json, charset or "utf-8")
