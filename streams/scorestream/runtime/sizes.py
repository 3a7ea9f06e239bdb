"""Grouping things by their size."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def by_size(items: Iterable[T], size_of: Callable[[T], int], limit: int) -> Iterator[list[T]]:
    """The items in their order, in lists whose sizes add up to at most `limit`. A larger item is alone in its list."""
    some: list[T] = []
    taken = 0
    for item in items:
        size = size_of(item)
        if some and taken + size > limit:
            yield some
            some, taken = [], 0
        some.append(item)
        taken += size
    if some:
        yield some
