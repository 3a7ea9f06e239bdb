"""Request bodies, JSON replies and refusals."""

import asyncio
import json
import zlib
from collections.abc import AsyncIterator, Callable
from io import BytesIO
from typing import Any

import orjson
from fastapi import HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.requests import ClientDisconnect

from scorestream_client.json_bytes import dumps

BODY_BYTES = 10_000_000
RETRY_SOON = {"Retry-After": "1"}
"""OpenTelemetry's exporters give up after 10 s in all, so a longer pause would leave them few tries."""
ENCODINGS = {"gzip": 16 + zlib.MAX_WBITS, "deflate": zlib.MAX_WBITS}
"""The compressions that `read_body` can undo, each with zlib's number for its format."""
_GZIP_START = b"\x1f\x8b"
_UPLOAD_SECONDS = 60
_INFLATED_BYTES = 1_000_000


class Json(Response):
    media_type = "application/json"

    def render(self, content: Any) -> bytes:
        return dumps(content, orjson.OPT_UTC_Z)


def fault(message: str, *place: str | int) -> dict[str, Any]:
    return {"loc": place, "msg": message, "type": "value_error"}


def invalid(message: str, *place: str | int) -> RequestValidationError:
    """A 422, such as `invalid("is damaged", "query", "cursor")`."""
    return RequestValidationError([fault(message, *place)])


def _too_large(limit_bytes: int, when: str = "") -> HTTPException:
    return HTTPException(413, f"The body is larger than {limit_bytes:,} bytes{when}: send it in parts.")


def stated_bytes(request: Request, limit_bytes: int) -> int:
    """The Content-Length, or 0. Raises 413."""
    if (stated := int(request.headers.get("content-length", 0))) > limit_bytes:
        raise _too_large(limit_bytes)
    return stated


async def read_body(
    request: Request, limit_bytes: int = BODY_BYTES, encoding: str = "", grow: Callable[[int], None] = lambda _: None
) -> bytes:
    """Raises 413 as soon as the body is known to be too large. `grow` is told each size that the body reaches."""
    stated_bytes(request, limit_bytes)
    body = BytesIO()  # It gives up its bytes without copying them.
    try:
        async with asyncio.timeout(_UPLOAD_SECONDS):
            async for chunk in _inflated(request.stream(), encoding) if encoding else request.stream():
                if (size := body.tell() + len(chunk)) > limit_bytes:
                    raise _too_large(limit_bytes, " once decompressed" if encoding else "")
                grow(size)
                body.write(chunk)
    except ClientDisconnect:
        raise HTTPException(400, "The body was cut short.") from None
    except TimeoutError:
        raise HTTPException(408, f"The body did not arrive within {_UPLOAD_SECONDS} s: send it in parts.") from None
    except zlib.error:
        raise HTTPException(400, f"The body is not valid {encoding}.") from None
    return body.getvalue()


async def _inflated(chunks: AsyncIterator[bytes], encoding: str) -> AsyncIterator[bytes]:
    """Decompresses a little at a time, since a chunk may grow a thousandfold. Raises zlib.error."""
    inflater = None
    async for chunk in chunks:
        while chunk:
            if inflater is None or inflater.eof:  # A gzip file may be several, one after another.
                inflater = zlib.decompressobj(ENCODINGS[encoding])
            yield inflater.decompress(chunk, _INFLATED_BYTES)
            chunk = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
            await asyncio.sleep(0)
    if inflater is not None and not inflater.eof:
        raise zlib.error


def as_json_text(body: bytes) -> bytes:
    """Raises a 422 that names gzip and wide encodings, of which a parser could only say that they are not JSON."""
    if body.startswith(_GZIP_START):
        raise invalid("is compressed with gzip: send it uncompressed", "body")
    if not (encoding := json.detect_encoding(body)).startswith("utf-8"):
        raise invalid(f"is text in {encoding.upper()}: send it in UTF-8", "body")
    return body


async def read_json_body(request: Request, limit_bytes: int = BODY_BYTES) -> bytes:
    return as_json_text(await read_body(request, limit_bytes))
