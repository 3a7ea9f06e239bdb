"""The lists of one trace that have no bound: records, raw feedback and results. Whole, or a page of each."""

from typing import NamedTuple

from scorestream.postgres.connection import Connection, Row
from scorestream.postgres.statements import statements
from scorestream.reports.query import MOST_ROWS, too_many_rows
from scorestream.scores.explain import explain_records
from scorestream_client.rules import Rules

_SQL = statements(__file__)

PAGE_ITEMS = 200


class Page(NamedTuple):
    """The same stretch of each list."""

    offset: int = 0
    limit: int = PAGE_ITEMS
    heaviest_first: bool = False
    """For people: the records with most share come first, and our own results before outside ones."""


def check_lengths(connection: Connection, tenant_id: str, trace_urn: str) -> None:
    """Raises QueryError where one of the whole lists is too long for a reply."""
    asked = {"tenant": tenant_id, "urn": trace_urn}
    counts = {"records": connection.value(_SQL["record_count"], asked), **connection.dicts(_SQL["counts"], asked)[0]}
    for name, count in counts.items():
        if count > MOST_ROWS:
            raise too_many_rows(f"This trace has {count:,} rows in `{name}`")


def whole_lists(connection: Connection, trace: Row, rules: Rules) -> Row:
    """`trace` has the `tenant` and the `urn`."""
    asked = trace | {"offset": 0, "limit": None, "ids": None, "own_first": False}
    lists = {name: connection.dicts(_SQL[name], asked) for name in ("records", "results", "raw_feedback")}
    explain_records(lists["records"], rules)
    return lists


def page_of_lists(connection: Connection, trace: Row, rules: Rules, page: Page) -> Row:
    """Beside the lists are their whole `counts`, and `next_offset`. A share is still one of all the records."""
    weighed = connection.dicts(_SQL["weights"], trace)
    explain_records(weighed, rules)
    if page.heaviest_first:
        weighed.sort(key=lambda record: -(record["share"] or 0))
    end = page.offset + page.limit
    chosen = weighed[page.offset : end]
    asked = trace | page._asdict() | {"ids": [record["id"] for record in chosen], "own_first": page.heaviest_first}
    rows = {(row["kind"], row["id"]): row for row in connection.dicts(_SQL["records"], asked)}
    counts = {"records": len(weighed), **connection.dicts(_SQL["counts"], trace)[0]}
    return {
        "records": [rows[record["kind"], record["id"]] | record for record in chosen],
        **{name: connection.dicts(_SQL[name], asked) for name in ("results", "raw_feedback")},
        "counts": counts,
        "next_offset": end if end < max(counts.values()) else None,
    }


def own_results(connection: Connection, trace: Row) -> list[Row]:
    """The `name`, `status`, `retry_at` and `is_weightless` of each result that is not an outside one."""
    return connection.dicts(_SQL["own_results"], trace)
