"""An outcome's conversation, turn by turn, whether spans made the outcome or a service published it.

Pages show it and judges read it. It is pure, and takes payloads of any shape without raising.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from scorestream.spans import chat
from scorestream.spans.convention import Message
from scorestream.spans.values import as_dict, as_list, as_text, parsed

FIELDS = ("status", "input", "output", "data", "step_details", "model_calls")
"""The fields of an outcome that `transcript_of` reads."""


@dataclass(frozen=True, slots=True)
class ToolUse:
    """One call of a tool, with what came of it."""

    name: str
    arguments: Any
    result: str | None = None
    """None where no result was captured."""
    error: str | None = None
    step: int | None = None
    """Its index in the outcome's `step_details`, if it is there."""


@dataclass(frozen=True, slots=True)
class Turn:
    role: str
    """`system`, `user` or `assistant`, or a role of the sender's own. `tool` is a result whose call is not known."""
    text: str
    tools: tuple[ToolUse, ...] = ()
    """The tools that were called in this turn, each with its result."""
    payload: str | None = None
    """`input` or `output` if the turn is that field of the outcome, and was not sent as a message."""


@dataclass(frozen=True, slots=True)
class Transcript:
    turns: tuple[Turn, ...]
    question: str | None
    """What the run was asked: its input, or the user's last message in it. None if that was not captured."""
    answer: str | None
    """What the run answered: its output, or the assistant's last message in it. None if it gave no answer."""
    contexts: tuple[str, ...]
    """The retrieved documents, from `data.contexts`."""

    @property
    def tools(self) -> list[ToolUse]:
        return [use for turn in self.turns for use in turn.tools]

    @property
    def evidence(self) -> list[str]:
        """What an answer could rest on: the retrieved documents and the tools' results, each once."""
        results = [use.result for use in self.tools] + [turn.text for turn in self.turns if turn.role == "tool"]
        return list(dict.fromkeys(text for text in (*self.contexts, *results) if text))

    @property
    def latest_question_at(self) -> int:
        """The index of the user's last turn. In a chat, the turns before it repeat the session's earlier runs."""
        return max((at for at, turn in enumerate(self.turns) if turn.role == "user"), default=0)


def transcript_of(outcome: Mapping[str, Any]) -> Transcript:
    """Read `data.messages`, or else `input` and `output`, and add the calls in `step_details` that they lack."""
    data = as_dict(outcome.get("data"))
    asked, answered = _said(outcome.get("input"), "user"), _said(outcome.get("output"), "assistant")
    question = chat.last_text(asked, "user")
    answer = answered[-1]["content"] if answered and answered[-1]["role"] == "assistant" else None
    if whole := _listed(data.get("messages"), "user"):
        messages = _completed(whole, asked, answered, is_traced=bool(outcome.get("model_calls")))
    else:
        # A graph's output is its whole state, which begins with its input.
        messages = answered if _begins_with(answered, asked) else asked + answered
    turns = _turns(messages)
    if outcome.get("output") is None and turns and turns[-1].role == "assistant" and whole:
        # A run that crashed has no output, though a model may have said something before the crash.
        answer = None if turns[-1].tools or outcome.get("status") == "failure" else turns[-1].text
    turns = _with_steps(turns, [as_dict(step) for step in as_list(outcome.get("step_details"))])
    contexts = data.get("contexts")
    documents = contexts if isinstance(contexts, list) else [] if contexts is None else [contexts]
    question = question or chat.last_text(messages, "user")
    return Transcript(tuple(turns), question, answer or None, tuple(map(as_text, documents)))


def _listed(sent: Any, role: str) -> list[Message]:
    """The messages in a list of them, or in just one. Any other value has none."""
    sent = parsed(sent)
    items = [sent] if chat.is_message(sent) else sent
    is_list = isinstance(items, list) and all(map(chat.is_message, items))
    return chat.spoken(chat.messages(items, role)) if is_list else []


def _said(payload: Any, role: str) -> list[Message]:
    """An input or an output as messages. One that holds none becomes a single message, with this role.

    So does an output that is text. If its JSON were read, an agent could make up tools' results or hide its words.
    """
    if role == "assistant" and isinstance(payload, str) and payload:
        return [chat.message(role, payload) | {"payload": "output"}]
    if payload is None or payload in ("", []) or _is_silence(payload):
        return []
    wrapper = as_dict(payload)
    found = _listed(payload, role) or _listed(wrapper.get("messages"), role)
    if found and role == "user" and isinstance(instructions := wrapper.get("system"), str):
        return [chat.message("system", instructions), *found]
    if not found and role == "assistant":
        choice = as_dict(next(iter(as_list(wrapper.get("choices"))), None))
        found = _listed(choice.get("message"), role) or _listed(wrapper.get("output"), role)
    return found or [chat.message(role, payload) | {"payload": "input" if role == "user" else "output"}]


