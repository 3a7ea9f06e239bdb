"""The warnings of a run, which follow from its steps' sums alone."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from scorestream.runs.query import WarningKind
from scorestream.runs.shifts import Curve, Shift
from scorestream.runs.steps import NO_STEP, Moments, StepSums
from scorestream.scores.scales import MetricScale

_NONE = Moments()
_LEAST_FALL = 0.05
"""The part of its scale by which a held-out metric must fall."""
_REWARD_ERRORS = 2
"""The standard errors by which the reward must rise meanwhile."""
_LENGTH_FACTOR = 1.5
_FLAT_SHARE, _LEAST_GROUPS = 0.9, 16
_ERROR_SHARE, _EXTRA_ERRORS = 0.05, 5
"""A judge must fail on so many more rollouts of some stretch than this share of them."""


class Finding(NamedTuple):
    kind: WarningKind
    metric: str
    step: str
    """Where it began."""
    before: float | None
    after: float
    text: str
    shown_at: str
    """The step in which to look for examples."""


def findings(steps: Sequence[StepSums], held_out: Mapping[str, MetricScale]) -> list[Finding]:
    """The steps are in the order of training. `held_out` has the metrics that the run's rubrics do not name."""
    named = [step for step in steps if step.step != NO_STEP]
    return [*holdout_fell(named, held_out), *_no_signal(named), *_length_drift(named), *_judge_errors(steps)]


def holdout_fell(steps: Sequence[StepSums], held_out: Mapping[str, MetricScale]) -> Iterator[Finding]:
    reward = Curve([step.reward for step in steps])
    for name, scale in held_out.items():
        scores = [step.metrics.get(name, _NONE) for step in steps]
        shift = Curve(scores).largest_shift(
            partial(_is_a_fall, scale), partial(reward.has_risen, errors=_REWARD_ERRORS)
        )
        if shift and (rewards := reward.means(shift.stretches)):
            before, after, began = scale.value(shift.before), scale.value(shift.after), steps[shift.began].step
            text = (
                f"From step {began}, the reward rose from {rewards[0]:z.2f} to {rewards[1]:z.2f} while {name}, which "
                f"the rubric does not name, {'fell' if after < before else 'worsened'} from {before:z.2f} to "
                f"{after:z.2f}. The policy may be gaming its reward."
            )
            yield Finding("holdout_fell", name, began, before, after, text, steps[_fullest(scores, shift)].step)


def _is_a_fall(scale: MetricScale, before: float, after: float) -> bool:
    return before - after >= _LEAST_FALL * (scale.score_range[1] - scale.score_range[0])


def _fullest(figures: Sequence[Moments], shift: Shift) -> int:
    """The last of the later steps in which most rollouts have the figure."""
    return max(reversed(shift.later), key=lambda at: figures[at].n)


def _length_drift(steps: Sequence[StepSums]) -> Iterator[Finding]:
    tokens = [step.output_tokens for step in steps]
    if shift := Curve(tokens).largest_shift(lambda *means: max(means) >= _LENGTH_FACTOR * min(means)):
        before, after, began = shift.before, shift.after, steps[shift.began].step
        text = (
            f"From step {began}, answers {'grew' if after > before else 'shrank'} from {before:,.0f} to {after:,.0f} "
            "output tokens. See whether the reward pays for length."
        )
        yield Finding("length_drift", "output_tokens", began, before, after, text, steps[_fullest(tokens, shift)].step)


def _no_signal(steps: Sequence[StepSums]) -> Iterator[Finding]:
    """Only the newest steps count, since a run that has left a flat stretch behind learns again."""
    grouped = [step for step in steps if step.groups]
    extra, most, stretch = 0.0, -1e-9, 0
    for length, step in enumerate(reversed(grouped), 1):
        extra += step.flat_groups - _FLAT_SHARE * step.groups
        if extra >= most:
            most, stretch = extra - 1e-9, length
    last = grouped[len(grouped) - stretch :]
    groups, flat = sum(step.groups for step in last), sum(step.flat_groups for step in last)
    # A long run has short flat stretches by chance, so the stretch must be a fair part of it, up to 10 steps.
    if groups >= _LEAST_GROUPS and stretch >= min(10, len(grouped) / 4):
        text = (
            f"From step {last[0].step}, {flat / groups:.0%} of the groups have rewards that are all equal, and so "
            "teach nothing. The tasks may be too easy or too hard."
        )
        yield Finding("no_signal", "reward", last[0].step, None, flat / groups, text, last[-1].step)


def _judge_errors(steps: Sequence[StepSums]) -> Iterator[Finding]:
    for name in sorted({name for step in steps for name in step.failures}):
        extra, most, start, worst = 0.0, 0.0, 0, range(0)
        for at, step in enumerate(steps):
            if extra <= 0:
                extra, start = 0.0, at
            extra += step.failures.get(name, 0) - _ERROR_SHARE * step.rollouts
            if extra > most:
                most, worst = extra, range(start, at + 1)
        if most >= _EXTRA_ERRORS:
            stretch = steps[worst.start : worst.stop]
            share = sum(step.failures.get(name, 0) for step in stretch) / sum(step.rollouts for step in stretch)
            began = stretch[0].step
            text = (
                f"{f'From step {began}, the' if began else 'The'} judge {name} failed on {share:.0%} of the rollouts."
            )
            yield Finding("judge_errors", name, began, None, share, text, stretch[-1].step)
