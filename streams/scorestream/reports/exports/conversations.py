"""A trace's payloads as a prompt and a completion, in the forms that TRL takes."""

from contextlib import suppress
from typing import Any, NamedTuple

from scorestream.reports.exports.kinds import Form
from scorestream_client.json_bytes import dumps
from scorestream_client.mending import read_json

Row = dict[str, Any]
Said = str | list[Row]


class Example(NamedTuple):
    prompt: Said
    completion: Said

    @property
    def uses_tools(self) -> bool:
        return any(len(message) > 2 for said in self if isinstance(said, list) for message in said)


def form_of(trace: Row) -> Form | None:
    """The form that holds all of the trace, if there is one."""
    chat = example_of(trace, Form.CHAT)
    if example_of(trace, Form.TEXT) and not (chat and chat.uses_tools):
        return Form.TEXT
    return chat and Form.CHAT


def example_of(trace: Row, form: Form) -> Example | None:
    """The trace in this form, or None if it cannot be written so."""
    asked, answered = trace["input"], trace["output"]
    texts = isinstance(asked, str) and isinstance(answered, str)
    if form is Form.TEXT:
        return Example(asked, answered) if texts else None
    if not isinstance(answered, list) and (whole := _whole(trace["messages"], answered)):
        return whole
    prompt, completion = _messages(asked, "user"), _messages(answered, "assistant")
    return Example(prompt, completion) if prompt and completion and not texts else None


def without_ids(said: Said) -> object:
    """What tells two completions apart. The ids of tool calls are random, so they do not."""
    if isinstance(said, str):
        return said
    return [(m["role"], m["content"], [call["function"] for call in m.get("tool_calls", ())]) for m in said]


def _whole(conversation: object, answered: object) -> Example | None:
    """`data.messages`, cut after the user's last message.

    It must end in the trace's output. Otherwise it may be something else, such as a dataset's reference answer.
    """
    messages = _messages(conversation, "user") if isinstance(conversation, list) else None
    if not messages or (messages[-1]["role"], messages[-1]["content"]) != ("assistant", answered or ""):
        return None
    cut = max((number + 1 for number, message in enumerate(messages) if message["role"] == "user"), default=0)
    return Example(messages[:cut], messages[cut:]) if cut and (answered or "tool_calls" in messages[-1]) else None


def _messages(said: object, role: str) -> list[Row] | None:
    """A list of messages, one message, or the text of one with this role. None means that it is none of these."""
    if isinstance(said, str):
        return [{"role": role, "content": said}]
    try:
        return [_message(message) for message in (said if isinstance(said, list) else [said])]
    except ValueError:
        return None


def _message(sent: object) -> Row:
    if not (isinstance(sent, dict) and isinstance(sent.get("role"), str)):
        raise ValueError("not a message")
    content = sent.get("content")
    if sent["role"] in ("tool", "function"):
        try:
            result = _text(content)
        except ValueError:
            result = dumps(content).decode()
        names = {key: sent[key] for key in ("name", "tool_call_id") if isinstance(sent.get(key), str)}
        return {"role": "tool", "content": result, **names}
    calls = sent.get("tool_calls") or ([sent["function_call"]] if sent.get("function_call") else [])
    if not isinstance(calls, list):
        raise ValueError("not a list of calls")
    message = {"role": sent["role"], "content": "" if calls and content is None else _text(content)}
    return message | {"tool_calls": [_call(call) for call in calls]} if calls else message


def _text(content: object) -> str:
    """Raises ValueError for content with an image or another part that is not text, which cannot be left out."""
    if isinstance(content, str):
        return content
    if isinstance(content, list) and content and all(map(_is_text_part, content)):
        return "".join(part["text"] for part in content)
    raise ValueError("not text")


def _is_text_part(part: object) -> bool:
    return isinstance(part, dict) and part.get("type") == "text" and isinstance(part.get("text"), str)


def _call(sent: Any) -> Row:
    function = sent.get("function", sent) if isinstance(sent, dict) else None
    if not (isinstance(function, dict) and isinstance(function.get("name"), str)):
        raise ValueError("not a call")
    arguments = function.get("arguments", function.get("args")) or {}
    if isinstance(arguments, str):  # OpenAI sends JSON text, which a chat template would quote a second time.
        with suppress(ValueError):
            arguments = read_json(arguments)
    call = {"type": "function", "function": {"name": function["name"], "arguments": arguments}}
    return call | {"id": sent["id"]} if isinstance(sent.get("id"), str) else call
