"""`Feedback`: a function, and how to apply it to an outcome."""

import inspect
import math
from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import timedelta
from functools import partial
from statistics import fmean
from typing import Any, Literal

from pydantic import ValidationError

from scorestream.evaluations.awaiting import wait_for
from scorestream.evaluations.definitions import WHEN_FIELDS, Definition
from scorestream.evaluations.errors import InvalidFeedback
from scorestream.evaluations.evaluation import Evaluation
from scorestream.evaluations.readings import selector_for
from scorestream.evaluations.returns import Aggregator
from scorestream.evaluations.selectors import Combinations, Selector
from scorestream_client.errors import InvalidEvent, describe
from scorestream_client.json_bytes import canonical, digest, loads
from scorestream_client.rules import read_duration
from scorestream_schemas import ExecutionOutcome, FeedbackResult, limits
from scorestream_schemas.categories import check_categories


class Feedback:
    """A function that scores outcomes from 0 to 1. Workers run those that `[evaluations] modules` hold.

    Args:
        function: A plain or async callable. It returns a number, a list or a dict of numbers, or a pair of one of
            those and its meta. To give no score it returns None, or raises SkipEval.
        name: The metric that its results count under. Default: the function's name.
        selectors: A JSONPath over the outcome for each parameter. A path that can match only one value passes it
            whole; any other makes a call for each match. A name such as "@answer" reads the conversation.
        combinations: How several such paths combine: every combination ("product"), or side by side ("zip").
        agg: Reduces the list of the calls' scores to one. Default: the mean.
        higher_is_better: False where a high result should lower the trace's score.
        confidence: The weight of its record in the trace's score, from 0 to 1.
        if_missing: Where a selector matches nothing, "error" fails the result; "warn" and "ignore" skip it.
        if_exists: A JSONPath. The result is skipped where it matches nothing, or only nulls.
        sample: The share of traces that are evaluated.
        version: Change it when the function's code or prompt changes.
        concurrency: Its most calls at once in each process. Default: `[evaluations] concurrency`.
        calls_per_minute: Its rate limit in each process. A Judge counts each request. Default: none.
        when: Limits it to the traces whose `agent`, `task_type`, `tenant_id` and `environment` are as given, each as a
            value or a list. Other traces are owed no result.
        max_attempts: How many attempts may fail. Default: `[evaluations] max_attempts`.
        retry_failed: The wait before the first retry: seconds, a timedelta, or a duration such as "2s". Default:
            `[evaluations] retry_failed`.
        isolate: Workers make each call on the main thread of another process, which they kill at the time-out.
        categories: The function returns one of these names in place of a number, and moves no score. Of several calls'
            categories the commonest wins, and then the first in this list.

    Raises:
        InvalidFeedback: An argument is wrong.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        name: str | None = None,
        *,
        selectors: Mapping[str, str] | None = None,
        combinations: Combinations = "product",
        agg: Aggregator | None = None,
        higher_is_better: bool = True,
        confidence: float = 1.0,
        if_missing: Literal["error", "warn", "ignore"] = "error",
        if_exists: str | None = None,
        sample: float = 1.0,
        version: str | int = "1",
        concurrency: int | None = None,
        calls_per_minute: float | None = None,
        when: Mapping[str, str | Collection[str]] | None = None,
        max_attempts: int | None = None,
        retry_failed: str | float | timedelta | None = None,
        isolate: bool = False,
        categories: Sequence[str] | None = None,
    ) -> None:
        self.name = _name_of(function).rpartition(".")[2] if name is None else name
        self.function, self.combinations, self.agg, self.if_missing = function, combinations, agg or fmean, if_missing
        self.concurrency, self.calls_per_minute = concurrency, calls_per_minute
        self.max_attempts, self.isolate = max_attempts, isolate
        self.request_for_each: str | None = None
        """What a ready-made judge asks about one at a time. Its rate limit counts each of those as a call."""
        for holds, rule in (
            (callable(function), "its first argument must be the function"),
            (name is not None or self.name != "<lambda>", "a lambda needs a name"),
            (_is_name(self.name), f"name must be printable text of 1 to {limits.ID_BYTES} bytes"),
            (isinstance(selectors, Mapping | None), "selectors must map parameter names to JSONPaths"),
            (combinations in ("product", "zip"), 'combinations must be "product" or "zip"'),
            (callable(self.agg), "agg must be a function of a list, such as max"),
            (isinstance(higher_is_better, bool), "higher_is_better must be True or False"),
            (_within(confidence, 0, 1), "confidence must be from 0 to 1"),
            (if_missing in ("error", "warn", "ignore"), 'if_missing must be "error", "warn" or "ignore"'),
            (_within(sample, 0, 1), "sample must be from 0 to 1"),
            (_is_name(str(version)), "version must be short, printable text"),
            (concurrency is None or concurrency in range(1, 1_025), "concurrency must be from 1 to 1,024"),
            (calls_per_minute is None or _within(calls_per_minute, 0.01, math.inf), "calls_per_minute must be above 0"),
            (isinstance(when, Mapping | None), 'when must be a dict, such as {"agent": "support"}'),
            (
                max_attempts is None or (type(max_attempts) is int and max_attempts > 0),
                "max_attempts must be 1 or more",
            ),
            (isinstance(isolate, bool), "isolate must be True or False"),
            (categories is None or _name_of(agg or fmean) in ("fmean", "mean"), "categories take no agg"),
        ):
            if not holds:
                raise self._invalid(rule)
        self.categories = None if categories is None else self._categories(categories)
        self.retry_failed = None if retry_failed is None else self._retry_span(retry_failed)
        limited = {field: self._wanted(field, values) for field, values in (when or {}).items()}
        self.selectors = {key: self._selector(f"the selector {key!r}", path) for key, path in (selectors or {}).items()}
        self.if_exists = None if if_exists is None else self._selector("if_exists", if_exists)
        self._check_parameters()
        # Stored ids are hashes of this, so a new key must be absent for every older definition.
        self.description: dict[str, Any] = {
            "name": self.name,
            "function": _name_of(function),
            "selectors": {key: selector.path for key, selector in self.selectors.items()},
            "combinations": combinations,
            "agg": "mean" if agg is None else _name_of(agg),
            "higher_is_better": higher_is_better,
            "if_missing": "error" if if_missing == "error" else "skip",
            "if_exists": if_exists,
            "version": str(version),
        }
        if self.categories:
            self.description["categories"] = list(self.categories)
        self.selectors = dict(sorted(self.selectors.items()))  # So that one id always numbers its calls in one order.
        self.feedback_definition_id = digest(canonical(self.description))
        self.definition = Definition(
            self.feedback_definition_id,
            self.name,
            higher_is_better,
            float(confidence),
            float(sample),
            limited or None,
            self.description.get("categories"),
        )

    def __repr__(self) -> str:
        return f"<Feedback {self.name!r}, version {self.description['version']}>"

    def run(self, outcome: ExecutionOutcome | Mapping[str, Any]) -> FeedbackResult:
        """Evaluate one outcome here and now, with no server. A dict may leave out `trace_urn` and `status`.

        It blocks, and makes the calls one by one, with no sampling, `when`, isolation, time-out or retry. An error in
        the function gives a `failed` result. Raises InvalidEvent for an invalid outcome.
        """
        fields = _fields(outcome)
        evaluation = Evaluation(self, fields)
        for number in evaluation.owed():
            try:
                returned = self.function(**evaluation.arguments(number))
                evaluation.end(number, wait_for(returned) if inspect.isawaitable(returned) else returned)
            except Exception as error:
                evaluation.end(number, error=error)
        verdict = evaluation.verdict()
        named = {"feedback_result_id": evaluation.id, "trace_urn": fields["trace_urn"]}
        given = outcome.model_fields_set if isinstance(outcome, ExecutionOutcome) else outcome
        if "tenant_id" in given:  # Otherwise a client's own tenant applies, as it did to the outcome.
            named["tenant_id"] = fields["tenant_id"]
        return FeedbackResult.model_validate(
            named
            | verdict._asdict()
            | {
                "feedback_definition_id": self.feedback_definition_id,
                "name": self.name,
                "higher_is_better": self.definition.higher_is_better,
                "calls": [call | named for call in evaluation.progress()[0]],
            }
        )

    def _invalid(self, rule: str) -> InvalidFeedback:
        return InvalidFeedback(f"Mend the Feedback {self.name!r}: {rule}.")

    def _categories(self, given: Sequence[str]) -> tuple[str, ...]:
        try:
            return check_categories(given)
        except ValueError as error:
            raise self._invalid(f"categories {error}") from None

    def _retry_span(self, given: object) -> timedelta:
        try:
            return read_duration(given.total_seconds() if isinstance(given, timedelta) else given)
        except ValueError as error:
            raise self._invalid(f"retry_failed {error}") from None

    def _wanted(self, field: str, values: object) -> list[str]:
        if field not in WHEN_FIELDS:
            raise self._invalid(f"when has the key {field!r}, and takes only {', '.join(WHEN_FIELDS)}")
        listed = [values] if isinstance(values, str) else values
        if not (isinstance(listed, Collection) and len(listed) and all(map(_is_name, listed))):
            raise self._invalid(f"when[{field!r}] must be a name, or a list of one or more names")
        return sorted(set(listed))

    def _selector(self, what: str, path: str) -> Selector:
        try:
            return selector_for(path)
        except ValueError as error:
            raise self._invalid(f"{what} has the bad JSONPath {path!r} ({error})") from None

    def _check_parameters(self) -> None:
        try:
            signature = inspect.signature(self.function)
        except ValueError:  # Some functions written in C have no signature.
            return
        try:
            for key in self.selectors:
                signature.bind_partial(**{key: None})
        except TypeError:
            takes = ", ".join(signature.parameters) or "none"
            raise self._invalid(f"the selector {key!r} matches no keyword parameter (it takes {takes})") from None
        try:
            signature.bind(**self.selectors)
        except TypeError as error:
            raise self._invalid(f"add a selector, since the function is {error}") from None


def _name_of(function: object) -> str:
    while isinstance(function, partial):
        function = function.func
    return str(getattr(function, "__qualname__", type(function).__qualname__))


def _is_name(name: object) -> bool:
    return isinstance(name, str) and name.isprintable() and 0 < len(name.encode()) <= limits.ID_BYTES


def _within(number: object, low: float, high: float) -> bool:
    return isinstance(number, int | float) and low <= number <= high


def _fields(outcome: ExecutionOutcome | Mapping[str, Any]) -> dict[str, Any]:
    """The outcome as a worker's selectors see it."""
    if not isinstance(outcome, ExecutionOutcome):
        try:
            outcome = ExecutionOutcome.model_validate({"trace_urn": "example", "status": "unknown", **outcome})
        except ValidationError as error:
            raise InvalidEvent(describe(error)) from None
    fields = {name: value for name, value in outcome.__dict__.items() if value is not None}
    if outcome.steps is not None:
        fields.setdefault("step_count", len(outcome.steps))
    return dict(loads(canonical(fields)))
