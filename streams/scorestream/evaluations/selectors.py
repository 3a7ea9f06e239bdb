"""From an outcome to the arguments of each call."""

import itertools
import math
import re
from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple

import jsonpath

from scorestream.evaluations.errors import Unscorable
from scorestream.evaluations.jsonpaths import compile_jsonpath
from scorestream_client.json_bytes import canonical, digest
from scorestream_schemas import limits

Combinations = Literal["product", "zip"]
_LEAST_CUT_LEVEL = limits.NESTING_LEVELS - 16
"""A span's value may have lain some levels deeper, where it became text, than it does in the outcome."""


class Selector:
    """An RFC 9535 JSONPath. Raises ValueError for any other text."""

    def __init__(self, path: str) -> None:
        if not isinstance(path, str) or not path.startswith("$"):
            raise ValueError('it must be text that starts with "$", such as "$.input"')
        try:
            compiled = compile_jsonpath(path)
        except jsonpath.JSONPathError as error:
            raise ValueError(error.message) from None
        self.path, self._compiled = path, compiled
        self.single = isinstance(compiled, jsonpath.JSONPath) and compiled.singular_query()

    def matches(self, outcome: Mapping[str, Any]) -> list[Any]:
        """Raises Unscorable."""
        if ".." in self.path and any(map(self._may_match_in, _too_deep(outcome))):
            raise Unscorable(f"{self.path} cannot look into what lies more than {limits.NESTING_LEVELS} levels deep.")
        try:
            # The library slices text into characters, where the RFC slices only arrays.
            found = self._compiled.finditer(outcome)
            return [match.obj for match in found if not (match.parent and isinstance(match.parent.obj, str))]
        except jsonpath.JSONPathError as error:
            raise Unscorable(f"{self.path} cannot be applied to this outcome: {error.message}") from None

    def _may_match_in(self, text: str) -> bool:
        """A path that ends in a name can match only in JSON text that has the name, or an escape that may spell it."""
        last_name = re.search(r"\.(\w+)$", self.path)
        return last_name is None or "?" in self.path or last_name[1] in text or "\\u" in text


def _too_deep(outcome: Mapping[str, Any]) -> Iterator[str]:
    """The lists and objects that became JSON text for their depth. A guard that passed over one could be dodged."""
    level, depth = list(outcome.values()), 0
    while level:
        if depth >= _LEAST_CUT_LEVEL:
            yield from (value for value in level if isinstance(value, str) and value.startswith(("[", "{")))
        containers = (value for value in level if isinstance(value, dict | list))
        level = [item for value in containers for item in (value.values() if isinstance(value, dict) else value)]
        depth += 1


class Missing(Unscorable):
    """A selector matches nothing."""


class Selection(NamedTuple):
    values: dict[str, list[Any]]
    """The matches of each parameter."""
    picks: list[tuple[int, ...]]
    """For each call, which match each parameter gets."""


def matched(
    selectors: Mapping[str, Selector], if_exists: Selector | None, outcome: Mapping[str, Any]
) -> dict[str, list[Any]] | None:
    """All that a Feedback reads of an outcome: each parameter's matches, or None without `if_exists`'s.

    Raises Unscorable.
    """
    if if_exists is not None and all(match is None for match in if_exists.matches(outcome)):
        return None
    return {name: selector.matches(outcome) for name, selector in selectors.items()}


def inputs_hash(result_id: str, values: dict[str, list[Any]] | None) -> str:
    """It is the same for two outcomes of one trace if `matched` finds the same in both."""
    return digest(canonical((result_id, values)))


def select(selectors: Mapping[str, Selector], combinations: Combinations, values: dict[str, list[Any]]) -> Selection:
    """Combine what `matched` found into calls. Raises Unscorable."""
    for name, matches in values.items():
        if not matches:
            raise Missing(f"The selector for {name}, {selectors[name].path}, matches nothing in this outcome.")
    lengths = {name: len(values[name]) for name, selector in selectors.items() if not selector.single}
    if combinations == "zip" and len(set(lengths.values())) > 1:
        listed = ", ".join(f"{name} has {length}" for name, length in lengths.items())
        raise Unscorable(f"zip needs lists of one length, but {listed}.")
    count = max(lengths.values(), default=1) if combinations == "zip" else math.prod(lengths.values())
    if count > limits.CALLS:
        raise Unscorable(f"The selectors make {count:,} calls, and the limit is {limits.CALLS:,}.")
    if combinations == "zip":
        return Selection(values, [tuple(at if name in lengths else 0 for name in values) for at in range(count)])
    return Selection(values, list(itertools.product(*(range(len(matches)) for matches in values.values()))))
