"""The table of the links' secret."""

from scorestream.postgres.lifecycle import Table

TABLES = (Table(name="link_secret", tenant=None, bounded_by="its one row", plain="secret"),)
