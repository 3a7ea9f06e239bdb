"""What a reviewer is asked about one metric, and how an answer is read."""

from typing import NamedTuple

from scorestream.scores.scales import MetricScale
from scorestream_client.errors import InvalidEvent
from scorestream_client.rules import Metric
from scorestream_schemas.fields import clamped

Answer = bool | float | str
_MOST_STEPS = 10
_YES_NO: dict[str, Answer] = {"yes": True, "no": False}
_ALSO_TYPED = {"true": "yes", "y": "yes", "up": "yes", "1": "yes", "false": "no", "n": "no", "down": "no", "0": "no"}


class Question(NamedTuple):
    metric: str
    choices: dict[str, Answer]
    """The value that each choice sends. It is empty where the reviewer types a number."""
    scale: tuple[float, float] | None
    """The scale of an answer that is a number, or None where the answer is a label, yes or no."""
    higher_is_better: bool

    def read(self, answer: Answer) -> Answer:
        """The value to send. Raises InvalidEvent."""
        word = self.written(answer).strip().casefold()
        if self.scale is None:
            values = {choice.casefold(): value for choice, value in self.choices.items()}
            word = _ALSO_TYPED.get(word, word) if self.choices == _YES_NO else word
            if word in values:
                return values[word]
            raise InvalidEvent(f"{self.metric} must be one of: {', '.join(self.choices)}.")
        low, high = self.scale
        try:
            if low <= (number := clamped(float(word), low, high)) <= high:
                return number
        except ValueError:
            pass
        raise InvalidEvent(f"{self.metric} must be a number from {low:g} to {high:g}.")

    @staticmethod
    def written(value: Answer) -> str:
        """A value as a reviewer would type it."""
        if isinstance(value, bool):
            return "yes" if value else "no"
        return value if isinstance(value, str) else repr(value).removesuffix(".0")


def question_of(name: str, declared: Metric, shown: MetricScale) -> Question:
    """The metric's categories or labels, or else its scale, or else yes and no. The scale may be a publisher's."""
    higher_is_better = declared.higher_is_better and shown.higher_is_better
    if words := declared.categories or sorted(declared.labels, key=declared.labels.__getitem__):
        return Question(name, {word: word for word in words}, None, higher_is_better)
    low, high = declared.scale or (shown.low, shown.high)
    if declared.scale is None and (low, high) in ((0, 1), (-1, 1)):
        return Question(name, _YES_NO, None, higher_is_better)
    has_steps = low % 1 == high % 1 == 0 and 1 < high - low <= _MOST_STEPS
    steps = range(int(low), int(high) + 1) if has_steps else ()
    return Question(name, {str(step): float(step) for step in steps}, (low, high), higher_is_better)
