"""Who is calling, and what they may do. Keys are looked up on every request, so a revocation holds at once."""

from collections.abc import AsyncIterator, Callable
from typing import Annotated, NamedTuple

from fastapi import Depends, HTTPException, Path, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from scorestream.upkeep.keys import any_key, key_of_session, key_of_token
from scorestream.web.keyless import is_loopback_address, was_forwarded
from scorestream.web.service import Service, Shared
from scorestream_client.errors import Unavailable
from scorestream_schemas.fields import Id

Bearer = Annotated[
    HTTPAuthorizationCredentials | None,
    Depends(HTTPBearer(auto_error=False, description="A token from `scorestream keys create`.")),
]


class Caller(NamedTuple):
    role: str
    tenant_id: str | None
    """An admin has no tenant."""
    has_key: bool = True
    name: str | None = None
    """The name of the key."""

    @property
    def is_admin(self) -> bool:
        return self.role == "admin"

    def require(self, *roles: str, tenant_id: str | None = None) -> None:
        """Raises 403 unless the caller is an admin, or has one of the roles for this tenant. Reviewers may read."""
        if self.is_admin:
            return
        may_read = self.role == "review" and "read" in roles
        if self.role not in roles and not may_read:
            raise HTTPException(403, f"This takes a key with the role {' or '.join((*roles, 'admin'))}.")
        if tenant_id != self.tenant_id:
            raise HTTPException(403, "This key is for another tenant.")


def require_own_origin(request: Request) -> None:
    """Raises 403 for a request that a page of another site made."""
    if request.headers.get("sec-fetch-site") == "same-origin":
        return  # No page can forge this header, and it stays true behind a proxy that rewrites Host.
    origin = request.headers.get("origin")
    if origin is not None and origin.partition("://")[2].lower() != request.headers.get("host", "").lower():
        raise HTTPException(403, "Requests from another site's page are refused.")


def _require_local(request: Request) -> None:
    """Raises 401 or 403 unless the caller is on this machine."""
    if was_forwarded(request):
        raise HTTPException(
            401,
            "A request through a proxy needs a key: run `scorestream keys create`.",
            {"WWW-Authenticate": "Bearer"},
        )
    # Only the Host header exposes a site that points its name at 127.0.0.1.
    if not is_loopback_address(request.headers.get("host", "")):
        raise HTTPException(403, "Until `scorestream keys create` has been run, use 127.0.0.1 or localhost.")
    require_own_origin(request)


def identify(service: Service, request: Request, token: str | None, session: str | None = None) -> Caller:
    """Looks the caller up in Postgres, so it blocks. Raises 401, 403 or Unavailable."""
    with service.quick_pool.use() as connection:
        key = key_of_token(connection, token) if token else key_of_session(connection, session) if session else None
        is_open = key is None and service.may_be_open and not any_key(connection)
    if not is_open:
        service.scrapers.forget(None)
        if key is not None:
            return Caller(key.role, key.tenant_id, name=key.name)
        raise HTTPException(401, "Send a valid key, as `Authorization: Bearer TOKEN`.", {"WWW-Authenticate": "Bearer"})
    _require_local(request)
    return Caller("admin", None, has_key=False)


def admin(request: Request, service: Shared, bearer: Bearer) -> None:
    identify(service, request, bearer.credentials if bearer else None).require()


def require_scraper(service: Service, request: Request, token: str | None) -> None:
    """Requires an admin. While Postgres is unreachable, it lets in the callers who scraped recently."""
    try:
        caller = identify(service, request, token)
        caller.require()
    except HTTPException as refusal:
        if refusal.status_code == 401:
            service.scrapers.forget(token)
        raise
    except Unavailable:
        if token is not None and service.scrapers.readmit(token):
            return
        if not service.scrapers.readmit(None):
            raise
        _require_local(request)
    else:
        service.scrapers.admit(token if caller.has_key else None)


def _tenant_for(*roles: str) -> Callable[..., str]:
    def tenant(request: Request, service: Shared, bearer: Bearer, tenant_id: Annotated[Id, Path()]) -> str:
        identify(service, request, bearer.credentials if bearer else None).require(*roles, tenant_id=tenant_id)
        return tenant_id

    return tenant


def _reader_for(*roles: str) -> Callable[..., AsyncIterator[str]]:
    """As `_tenant_for`. The request also takes one of its tenant's turns to read, until its reply is sent."""

    async def reader(service: Shared, tenant: Annotated[str, Depends(_tenant_for(*roles))]) -> AsyncIterator[str]:
        async with service.readers.turn(tenant):
            yield tenant

    return reader


# Each gives the tenant in the URL's path, after checking that the caller has the role for that tenant.
ReadTenant = Annotated[str, Depends(_reader_for("read"))]
WriteTenant = Annotated[str, Depends(_tenant_for("write"))]
ReadOrWriteTenant = Annotated[str, Depends(_reader_for("read", "write"))]
