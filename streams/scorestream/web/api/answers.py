"""How a route answers with a report."""

from collections.abc import Callable
from typing import TypeVar

from scorestream.postgres.connection import Connection
from scorestream.reports.query import Parameters
from scorestream.web.messages import Json
from scorestream.web.service import Service

Q = TypeVar("Q", bound=Parameters)


def answer(service: Service, report: Callable[[Connection, str, Q], object], tenant_id: str, query: Q) -> Json:
    """It blocks. The app turns the report's QueryError into a 422, and its NotFound into a 404."""
    with service.pool.use() as connection:
        return Json(report(connection, tenant_id, query))
