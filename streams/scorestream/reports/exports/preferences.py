"""Stored traces turned into rows for training, with a count of all that is left out."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain, groupby
from operator import itemgetter

from scorestream.reports.exports.conversations import Example, Row, example_of, form_of, without_ids
from scorestream.reports.exports.kinds import MIN_SCORE, NOISE, Form, Kind, Layout
from scorestream.scores.horizons import Horizons
from scorestream.scores.metrics import unscored_metrics
from scorestream_client.json_bytes import canonical, digest
from scorestream_client.rules import Rules

REASONS = {
    "no_correctness": f"traces with a correctness, or under a rubric a composite, within {NOISE} of 0 or null",
    "low_score": "traces whose composite is null or below --min-score",
    "unfinished": "traces that an evaluation has yet to judge",
    "failed": "traces under the mean whose evaluation failed for good",
    "no_reward": "traces with a null score",
    "not_passed": "traces whose gate is 0 or below its pass_at",
    "repeat": "traces that repeat an earlier row",
    "replaced": "traces whose status, input or output changed after their reward",
    "expired": "traces whose text has expired under [retention]",
    "incomplete": "traces whose text was cut short, or has a stand-in such as [image]",
    "no_payload": "traces without an input or an output",
    "no_form": "traces whose input and output are neither strings nor messages of text and tool calls",
    "other_form": "traces in the other form (see --form)",
    "expired_group": "groups that began before the traces' horizon, so that members may have expired",
    "no_best": "groups whose best trace cannot be written",
    "no_pass": "groups whose best trace has not passed its gate",
    "no_difference": "groups without two scores that differ by --margin",
    "same_completion": "groups whose better and worse traces have the same completion",
    "prompts_differ": "groups whose best and worst had different inputs or tools",
}
_ROUNDING = 1e-9  # So that a score which is meant to equal a limit reaches it.
_group = itemgetter("tenant_id", "group_id")


@dataclass
class Chooser:
    """Makes the rows of one export."""

    kind: Kind
    rules: Mapping[int, Rules]
    """By `config_version`. The highest is in force."""
    min_score: float = MIN_SCORE
    margin: float = NOISE
    left_out: Counter[str] = field(default_factory=Counter)
    horizons: Horizons | None = None

    def layout(self, traces: Iterable[Row], form: Form | None) -> Layout:
        """The layout that these traces need, in the given form or else the commoner."""
        forms: Counter[Form | None] = Counter()
        calls = tools = False
        for trace in traces:
            if self._why_unfit(trace) is None:
                forms[form_of(trace)] += 1
                if chat := example_of(trace, Form.CHAT):
                    calls, tools = calls or chat.uses_tools, tools or bool(_tools(trace))
        return Layout(form or max(Form, key=lambda form: forms[form]), calls, tools)

    def rows(self, traces: Iterable[Row], form: Form) -> Iterator[Row]:
        """For `groups` and `dpo` the traces must come group by group, and for `dpo` best reward first."""
        if self.kind is Kind.GROUPS:
            return (self._whole_group(list(members), form) for members in self._groups(traces))
        if self.kind is Kind.DPO:
            return (pair for members in self._groups(traces) if (pair := self._pair(members, form)))
        return self._singles(traces, form)

    def _groups(self, traces: Iterable[Row]) -> Iterator[Iterator[Row]]:
        """Traces expire one by one, and what is left of a group would pass for all of it."""
        for (tenant_id, _), members in groupby(traces, _group):
            first = next(members)
            horizon = self.horizons and self.horizons.of(tenant_id).of_traces(first["is_offline"])
            if horizon and horizon.has_passed(first["began_at"]):
                self.left_out["expired_group"] += 1
            else:
                yield chain([first], members)  # noqa: B031

    def _why_unfit(self, trace: Row) -> str | None:
        return self._why_unscored(trace) or ("incomplete" if trace.get("incomplete") else None)

    def _why_unscored(self, trace: Row) -> str | None:
        if trace.get("unfinished"):  # It may yet be vetoed.
            return "unfinished"
        if (failed := trace.get("failed")) and failed != unscored_metrics(self._rules_of(trace), failed):
            return "failed"  # Crashing its verifier would otherwise leave a trace its claim of success.
        if self.kind is Kind.KTO:
            return None if abs(trace["score"] or 0) > NOISE else "no_correctness"
        if self.kind is Kind.SFT:
            if trace["score"] is None or trace["score"] < self.min_score - _ROUNDING:
                return "low_score"
            return None if self._passes_gate(trace) else "not_passed"
        if self.kind is Kind.DPO and trace["reward"] is None:
            return "no_reward"
        return "replaced" if trace.get("replaced") else None

    def _rules_of(self, trace: Row) -> Rules:
        """A frozen reward is read by the rules that it was frozen under."""
        return self.rules.get(trace.get("config_version", 0)) or self.rules[max(self.rules)]

    def _passes_gate(self, trace: Row) -> bool:
        """It is True for a trace that was scored without a gate."""
        rubric = trace["grades"] and self._rules_of(trace).rubric_for(trace["task_type"])
        if not rubric or rubric.gate not in trace["grades"]:
            return True
        grade = trace["grades"][rubric.gate]
        return bool(grade and rubric.reaches_pass(grade))

    def _score(self, member: Row) -> float | None:
        """A member's score, or None where its reward would be null or still to come."""
        return None if self._why_unscored(member) in ("unfinished", "failed") else member["reward"]

    def _example(self, trace: Row, form: Form) -> Example | None:
        """None means that the trace is left out, and counted."""
        reason = self._why_unfit(trace)
        if reason is None and (example := example_of(trace, form)):
            return example
        if reason is None and trace.get("text_expired"):
            reason = "expired"
        lacking = trace["input"] is None or trace["output"] is None
        self.left_out[reason or ("other_form" if form_of(trace) else "no_payload" if lacking else "no_form")] += 1
        return None

    def _singles(self, traces: Iterable[Row], form: Form) -> Iterator[Row]:
        written: set[str] = set()
        for trace in traces:
            if example := self._example(trace, form):
                if self.kind is Kind.SFT:
                    if (text := digest(canonical((*map(without_ids, example), _tools(trace))))) in written:
                        self.left_out["repeat"] += 1
                        continue
                    written.add(text)
                label = {"label": trace["score"] > 0} if self.kind is Kind.KTO else {}
                yield example._asdict() | label | {"trace_urn": trace["trace_urn"], "tools": _tools(trace)}

    def _whole_group(self, members: list[Row], form: Form) -> Row:
        """Every member keeps its place. The prompt is null unless all that can be written share it."""
        examples = [self._example(member, form) for member in members]
        asked = [(example.prompt, _tools(member)) for member, example in zip(members, examples, strict=True) if example]
        prompt, tools = asked[0] if asked and all(each == asked[0] for each in asked) else (None, None)
        return members[0] | {
            "trace_urns": [member["trace_urn"] for member in members],
            "rewards": [self._score(member) for member in members],
            "waiting": any(member.get("waiting") or member.get("unfinished") for member in members),
            "prompt": prompt,
            "completions": [example and example.completion for example in examples] if asked else None,
            "tools": tools,
        }

    def _pair(self, members: Iterable[Row], form: Form) -> Row | None:
        """A trace with the group's best reward, against the worst that says something else."""
        top = best = worst = None
        reason = "no_difference"
        for trace in members:
            top = self._score(trace) if top is None else top
            if (example := self._example(trace, form)) is None:
                continue
            best = best or (trace, example)
            gap = best[0]["reward"] - trace["reward"]
            if gap > 0 and gap >= self.margin - _ROUNDING:
                if without_ids(example.completion) == without_ids(best[1].completion):
                    reason = "same_completion"
                else:
                    worst = trace, example
        if best is None:
            return None
        if best[0]["reward"] != top:  # The second best may be the very thing not to teach.
            reason = "no_best"
        elif worst is not None and not self._passes_gate(best[0]):
            reason = "no_pass"
        elif worst is not None:
            (prompt, chosen), tools = best[1], _tools(best[0])
            if (prompt, tools) == (worst[1].prompt, _tools(worst[0])):
                urns = {"chosen_trace_urn": best[0]["trace_urn"], "rejected_trace_urn": worst[0]["trace_urn"]}
                return {"prompt": prompt, "chosen": chosen, "rejected": worst[1].completion, "tools": tools} | urns
            reason = "prompts_differ"
        self.left_out[reason] += 1
        return None


def _tools(trace: Row) -> list[object] | None:
    return trace["tools"] if isinstance(trace["tools"], list) and trace["tools"] else None
