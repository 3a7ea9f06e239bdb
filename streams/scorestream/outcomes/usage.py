"""An outcome's tokens and cost, from its `model_calls`. A sum of which a part is unknown is itself unknown."""

import math
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from scorestream.outcomes.prices import cost_of
from scorestream_client.price_settings import Price

TOTALS = ("input_tokens", "output_tokens", "cost_usd")
"""The figures that both a call and its outcome have."""
_CACHED = ("cached_tokens", "cache_write_tokens")
_MOST = dict.fromkeys(("input_tokens", "output_tokens", "count", *_CACHED), 2**31 - 1) | {"cost_usd": 1e290}

Call = dict[str, Any]
"""A ModelCall."""


def spent_nothing(call: Call) -> bool:
    """Whether the call failed before any tokens were counted. Providers do not bill such a call."""
    return bool(call.get("error")) and not any(call.get(name) for name in TOTALS)


def summed(calls: list[Call]) -> Call:
    """One entry for several calls. It has the model and the provider if they share them."""
    entry = {name: calls[0].get(name) for name in ("model", "provider") if len({c.get(name) for c in calls}) == 1}
    parts = {name: [call.get(name) for call in calls] for name in TOTALS}
    parts |= {name: some for name in _CACHED if (some := [call[name] for call in calls if call.get(name)])}
    parts["count"] = [call.get("count") or 1 for call in calls]
    for name, amounts in parts.items():
        known = [amount for amount in amounts if amount is not None and amount <= _MOST[name]]
        if len(known) == len(amounts) and (total := math.fsum(known)) <= _MOST[name]:
            entry[name] = round(total, 12) if name == "cost_usd" else round(total)
    return {name: value for name, value in entry.items() if value is not None}


def with_usage(fields: Mapping[str, Any], at: datetime, prices: Mapping[str, Price]) -> dict[str, Any]:
    """The outcome's fields with each call's cost, `usage_by_model` and the totals. A figure that was sent stands."""
    calls = [_priced(call, at, prices) for call in fields["model_calls"]]
    billed = [call for call in calls if not spent_nothing(call)]
    by_model: dict[str | None, list[Call]] = {}
    for call in billed:
        by_model.setdefault(call.get("model"), []).append(call)
    usage = [summed(some) for some in by_model.values()]
    # What the run spent, its only model spent, even where the calls do not say.
    if len({(call.get("model"), call.get("provider")) for call in billed}) == 1:
        usage = [_priced({name: fields[name] for name in TOTALS if name in fields} | usage[0], at, prices)]
    whole = summed(usage) if usage else {}
    totals = {name: whole[name] for name in TOTALS if name in whole}
    last = {"model": billed[-1]["model"]} if billed and billed[-1].get("model") else {}
    return {**totals, **last, **fields, "model_calls": calls, "usage_by_model": usage}


def model_usage(fields: Mapping[str, Any]) -> dict[str, Call] | None:
    """The TOTALS of each model, with "" for no model. None where the outcome's `model` spent all that it spent.

    That model is always among them, so the keys are all the models under which reports count the trace.
    """
    own, usage = fields.get("model", ""), fields.get("usage_by_model")
    if not usage or (len(usage) == 1 and usage[0].get("model") in (own, None)):
        return None
    return {own: {}} | {
        each.get("model") or "": {name: each[name] for name in TOTALS if name in each} for each in usage
    }


def _priced(call: Call, at: datetime, prices: Mapping[str, Price]) -> Call:
    if call.get("cost_usd") is not None or (cost := cost_of(call, at, prices)) is None:
        return call
    return call | {"cost_usd": cost}
