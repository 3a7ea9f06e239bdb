"""The sections `[prices.MODEL]`."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from scorestream_client.rules import Section
from scorestream_schemas.fields import Amount, Id

Dollars = Annotated[Amount, Field(le=1e9)]


class Price(Section):
    """Dollars for a million tokens."""

    input: Dollars
    cached: Dollars | None = None
    """For input tokens that were read from a cache. None means the price of other input."""
    output: Dollars


def _by_model(sections: Any) -> Any:
    """Models' names in lower case. TOML reads `[prices.gpt-4.1]` as a table `1` inside `gpt-4`, which this undoes."""
    if not isinstance(sections, dict):
        return sections
    prices: dict[str, Any] = {}
    for model, section in sections.items():
        inner = {k: v for k, v in section.items() if isinstance(v, dict)} if isinstance(section, dict) else {}
        prices |= _by_model({f"{model}.{rest}": value for rest, value in inner.items()})
        if not inner or len(inner) < len(section):
            prices[str(model).lower()] = {k: v for k, v in section.items() if k not in inner} if inner else section
    return prices


Prices = Annotated[dict[Id, Price], BeforeValidator(_by_model)]