def _is_silence(payload: Any) -> bool:
    """Whether the payload is messages that say nothing, as a trainer sends for an empty completion."""
    sent = parsed(payload)
    items = sent if isinstance(sent, list) and not chat.is_pair(sent) else [sent]
    return bool(items) and all(map(chat.is_message, items)) and not chat.spoken(chat.messages(items))


def _is_same(one: Message, other: Message) -> bool:
    return bool(one["role"] == other["role"] and parsed(one["content"].strip()) == parsed(other["content"].strip()))


def _begins_with(messages: list[Message], start: list[Message]) -> bool:
    return len(messages) >= len(start) and all(map(_is_same, messages, start))


def _completed(whole: list[Message], asked: list[Message], answered: list[Message], is_traced: bool) -> list[Message]:
    """`data.messages`, with the run's own question and answer where they are not in it."""
    questions = [message for message in asked if message["role"] == "user"][-1:]
    if questions and not any(_is_same(message, questions[0]) for message in whole):
        whole = [questions[0] | {"payload": "input"}, *whole]
    if not answered or answered[-1]["role"] != "assistant" or _is_same(whole[-1], answered[-1]):
        return whole
    if not is_traced and whole[-1]["role"] == "assistant" and "tool_calls" not in whole[-1]:
        # No model call is known to have said this, and it is not the output. It may be a dataset's reference answer.
        whole = whole[:-1]
    return [*whole, answered[-1] | {"payload": "output"}]


def _turns(messages: list[Message]) -> list[Turn]:
    """Put each tool's result with its call: the one with its id, or else with its name, or else the first."""
    read: list[tuple[Message, list[ToolUse]]] = []
    waiting: dict[tuple[str, str], deque[tuple[list[ToolUse], int]]] = defaultdict(deque)
    for message in messages:
        if message["role"] == "tool":
            keys = [(key, as_text(message[key])) for key in ("id", "name") if message.get(key)]
            if not message.get("name"):
                keys.append(("any", ""))
            if any(_answer_first(waiting[key], message["content"]) for key in keys):
                continue
        elif message["role"] == "user":
            # A call that was never answered must not take the result of a later one.
            waiting.clear()
        uses: list[ToolUse] = []
        for at, call in enumerate(message.get("tool_calls", ())):
            uses.append(ToolUse(call["function"]["name"], call["function"]["arguments"]))
            for key in (("id", as_text(call["id"])), ("name", uses[at].name), ("any", "")):
                waiting[key].append((uses, at))
        read.append((message, uses))
    return [Turn(message["role"], message["content"], tuple(uses), message.get("payload")) for message, uses in read]


def _answer_first(calls: deque[tuple[list[ToolUse], int]], result: str) -> bool:
    """Give the result to the first of these calls that has none. Returns whether there was one."""
    while calls:
        uses, at = calls.popleft()
        if uses[at].result is None:
            uses[at] = replace(uses[at], result=result)
            return True
    return False


_LIKENESSES: tuple[Callable[[ToolUse], object], ...] = (
    lambda use: (use.name, as_text(parsed(use.arguments))),
    lambda use: use.name,
)
"""What a step and a call in the messages must share to be the same call, the surest first."""


def _with_steps(turns: list[Turn], steps: Sequence[Mapping[str, Any]]) -> list[Turn]:
    """Give each call its step's result and error. Steps that no message has go before the answer.

    They are matched from the end, since a chat's first calls may be those of the session's earlier runs.
    """
    left = {at: _use_of(step, at) for at, step in enumerate(steps)}
    uses = [list(turn.tools) for turn in turns]
    for likeness in _LIKENESSES:
        alike = defaultdict(list)
        for at, step in left.items():
            alike[likeness(step)].append(at)
        for own in reversed(uses if left else ()):
            for at, use in reversed(list(enumerate(own))):
                if use.step is None and (found := alike.get(likeness(use))):
                    step = left.pop(found.pop())
                    result = step.result if use.result is None else use.result
                    own[at] = replace(use, result=result, error=step.error, step=step.step)
    turns = [replace(turn, tools=tuple(own)) for turn, own in zip(turns, uses, strict=True)]
    end = len(turns)
    while end and turns[end - 1].role == "assistant" and not turns[end - 1].tools:
        end -= 1
    return [*turns[:end], Turn("assistant", "", tuple(left.values())), *turns[end:]] if left else turns


def _use_of(step: Mapping[str, Any], at: int) -> ToolUse:
    result, error = (None if step.get(name) is None else as_text(step[name]) for name in ("result", "error"))
    return ToolUse(as_text(step.get("name") or ""), step.get("args"), result, error or None, at)
