"""The section `[retention]`."""

from datetime import timedelta
from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from scorestream_client.rules import DurationOrOff, Section
from scorestream_schemas.fields import Id

MOST_TENANTS = 1_000


class Periods(Section):
    payloads: DurationOrOff = None
    traces: DurationOrOff = None
    offline_traces: DurationOrOff = None
    """Where it is not given, it is that of `traces`."""

    @field_validator("payloads", "traces", "offline_traces", mode="before")
    @classmethod
    def _with_a_unit(cls, period: object) -> object:
        """Elsewhere a bare number counts seconds. Here, one that was meant as days would delete everything."""
        if isinstance(period, int | float) or (isinstance(period, str) and not period.strip()[-1:].isalpha()):
            raise ValueError('must be a duration with its unit, such as "30d", or "off"')
        if isinstance(period, str) and period.strip().endswith("M"):
            raise ValueError('cannot count months, and "m" is minutes: give days, such as "180d"')
        return period

    @field_validator("payloads", "traces", "offline_traces")
    @classmethod
    def _at_least_a_second(cls, period: timedelta | None) -> timedelta | None:
        if period is not None and period < timedelta(seconds=1):
            raise ValueError('must be at least "1s", or "off" to keep them for ever')
        return period

    @model_validator(mode="after")
    def _offline_follows(self) -> Self:
        if "offline_traces" not in self.model_fields_set:
            self.__dict__["offline_traces"] = self.traces
        return self

    @property
    def every_period(self) -> list[timedelta]:
        return [period for name in Periods.model_fields if (period := getattr(self, name))]


class Retention(Periods):
    tenants: dict[Id, Periods] = Field(default_factory=dict, max_length=MOST_TENANTS)

    @model_validator(mode="before")
    @classmethod
    def _inherit(cls, given: Any) -> Any:
        """A tenant has the general period wherever it states none."""
        if not isinstance(given, dict) or not isinstance(given.get("tenants"), dict):
            return given
        general = {name: given[name] for name in Periods.model_fields if name in given}
        tenants = {name: general | own if isinstance(own, dict) else own for name, own in given["tenants"].items()}
        return given | {"tenants": tenants}

    @property
    def is_on(self) -> bool:
        return any(periods.every_period for periods in (self, *self.tenants.values()))
