"""Running one Feedback on many outcomes in this process, with no lease and no stored result."""

import inspect
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from scorestream.evaluations.awaiting import wait_for
from scorestream.evaluations.errors import WaitEval
from scorestream.evaluations.evaluation import Call, Evaluation, Verdict
from scorestream.evaluations.feedback import Feedback
from scorestream.evaluations.judging.items import count_items
from scorestream.evaluations.outages import provider_fault
from scorestream.evaluations.rate_limit import RateLimit
from scorestream_schemas import ResultStatus

_TRIES, _LONGEST_WAIT_SECONDS = 4, 20
"""Someone is waiting, so an outcome is left unjudged where its judge must wait longer or more often than this."""


class Tried(NamedTuple):
    verdict: Verdict
    """Its status is `none` where an outage or the budget kept the judge from answering."""
    calls: list[Call]


class Trial:
    """It keeps to the Feedback's concurrency and rate limit. It has no time-out, and repeats no call that fails."""

    def __init__(self, feedback: Feedback, usual_concurrency: int) -> None:
        self._feedback, self._concurrency = feedback, int(feedback.concurrency or usual_concurrency)
        self._rate_limit = RateLimit(feedback.calls_per_minute)
        self._is_down = False
        """Whether an outcome was left unjudged, and none has been judged since. The others then do not wait."""

    def run(self, outcomes: Sequence[Mapping[str, Any]]) -> Iterator[Tried]:
        """Yields in order. An isolated Feedback runs on the caller's thread, since it may need the main one."""
        if self._feedback.isolate:
            yield from map(self._evaluate, outcomes)
        else:
            with ThreadPoolExecutor(self._concurrency, "trial") as threads:
                yield from threads.map(self._evaluate, outcomes)

    def _evaluate(self, outcome: Mapping[str, Any]) -> Tried:
        evaluation = Evaluation(self._feedback, outcome)
        for tries in range(1, _TRIES + 1):
            for number in evaluation.owed():
                self._call(evaluation, number)
            verdict = evaluation.verdict()
            must_wait = verdict.status is ResultStatus.NONE
            if not must_wait or self._is_down or tries == _TRIES or verdict.wait_seconds > _LONGEST_WAIT_SECONDS:
                break
            time.sleep(verdict.wait_seconds or tries / 2)
            evaluation = Evaluation(self._feedback, outcome, *evaluation.progress())
        self._is_down = must_wait
        return Tried(verdict, evaluation.progress()[0])

    def _call(self, evaluation: Evaluation, number: int) -> None:
        arguments = evaluation.arguments(number)
        self._rate_limit.wait(count_items(self._feedback.request_for_each, arguments))
        try:
            returned = self._feedback.function(**arguments)
            evaluation.end(number, wait_for(returned) if inspect.isawaitable(returned) else returned)
        except (Exception, SystemExit) as error:
            fault = None if isinstance(error, WaitEval) else provider_fault(error)
            evaluation.end(number, error=WaitEval(*fault) if fault else error)
