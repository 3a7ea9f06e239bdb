"""The scoring rules: `[scoring]`, `[metrics]` and `[rubrics]`, which Postgres stores as a `config_version`."""

import re
from datetime import timedelta
from functools import lru_cache
from typing import Annotated, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainSerializer, field_validator, model_validator

from scorestream_schemas import Dimension, FeedbackSource, limits
from scorestream_schemas.categories import check_categories
from scorestream_schemas.fields import ROUNDING_SLACK, Amount, Flag, Fraction, Id, Number, Scale

_UNIT_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3_600, "d": 86_400, "w": 604_800}
_SPAN = re.compile(r"\s*(\d+(?:\.\d+)?)\s*(ms|s|m|h|d|w)?\s*", re.IGNORECASE)


def read_duration(value: object) -> timedelta:
    """A duration such as "90s", "10m", "12h" or "7d". A bare number counts seconds."""
    if isinstance(value, timedelta):
        return value
    found = _SPAN.fullmatch(str(value))
    if found is None:
        raise ValueError('must be a duration such as "90s", "10m", "12h" or "7d"')
    seconds = float(found[1]) * _UNIT_SECONDS[(found[2] or "s").lower()]
    if seconds > limits.WINDOW_SECONDS:
        raise ValueError("must be at most 3650d")
    return timedelta(seconds=seconds)


def write_duration(duration: timedelta | None) -> str:
    if duration is None:
        return "off"
    seconds = duration.total_seconds()
    for unit in "dhms":
        if seconds >= _UNIT_SECONDS[unit] and seconds % _UNIT_SECONDS[unit] == 0:
            return f"{seconds // _UNIT_SECONDS[unit]:.0f}{unit}"
    return f"{seconds:f}s"


def _duration_or_off(value: object) -> timedelta | None:
    return None if value is None or str(value).lower() == "off" else read_duration(value)


Duration = Annotated[timedelta, BeforeValidator(read_duration), PlainSerializer(write_duration, when_used="json")]
Positive = Annotated[Duration, Field(gt=timedelta(0))]
DurationOrOff = Annotated[
    timedelta | None, BeforeValidator(_duration_or_off), PlainSerializer(write_duration, when_used="json")
]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)


class Weights(Section):
    correctness: Annotated[Amount, Field(gt=0, le=1e6)] = 0.6
    completeness: Annotated[Amount, Field(le=1e6)] = 0.2
    efficiency: Annotated[Amount, Field(le=1e6)] = 0.2


def none_for_off(value: object) -> object:
    return None if isinstance(value, str) and value.lower() == "off" else value


class Scoring(Section):
    half_life: DurationOrOff = timedelta(days=7)
    weights: Weights = Weights()
    infer_retries: DurationOrOff = None
    default_scale: Annotated[Scale | None, BeforeValidator(none_for_off)] = None
    """The scale of a number that has none of its own, and whose metric has no section. None refuses such a number."""

    @field_validator("half_life")
    @classmethod
    def _at_least_an_hour(cls, half_life: timedelta | None) -> timedelta | None:
        if half_life is not None and half_life < timedelta(hours=1):
            raise ValueError('must be at least "1h", or "off"')
        return half_life


class Metric(Section):
    scale: Scale | None = None
    higher_is_better: Flag = True
    labels: dict[Id, Number] = Field(default_factory=dict)
    dimension: Dimension | None = None
    source: FeedbackSource | None = None
    """What the scores of other projects' SDKs count as, since they name no source. None means EVALUATOR."""
    categories: tuple[Id, ...] = ()
    """If it has these, a signal's `value` is one of them, and moves no score."""

    @field_validator("categories")
    @classmethod
    def _check_categories(cls, categories: tuple[str, ...]) -> tuple[str, ...]:
        return categories and check_categories(categories)

    @model_validator(mode="after")
    def _check_labels(self) -> Self:
        if self.categories and (self.labels or self.scale):
            raise ValueError("categories have no score, so they take neither labels nor a scale")
        low, high = self.scale or (0.0, 1.0)
        if not all(low <= number <= high for number in self.labels.values()):
            raise ValueError(f"labels must lie on the metric's scale, {low:g} to {high:g}")
        if len({label.casefold() for label in self.labels}) < len(self.labels):
            raise ValueError("labels are read in any letter case, so two must not differ by case alone")
        return self


