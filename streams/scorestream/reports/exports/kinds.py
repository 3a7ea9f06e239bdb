"""The kinds of export, and their columns. The command line reads this at start, so it imports nothing heavy."""

from enum import StrEnum
from typing import Literal, NamedTuple

NOISE = 0.001
"""Scores that are closer than this may differ only by rounding and decay, so no label rests on the difference."""
MIN_SCORE = 0.5


class Kind(StrEnum):
    SCORES = "scores"
    REWARDS = "rewards"
    GROUPS = "groups"
    KTO = "kto"
    DPO = "dpo"
    SFT = "sft"
    TASKS = "tasks"

    @property
    def has_payloads(self) -> bool:
        """Whether it holds prompts and completions, for training."""
        return self not in (Kind.SCORES, Kind.REWARDS, Kind.TASKS)

    @property
    def is_grouped(self) -> bool:
        return self in (Kind.GROUPS, Kind.DPO)


class Form(StrEnum):
    """How prompts and completions are held."""

    TEXT = "text"
    CHAT = "chat"


class Layout(NamedTuple):
    """How one file holds its prompts and completions."""

    form: Form
    calls: bool
    """Whether a message has a tool call or its result, so that the messages' keys vary."""
    tools: bool
    """Whether a conversation comes with its tools' schemas."""


Type = Literal[
    "text",
    "number",
    "count",
    "flag",
    "time",
    "json",
    "texts",
    "numbers",
    "messages",
    "conversations",
    "json_list",
    "json_lists",
    "reasons",
]
Columns = dict[str, Type]

_NAMES: Columns = dict.fromkeys(("agent", "variant", "task_type", "group_id", "policy_version"), "text")
_DIMENSIONS: Columns = dict.fromkeys(("correctness", "completeness", "efficiency"), "number")
_TERMS: Columns = {"grades": "json", "metrics": "json"}
_FIXED: dict[Kind, Columns] = {
    Kind.SCORES: {
        "tenant_id": "text",
        "trace_urn": "text",
        "timestamp": "time",
        **_NAMES,
        "pattern_id": "text",
        "status": "text",
        "aggregate_score": "number",
        **_DIMENSIONS,
        "composite": "number",
        "feedback_count": "count",
        "evidence": "number",
        "last_feedback_at": "time",
        "revision": "count",
        **_TERMS,
    },
    Kind.REWARDS: {
        "id": "text",
        "trace_urn": "text",
        "tenant_id": "text",
        "reward": "number",
        **_DIMENSIONS,
        "evidence": "number",
        "status": "text",
        "timestamp": "time",
        **_NAMES,
        "defaulted": "flag",
        "config_version": "count",
        "closed_at": "time",
        **_TERMS,
        "reasons": "reasons",
    },
    Kind.TASKS: {
        "task_id": "text",
        "input": "json",
        "agent": "text",
        "task_type": "text",
        "data": "json",
        "trace_urn": "text",
    },
}
_LIST_OF: dict[Type, Type] = {"text": "texts", "messages": "conversations", "json_list": "json_lists"}


def columns_of(kind: Kind, layout: Layout | None) -> Columns:
    """A kind with payloads needs a layout."""
    if layout is None:
        return _FIXED[kind]
    said: Type = "text" if layout.form is Form.TEXT else "json_list" if layout.calls else "messages"
    group: Columns = {"group_id": "text", "trace_urns": "texts", "rewards": "numbers", "tenant_id": "text"}
    columns: dict[Kind, Columns] = {
        Kind.GROUPS: {**group, "prompt": said, "completions": _LIST_OF[said]},
        Kind.KTO: {"prompt": said, "completion": said, "label": "flag", "trace_urn": "text"},
        Kind.DPO: {
            "prompt": said,
            "chosen": said,
            "rejected": said,
            "chosen_trace_urn": "text",
            "rejected_trace_urn": "text",
        },
        Kind.SFT: {"prompt": said, "completion": said, "trace_urn": "text"},
    }
    return {**columns[kind], "tools": "json_list"} if layout.form is Form.CHAT and layout.tools else columns[kind]
