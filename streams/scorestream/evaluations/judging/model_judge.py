"""The function of a judge that asks a model: from a trace's texts, through one or more requests, to a score."""

import math
import threading
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from scorestream.evaluations.errors import SkipEval, Unscorable, WaitEval
from scorestream.evaluations.judging.asking import BadReply, Ruling, read_reply, request_for
from scorestream.evaluations.judging.built_in import Brief
from scorestream.evaluations.judging.checks import NO_ANSWER
from scorestream.evaluations.judging.fitting import Texts, bytes_of, cut_to_fit, in_parts
from scorestream.evaluations.judging.items import Criterion, checklist_score, criteria_of, statements_of
from scorestream.evaluations.judging.provider import Provider, TimedOut, TooLong
from scorestream.evaluations.judging.workplace import Spent, Workplace
from scorestream.evaluations.outages import Unanswered
from scorestream.evaluations.rate_limit import RateLimit
from scorestream.scores.metrics import folded
from scorestream.spans.values import as_text
from scorestream_client.json_bytes import canonical, digest
from scorestream_client.judge_settings import ModelOptions

_BYTES_A_TOKEN = 3
_LEAST_ROOM_BYTES = 500
_MORE_AFTER_A_CUT = 4
_SHARE_OF_THE_TIMEOUT = 0.9
"""A call ends itself a little before `[evaluations] timeout`, so that it can say why and count what it spent."""
_MOST_UNFINISHED = 2_000
_CUT_OFF = "was cut off at max_output_tokens"
_GOES_ON = "The judge needs many requests for this trace, and goes on with them shortly."
_PACED = "The judge's requests wait their turn under calls_per_minute."

Judged = tuple[Any, dict[str, Any]]
"""What a feedback function returns: its score, scores or category, and its meta."""


class _Item(NamedTuple):
    """One thing to ask about."""

    texts: Texts
    criterion: Criterion | None = None


@dataclass
class _Progress:
    """One call's requests so far. It is kept while the call waits, so that no reply is paid for twice."""

    task_type: str
    room_bytes: int
    rulings: dict[str, Ruling] = field(default_factory=dict)
    unusable: dict[str, str] = field(default_factory=dict)
    """What was wrong with the first reply, for each text whose second request is still to be answered."""
    spent: Spent = field(default_factory=Spent)
    fitted: str | None = None
    """How a text was made to fit, if one was too long."""
    deadline: float = 0.0
    has_advanced: bool = False
    """Whether a request of this attempt has been answered."""


