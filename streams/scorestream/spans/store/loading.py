"""Reading traces' spans back, in bounded memory."""

from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple, TypeVar

from scorestream.postgres.connection import Connection, columns, text_columns
from scorestream.postgres.statements import statements
from scorestream.runtime.bundles import opened
from scorestream.runtime.sizes import by_size
from scorestream.scores.records import Trace
from scorestream.spans.cutting import cut_span
from scorestream.spans.span import TRACE_SPANS, Span, packed, unpacked

_SQL = statements(__file__)
Key = TypeVar("Key")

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
    stored: dict[int, list[tuple[int | None, bytes]]] = {}
    for number, size, body in connection.tuples(_SQL["of_traces"], text_columns([one.trace for one in page], 2)):
        stored.setdefault(number, []).append((size, body))
    for number, one in enumerate(page, 1):
        bodies = []
        for size, body in stored.pop(number, ()):
            bodies += [body] if size is None else [each for _, each in opened(size, body)]
        yield one, list(map(unpacked, bodies))


class _Listing(NamedTuple):
    """The size of each span of a large trace, by its digest."""

    whole: dict[bytes, int]
    short: dict[bytes, int]
    """The spans that are stored cut to `limit`."""
    uncut: dict[bytes, int]
    """The spans that are yet to be cut to `limit`."""
    limit: int


def _list(connection: Connection, one: Waiting) -> _Listing:
    """The spans that ended last, since the root and the agent's span are among them. A bundle's are listed together."""
    listed = connection.tuples(_SQL["last_to_end"], (*one.trace, TRACE_SPANS))
    *sizes_before, total = accumulate((size for _, size, _, _ in listed), initial=0)
    # The limit moves by halves, so a growing trace's spans are cut again only each time that their number doubles.
    shares = (TRACE_BYTES - 2 * _WHOLE_BYTES) // max(1, len(listed)) // _LEAST_BYTES
    listing = _Listing({}, {}, {}, _LEAST_BYTES << max(0, shares.bit_length() - 1))
    by_bundle = sorted(zip(listed, sizes_before, strict=True), key=lambda each: each[0][3] or 0)
    for (digest, size, short_limit, bundle), before in by_bundle:
        in_middle = before >= _WHOLE_BYTES and total - before - size >= _WHOLE_BYTES
        # A small span in a bundle gets a copy too, or each join would read the large ones beside it.
        if not (total > TRACE_BYTES and in_middle and (size > listing.limit or bundle is not None)):
            listing.whole[digest] = size
        elif short_limit == listing.limit:
            listing.short[digest] = short_limit
        else:
            listing.uncut[digest] = size
    return listing


def _pages(sizes: dict[Key, int]) -> Iterator[list[Key]]:
    return by_size(sizes, sizes.__getitem__, PAGE_BYTES)


def _read(connection: Connection, one: Waiting, page: list[bytes], limit: int | None) -> dict[bytes, bytes]:
    """The spans as they are packed, and cut to the limit if there is one."""
    rows = connection.tuples(_SQL["by_digest"], (limit, limit, page, *one.trace))
    whole = {digest: body for digest, is_short, body, _ in rows if body and not is_short}
    whole |= _from_bundles(connection, one, {digest: bundle for digest, _, body, bundle in rows if not body})
    return {digest: body for digest, is_short, body, _ in rows if is_short} | {
        digest: body if limit is None or len(body) <= limit else packed(cut_span(unpacked(body), limit))
        for digest, body in whole.items()
    }


def _from_bundles(connection: Connection, one: Waiting, bundle_of: dict[bytes, int]) -> dict[bytes, bytes]:
    """The bodies of some spans, given the id of each one's bundle."""
    sizes = connection.tuples(_SQL["bundle_sizes"], (list(set(bundle_of.values())), *one.trace)) if bundle_of else []
    return {
        digest: body
        for page in _pages(dict[int, int](sizes))
        for bundle in connection.tuples(_SQL["bundles"], (page, *one.trace))
        for digest, body in opened(*bundle)
        if digest in bundle_of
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
