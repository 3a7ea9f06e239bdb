"""The query string of `why`, which the API and the page share."""

from datetime import UTC, datetime

from pydantic import Field

from scorestream.reports.why.periods import Bounds, read_bounds
from scorestream.web.messages import invalid
from scorestream.web.queries import Parameters, with_plus
from scorestream_schemas.fields import Id


class WhyQuery(Parameters):
    agent: Id | None = Field(None, description="Without it, the agent is one more field to search.")
    figure: Id = Field(
        "composite", description="`composite`, `success_rate`, `error_rate`, `satisfaction` or a metric."
    )
    since: str = Field("24h", description="When the period starts: RFC 3339, epoch seconds, or a duration ago.")
    until: str | None = Field(None, description="When it ends. Default: now.")
    before: str | None = Field(None, description="The earlier period's length, or its start. Default: as long.")

    def bounds(self) -> Bounds:
        """Raises RequestValidationError."""
        until, before = (text and with_plus(text) for text in (self.until, self.before))
        try:
            return read_bounds(with_plus(self.since), until, before, datetime.now(UTC))
        except ValueError as error:
            name, _, fault = str(error).partition(": ")
            raise invalid(fault, "query", name) from None
