"""Conversations, from the forms that tracers send to the one that exports use, which is TRL's."""

from collections.abc import Iterable, Mapping
from typing import Any

from scorestream.spans.convention import Chat, Message
from scorestream.spans.flaws import CutText, StandInText, joined
from scorestream.spans.values import as_dict, as_list, as_text, parsed, salvaged

_ROLES = {"human": "user", "ai": "assistant", "model": "assistant", "developer": "system", "function": "tool"}
_ROLES |= {"tool-call": "assistant", "tool-response": "tool"}
_PAIR_ROLES = ("system", "user", "assistant", "tool", *_ROLES)
_ATTRIBUTE_LIMIT = 128
"""How many attributes an OpenTelemetry SDK keeps of a span, unless it is told otherwise."""
_LANGCHAIN_ROLES = ("system", "human", "ai", "tool")
_TEXT_PARTS = ("text", "input_text", "output_text", "refusal")
_CALL_PARTS = ("tool_call", "tool-call", "tool_use", "server_tool_use", "mcp_tool_use", "function_call")
_RESULT_PARTS = ("tool_call_response", "tool-result", "tool_result", "mcp_tool_result", "function_call_output")
_HIDDEN_PARTS = ("reasoning", "thinking", "redacted_thinking")
_MEDIA_PARTS = ("image", "image_url", "input_image", "document", "video", "audio", "file", "media", "blob", "uri")
_KEYED_PARTS = {
    **{key: key for key in ("text", "image", "document", "video")},
    **dict.fromkeys(("inline_data", "inlineData", "file_data", "fileData"), "blob"),
    **dict.fromkeys(("function_call", "functionCall", "toolUse"), "tool_call"),
    **dict.fromkeys(("function_response", "functionResponse", "toolResult"), "tool_result"),
    **dict.fromkeys(("reasoningContent", "cachePoint"), "reasoning"),
}
"""Gemini's and Bedrock's parts have no `type`. Their one key says what they are."""
_BESIDE_THE_KEY = ("thought", "thought_signature", "thoughtSignature")
_BODIES = ("content", "parts", "tool_calls", "function_call")


def tool_call(name: Any, arguments: Any, call_id: Any = None) -> dict[str, Any]:
    function = {"name": as_text(name or ""), "arguments": {} if arguments in (None, "") else parsed(arguments)}
    return {"type": "function", "function": function, "id": call_id}


def message(
    role: Any, content: Any, tool_calls: Iterable[dict[str, Any]] = (), name: Any = None, call_id: Any = None
) -> Message:
    """One turn. `name` and `call_id` are for a tool's result; `conversation` finds a missing name by the id."""
    role = as_text(role).lower()
    made: Message = {"role": _ROLES.get(role, role), "content": "" if content is None else as_text(content)}
    if calls := list(tool_calls):
        made["tool_calls"] = calls
    if made["role"] == "tool":
        made |= {"name": name, "id": call_id}
    return made


def messages(sent: Any, role: str = "user") -> list[Message]:
    """Read a list of messages or just one, in OpenTelemetry's, OpenAI's or Anthropic's form, also from JSON text.

    `role` is for a message that names none, such as a bare text.
    """
    sent = parsed(sent)
    if isinstance(sent, CutText):
        return as_cut(messages(salvaged(sent), role)) or [message(role, CutText())]
    items = sent if isinstance(sent, list) and not is_pair(sent) else [] if sent is None else [sent]
    return [turn for item in items for turn in _turns(_as_object(item), role)]


def is_pair(sent: Any) -> bool:
    """Whether this is a message in LangChain's short form, `["user", "text"]`."""
    return isinstance(sent, list) and len(sent) == 2 and sent[0] in _PAIR_ROLES


def is_message(sent: Any) -> bool:
    """Whether this is a message in any form that `messages` reads, and not some other value."""
    if not isinstance(sent, dict):
        return is_pair(sent)
    if "role" not in sent and sent.get("type") in (*_CALL_PARTS, *_RESULT_PARTS, *_HIDDEN_PARTS):
        return True
    sent = _from_langchain(sent)
    return isinstance(sent.get("role"), str) and not sent.keys().isdisjoint(_BODIES)


