"""What a model call costs, by the settings or else by the list that is installed with `genai-prices`."""

import re
from collections.abc import Mapping
from datetime import datetime
from decimal import Decimal
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from scorestream_client.price_settings import Price

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo

_RELAYS = ("gateway", "langchain", "litellm")
"""Providers that only pass a call on, so that the model's name says who bills it."""
_OTHER_SPELLINGS = {"gcp": "google", "x_ai": "xai", "togetherai": "together", "fireworks_ai": "fireworks"}
_OF_BEDROCK = re.compile(r"(?:[a-z-]+\.)?(?:anthropic|amazon|meta|mistral)\.[a-z]")
"""How Bedrock's names for models begin. Langfuse and TruLens send no provider."""
_MILLION = 1_000_000


def cost_of(call: Mapping[str, Any], at: datetime, own_prices: Mapping[str, Price]) -> float | None:
    """The dollars for a ModelCall at that time. None unless its model has a price, and both its counts are known."""
    model, given, answered = call.get("model"), call.get("input_tokens"), call.get("output_tokens")
    if model is None or given is None or answered is None:
        return None
    # The library takes 0.2 s and 25 MB to load, which a worker that prices nothing is spared.
    from genai_prices.types import calc_unit_price

    listed = _listed(model, call.get("provider"))
    count = call.get("count") or 1
    read, written = call.get("cached_tokens") or 0, call.get("cache_write_tokens") or 0
    rates: list[Any]
    if own := own_prices.get(model.lower()) or (listed and own_prices.get(listed.id.lower())):
        rates = [None if rate is None else Decimal(repr(rate)) for rate in (own.input, own.cached, None, own.output)]
        total = Decimal(0)
    elif listed and listed.prices:
        price = listed.get_prices(at)
        rates = [price.input_mtok, price.cache_read_mtok, price.cache_write_mtok, price.output_mtok]
        if rates[0] is None and rates[-1] is None and any(vars(price).values()):
            return None  # It is billed by something other than tokens, such as seconds of audio.
        total = calc_unit_price(price.requests_kcount, count, 0, 1_000)
    else:
        return None
    # `calc_price` checks the model's prices anew for each call, which would hold up a batch of long runs.
    for rate, tokens in zip(rates[:3], (max(0, given - read - written), read, written), strict=True):
        total += calc_unit_price(rates[0] if rate is None else rate, tokens, given // count, _MILLION)
    return round(float(total + calc_unit_price(rates[3], answered, given // count, _MILLION)), 12)


@lru_cache(maxsize=4_096)
def _listed(model: str, provider: str | None) -> "ModelInfo | None":
    """A provider that the list does not know, such as a server of one's own, has no prices whatever its model."""
    from genai_prices.data import providers
    from genai_prices.data_snapshot import DataSnapshot, find_provider_by_id

    if provider and provider.lower() in _RELAYS:
        provider = None
    if provider and find_provider_by_id(providers, provider) is None:
        # The Vercel AI SDK and OpenTelemetry put a provider's service after its name, as in `groq.chat`.
        company = provider.lower().partition(".")[0]
        if find_provider_by_id(providers, provider := _OTHER_SPELLINGS.get(company, company)) is None:
            return None
    if not provider and _OF_BEDROCK.match(model):
        provider = "aws"
    maker, _, name = model.rpartition("/")
    if not maker and ":" in model and any(model.startswith(f"{each.id}:") for each in providers):
        maker, _, name = model.partition(":")
    # The library's shared snapshot could be one that other code has downloaded, and it remembers every name.
    bundled = DataSnapshot(providers, from_auto_update=False)
    # Many providers are called through OpenAI's SDK, so a model that its provider does not have goes by its name.
    for asked_name, asked_provider in dict.fromkeys(((model, provider), (name, maker or None), (name, None))):
        try:
            return bundled.find_provider_model(asked_name, None, asked_provider, None)[1]
        except LookupError:
            continue
    return None
