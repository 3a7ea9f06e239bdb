"""Fitted shares, written as a rubric for the settings file."""

import re
from collections.abc import Mapping, Sequence

from scorestream_client.rules import BUILT_IN_TERMS


def rubric_text(
    task_type: str, shares: Mapping[str, float], missing: Mapping[str, float], obstacles: Sequence[str] = ()
) -> str:
    """With `obstacles`, it is all in comments, so that pasting it does no harm.

    `missing` is only offered in a comment, since a policy could gain by making a judge skip its worst runs.
    """
    lines = [f"[rubrics.{_key(task_type)}]", f"shares = {_table(shares)}"]
    if obstacles:
        lines = [f"# {line}" for line in (*obstacles, *lines)]
    if missing:
        lines += [
            "# The fit gave a missing judge its mean. A rubric gives it 0, unless you add this line:",
            f"# missing = {_table(missing)}",
        ]
    return "\n".join(lines) + "\n"


def _table(numbers: Mapping[str, float]) -> str:
    # In lower case, a metric cannot be taken for the built-in term of the same name.
    pairs = (f"{_key(name.lower() if name in BUILT_IN_TERMS else name)} = {each:.3f}" for name, each in numbers.items())
    return "{ " + ", ".join(pairs) + " }"


def _key(name: str) -> str:
    if re.fullmatch(r"[A-Za-z0-9_-]+", name):
        return name
    return '"' + "".join(c if c.isprintable() and c not in '"\\' else f"\\U{ord(c):08x}" for c in name) + '"'