def _as_object(sent: Any) -> dict[str, Any]:
    if is_pair(sent):
        return {"role": sent[0], "content": sent[1]}
    return sent if isinstance(sent, dict) else {"content": sent}


def as_cut(turns: list[Message]) -> list[Message]:
    """The turns of a conversation that was cut. Each is marked, since none is known to be its role's last."""
    return [turn | {"content": CutText(turn["content"])} for turn in turns]


def lost_items(attributes: Mapping[str, Any], prefix: str) -> bool:
    """Whether an SDK's limit on attributes may have cut a flattened list. Some drop the oldest, and some the newest."""
    return len(attributes) == _ATTRIBUTE_LIMIT or not any(key.startswith(prefix + "0.") for key in attributes)


def exchanged(request: Any, response: Any) -> Chat:
    """Read a model call from a provider's or LangChain's request and response, whole or just their messages."""
    request = parsed(request)
    return Chat(_prompt(request), _answer(parsed(response)), tool_schemas(as_dict(request).get("tools")))


def _prompt(request: Any) -> list[Message]:
    if isinstance(request, CutText):
        return as_cut(_prompt(salvaged(request))) or [message("user", CutText())]
    asked = as_dict(request)
    prompt = _one_of(asked, "messages", "contents", "input", "prompt") or request
    if (batch := as_list(prompt)) and isinstance(batch[0], list) and not is_pair(batch[0]):
        prompt = batch[0]
    instructions = _one_of(asked, "system", "instructions")
    system = messages({"role": "system", "content": instructions}) if instructions else []
    return system + messages(prompt)


def _answer(response: Any) -> list[Message]:
    if isinstance(response, CutText):
        return as_cut(_answer(salvaged(response))) or [message("assistant", CutText())]
    answered = as_dict(response)
    if choices := as_list(_one_of(answered, "choices", "generations", "candidates")):
        choice = as_dict((as_list(choices[0]) or choices)[0])
        response = _one_of(choice, "message", "text", "content")
    elif is_message(said := as_dict(answered.get("output", answered)).get("message")):  # Bedrock's and Ollama's.
        response = said
    return spoken(messages(answered.get("output") if as_list(answered.get("output")) else response, "assistant"))


def spoken(turns: list[Message]) -> list[Message]:
    """The turns that have a text or a call. Tracers send an empty one for a call that failed."""
    return [turn for turn in turns if turn["content"] or "tool_calls" in turn or isinstance(turn["content"], CutText)]


def _turns(sent: dict[str, Any], role: str) -> list[Message]:
    """One sent message may hold several tools' results, and each of those is a turn of its own."""
    sent = _from_langchain(sent)
    content = _one_of(sent, "parts", "content")
    if "role" not in sent and sent.get("type") in (*_CALL_PARTS, *_RESULT_PARTS, *_HIDDEN_PARTS):
        content, role = [sent], "assistant"
    asked = as_list(sent.get("tool_calls")) or filter(None, [as_dict(sent.get("function_call"))])
    calls = [_call(as_dict(call)) for call in asked]
    results, role = [], sent.get("role") or role
    if (parts := _parts(content, may_be_keyed=role != "tool")) is not None:
        texts = []
        for part in parts:
            if part["type"] in _CALL_PARTS:
                calls.append(_call(part))
            elif part["type"] in _RESULT_PARTS:
                call_id = _one_of(part, "tool_use_id", "toolUseId", "toolCallId", "call_id", "id")
                results.append(message("tool", _result(part), name=_one_of(part, "name", "toolName"), call_id=call_id))
            elif part["type"] in _TEXT_PARTS:
                texts.append(as_text(_one_of(part, "content", "text", "refusal") or ""))
            elif part["type"] not in _HIDDEN_PARTS:
                texts.append(stand_in(part["type"]))
        if not texts and not calls:
            return results
        content = joined(texts)
    return [*results, message(role, content, calls, sent.get("name"), _one_of(sent, "tool_call_id", "id"))]


