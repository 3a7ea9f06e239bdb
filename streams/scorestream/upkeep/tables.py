"""The tables in which the maintenance commands note how far they have come."""

from scorestream.postgres.lifecycle import Table

TABLES = (
    Table(name="erasing", bounded_by="the unfinished erasures", text=("urn",), plain="subject"),
    Table(name="replayed_dead_letters", tenant=None, bounded_by="what operators replay", plain="topic"),
    Table(name="rescoring", tenant=None, bounded_by="its one row", plain="walk after"),
    Table(name="retention", tenant=None, bounded_by="its one row", plain="horizons"),
)