class ModelJudge:
    """Its class's name is part of each judge's stored id. A call makes its requests one after another."""

    def __init__(self, name: str, brief: Brief, model: str, options: ModelOptions, workplace: Workplace) -> None:
        self._name, self._brief, self._options, self.workplace = name, brief, options, workplace
        self._scores = brief.choices if isinstance(brief.choices, Mapping) else {}
        self._choices = list(brief.choices)
        self.judges_quality = bool(self._scores) and brief.higher_is_better
        self.provider = Provider(model, options, workplace)
        self.definition_id = ""
        self.rate_limit = RateLimit(None)
        self._unfinished: dict[str, _Progress] = {}
        self._lock = threading.Lock()

    def __call__(self, task_type: str = "default", **texts: Any) -> Judged:
        if self.judges_quality and texts.get("answer") == "":
            worst = min((verdict for verdict in self._scores if self._scores[verdict] is not None), key=self._worth)
            return self._scores[worst], {"verdict": worst, "reasoning": "The answer is empty."}
        items, key = self._items(texts), digest(canonical((task_type, texts)))
        with self._lock:
            progress = self._unfinished.pop(key, None)
        progress = progress or _Progress(task_type, self._options.max_input_tokens * _BYTES_A_TOKEN)
        seconds = self.workplace.settings.evaluations.timeout.total_seconds() * _SHARE_OF_THE_TIMEOUT
        progress.deadline, progress.has_advanced = time.monotonic() + seconds, False
        try:
            score, meta = self._sum_up(items, [self._rule_on(item, progress) for item in items], task_type)
        except (WaitEval, Unanswered, Unscorable):
            self._keep(key, progress)
            raise
        meta |= {"long_text": progress.fitted} if progress.fitted else {}
        return score, meta | {"usage": {"model": self.provider.model, **progress.spent._asdict()}}

    def likely_spending(self, task_type: str = "default", **texts: Any) -> Spent:
        """What a call would use, by the length of its texts. It asks nothing. Raises SkipEval or Unscorable."""
        total, room_bytes = Spent(), self._options.max_input_tokens * _BYTES_A_TOKEN
        for item in [] if self.judges_quality and texts.get("answer") == "" else self._items(texts):
            for part in self._fit(item.texts, _Progress(task_type, room_bytes)):
                total = total.plus(self.provider.likely(request_for(self._brief.prompt, self._choices, part)))
        return total

    def _keep(self, key: str, progress: _Progress) -> None:
        with self._lock:
            if progress.spent.requests:
                self._unfinished[key] = progress
            if len(self._unfinished) > _MOST_UNFINISHED:
                del self._unfinished[next(iter(self._unfinished))]

    def _items(self, texts: Texts) -> list[_Item]:
        brief = self._brief
        if self.judges_quality and texts.get("answer") is None:
            raise SkipEval(NO_ANSWER)
        if lacking := [name for name in brief.needs if texts.get(name) is None]:
            raise SkipEval(f"The trace has no {lacking[0]}.")
        # The texts that all the items share come first, where a provider's cache can spare them.
        names = [*brief.reads, *sorted(texts.keys() - {*brief.reads, *brief.needs, "answer"})]
        shown = {name: texts[name] for name in names if texts.get(name) is not None}
        if not shown:
            raise SkipEval("None of the trace's text was captured.")
        if brief.each == "statement":
            said = statements_of(as_text(texts["answer"]))
            return [
                _Item(shown | {"before": one, "statement": two}) for one, two in zip(["", *said], said, strict=False)
            ]
        if brief.each == "criterion":
            if not (criteria := criteria_of(texts["criteria"])):
                raise SkipEval("The trace has no criteria.")
            return [_Item(shown | {"criterion": criterion.text}, criterion) for criterion in criteria]
        return [_Item(shown)]

    def _fit(self, texts: Texts, progress: _Progress) -> list[Texts]:
        """A gate or a veto sees all of a text, or a policy could hide anything in the middle of a long one."""
        if bytes_of(texts) <= progress.room_bytes:
            return [texts]
        rubric = self.workplace.rules().rubric_for(progress.task_type)
        if self._scores and rubric and self._is_among(rubric.deciding_metrics):
            progress.fitted = "judged in parts"
            return in_parts(texts, progress.room_bytes)
        progress.fitted = "cut in the middle"
        return [cut_to_fit(texts, progress.room_bytes)]

    def _is_among(self, metrics: Iterable[str]) -> bool:
        return folded(self._name) in map(folded, metrics)

    def _rule_on(self, item: _Item, progress: _Progress) -> Ruling:
        """The worst of the parts' verdicts stands, except that what is sought in a context may be in any part."""
        while True:
            parts = self._fit(item.texts, progress)
            try:
                rulings = [self._ask(part, progress) for part in parts]
                break
            except TooLong:
                progress.room_bytes = min(progress.room_bytes, bytes_of(item.texts)) // 2
                if progress.room_bytes < _LEAST_ROOM_BYTES:
                    why = "The judge's model finds even a short text too long: lower max_output_tokens."
                    raise Unanswered(why) from None
        if not (scored := [ruling for ruling in rulings if self._scores.get(ruling.verdict) is not None]):
            return rulings[0]
        any_part_will_do = "context" in self._brief.needs and parts[0].get("statement") == item.texts.get("statement")
        is_a_penalty = item.criterion is not None and item.criterion.points < 0
        return (max if any_part_will_do or is_a_penalty else min)(
            scored, key=lambda ruling: self._worth(ruling.verdict)
        )

    def _worth(self, verdict: str) -> float:
        return (self._scores[verdict] or 0.0) * (1 if self._brief.higher_is_better else -1)

    def _ask(self, texts: Texts, progress: _Progress) -> Ruling:
        """A reply that cannot be used is asked for once more."""
        key = digest(canonical(texts))
        if key in progress.rulings:
            return progress.rulings[key]
        for again in (True,) if key in progress.unusable else (False, True):
            more = _MORE_AFTER_A_CUT if progress.unusable.get(key) == _CUT_OFF else 1
            most_tokens = self._options.max_output_tokens * more
            request = request_for(self._brief.prompt, self._choices, texts, again=again)
            # The wait leaves the request half of the time, so that its time-out says something about the provider.
            if not self.rate_limit.wait(most_seconds=max(0.0, progress.deadline - time.monotonic()) / 2):
                raise WaitEval(_PACED)
            if (seconds := progress.deadline - time.monotonic()) <= 0:
                raise WaitEval(_GOES_ON) if progress.has_advanced else TimedOut("The judge ran out of time.")
            try:
                completed = self.provider.complete(self.definition_id, request, most_tokens, seconds)
            except TimedOut:
                if progress.has_advanced:  # This request had only what the earlier ones left of the time.
                    raise WaitEval(_GOES_ON) from None
                raise
            except TooLong:
                if not again:
                    raise
                break  # The model has no room for a longer reply.
            progress.spent = progress.spent.plus(completed.spent)
            if completed.is_half_read:
                raise TooLong
            if completed.is_cut_off:
                progress.unusable[key] = _CUT_OFF
                continue
            try:
                ruling = progress.rulings[key] = read_reply(completed.content, self._choices, texts)
            except BadReply as error:
                progress.unusable[key] = str(error)
            else:
                progress.has_advanced = True
                return ruling
        raise Unscorable(f"The model was asked twice, and its reply {progress.unusable.pop(key)}.")

    def _sum_up(self, items: list[_Item], rulings: list[Ruling], task_type: str) -> Judged:
        if self._brief.each is None:
            [ruling] = rulings
            return self._scores.get(ruling.verdict, ruling.verdict), ruling._asdict()
        scores = [self._scores[ruling.verdict] for ruling in rulings]
        if self._brief.each == "statement" and any(0 < (score or 0) < 1 for score in scores):
            # A half would not trip a veto, so a policy could put a made-up fact beside a true one in each sentence.
            rubric = self.workplace.rules().rubric_for(task_type)
            if rubric and self._is_among(rubric.vetoes):
                scores = [score and math.floor(score) for score in scores]
        meta = {"reasons": list(map(_reason, items, rulings, scores))}
        if criteria := [item.criterion for item in items if item.criterion]:
            return checklist_score(criteria, [score or 0.0 for score in scores]), meta
        if all(score is None for score in scores):
            raise SkipEval("The answer states no fact.")
        return scores, meta  # Each statement keeps its score, so that one bad statement trips a veto.


def _reason(item: _Item, ruling: Ruling, score: float | None) -> dict[str, Any]:
    """One row of the trace page's table of statements. There a high score is good, so a penalty's is turned round."""
    if item.criterion is None:
        asked = item.texts["statement"]
    else:
        asked = f"{item.criterion.text} ({item.criterion.points:+g}, {ruling.verdict.replace('_', ' ')})"
        score = score if item.criterion.points > 0 else 1 - (score or 0.0)
    return {"criteria": asked, "supporting_evidence": ruling.reasoning, "score": score}
