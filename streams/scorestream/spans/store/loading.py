"""Reading traces' spans back, in bounded memory."""

from collections.abc import Iterator
from typing import NamedTuple

from scorestream.postgres.connection import Connection, columns, text_columns
from scorestream.postgres.statements import statements
from scorestream.scores.records import Trace
from scorestream.spans.cutting import cut_span
from scorestream.spans.span import TRACE_SPANS, Span, packed, unpacked

_SQL = statements(__file__)

PAGE_BYTES = 2_000_000
TRACE_BYTES = 24_000_000
"""Of a larger trace, the spans in the middle are cut short. Their names, times and token counts remain."""
_WHOLE_BYTES = 4_000_000
"""This much of a larger trace's first spans, and of its last, stay whole: they hold its input and its output."""
_LEAST_BYTES = 1_000
_SHORTENED_PAGES = 4


class Waiting(NamedTuple):
    """A row of `span_traces`."""

    tenant_id: str
    trace_urn: str
    spans: int
    size: int
    outcome_digest: str | None

    @property
    def trace(self) -> Trace:
        return self.tenant_id, self.trace_urn


def load(connection: Connection, traces: list[Waiting]) -> Iterator[tuple[Waiting, list[Span]]]:
    page: list[Waiting] = []
    size = 0
    for one in traces:
        if one.size > TRACE_BYTES or one.spans > TRACE_SPANS:
            yield one, _load_large(connection, one)
            continue
        page.append(one)
        size += one.size
        if size >= PAGE_BYTES:
            yield from _load_page(connection, page)
            page, size = [], 0
    if page:
        yield from _load_page(connection, page)


def _load_page(connection: Connection, page: list[Waiting]) -> Iterator[tuple[Waiting, list[Span]]]:
    bodies: dict[int, list[bytes]] = {}
    for number, body in connection.tuples(_SQL["of_traces"], text_columns([one.trace for one in page], 2)):
        bodies.setdefault(number, []).append(body)
    for number, one in enumerate(page, 1):
        yield one, list(map(unpacked, bodies.pop(number, ())))


class _Listing(NamedTuple):
    """The size of each span of a large trace, by its digest."""

    whole: dict[bytes, int]
    short: dict[bytes, int]
    """The spans that are stored cut to `limit`."""
    uncut: dict[bytes, int]
    """The spans that are yet to be cut to `limit`."""
    limit: int


def _list(connection: Connection, one: Waiting) -> _Listing:
    """The spans that ended last, since the root and the agent's span are among them."""
    listed = connection.tuples(_SQL["last_to_end"], (*one.trace, TRACE_SPANS))
    total, before = sum(size for _, size, _ in listed), 0
    # The limit moves by halves, so a growing trace's spans are cut again only each time that their number doubles.
    shares = (TRACE_BYTES - 2 * _WHOLE_BYTES) // max(1, len(listed)) // _LEAST_BYTES
    listing = _Listing({}, {}, {}, _LEAST_BYTES << max(0, shares.bit_length() - 1))
    for digest, size, short_limit in listed:
        in_middle = before >= _WHOLE_BYTES and total - before - size >= _WHOLE_BYTES
        before += size
        if not (total > TRACE_BYTES and in_middle and size > listing.limit):
            listing.whole[digest] = size
        elif short_limit == listing.limit:
            listing.short[digest] = short_limit
        else:
            listing.uncut[digest] = size
    return listing


def _pages(sizes: dict[bytes, int]) -> Iterator[list[bytes]]:
    page, page_size = [], 0
    for digest, size in sizes.items():
        page.append(digest)
        page_size += size
        if page_size >= PAGE_BYTES:
            yield page
            page, page_size = [], 0
    if page:
        yield page


def _read(connection: Connection, one: Waiting, page: list[bytes], limit: int | None) -> dict[bytes, bytes]:
    """The spans as they are packed, and cut to the limit if there is one."""
    return {
        digest: body if limit is None or is_short else packed(cut_span(unpacked(body), limit))
        for digest, is_short, body in connection.tuples(_SQL["by_digest"], (limit, limit, page, *one.trace))
    }


def _load_large(connection: Connection, one: Waiting) -> list[Span]:
    listing = _list(connection, one)
    return [
        unpacked(body)
        for sizes, limit in ((listing.whole, None), (listing.short | listing.uncut, listing.limit))
        for page in _pages(sizes)
        for body in _read(connection, one, page, limit).values()
    ]


def shorten_some(connection: Connection, one: Waiting) -> bool:
    """Store some of a trace's middle spans cut short, so that no join reads them whole. Returns whether any is left."""
    if one.size <= TRACE_BYTES:
        return False
    listing = _list(connection, one)
    pages = list(_pages(listing.uncut))
    for page in pages[:_SHORTENED_PAGES]:
        rows = [(*one.trace, *short) for short in _read(connection, one, page, listing.limit).items()]
        connection.execute(_SQL["shorten"], (listing.limit, *columns(rows, 4)))
    return len(pages) > _SHORTENED_PAGES
