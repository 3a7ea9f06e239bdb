"""Keys for a running `serve`, and clients that use them."""

import httpx

from scorestream.postgres.database import database
from scorestream.upkeep.keys import create_key, new_token


def make_key(site, role, tenant_id=None, name=None):
    token = new_token()
    with database(site.settings) as connection:
        create_key(connection, token, role, tenant_id, name)
    return token


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def client_of(server, token=None):
    return httpx.Client(base_url=server.url, headers=bearer(token) if token else {}, timeout=60, trust_env=False)
