"""Text that is not what was said, because it was cut short or stands in for something else, such as an image.

Such text has a type of its own while a trace is assembled, so that the mark follows it wherever it is used.
"""

from collections.abc import Mapping
from typing import Any

from scorestream_client.trimming import CUT_MARK

CUT, STAND_IN = "cut", "stand_in"
TOO_DEEP = "…[nested too deeply]"
_MARKS = {
    CUT_MARK: CUT,
    TOO_DEEP: CUT,
    "<truncated due to size exceeding limit>": CUT,  # Langfuse.
    "@@@langfuseMedia:": STAND_IN,
    "__REDACTED__": STAND_IN,  # OpenInference, when it is told to hide inputs or outputs.
    "[Scrubbed due to ": STAND_IN,  # Logfire.
}
"""What we and the tracers write in place of text."""


class CutText(str):
    """Text that was cut short, or a turn of a conversation that has lost other turns."""


class StandInText(str):
    """Text with a word such as `[image]` in place of a part that is not text."""


def flaw_of(value: Any) -> str | None:
    """CUT or STAND_IN if any text in a JSON value is such, and CUT if there are both."""
    texts, found, waiting = [], set(), [value]
    while waiting:
        item = waiting.pop()
        if isinstance(item, str):
            texts.append(item)
            found.add(type(item))
        elif isinstance(item, dict):
            waiting += item.values()
        elif isinstance(item, list):
            waiting += item
    if CutText in found:
        return CUT
    whole = "".join(texts)
    marked = next((flaw for mark, flaw in _MARKS.items() if mark in whole), None)
    return marked or (STAND_IN if StandInText in found else None)


def joined(texts: list[str]) -> str:
    """The texts as lines of one, which has their mark."""
    if len(texts) < 2:
        return texts[0] if texts else ""
    text = "\n".join(texts)
    return next((kind(text) for kind in (CutText, StandInText) if any(type(each) is kind for each in texts)), text)


def conversation_parts(fields: Mapping[str, Any]) -> dict[str, Any]:
    """The parts of an outcome that exports train on, by their names in `incomplete_text`."""
    data = fields.get("data")
    messages = data.get("messages") if isinstance(data, dict) else None
    return {name: fields.get(name) for name in ("input", "output", "tools")} | {"messages": messages}


def incomplete_text(fields: Mapping[str, Any]) -> dict[str, str]:
    return {name: flaw for name, value in conversation_parts(fields).items() if (flaw := flaw_of(value))}
