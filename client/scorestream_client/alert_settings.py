"""The settings of one alert: `[alerts.NAME]`."""

import base64
import re
from datetime import timedelta
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import Field, SecretStr, field_validator, model_validator

from scorestream_client.filters import TraceFilters
from scorestream_client.rules import Positive, Section
from scorestream_schemas.fields import Id, Number

_RANGES = {"composite": (-1, 1), "satisfaction": (-1, 1), "success_rate": (0, 1), "error_rate": (0, 1)}


def signing_key(secret: SecretStr) -> bytes:
    """The bytes of a Standard Webhooks secret. Raises ValueError."""
    text = secret.get_secret_value().strip().removeprefix("whsec_").rstrip("=")
    try:
        key = base64.b64decode(text + "=" * (-len(text) % 4), validate=True)
    except ValueError:
        key = b""
    if not 24 <= len(key) <= 64:
        raise ValueError("must be whsec_ and then 24 to 64 bytes in base64, as from `openssl rand -base64 32`")
    return key


RUN_WARNINGS_FIGURE = "run_warnings"
"""The `figure` of an alert that watches offline runs, and fires for each that has a warning."""
DROP_BASELINE = timedelta(days=7)
"""How long before its window an alert with `drop` looks."""
_CANARY_DEFAULTS = {"min_traces": 1, "window": timedelta(days=1)}
"""The test of an alert with `against` allows for few traces by itself."""


class Alert(TraceFilters, Section):
    figure: Id = "composite"
    below: Number | None = None
    above: Number | None = None
    drop: Annotated[Number, Field(gt=0)] | None = None
    against: Id | None = None
    window: Positive = timedelta(hours=1)
    min_traces: Annotated[int, Field(ge=1)] = 20
    tenant: Id | None = None
    webhook: SecretStr | None = None
    """Whoever knows a chat service's address can post there, so it is a secret too."""
    secret: SecretStr | None = None

    @model_validator(mode="before")
    @classmethod
    def _with_a_canarys_defaults(cls, given: Any) -> Any:
        return _CANARY_DEFAULTS | given if isinstance(given, dict) and given.get("against") is not None else given

    @field_validator("tag", "category", "missing", mode="before")
    @classmethod
    def _one_or_several(cls, given: Any) -> Any:
        return [given] if isinstance(given, str) else given

    @field_validator("webhook")
    @classmethod
    def _is_an_address(cls, webhook: SecretStr | None) -> SecretStr | None:
        if webhook is None:
            return None
        text = webhook.get_secret_value().strip()
        try:
            parts = urlsplit(text)
            fits = parts.scheme in ("http", "https") and (parts.hostname or "").encode("idna") and parts.port != 0
        except ValueError:  # Its text would quote the address.
            fits = False
        if not fits or re.search(r"[\x00-\x20]", text):
            raise ValueError("must be an address that starts with https:// or http://")
        return SecretStr(text)

    @field_validator("secret")
    @classmethod
    def _is_a_key(cls, secret: SecretStr | None) -> SecretStr | None:
        if secret is not None:
            signing_key(secret)
        return secret

    @property
    def watches_runs(self) -> bool:
        return self.figure.strip().lower().replace("-", "_") == RUN_WARNINGS_FIGURE

    @property
    def filters(self) -> dict[str, Any]:
        """The filters that are set, but for `agent`, since each agent has a state of its own."""
        return self.model_dump(include=TraceFilters.model_fields.keys() - {"agent"}, exclude_none=True)

    @model_validator(mode="after")
    def _can_fire_and_resolve(self) -> Self:
        limits = sum(each is not None for each in (self.below, self.above, self.drop, self.against))
        if self.watches_runs:
            if limits:
                raise ValueError(
                    f"takes no below, above, drop or against, since {RUN_WARNINGS_FIGURE} fires for any warning"
                )
            if self.filters:
                raise ValueError(f"takes no {next(iter(self.filters))}, since {RUN_WARNINGS_FIGURE} watches whole runs")
            return self
        if limits != 1:
            raise ValueError("needs exactly one of below, above, drop and against")
        if self.has_metric_bounds and self.tenant is None:
            raise ValueError("needs a tenant, since min_value and max_value are on one tenant's scale")
        if self.against is not None:
            if self.variant in (None, self.against):
                raise ValueError("needs the variant to watch, which must differ from the one in against")
            return self
        if known := _RANGES.get(self.figure.strip().lower().replace("-", "_")):
            low, high = known
            if not (
                (self.below is not None and low < self.below <= high)
                or (self.above is not None and low <= self.above < high)
                or (self.drop is not None and self.drop < high - low)
            ):
                raise ValueError(f"its limit must lie inside the range of {self.figure}, which is {low} to {high}")
        return self
