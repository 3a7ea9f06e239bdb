"""What the worker asks of a judges' process, and what comes back."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Literal, NamedTuple

from scorestream.evaluations.feedback import Feedback
from scorestream.evaluations.returns import Ret
from scorestream_client.rules import write_duration

AWAITING = 0
"""In place of a thread's id, this says that a task runs on an event loop."""


class Question(NamedTuple):
    definition_id: str
    arguments: dict[str, Any] | None = None
    """The arguments of a call of the Feedback's function."""
    rets: list[Ret] | None = None
    """Without `arguments`, the scores of a result's calls, for the Feedback's `agg` to reduce."""


class Answer(NamedTuple):
    status: Literal["done", "skipped", "failed", "timeout", "outage", "waiting", "crowded"]
    """An `outage` may turn out to be this call's fault, and `waiting` never does. `crowded` is a time-out that other
    calls may have caused."""
    why: str = ""
    returned: Any = None
    """A call's scores and meta, or the `result` and `multi_result` that `agg` gives."""
    seconds: float = 0.0
    """How long a `done` call took, or how long the judge must rest after an `outage` or while `waiting`."""
    computed: bool = False
    """Whether a call that timed out was computing, so that another attempt would take as long."""


@dataclass(eq=False)
class Task:
    feedback: Feedback
    question: Question
    on_answer: Callable[[Answer], None]
    """It is called once, from any thread."""
    thread: int | None = None
    """The system's id of the thread that runs it in a shared process, once it has begun."""
    suspicions: int = 0
    """How often it was among the tasks that may have frozen or crashed their process."""


def timed_out(timeout: timedelta, computed: bool) -> Answer:
    return Answer("timeout", f"Timeout: the call timed out after {write_duration(timeout)}.", computed=computed)


def has_computed(cpu_seconds: float, timeout: timedelta) -> bool:
    """Whether a process that used this much CPU during a call was computing. A busy machine gives it only a share."""
    return cpu_seconds > timeout.total_seconds() / 10
