"""The composite under a rubric, and its terms. Explanations of a score print these same terms."""

from collections.abc import Mapping
from math import fsum
from typing import Literal, NamedTuple

from scorestream.scores.own_records import INFERRED_RETRY_CONFIDENCE, RETRY_SCORE, Summary
from scorestream.scores.rule_changes import rule_name
from scorestream.scores.undecayed import Sums, Undecayed, key_of
from scorestream_client.rules import FAILED, VETOED, Budget, Rubric, Rules

_OUTCOME_GRADES = {"success": 1.0, "partial": 0.5, "failure": 0.0, "cancelled": 0.0, "unknown": None}
_NOTHING = Sums()

Case = Literal["veto", "gate", "status", "waiting", "quality"]
Grade = tuple[float | None, str]
"""A grade, or None without evidence, and how it was found, for people."""


class Reported(NamedTuple):
    """What an outcome says of its path and of what it used. None is an amount or a list that it left out."""

    matched_steps: int | None = None
    """The longest common subsequence of `steps` and a non-empty `expected_steps`."""
    listed_steps: int | None = None
    expected_steps: int | None = None
    step_count: int | None = None
    cost_usd: float | None = None
    duration_ms: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None

    @property
    def steps(self) -> int | None:
        return max((count for count in (self.step_count, self.listed_steps) if count is not None), default=None)


class Facts(NamedTuple):
    """What a rubric needs to know of a trace, beside its outcome's summary and its tally."""

    reported: Reported = Reported()
    unjudged: Mapping[str, str] = {}
    """`failed`, `skipped` or `overdue` for each evaluation that ended without a result, by its folded name."""
    bad_calls: frozenset[str] = frozenset()
    """The folded names of the results in which some call scores below 0."""
    retries: int = 0
    """How many outcomes from outside the trace's group name it in `retry_of`."""
    repeated: bool = False
    """Whether a retry would be inferred, were the trace not named in a `retry_of`."""


class GradedTerm(NamedTuple):
    term: str
    role: Literal["veto", "gate", "share"]
    grade: float | None
    """None for a veto, and for a gate without evidence."""
    share: float | None
    """Its part of `quality`, for a share."""
    working: str
    """How the grade was found, or whether the veto is tripped, for people."""


class Graded(NamedTuple):
    composite: float | None
    case: Case
    reason: str
    """Why that case applies, for people."""
    working: str | None
    """How the composite follows from the grades, for people. None where the case alone decides it."""
    quality: float
    terms: list[GradedTerm]

    @property
    def grades(self) -> dict[str, float | None]:
        """A gate that is also a share has its grade as a gate, which `missing` does not fill."""
        gates = {term.term: term.grade for term in self.terms if term.role == "gate"}
        return {term.term: term.grade for term in self.terms if term.role == "share"} | gates


def apply_rubric(rubric: Rubric, outcome: Summary, undecayed: Undecayed, facts: Facts) -> Graded:
    terms, tripped, gate = [], [], None
    for veto in rubric.vetoes:
        why = _trips(key_of(veto), undecayed, facts)
        tripped += [veto] if why else []
        terms.append(GradedTerm(veto, "veto", None, None, f"tripped: {why}" if why else "not tripped"))
    if rubric.gate is not None:
        gate, working = _grade(key_of(rubric.gate), rubric, outcome, undecayed, facts)
        if facts.unjudged.get(key_of(rubric.gate)) == "skipped":
            gate, working = 0.0, "its evaluation was skipped"
        terms.append(GradedTerm(rubric.gate, "gate", gate, None, working))
    total, earned = fsum(rubric.shares.values()), []
    for term, share in rubric.shares.items():
        grade, working = _grade(key_of(term), rubric, outcome, undecayed, facts)
        if grade is None:
            grade, working = rubric.missing.get(term, 0.0), f"missing: {working}"
        earned.append(share * grade)
        terms.append(GradedTerm(term, "share", grade, share / total, working))
    quality = fsum(earned) / total if earned else 1.0
    overdue = (
        [name for name in rubric.metrics if facts.unjudged.get(key_of(name)) == "overdue"] if facts.unjudged else []
    )
    if overdue and not tripped:
        return Graded(
            None, "waiting", f"The evaluation {overdue[0]} waited two days, and was skipped", None, quality, terms
        )
    return Graded(*_first_case(rubric, outcome.status, tripped, gate, quality), quality, terms)


