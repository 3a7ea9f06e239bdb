"""The tables in which the maintenance commands note how far they have come."""

from scorestream.postgres.lifecycle import Edit, Table

TABLES = (
    Table(name="erasing", bounded_by="the unfinished erasures", text=("urn",), plain="subject"),
    Table(name="replayed_dead_letters", tenant=None, bounded_by="what operators replay", plain="topic"),
    Table(name="rescoring", tenant=None, bounded_by="its one row", plain="walk after"),
    Table(name="retention", tenant=None, bounded_by="its one row", plain="horizons"),
    Table(
        name="api_keys",
        # The rows stay, since a server on loopback lets everyone in while no key exists. A name may be a reviewer's.
        tenant=Edit(set="revoked_at = coalesce(revoked_at, now()), name = 'erased'"),
        bounded_by="the keys that operators create",
        text=("name",),
        plain="token_hash role",
    ),
    Table(name="dashboard_sessions", tenant=None, bounded_by="each sign-in's own time limit", plain="token_hash"),
)
