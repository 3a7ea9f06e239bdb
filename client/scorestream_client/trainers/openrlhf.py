"""For OpenRLHF: give this file's path as `--reward.remote_url`."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from itertools import islice
from typing import Any

from scorestream_client.errors import InvalidEvent, ScorestreamError
from scorestream_client.json_bytes import digest
from scorestream_client.trainers.core import SteadyGrades, outcome_of, shared_function, value_of
from scorestream_client.training.calls import log

_END_MARK = re.compile(r"(?:<[|\uff5c][^<>]{1,40}[|\uff5c]>|</s>|<eos>|<end_of_turn>)\Z")
_grades = SteadyGrades()


def reward_func(queries: Sequence[str], prompts: Sequence[str], labels: Sequence[Any], **_: object) -> dict[str, Any]:
    """The `rewards`, the `scores` from 0 to 1 that dynamic filtering reads, and the grades as `extra_logs`.

    OpenRLHF passes one query and takes plain numbers. Several queries get lists.
    """
    try:
        function = shared_function()
        outcomes = [
            outcome_of(prompt, answer_in(query, prompt), {"label": label}, task_id=digest(ascii(prompt).encode()))
            for query, prompt, label in zip(queries, prompts, labels, strict=True)
        ]
        rewards = function.rewards(outcomes, for_trainer=True)
        stand_in = _grades.stand_in(outcomes[0], rewards[0])
        examples = function.rewards([stand_in]) if stand_in else []
    except ScorestreamError as error:
        log.error("%s", error)  # OpenRLHF catches it, logs it as mere information, and goes on without a reward.
        raise
    values, grades = list(map(value_of, rewards)), [_grades.of(reward, *examples) for reward in rewards]

    def shaped(numbers: list[float]) -> float | list[float]:
        return numbers[0] if len(numbers) == 1 else numbers

    return {
        "rewards": shaped(values),
        "scores": shaped([max(value, 0.0) for value in values]),
        "extra_logs": {name: shaped([some[name] for some in grades]) for name in grades[0]},
    }


def answer_in(query: str, prompt: str) -> str:
    """What follows the prompt, without the token that ended it. Raises InvalidEvent.

    A query is decoded from tokens, so its prompt may have other spaces, more image tokens, or a start that was cut off.
    The answer begins after the longest end of the prompt that the query has.
    """
    if query.startswith(prompt):
        return _END_MARK.sub("", query[len(prompt) :])
    shown, asked = "".join(query.split()), "".join(prompt.split())
    end = asked[bisect_left(range(len(asked)), True, key=lambda cut: asked[cut:] in shown) :]
    if not end:
        raise InvalidEvent("queries: each must begin with its prompt")
    last = next(islice(re.finditer(r"\S", query), shown.index(end) + len(end) - 1, None))
    return _END_MARK.sub("", query[last.end() :].lstrip())
