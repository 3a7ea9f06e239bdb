"""Shortening names that are too long to show."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import takewhile


def short(name: str, length: int = 64) -> str:
    """The middle is left out, since long names often differ only at their ends."""
    if len(name) <= length:
        return name
    return f"{name[: length // 2]}…{name[length // 2 + 1 - length :]}"


def brief(sentence: str, *names: str | None) -> str:
    """The sentence, with these names shortened."""
    for name, shown in told_apart(sorted(filter(None, names), key=len, reverse=True)).items():
        sentence = sentence.replace(name, shown)
    return sentence


def label(agent: str, variant: str | None, length: int = 64) -> str:
    """The two share the length, so that a long agent cannot hide its variant."""
    if not variant:
        return short(agent, length)
    own = short(variant, max(length // 2, length - len(agent)))
    return f"{short(agent, length - len(own))} / {own}"


def told_apart(names: Iterable[str], length: int = 64) -> dict[str, str]:
    """Each name with a short form that no other has."""
    return without_twins({name: short(name, length) for name in names})


def without_twins(labels: Mapping[str, str]) -> dict[str, str]:
    """Each name's label. Names that would share one show the place where they differ, or else get a number."""
    found = dict(labels)
    for twins in _sharing(found):
        for at, name in enumerate(twins):
            # In sorted order, the name that shares the longest start with this one is next to it.
            shared = max(_shared_start(name, other) for other in twins[max(0, at - 1) : at + 2] if other != name)
            part = len(labels[name]) // 4
            start = max(part, shared - part // 2)
            found[name] = f"{name[:part]}{'…' * (start > part)}{name[start : start + 2 * part]}…{name[-part:]}"
    for twins in _sharing(found):
        found |= {name: f"{found[name]} ({number})" for number, name in enumerate(twins, 1)}
    return found


def _shared_start(name: str, other: str) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(name, other, strict=False))))


def _sharing(labels: Mapping[str, str]) -> list[list[str]]:
    """The sorted names of each label that several have."""
    names = defaultdict(list)
    for name, shown in labels.items():
        names[shown].append(name)
    return [sorted(twins) for twins in names.values() if len(twins) > 1]
