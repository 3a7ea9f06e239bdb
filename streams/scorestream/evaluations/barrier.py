"""Knowing that everything published before a moment has been judged too."""

from collections.abc import Iterator

from scorestream.postgres.connection import Connection
from scorestream.postgres.statements import statements
from scorestream.runtime.barrier import Waiting, barrier, outputs_scored
from scorestream_client.kafka.cluster import Cluster

_SQL = statements(__file__)


def judged(cluster: Cluster, connection: Connection) -> Iterator[Waiting]:
    """The barrier, and then a wait until each result that is owed by then has ended and is in its trace's score."""
    yield from barrier(cluster, connection)
    moment = connection.value(_SQL["last_owed_at"])
    while left := connection.value(_SQL["unfinished"], (moment,)):
        yield "evaluations", left
    yield from outputs_scored(cluster, connection)
