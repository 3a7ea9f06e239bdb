"""Running a Feedback's code for one question, inside a judges' process."""

import inspect
import time
from collections.abc import Awaitable, Callable, Mapping

from scorestream.evaluations.errors import SkipEval, WaitEval, reason
from scorestream.evaluations.feedback import Feedback
from scorestream.evaluations.outages import provider_fault
from scorestream.evaluations.returns import aggregate, read_return
from scorestream.evaluations.running.tasks import Answer, Question
from scorestream_client.trimming import as_json, plain_text

_CHANGED = "The Feedback's module has changed since the worker started: restart the worker."


def answer(
    feedbacks: Mapping[str, Feedback], question: Question, wait_for: Callable[[Awaitable[object]], object]
) -> Answer:
    """Blocks for as long as the user's code does. It raises nothing."""
    if (feedback := feedbacks.get(question.definition_id)) is None:
        return Answer("waiting", _CHANGED, seconds=10)
    began_at = time.monotonic()
    try:
        if question.arguments is None:
            return Answer("done", returned=aggregate(question.rets or [], feedback.agg))
        returned = feedback.function(**question.arguments)
        ret, meta = read_return(wait_for(returned) if inspect.isawaitable(returned) else returned, feedback.categories)
        return Answer("done", returned=(ret, as_json(meta)), seconds=time.monotonic() - began_at)
    except SkipEval as skip:
        return Answer("skipped", plain_text(skip))
    except WaitEval as wait:
        return Answer("waiting", wait.why, seconds=wait.seconds)
    except BaseException as error:
        if fault := provider_fault(error):
            return Answer("outage", fault.why, seconds=fault.retry_after_seconds)
        return Answer("failed", reason(error))
