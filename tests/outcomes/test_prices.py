"""Dollars for model calls, from the installed list and from `[prices.MODEL]`."""

import tomllib
from datetime import UTC, datetime

import pytest
from genai_prices import Usage
from genai_prices.data import providers

from scorestream.outcomes import prices
from scorestream.outcomes.usage import with_usage
from scorestream_client.settings import Settings

NOW = datetime(2026, 1, 1, tzinfo=UTC)
OWN = Settings.model_validate(
    tomllib.loads(
        """
        [prices.Big]
        input = 10
        cached = 1
        output = 50
        [prices.gpt-4]
        input = 3
        output = 3
        [prices.gpt-4.1]
        input = 1
        output = 2
        """
    )
).prices


def call(model, given=1_000_000, answered=0, **more):
    return {"model": model, "input_tokens": given, "output_tokens": answered} | more


def priced(*calls, **fields):
    return with_usage({"model_calls": list(calls)} | fields, NOW, OWN)


def test_every_listed_model_costs_what_the_library_says(monkeypatch):
    usage = Usage(input_tokens=300_000, cache_read_tokens=7_000, cache_write_tokens=500, output_tokens=900)
    sent = call("any", 300_000, 900, cached_tokens=7_000, cache_write_tokens=500)
    compared = 0
    for provider in providers:
        for model in provider.models:
            monkeypatch.setattr(prices, "_listed", lambda *_, model=model: model)
            if (cost := prices.cost_of(sent, NOW, {})) is not None:
                theirs = model.calc_price(usage, provider, genai_request_timestamp=NOW).total_price
                assert cost == pytest.approx(float(theirs)), model.id
                compared += 1
    assert compared > 500


@pytest.mark.parametrize(
    ("sent", "cost"),
    [
        (call("gpt-4o-mini"), 0.15),
        (call("gpt-4o-mini-2024-07-18", provider="openai.chat"), 0.15),
        (call("openai/gpt-4o-mini", provider="gateway"), 0.15),
        (call("gpt-4o-mini", provider="my-own-server"), None),
        (call("gpt-4o-mini", provider="ollama.chat"), None),
        (call("gpt-4o-mini", provider="azure.chat"), 0.15),
        (call("openai:gpt-4o-mini"), 0.15),
        (call("gemini-2.5-flash", provider="gcp.gen_ai"), 0.3),
        (call("grok-3", provider="x_ai"), 3),
        (call("us.anthropic.claude-sonnet-4-20250514-v1:0", 100_000), 0.3),
        (call("gpt-4o-mini", cost_usd=7), 7),
        (call("gpt-4o-mini", answered=None), None),
        (call("unheard-of"), None),
        (call("BIG", answered=100_000, cached_tokens=500_000), 10.5),
        (call("gpt-4"), 3),
        (call("gpt-4.1-2025-04-14", cached_tokens=500_000), 1),
    ],
)
def test_a_call_costs_what_its_tracer_or_the_settings_or_the_list_says(sent, cost):
    assert priced(sent).get("cost_usd") == cost


def test_tokens_and_cost_go_to_the_model_that_spent_them():
    outcome = priced(call("big"), call("gpt-4o-mini"), call("big", 100_000, cached_tokens=100_000))
    assert (outcome["cost_usd"], outcome["input_tokens"], outcome["model"]) == (10.25, 2_100_000, "big")
    assert outcome["usage_by_model"] == [
        call("big", 1_100_000, cached_tokens=100_000, cost_usd=10.1, count=2),
        call("gpt-4o-mini", cost_usd=0.15, count=1),
    ]


def test_a_run_with_an_unpriced_call_has_no_cost_unless_it_states_one():
    calls = call("big"), call("unheard-of")
    assert "cost_usd" not in priced(*calls)
    assert [each.get("cost_usd") for each in priced(*calls)["model_calls"]] == [10, None]
    assert priced(*calls, cost_usd=12)["cost_usd"] == 12


def test_a_call_that_failed_before_any_token_leaves_the_cost_known():
    failed = {"model": "unheard-of", "error": {"type": "RateLimitError"}}
    assert priced(failed, call("big"))["cost_usd"] == 10
    assert "cost_usd" not in priced(failed)


def test_a_runs_own_tokens_are_priced_where_its_calls_have_none_and_one_model():
    assert priced({"model": "big"}, {"model": "big"}, input_tokens=1_000, output_tokens=0)["cost_usd"] == 0.01
