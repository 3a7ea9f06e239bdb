"""The errors of feedback functions and their definitions."""

import math
from traceback import format_exception, walk_tb

from scorestream_client.errors import SettingsError
from scorestream_client.trimming import cut_text, plain_text

_ERROR_BYTES = 8_000
_WHY_BYTES = 500
_LONGEST_WAIT_SECONDS = 86_400
_FRAMES = 12
_CALLERS = ("scorestream.evaluations", "scorestream.evaluations.running")


class SkipEval(Exception):
    """Raise it in a feedback function to leave that call out. A result whose calls are all left out is `skipped`."""


class WaitEval(Exception):
    """Raise it in a feedback function that cannot work now, as when its budget is spent.

    The result waits, uses up no attempt and never fails. Operators are shown `why`, so keep keys and users' text out of
    it. The process makes no call of the Feedback for `seconds`.
    """

    def __init__(self, why: str, seconds: float = 0.0) -> None:
        super().__init__(why)
        self.why = cut_text(plain_text(why), _WHY_BYTES) or "The judge asked to wait."
        self.seconds = min(max(0.0, float(seconds)), _LONGEST_WAIT_SECONDS) if not math.isnan(seconds) else 0.0


class InvalidFeedback(SettingsError, ValueError):
    """A Feedback cannot run as it is defined. The message names it."""


class Unscorable(Exception):
    """The outcome, or what a function returned, gives no score. The message is the whole reason."""


class Hopeless(Unscorable):
    """A call has failed, and another attempt would fail too."""


def reason(error: BaseException) -> str:
    """One line that says what went wrong, then the traceback of an error in the user's code."""
    if isinstance(error, Unscorable):
        return cut_text(str(error), _ERROR_BYTES)
    headline = cut_text(f"{type(error).__name__}: {plain_text(error)}", _ERROR_BYTES // 4)
    frames = [frame for frame, _ in walk_tb(error.__traceback__)]
    ours = [at for at, frame in enumerate(frames, 1) if frame.f_globals.get("__package__") in _CALLERS]
    lines = format_exception(error, limit=-min(len(frames) - max(ours, default=0), _FRAMES))
    return cut_text(f"{headline}\n{plain_text(''.join(lines))}", _ERROR_BYTES)
