"""The tables of the migrations and of the queues' floors."""

from scorestream.postgres.lifecycle import Table

TABLES = (
    Table(name="migrations", tenant=None, bounded_by="the releases"),
    Table(name="queue_floors", tenant=None, bounded_by="the queues", plain="queue"),
)