def _parts(content: Any, *, may_be_keyed: bool = True) -> list[dict[str, Any]] | None:
    """A message's parts, each with its `type`. None where the content is anything else, such as a tool's data."""
    if not isinstance(content, list) or not all(isinstance(part, dict) for part in content):
        return None
    parts = [part if "type" in part or not may_be_keyed else _typed(part) for part in content]
    return parts if all("type" in part for part in parts) else None


def _typed(part: dict[str, Any]) -> dict[str, Any]:
    keys = [key for key, value in part.items() if value is not None and key not in _BESIDE_THE_KEY]
    if len(keys) != 1 or keys[0] not in _KEYED_PARTS:
        return part
    fields = part[keys[0]] if isinstance(part[keys[0]], dict) else part
    return fields | {"type": "reasoning" if part.get("thought") else _KEYED_PARTS[keys[0]]}


def stand_in(part_type: Any) -> str:
    """What is kept of a part of a message that is not text, such as an image."""
    return StandInText(f"[{as_text(part_type)}]")


def _result(part: dict[str, Any]) -> Any:
    """The Vercel AI SDK wraps a tool's result as `{"type": "json", "value": ...}`."""
    result = _one_of(part, "response", "result", "content", "output")
    is_wrapped = part["type"] == "tool-result" and isinstance(result, dict) and {"type", "value"} <= result.keys()
    result = result["value"] if is_wrapped else result
    if (parts := _parts(result)) and any(each["type"] in _MEDIA_PARTS for each in parts):
        texts = (
            each.get("text") or each.get("content") if each["type"] in _TEXT_PARTS else stand_in(each["type"])
            for each in parts
        )
        return joined([as_text(text or "") for text in texts])
    return result


def _from_langchain(sent: dict[str, Any]) -> dict[str, Any]:
    """LangChain names the role in `type`, and may keep the message's fields under `kwargs` or `data`."""
    if "role" in sent:
        return sent
    fields = as_dict(sent.get("kwargs") or sent.get("data")) or sent
    role = fields.get("type", sent.get("type"))
    return fields | {"role": role} if role in _LANGCHAIN_ROLES and "content" in fields else sent


def _call(sent: dict[str, Any]) -> dict[str, Any]:
    function = as_dict(sent.get("function")) or sent
    arguments = _one_of(function, "arguments", "args", "input")
    call_id = _one_of(sent, "toolCallId", "toolUseId", "call_id", "id")
    return tool_call(_one_of(function, "name", "toolName"), arguments, call_id)


def _one_of(sent: dict[str, Any], *keys: str) -> Any:
    for key in keys:
        if sent.get(key) is not None:
            return sent[key]
    return None


def conversation(turns: Iterable[Message]) -> list[Message]:
    """The turns as they are stored: each tool's result has its tool's name, and the ids of calls are gone."""
    names: dict[str, str] = {}
    stored = []
    for turn in turns:
        kept = {"role": turn["role"], "content": turn["content"]}
        if calls := turn.get("tool_calls"):
            names |= {str(call["id"]): call["function"]["name"] for call in calls if call["id"]}
            kept["tool_calls"] = [{"type": "function", "function": call["function"]} for call in calls]
        if turn["role"] == "tool" and (name := turn["name"] or names.get(str(turn["id"]))):
            kept["name"] = as_text(name)
        stored.append(kept)
    return stored


def last_text(turns: list[Message], role: str) -> str | None:
    """The text of the last turn of this role, or None if that has none."""
    return next((turn["content"] or None for turn in reversed(turns) if turn["role"] == role), None)


def tool_schemas(sent: Any) -> list[Any] | None:
    """Tools' definitions, each as `{"type": "function", "function": {...}}` where it is a function's."""
    schemas = []
    for tool in map(as_dict, as_list(sent)):
        if "name" in tool and tool.get("type", "function") == "function":
            function = {"parameters" if key == "inputSchema" else key: tool[key] for key in tool if key != "type"}
            tool = {"type": "function", "function": function}
        if tool:
            schemas.append(tool)
    return schemas or None