def paid_silence(rules: Rules, default: float | None) -> list[str]:
    """A warning where `rewards.default` pays more for a gate that gives no verdict than for one that fails."""
    gated = [name for name, rubric in rules.rubrics.items() if rubric.gate is not None]
    if not gated or default is None or default <= FAILED:
        return []
    return [
        f"rewards.default is {default:g}, but failing the gate of [{rule_name('rubrics', gated[0])}] earns {FAILED:g}, "
        f"so a policy gains by keeping the verifier silent: set it to {FAILED:g} or lower."
    ]


def _first_case(
    rubric: Rubric, status: str, tripped: list[str], gate: float | None, quality: float
) -> tuple[float | None, Case, str, str | None]:
    if tripped:
        return VETOED, "veto", f"The veto {tripped[0]} is tripped", None
    if gate is not None:
        why = "The gate has a grade"
        if gate and not rubric.reaches_pass(gate):
            why, quality = f"The gate is below its pass_at of {rubric.pass_at:g}, where quality counts as 0", 0.0
        # This form of gate x (0.5 + quality) - 0.5 gives a pass exactly its quality, with no rounding.
        composite = gate * quality + (1 - gate) * FAILED
        return composite, "gate", why, f"{gate:.3f} x (0.5 + {quality:.3f}) - 0.5"
    if _OUTCOME_GRADES[status] == 0:
        return FAILED, "status", f"The status is {status}", None
    if rubric.gate is not None:
        return None, "waiting", "The gate has no evidence yet", None
    return 1.5 * quality + FAILED, "quality", "There is no gate", f"1.5 x {quality:.3f} - 0.5"


def _trips(key: str, undecayed: Undecayed, facts: Facts) -> str | None:
    """Why the veto is tripped, if it is."""
    if undecayed.get(key, _NOTHING).below_zero:
        return "a record scores below 0"
    if key in facts.bad_calls:
        return "one of its calls scores below 0"
    return "its evaluation failed" if facts.unjudged.get(key) == "failed" else None


def _grade(key: str, rubric: Rubric, outcome: Summary, undecayed: Undecayed, facts: Facts) -> Grade:
    match key:
        case "OUTCOME":
            return _OUTCOME_GRADES[outcome.status], f"the status is {outcome.status}"
        case "PATH":
            return _path(facts.reported)
        case "BUDGET":
            return _budget(rubric.budget, facts.reported)
        case "COMPLAINTS":
            inferred = outcome.retried_at is not None or (facts.repeated and not facts.retries)
            return _complaints(undecayed.get(key, _NOTHING), facts.retries, inferred)
    # A failure outweighs the metric's other records, or crashing the judge could pay more than its worst verdict.
    if facts.unjudged.get(key) == "failed":
        return 0.0, "its evaluation failed"
    records, _, weight, total = undecayed.get(key, _NOTHING)
    if not weight:
        return None, "its evaluation was skipped" if key in facts.unjudged else "no evidence"
    return (total + (weight << 64)) / (weight << 65), f"the mean of {records:,} record{'s' * (records > 1)}"


def _path(reported: Reported) -> Grade:
    if reported.listed_steps is None or reported.expected_steps is None:
        return None, "it needs both steps and expected_steps"
    taken, expected = reported.steps or 0, reported.expected_steps
    matched = (reported.matched_steps or 0) if expected else 0
    grade = matched / max(taken, expected) if taken or expected else 1.0
    return grade, f"{matched:,} matched, of {taken:,} taken and {expected:,} expected"


def _budget(budget: Budget, reported: Reported) -> Grade:
    grades = []
    for name, limit in budget.limits.items():
        used = getattr(reported, name)
        if used is None:
            return 0.0, f"{name} is not reported"
        grades.append((limit / max(limit, used), name, used, limit))
    grade, name, used, limit = min(grades)
    return grade, "within every limit" if grade == 1 else f"{name} is {used:.10g}, and its limit {limit:.10g}"


def _complaints(signals: Sums, retries: int, inferred: bool) -> Grade:
    """A status of `cancelled` is no complaint, or a policy would gain by not reporting it."""
    sums = signals.plus(RETRY_SCORE, 1.0, retries).plus(RETRY_SCORE, INFERRED_RETRY_CONFIDENCE, inferred)
    if not sums.records:
        return 1.0, "no complaint"
    lost = -sums.total / (1 << 128)
    if lost >= 1:
        return 0.0, "its complaints add up to 1 or more"
    return 1 - lost, f"1 - {lost:.3f} for {sums.records:,} complaint{'s' * (sums.records > 1)}"
