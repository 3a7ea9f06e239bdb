"""Asking all the conventions about one span."""

from collections.abc import Collection, Iterator
from itertools import repeat
from typing import Any

from scorestream.spans.chat import as_cut
from scorestream.spans.convention import Chat, Convention, Kind, Message, Reading
from scorestream.spans.conventions import CONVENTIONS
from scorestream.spans.span import THINNED, Span, time_of

OWN_PREFIX = "scorestream."
ROOT_ATTRIBUTE = OWN_PREFIX + "root"
ALIAS_CHARACTERS = 100
LOG_EVENTS = tuple(prefix for convention in CONVENTIONS for prefix in convention.log_events)

FIELD_ATTRIBUTES = {
    name: tuple(dict.fromkeys(key for convention in CONVENTIONS for key in convention.fields.get(name, ())))
    for convention in CONVENTIONS
    for name in convention.fields
}
"""For fields of the outcome, the attributes that give them in any convention, best first."""
_ACTOR_ATTRIBUTES = (OWN_PREFIX + "actor_urn", *FIELD_ATTRIBUTES["actor_urn"])
_ROOT_MARKS = [convention.is_root for convention in CONVENTIONS if convention.is_root]
_TELLING = {key: kind for convention in CONVENTIONS for key, kind in convention.telling.items()}
_MOST_TELLING = (Kind.TOOL, Kind.AGENT, Kind.MODEL, Kind.RETRIEVAL, Kind.WORKFLOW)
"""Which kind a span with no type is taken for, where its attributes suggest several."""
_TAGS = [(convention.tag_attributes, convention.tags) for convention in reversed(CONVENTIONS) if convention.tags]
_ALIASES = [convention.alias for convention in CONVENTIONS if convention.alias]
_FEEDBACK = [convention.feedback for convention in CONVENTIONS if convention.feedback]


def kind_of(span: Span) -> Kind | None:
    """None for a span that is not an AI span."""
    for convention in CONVENTIONS:
        if kind := convention.kind(span):
            return kind
    return min(
        (_TELLING[key] for key in _TELLING.keys() & span.attributes.keys()), key=_MOST_TELLING.index, default=None
    )


def _conventions_of(span: Span) -> list[Convention]:
    """The conventions that give the span a type, and then those of which it only has some attributes."""
    typing, others, telling = [], [], _TELLING.keys() & span.attributes.keys()
    for convention in CONVENTIONS:
        if convention.kind(span):
            typing.append(convention)
        elif telling and not convention.telling.keys().isdisjoint(telling):
            others.append(convention)
    return typing + others


def is_root(span: Span) -> bool:
    if span.is_log:
        return False
    if span.parent_id is None or span.has_remote_parent or span.attributes.get(ROOT_ATTRIBUTE) in (True, "true"):
        return True
    return any(is_marked(span) for is_marked in _ROOT_MARKS)


def reading_of(span: Span, kind: Kind) -> Reading:
    return merged([_without_zeros(convention.read(span, kind)) for convention in _conventions_of(span)])


def _without_zeros(reading: Reading) -> Reading:
    """No call takes no tokens. Tracers send zeros where the provider gave no counts, as for many streams."""
    if reading.input_tokens == 0 and not (reading.cached_tokens or reading.cache_write_tokens):
        return reading._replace(input_tokens=None, output_tokens=reading.output_tokens or None)
    return reading


def has_type(span: Span) -> bool:
    """Whether a convention says what the span is. Otherwise its kind is a guess from its attributes."""
    return any(convention.kind(span) for convention in CONVENTIONS)


def merged(readings: list[Reading]) -> Reading:
    """For each field, what the first reading that has it says."""
    if len(readings) == 1:
        return readings[0]
    said = zip(*readings, strict=True)
    return Reading._make(next((value for value in values if value not in (None, [])), None) for values in said)


def chat_of(span: Span, kind: Kind) -> Chat:
    prompt, answer, tools = Chat([], [])
    for convention in _conventions_of(span):
        chat = convention.chat(span, kind)
        prompt, answer, tools = prompt or chat.prompt, answer or chat.answer, tools or chat.tools
    return Chat(as_cut(prompt) if THINNED in span.attributes else prompt, answer, tools)


def answer_of(span: Span, kind: Kind) -> list[Message]:
    """The answer of `chat_of`."""
    for convention in _conventions_of(span):
        if answer := convention.answer(span, kind) if convention.answer else convention.chat(span, kind).answer:
            return answer
    return []


def tags_of(spans: list[Span], keys: Collection[str]) -> dict[str, Any]:
    """The tags of a trace, in which an earlier span wins. `keys` are those of all the spans' attributes."""
    readers = [tags for prefixes, tags in _TAGS if any(map(str.startswith, keys, repeat(prefixes)))]
    return {name: value for span in reversed(spans) for tags in readers for name, value in tags(span).items()}


def actors_of(span: Span) -> list[str]:
    """Whom this one span names as the actor, by which `erase` finds a trace whether or not it has an outcome."""
    named = [source[key] for source in (span.attributes, span.resource) for key in _ACTOR_ATTRIBUTES if key in source]
    return [str(actor) for actor in named if actor is not None]


def is_alias(value: Any) -> bool:
    return isinstance(value, str) and 0 < len(value) <= ALIAS_CHARACTERS and "\0" not in value


def alias_of(span: Span) -> str | None:
    """The tracer's own id for the span's trace, if this span gives it."""
    for alias in _ALIASES:
        if is_alias(found := alias(span)):
            return str(found)
    return None


def signals_of(span: Span) -> Iterator[dict[str, Any]]:
    """The fields of each signal that the span holds, without a tenant."""
    for feedback in _FEEDBACK:
        for fields in feedback(span):
            yield {"trace_urn": span.trace_id, "timestamp": time_of(span.end_ns)} | fields
