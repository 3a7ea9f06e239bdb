"""The arguments that TRL gives a reward function, turned into outcomes. It uses no Kafka."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import is_dataclass
from datetime import date
from enum import Enum
from itertools import groupby
from operator import itemgetter
from typing import Any

import orjson
from pydantic import BaseModel

from scorestream_client.errors import InvalidEvent
from scorestream_client.training.pictures import Pictures
from scorestream_client.trimming import as_payload, cut_text
from scorestream_schemas import limits
from scorestream_schemas.secret_patterns import names_a_secret

Fields = dict[str, Any]
FINAL_STATE = "final_state"
"""The key in `data` for what a rollout left in its environment."""

# TRL passes these beside the dataset's columns, with an item for each completion.
_TRAINERS_OWN = ("completion_ids", "environments")
# Trainers give a model what these columns hold, even if that is only a path or a URL.
_MEDIA = ("image", "images", "video", "videos", "audio", "audios")


def outcomes_of(
    prompts: Sequence[object],
    completions: Sequence[object],
    keywords: Mapping[str, Any],
    name_group: Callable[[object], str],
) -> list[Fields]:
    """An outcome for each completion. `name_group` is called once for each run of one problem, with that problem.

    A problem is a prompt, its `task_id` and its pictures. A keyword that is no list, such as `trainer_state`, is
    no column. Raises InvalidEvent.
    """
    lists = {name: values for name, values in keywords.items() if isinstance(values, list | tuple)}
    for name, values in {"prompts": prompts, "completions": completions, **lists}.items():
        if isinstance(values, str) or len(values) != len(completions):
            raise InvalidEvent(f"{name}: must be a list with one item for each completion")
    step = getattr(keywords.get("trainer_state"), "global_step", None)
    outcomes, problems, pictures = [], [], Pictures()
    for number, (prompt, completion) in enumerate(zip(prompts, completions, strict=True)):
        row = {name: values[number] for name, values in lists.items() if name not in _TRAINERS_OWN}
        data = as_payload(pictures.named(row))
        shown = {name: [data[name], *pictures.within(row[name])] for name in row.keys() & _MEDIA}
        shown |= {name: found for name in row.keys() - _MEDIA if (found := pictures.within(row[name]))}
        if "environments" in lists and (state := state_of(lists["environments"][number])):
            data[FINAL_STATE] = state
        output = as_payload(completion)
        outcomes.append(
            {
                "input": as_payload(pictures.named(prompt)),
                "output": output,
                "data": data or None,
                "steps": list(_called(output)) if isinstance(output, list) else None,
                "policy_version": None if step is None else str(step),
                "output_tokens": len(lists["completion_ids"][number]) if "completion_ids" in lists else None,
                **_named_by(data, lists["task_id"][number] if "task_id" in lists else None),
            }
        )
        problems.append((outcomes[-1]["input"], outcomes[-1]["task_id"], shown))
    for problem, run in groupby(zip(problems, outcomes, strict=True), itemgetter(0)):
        group_id = name_group(problem)
        for _, outcome in run:
            outcome["group_id"] = group_id
    return outcomes


def state_of(environment: object) -> Fields:
    """An environment's public attributes that are plain data. Its clients and keys are no part of its state."""
    state = {}
    for name, value in getattr(environment, "__dict__", {}).items():
        if not name.startswith("_") and not (isinstance(value, str) and names_a_secret(name)):
            with suppress(RecursionError):  # It holds itself.
                if _is_plain(value):
                    state[name] = as_payload(value)
    return state


def _is_plain(value: object) -> bool:
    """Whether reading it is harmless. Reading a file or an iterator would use it up, and might never end."""
    if isinstance(value, BaseModel) or is_dataclass(type(value)):
        value = getattr(value, "__dict__", {})
    if isinstance(value, dict | list | tuple | set):
        return all(map(_is_plain, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str | int | float | Enum | date | None) or hasattr(value, "tolist")


def as_id(value: object) -> object:
    """A whole number as text, and anything else as it is. pandas makes floats of a column of numbers that has gaps."""
    number = as_payload(value)
    return str(int(number)) if type(number) is int or (type(number) is float and number.is_integer()) else value


def _named_by(columns: Fields, task_id: object) -> Fields:
    """The outcome's fields that columns of the same name and type fill. As JSON, a `task_id` of NaN would be text."""
    task_id, expected, tools = as_id(task_id), columns.get("expected_steps"), columns.get("tools")
    if isinstance(tools, str):  # TRL's datasets may hold the schemas as JSON text.
        with suppress(orjson.JSONDecodeError):
            tools = orjson.loads(tools)
    return {
        "task_id": task_id if isinstance(task_id, str) and task_id else None,
        "expected_steps": expected if isinstance(expected, list) else None,
        "tools": tools if isinstance(tools, list) else None,
    }


def _called(messages: list[Any]) -> Iterator[str]:
    """The name of each tool call. The policy wrote it, so a call of any shape is a step, and none stops the run."""
    for message in messages:
        calls = message.get("tool_calls") if isinstance(message, dict) else None
        for call in calls if isinstance(calls, list) else ():
            function = call.get("function", call) if isinstance(call, dict) else None
            yield step_name(function.get("name") if isinstance(function, dict) else None)


def step_name(name: object) -> str:
    """A name that an outcome can hold, for a tool call whose name is any valid JSON."""
    return cut_text(name, limits.ID_BYTES) if isinstance(name, str) else ""
