"""The tables of keys, sign-ins and the links' secret."""

from scorestream.postgres.lifecycle import Edit, Table

TABLES = (
    Table(
        name="api_keys",
        # The rows stay, since a server on loopback lets everyone in while no key exists. A name may be a reviewer's.
        tenant=Edit(set="revoked_at = coalesce(revoked_at, now()), name = 'erased'"),
        bounded_by="the keys that operators create",
        text=("name",),
        plain="token_hash role",
    ),
    Table(name="dashboard_sessions", tenant=None, bounded_by="each sign-in's own time limit", plain="token_hash"),
    Table(name="link_secret", tenant=None, bounded_by="its one row", plain="secret"),
)
