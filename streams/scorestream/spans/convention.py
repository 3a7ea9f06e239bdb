"""What a convention is: one tracer's way of describing an AI run in spans. Its functions are pure and never raise."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple

from scorestream.spans.span import Span

Message = dict[str, Any]
"""One turn of a conversation, as `chat.message` makes it."""


class Kind(Enum):
    """What an AI span stands for."""

    AGENT = auto()
    WORKFLOW = auto()
    """A chain, task or other wrapper. It may stay OK when the agent beneath it failed."""
    MODEL = auto()
    TOOL = auto()
    RETRIEVAL = auto()
    JUDGE = auto()
    """An evaluator's work. It and the spans beneath it are no part of any run."""
    OTHER = auto()
    """An embedding, a guardrail or the like. It makes its trace an AI trace, and adds nothing."""


RUNS = (Kind.AGENT, Kind.WORKFLOW)
"""The kinds of span that may stand for a whole run."""


class Reading(NamedTuple):
    """What one span says of itself. None means that it does not say. Values of the wrong type are ignored."""

    name: Any = None
    """An agent's or a tool's name. It defaults to the span's."""
    version: Any = None
    input: Any = None
    """A run's own input, or a tool's arguments."""
    output: Any = None
    """A run's own output, or a tool's result."""
    error: Any = None
    """An error that the span's status does not show."""
    agent: Any = None
    """The agent that the span works for. It names a trace that has no agent span."""
    call_id: Any = None
    """The provider's id for a model's response or for a tool call, which is the same whichever tracer saw it."""
    model: Any = None
    """This and the figures below may be on a run's span too, where they sum up all that is beneath it."""
    provider: Any = None
    input_tokens: Any = None
    cached_tokens: Any = None
    cache_write_tokens: Any = None
    output_tokens: Any = None
    cost_usd: Any = None
    contexts: Any = None
    """A list of the retrieved documents, as text where they are text."""


class Chat(NamedTuple):
    """What a model call was sent, and what it answered."""

    prompt: list[Message]
    answer: list[Message]
    tools: Any = None
    """A list of the schemas of the tools that the model was offered."""


@dataclass(frozen=True)
class Convention:
    kind: Callable[[Span], Kind | None]
    """None for a span that is not an AI span of this convention. It runs on every span, so it must be quick."""
    read: Callable[[Span, Kind], Reading]
    """It is called where `kind` or `telling` claimed the span. The kind that it gets may be another convention's."""
    chat: Callable[[Span, Kind], Chat] = lambda span, kind: Chat([], [])
    """It is called on model calls, and on a run that has no model call."""
    answer: Callable[[Span, Kind], list[Message]] | None = None
    """A quicker way to the `answer` of `chat`. Every call's answer is read, and each prompt repeats the ones before."""
    telling: Mapping[str, Kind] = field(default_factory=dict)
    """Attributes that have a span read even where `kind` is None, and what a span with no type is then taken for."""
    fields: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """For fields of the outcome, the attributes that give them, on any span of the trace or on its resource."""
    tags: Callable[[Span], Mapping[str, Any]] | None = None
    """The tags that any span gives its trace."""
    tag_attributes: tuple[str, ...] = ("",)
    """How the attributes that hold those tags begin. `tags` is not called on a trace that has none of them."""
    is_root: Callable[[Span], bool] | None = None
    """Whether a span that has a parent is marked as its trace's root."""
    alias: Callable[[Span], Any] | None = None
    """The tracer's own id for the span's trace, or None. Feedback may name the trace by it, in `trace_alias`."""
    log_events: tuple[str, ...] = ()
    """How the names of the log events that it reads begin. Other log records are dropped on arrival."""
    feedback: Callable[[Span], Iterable[dict[str, Any]]] | None = None
    """The fields of each ForeignScore that a span or a log record holds. They are published as soon as it arrives.

    `trace_urn` defaults to the span's trace, `timestamp` to its end, and `id`, which need only be unique within the
    trace, to its id. The tenant is always the span's.
    """
