"""One Feedback on one outcome: the calls that it takes, and their verdict. The caller makes the calls."""

import logging
from collections.abc import Callable, Iterable, Mapping
from copy import deepcopy
from typing import Any, Literal, NamedTuple, Protocol

from scorestream.evaluations.definitions import result_id
from scorestream.evaluations.errors import Hopeless, SkipEval, WaitEval, reason
from scorestream.evaluations.returns import Aggregated, Aggregator, Ret, aggregate, read_return
from scorestream.evaluations.selectors import Combinations, Missing, Selection, Selector, inputs_hash, matched, select
from scorestream_client.trimming import as_json, cut, cut_text, plain_text
from scorestream_schemas import ResultStatus

log = logging.getLogger("scorestream")

Call = dict[str, Any]
"""A FeedbackCall's `id`, `args`, `ret` and `meta`, and its `category` if it gave one."""

_WHY_BYTES = 1_000
_PART_BYTES = 64_000  # For a call's `args`, and again for its `meta`.
_PARTS_BYTES = 2_000_000  # Likewise, for all the calls of one result together.


class Recipe(Protocol):
    """What an evaluation needs of its Feedback."""

    name: str
    feedback_definition_id: str
    selectors: dict[str, Selector]
    combinations: Combinations
    agg: Aggregator
    if_exists: Selector | None
    if_missing: Literal["error", "warn", "ignore"]
    categories: tuple[str, ...] | None


class Verdict(NamedTuple):
    status: ResultStatus
    result: float | None = None
    multi_result: dict[str, float] | None = None
    error: str | None = None
    """Why it failed or was skipped or, with the status `none`, why it waits."""
    worth_retrying: bool = False
    wait_seconds: float = 0.0
    """The least time for which it waits."""
    category: str | None = None


class Evaluation:
    """`calls` and `skipped` come from earlier attempts. Those calls are not made again."""

    def __init__(
        self, feedback: Recipe, outcome: Mapping[str, Any], calls: Iterable[Call] = (), skipped: Iterable[int] = ()
    ) -> None:
        self._feedback = feedback
        self.id = result_id((outcome["tenant_id"], outcome["trace_urn"]), feedback.feedback_definition_id)
        self._ended: dict[int, Call | None] = {int(call["id"].rpartition(":")[2]): call for call in calls}
        self._ended |= dict.fromkeys(skipped)
        self._errors: dict[int, str] = {}
        self._waits: dict[int, WaitEval] = {}
        self._is_hopeless = False
        self.inputs_hash: str | None = None
        """A hash of what the selectors found, unless they failed."""
        self._why_skipped: dict[int, str] = {}
        self._settled: Verdict | None = None
        self._selection = Selection({}, [])
        self._select(outcome)
        self._limit_bytes = min(_PART_BYTES, _PARTS_BYTES // max(1, len(self._selection.picks)))
        # Arguments are noted before any call, since a function may change what it is given.
        share = self._limit_bytes // max(1, len(self._selection.values))
        self._shown = {
            name: [as_json(cut(value, share)) for value in values] for name, values in self._selection.values.items()
        }

    def _select(self, outcome: Mapping[str, Any]) -> None:
        feedback = self._feedback
        try:
            values = matched(feedback.selectors, feedback.if_exists, outcome)
            self.inputs_hash = inputs_hash(self.id, values)
            if values is not None:
                self._selection = select(feedback.selectors, feedback.combinations, values)
            elif feedback.if_exists:
                absent = f"{feedback.if_exists.path} is absent from this outcome."
                self._settled = Verdict(ResultStatus.SKIPPED, error=absent)
        except Exception as error:
            skips = isinstance(error, Missing) and feedback.if_missing != "error"
            self._settled = Verdict(ResultStatus.SKIPPED if skips else ResultStatus.FAILED, error=reason(error))
            if skips and feedback.if_missing == "warn":
                log.warning("%r is skipped on %r. %s", feedback.name, outcome["trace_urn"], error)

    def owed(self) -> list[int]:
        """The numbers of the calls that have not ended."""
        return [at for at in range(len(self._selection.picks)) if at not in self._ended and at not in self._errors]

    @property
    def complete(self) -> bool:
        return len(self._ended) + len(self._errors) + len(self._waits) >= len(self._selection.picks)

    def arguments(self, number: int) -> dict[str, Any]:
        """Where several calls share a value, each gets a copy, since a function may change what it is given."""
        arguments = self._pick(self._selection.values, number)
        return deepcopy(arguments) if len(self._selection.picks) > 1 else arguments

    def _pick(self, values: dict[str, list[Any]], number: int) -> dict[str, Any]:
        return {name: values[name][at] for name, at in zip(values, self._selection.picks[number], strict=True)}

    def end(self, number: int, returned: object = None, error: BaseException | None = None) -> None:
        """Note what a call returned or raised."""
        if error is None:
            try:
                ret, meta = read_return(returned, self._feedback.categories)
                args, meta = self._pick(self._shown, number), cut(as_json(meta), self._limit_bytes)
            except Exception as refusal:
                error = refusal
            else:
                gave: Call = {"ret": None, "category": ret} if isinstance(ret, str) else {"ret": ret}
                self._ended[number] = {"id": f"{self.id}:{number}", "args": args, **gave, "meta": meta}
                return
        if isinstance(error, SkipEval):
            self._ended[number] = None
            if why := plain_text(error):
                self._why_skipped[number] = cut_text(why, _WHY_BYTES)
        elif isinstance(error, WaitEval):
            self._waits[number] = error
        else:
            self._errors[number] = reason(error)
            self._is_hopeless |= isinstance(error, Hopeless)

    def progress(self) -> tuple[list[Call], list[int]]:
        """The calls that have succeeded, and the numbers of those left out. Any thread may ask."""
        ended = sorted(self._ended.copy().items())
        return [call for _, call in ended if call], [number for number, call in ended if call is None]

    def rets(self) -> list[Ret]:
        """The scores for `agg` to reduce, once `complete` is true. It is empty where the verdict needs no `agg`."""
        needs_no_agg = self._errors or self._waits or self._feedback.categories
        return [] if needs_no_agg else [call["ret"] for call in self.progress()[0]]

    def verdict(self, aggregated: Callable[[], Aggregated] | None = None) -> Verdict:
        """Call this once `complete` is true. It runs the user's `agg`, unless `aggregated` says what that gave."""
        if self._settled:
            return self._settled
        if self._errors:
            first, count = min(self._errors), len(self._selection.picks)
            tally = f"\n{len(self._errors)} of {count} calls failed; this was call {first + 1}." if count > 1 else ""
            return Verdict(ResultStatus.FAILED, error=self._errors[first] + tally, worth_retrying=not self._is_hopeless)
        try:
            if self._waits:
                raise max(self._waits.values(), key=lambda wait: wait.seconds)
            result, multi_result = aggregated() if aggregated else aggregate(self.rets(), self._feedback.agg)
        except WaitEval as wait:
            return Verdict(ResultStatus.NONE, error=wait.why, wait_seconds=wait.seconds)
        except (Exception, SystemExit) as error:
            return Verdict(ResultStatus.FAILED, error=reason(error))
        if (categories := self._feedback.categories) and (given := [call["category"] for call in self.progress()[0]]):
            return Verdict(ResultStatus.DONE, category=max(categories, key=given.count))
        if result is None:
            why = f" {self._why_skipped[min(self._why_skipped)]}" if self._why_skipped else ""
            return Verdict(ResultStatus.SKIPPED, error=f"No call gave a score.{why}")
        return Verdict(ResultStatus.DONE, result, multi_result)
