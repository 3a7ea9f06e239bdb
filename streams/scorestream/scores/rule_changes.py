"""Each rule that differs between two sets of rules, as the settings file would name it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import orjson

from scorestream_client.rules import Rules


@dataclass(frozen=True)
class RuleChange:
    """`before` or `after` is None where the rule is not set."""

    rule: str
    before: Any
    after: Any


def rule_changes(old: Rules, new: Rules) -> list[RuleChange]:
    return list(_differences((), old.model_dump(mode="json"), new.model_dump(mode="json")))


def _differences(keys: tuple[str, ...], before: Any, after: Any) -> Iterator[RuleChange]:
    if isinstance(before, dict) and isinstance(after, dict):
        for key in before | after:
            yield from _differences((*keys, key), before.get(key), after.get(key))
    elif before != after:
        yield RuleChange(rule_name(*keys), _stated(before), _stated(after))


def _stated(value: Any) -> Any:
    """A table without its keys that are unset or empty."""
    if not isinstance(value, dict):
        return value
    return {key: stated for key, item in value.items() if (stated := _stated(item)) not in (None, [], {})}


def rule_name(*keys: str) -> str:
    """The dotted key, in TOML."""
    parts = (key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else orjson.dumps(key).decode() for key in keys)
    return ".".join(parts).replace("\x7f", "\\u007f")  # JSON allows this character in a string, and TOML does not.
