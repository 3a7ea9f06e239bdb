"""Marking the outcome of a run that has yet to answer, so that no judge takes its silence for its answer."""

from typing import Any

from scorestream.spans.values import as_dict, as_list

UNFINISHED = "unfinished"
"""The mark of such an outcome's `output`, in `incomplete_text`."""


def marked_if_unanswered(provisional: dict[str, Any]) -> dict[str, Any]:
    """The words with which a model calls a tool are no answer. A run that ended in an error has none to come."""
    messages = as_list(as_dict(provisional.get("data")).get("messages"))
    last, output = as_dict(messages[-1] if messages else None), provisional.get("output")
    has_answered = output not in (None, "") and not (last.get("tool_calls") and last.get("content") == output)
    if has_answered or provisional.get("status") != "unknown":
        return provisional
    return provisional | {"incomplete_text": as_dict(provisional.get("incomplete_text")) | {"output": UNFINISHED}}