BUILT_IN_TERMS = ("USER_RATING", "OUTCOME", "PATH", "BUDGET", "COMPLAINTS")
"""Any other term of a rubric is a metric's name."""
VETOED, FAILED = -1.0, -0.5
"""What a trace earns under a rubric if it trips a veto, and if it fails."""
_MOST_TERMS = 100

Limit = Annotated[Number, Field(gt=0)]


class Budget(Section):
    cost_usd: Limit | None = None
    steps: Limit | None = None
    duration_ms: Limit | None = None
    input_tokens: Limit | None = None
    output_tokens: Limit | None = None

    @property
    def limits(self) -> dict[str, float]:
        return {name: limit for name, limit in vars(self).items() if limit is not None}


class Rubric(Section):
    gate: Id | None = None
    pass_at: Fraction = 1.0
    """The least grade of the gate at which the shares count."""
    vetoes: Annotated[tuple[Id, ...], Field(max_length=_MOST_TERMS)] = ()
    shares: dict[Id, Annotated[Amount, Field(le=1e6)]] = Field(default_factory=dict, max_length=_MOST_TERMS)
    missing: dict[Id, Fraction] = Field(default_factory=dict)
    budget: Budget = Budget()

    @property
    def terms(self) -> tuple[str, ...]:
        """The terms that get a grade."""
        return (self.gate, *self.shares) if self.gate else tuple(self.shares)

    @property
    def metrics(self) -> list[str]:
        """The metrics that it names, as terms or as vetoes."""
        return [name for name in dict.fromkeys((*self.terms, *self.vetoes)) if name not in BUILT_IN_TERMS]

    @property
    def deciding_metrics(self) -> list[str]:
        """The metrics that it names as its gate or as vetoes."""
        return [name for name in self.metrics if name == self.gate or name in self.vetoes]

    def reaches_pass(self, gate_grade: float) -> bool:
        """Whether a grade of the gate is at `pass_at` or above. One that only rounding keeps below it counts."""
        return gate_grade >= self.pass_at - ROUNDING_SLACK

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        if self.shares and not any(self.shares.values()):
            raise ValueError("shares: at least one must be above 0")
        if stray := [term for term in self.missing if term not in self.shares]:
            raise ValueError(f"missing: {stray[0]} is not one of the shares")
        if built_in := [veto for veto in self.vetoes if veto in BUILT_IN_TERMS]:
            raise ValueError(f"vetoes: each must be a metric's name, and {built_in[0]} is a built-in term")
        if "BUDGET" in self.terms and not self.budget.limits:
            raise ValueError("budget: the term BUDGET needs a limit, such as budget = { cost_usd = 0.05 }")
        if self.budget.limits and "BUDGET" not in self.terms:
            raise ValueError("budget: would count for nothing, so add BUDGET to the shares")
        return self


class Rules(Section):
    scoring: Scoring = Scoring()
    metrics: dict[Id, Metric] = Field(default_factory=dict)
    rubrics: dict[Id, Rubric] = Field(default_factory=dict)

    def rubric_name(self, task_type: str) -> str | None:
        """The key in `rubrics` that covers a task type, or None where the mean applies.

        Letter case does not count, except that the exact spelling comes first.
        """
        if task_type in self.rubrics:
            return task_type
        if not self.rubrics:
            return None
        by_case = _by_folded_case(tuple(self.rubrics))
        return by_case.get(task_type.casefold()) or by_case.get("*")

    def rubric_for(self, task_type: str) -> Rubric | None:
        return self.rubrics.get(self.rubric_name(task_type) or "")

    def keeping_pass_at(self, stored: "Rules") -> Self:
        """These rules, except that a rubric which names no `pass_at` keeps a stored one of 0.

        The rubrics of release 0.2 are stored with 0, and their settings files must go on asking for no change.
        """
        kept = {
            name: rubric.model_copy(update={"pass_at": 0.0})
            for name, rubric in self.rubrics.items()
            if "pass_at" not in rubric.model_fields_set and name in stored.rubrics and not stored.rubrics[name].pass_at
        }
        return self.model_copy(update={"rubrics": self.rubrics | kept})


@lru_cache(maxsize=8)
def _by_folded_case(names: tuple[str, ...]) -> dict[str, str]:
    """The names are sorted so that, of two spellings, the same one wins whatever their order in the file."""
    return {name.casefold(): name for name in sorted(names)}
