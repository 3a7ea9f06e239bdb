"""Keys and dashboard sessions. A token is long and random, so one round of SHA-256 is enough to hide it."""

import hashlib
import re
import secrets
from datetime import datetime, timedelta
from typing import NamedTuple

from scorestream.postgres.connection import Connection
from scorestream.postgres.statements import statements
from scorestream_client.errors import ScorestreamError

_SQL = statements(__file__)

SESSION_LIFE = timedelta(days=30)


class Key(NamedTuple):
    id: int
    name: str | None
    role: str
    tenant_id: str | None
    """An admin key has no tenant."""
    created_at: datetime
    revoked_at: datetime | None


def new_token() -> str:
    return "ssk_" + secrets.token_urlsafe(32)


def token_hash(token: str) -> bytes:
    return hashlib.sha256(token.encode()).digest()


def create_key(connection: Connection, token: str, role: str, tenant_id: str | None, name: str | None = None) -> Key:
    """Stores a key, once. Raises ScorestreamError for a token that is malformed, revoked, or has other rights."""
    if not re.fullmatch(r"[!-~]{32,512}", token):
        raise ScorestreamError(
            "A token must be 32 to 512 ASCII characters with no spaces: make one with `openssl rand -hex 32`."
        )
    connection.execute(_SQL["create"], (token_hash(token), name, role, tenant_id))
    key = Key(*connection.tuples(_SQL["by_token"], (token_hash(token),))[0])
    if key.revoked_at is not None:
        raise ScorestreamError(f"That token belongs to key {key.id}, which was revoked: supply a new token.")
    if (key.role, key.tenant_id) != (role, tenant_id):
        raise ScorestreamError(f"That token belongs to key {key.id}, with another role or tenant: supply a new token.")
    return key


def any_key(connection: Connection) -> bool:
    """Whether a key was ever created."""
    return bool(connection.value(_SQL["any"]))


def list_keys(connection: Connection, tenant_id: str | None = None) -> list[Key]:
    return [Key(*row) for row in connection.tuples(_SQL["list"], {"tenant_id": tenant_id})]


def revoke_key(connection: Connection, key_id: int) -> Key | None:
    rows = connection.tuples(_SQL["revoke"], (key_id,))
    return Key(*rows[0]) if rows else None


def key_of_token(connection: Connection, token: str) -> Key | None:
    """Returns None for an unknown or revoked token."""
    return _valid(connection, "by_token", token)


def key_of_session(connection: Connection, session: str) -> Key | None:
    """Returns None where the session has ended or its key is revoked."""
    return _valid(connection, "by_session", session)


def _valid(connection: Connection, statement: str, token: str) -> Key | None:
    keys = (Key(*row) for row in connection.tuples(_SQL[statement], (token_hash(token),)))
    return next((key for key in keys if key.revoked_at is None), None)


def open_session(connection: Connection, key: Key) -> str:
    """Returns the cookie's value."""
    session = secrets.token_urlsafe(32)
    connection.execute(_SQL["open_session"], (token_hash(session), key.id, SESSION_LIFE))
    return session


def close_session(connection: Connection, session: str) -> None:
    connection.execute(_SQL["close_session"], (token_hash(session),))
