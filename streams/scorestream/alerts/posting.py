"""One POST to a webhook. The HTTP library's errors quote the address, so none of their text leaves this module."""

import asyncio
import os
from datetime import UTC, datetime
from http import HTTPStatus
from typing import NamedTuple

import aiohttp

from scorestream.alerts.messages import Message, body_of, headers_of
from scorestream.dates import seconds_to_wait
from scorestream_client.alert_settings import Alert

TIMEOUT_SECONDS = 15
_LONGEST_WAIT_SECONDS = 3_600
_MAY_PASS = (408, 409, 423, 425, 429)
"""The statuses of 4xx that blame the moment, and not the request."""
_MOVED_FOR_GOOD = (301, 308)


class Failure(NamedTuple):
    reason: str
    wait_seconds: float = 0
    """How long the receiver asked us to wait."""
    is_final: bool = False
    """Whether the message would be refused again."""
    is_gone: bool = False
    """Whether the receiver wants no more messages at all."""


def post(alert: Alert, message: Message, cause: str | None = None) -> Failure | None:
    """Blocks until the receiver answers, or the time-out. It raises nothing."""
    if alert.webhook is None:
        return Failure("the alert has no webhook", is_final=True)
    body = body_of(message, cause)
    headers = headers_of(alert, message["id"], body, datetime.now(UTC))
    try:
        return asyncio.run(_post(alert.webhook.get_secret_value(), body, headers))
    except TimeoutError:
        return Failure(f"the receiver did not answer in {TIMEOUT_SECONDS} s")
    except aiohttp.ClientSSLError:
        return Failure("TLS failed, as it does for a certificate that is not trusted")
    except aiohttp.ClientConnectorDNSError:
        return Failure("the host's name was not found")
    except aiohttp.ClientOSError as error:
        return Failure(f"the receiver cannot be reached ({os.strerror(error.errno or 0)})")
    except Exception as error:
        return Failure(f"the request failed ({type(error).__name__})")


async def _post(address: str, body: bytes, headers: dict[str, str]) -> Failure | None:
    async with (
        aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(TIMEOUT_SECONDS), trust_env=True) as session,
        session.post(address, data=body, headers=headers, allow_redirects=False) as reply,
    ):
        if 200 <= reply.status < 300:
            return None
        return refusal(reply.status, reply.headers.get("retry-after", ""), datetime.now(UTC))


def refusal(status: int, retry_after: str, now: datetime) -> Failure:
    """Some receivers answer 403 to limit a rate, so a refusal that names a time to try again is not final."""
    reason, asked = f"the receiver answered {status}", seconds_to_wait(retry_after, now)
    if status == HTTPStatus.GONE:
        return Failure(reason, is_final=True, is_gone=True)
    if asked is not None:
        return Failure(reason, min(asked, _LONGEST_WAIT_SECONDS))
    return Failure(reason, is_final=status in _MOVED_FOR_GOOD or (400 <= status < 500 and status not in _MAY_PASS))
