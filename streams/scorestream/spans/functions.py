"""What a traced function was given and returned, without the wrappers that tracers put around it."""

from typing import Any

from scorestream.spans.chat import is_pair, last_text, messages
from scorestream.spans.convention import Kind, Reading
from scorestream.spans.values import as_dict, as_list, parsed

_DOCUMENT_TEXTS = ("page_content", "pageContent", "content", "text")


def function_reading(kind: Kind, given: Any, returned: Any) -> Reading:
    """The input and output of a run or a tool, or the documents of a retrieval. Both values may be JSON text."""
    if kind is Kind.MODEL:
        return Reading()
    given, returned = _arguments(parsed(given)), None if returned == "null" else parsed(returned)
    if kind is Kind.RETRIEVAL:
        listed = as_list(_only_value(returned)) or [each for each in [returned] if each]
        return Reading(contexts=[document(each) for each in listed])
    if kind is Kind.TOOL:
        return Reading(input=given, output=_result(returned))
    return Reading(input=_text(given, "user"), output=_text(returned, "assistant"))


def with_responses_usage(reading: Reading, returned: Any) -> Reading:
    """Where a model call's span has no counts, as when a limit dropped them, the provider's response may have them."""
    if reading.input_tokens is not None or reading.output_tokens is not None:
        return reading
    response = as_dict(returned)
    usage = as_dict(response.get("usage"))
    details = as_dict(usage.get("prompt_tokens_details") or usage.get("input_tokens_details"))
    return reading._replace(
        model=reading.model or response.get("model"),
        input_tokens=usage.get("prompt_tokens", usage.get("input_tokens")),
        cached_tokens=details.get("cached_tokens", usage.get("cache_read_input_tokens")),
        cache_write_tokens=usage.get("cache_creation_input_tokens"),
        output_tokens=usage.get("completion_tokens", usage.get("output_tokens")),
    )


def document(sent: Any) -> Any:
    """A retrieved document's text, or the whole document if it has none."""
    fields = as_dict(as_dict(sent).get("kwargs") or sent)
    return next((fields[key] for key in _DOCUMENT_TEXTS if fields.get(key)), sent)


def _arguments(given: Any) -> Any:
    """Decorators send `{"args": [...], "kwargs": {...}}`."""
    if not isinstance(given, dict) or given.keys() != {"args", "kwargs"}:
        return given
    if not given["args"]:
        return given["kwargs"] or None
    return given if given["kwargs"] else given["args"]


def _only_value(value: Any) -> Any:
    return next(iter(value.values())) if isinstance(value, dict) and len(value) == 1 else value


def _result(returned: Any) -> Any:
    """LangChain wraps a tool's result in a message."""
    turns = messages(returned) if isinstance(returned, dict) else []
    return turns[0]["content"] if len(turns) == 1 and turns[0]["role"] == "tool" else returned


def _is_message(sent: Any) -> bool:
    return is_pair(sent) or (isinstance(sent, dict) and "role" in sent)


def _text(value: Any, role: str) -> Any:
    """A lone text among the arguments, or the role's last text in a conversation. Anything else stays whole."""
    inner = value[0] if role == "user" and isinstance(value, list) and len(value) == 1 else value
    if isinstance(inner, dict) and isinstance(inner.get("messages"), list):
        return last_text(messages(inner["messages"]), role) or value
    if is_pair(inner) or (isinstance(inner, list) and inner and all(map(_is_message, inner))):
        return last_text(messages(inner), role) or value
    text = _only_value(inner) if role == "user" else inner
    return text if isinstance(text, str) else inner
