"""An outcome's tags, from the metadata and the lists of labels that tracers send."""

from collections.abc import Iterable, Mapping
from typing import Any

from scorestream_schemas.secret_patterns import is_secret

_LONGEST = 200
_OF_THE_TRACER = ("ls_", "lc_", "langgraph_", "langchain_", "langsmith_", "checkpoint_", "usage_", "otel_", "__")
_OF_THE_STEP = ("seq:", "graph:", "map:", "langsmith:")
_OF_A_PERSON = ("user", "email")
"""A name with one of these words makes no tag, since tags outlast the payloads and are shown in breakdowns."""
_OTHER_FIELDS = frozenset(("session_id", "thread_id", "conversation_id", "revision_id", "environment"))


def tags(metadata: Mapping[str, Any], labels: Iterable[Any] = ()) -> dict[str, Any]:
    """Each short, plain value of the metadata is a tag, and each label is one with the value `true`, unless secret."""
    named = {label: True for label in labels if isinstance(label, str)} | dict(metadata)
    return {
        name: value for name, value in named.items() if _is_tag(name.lower(), value) and not is_secret(name, str(value))
    }


def _is_tag(name: str, value: Any) -> bool:
    if not isinstance(value, str | int | float) or not 0 < len(name) <= _LONGEST or not 0 < len(str(value)) <= _LONGEST:
        return False
    is_left_out = name in _OTHER_FIELDS or name.startswith(_OF_THE_TRACER + _OF_THE_STEP)
    return not is_left_out and not any(word in name for word in _OF_A_PERSON)
