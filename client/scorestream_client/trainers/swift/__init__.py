"""For ms-swift: a plugin file that imports this module gives it the reward function `scorestream`.

It has a folder of its own, since ms-swift puts a plugin's folder on `sys.path`, where our `trl.py` would hide TRL.
"""

from collections.abc import Sequence
from typing import Any, ClassVar

from swift.rewards import orms  # type: ignore[import-not-found]

from scorestream_client.errors import SettingsError
from scorestream_client.trainers.core import shared_function
from scorestream_client.training.meaning import figures_of

# ms-swift passes these beside the dataset's columns.
_SWIFTS_OWN = ("messages", "prompt_id", "request_id", "response_token_ids")


class Scorestream:
    """The reward. In a run of several turns a completion is a list of messages, and otherwise it is text."""

    def __init__(self, args: Any = None, **_: object) -> None:
        self._has_turns = bool(getattr(args, "multi_turn_scheduler", None))

    def __call__(self, completions: Sequence[Any], **keywords: Any) -> list[float | None]:
        conversations = keywords.get("messages") or [[] for _ in completions]
        tokens_by_turn = keywords.get("response_token_ids") or [[] for _ in completions]
        columns = {name: values for name, values in keywords.items() if name not in _SWIFTS_OWN}
        if all(tokens_by_turn):
            columns["completion_ids"] = [[token for turn in turns for token in turn] for turns in tokens_by_turn]
        if not self._has_turns and all(len(turns) <= 1 for turns in tokens_by_turn):
            return shared_function()([messages[:-1] for messages in conversations], completions, **columns)
        parts = [_split(messages, len(turns)) for messages, turns in zip(conversations, tokens_by_turn, strict=True)]
        return shared_function()([prompt for prompt, _ in parts], [rest for _, rest in parts], **columns)


def _split(messages: list[Any], turns: int) -> tuple[list[Any], list[Any]]:
    """The prompt, and the policy's last `turns` turns. Where their number is unknown, every assistant's turn is its."""
    said = [number for number, message in enumerate(messages) if message["role"] == "assistant"]
    start = (said[-turns:] or [len(messages)])[0]
    return messages[:start], messages[start:]


class _Figure:
    """One grade or metric of the batch that `scorestream` has just scored. ms-swift logs only reward functions."""

    figure: ClassVar[str]

    def __init__(self, args: Any = None, **_: object) -> None:
        if args is not None and 0 not in (args.reward_weights or ()):
            raise SettingsError(f"Give {self.figure} the weight 0 in --reward_weights, or it is added to the reward.")

    def __call__(self, completions: Sequence[Any], **_: object) -> list[float | None]:
        if len(rewards := shared_function().last_rewards) != len(completions):
            raise SettingsError(f"Name scorestream before {self.figure} in --reward_funcs.")
        return [figures_of(reward).get(self.figure) for reward in rewards]


def register(*figures: str) -> None:
    """Add a reward function for each of these, such as `grades/tests` or `metrics/holdout`, for ms-swift to log."""
    for figure in figures:
        orms[figure] = type(figure, (_Figure,), {"figure": figure})


orms["scorestream"] = Scorestream
