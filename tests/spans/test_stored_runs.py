"""Costs, errors and marks on their way through a worker, for spans and for published outcomes."""

import json
from datetime import timedelta
from types import SimpleNamespace

import pytest

from scorestream.postgres.database import database
from scorestream.scores.store import transactions
from scorestream.worker import stages
from scorestream_client.price_settings import Price
from tests.support.spans import agent, call, new_trace, of_tenant, protobuf, run, said, span, stored_outcome

CRASH = {"type": "KeyError", "message": "PRIVATE"}
CALLS = [{"model": "small", "input_tokens": 1_000, "output_tokens": 100}, {"model": "small", "error": CRASH}]


@pytest.fixture(scope="module")
def site(make_module_site):
    site = make_module_site('[spans]\nsettle = "100ms"\n[prices.small]\ninput = 10\noutput = 100')
    site.start("worker")
    return site


def test_spans_and_published_calls_are_priced_alike_and_a_replay_keeps_the_price(site):
    trace = new_trace()
    published = {"trace_urn": "priced", "status": "success", "timestamp": "2026-01-01T00:00:00Z", "model_calls": CALLS}
    site.send("spans", protobuf(run(trace)))
    site.send("outcomes", published)
    site.wait()
    assert stored_outcome(site, trace)["cost_usd"] == 0.0008
    assert site.sql("SELECT cost_usd, input_tokens, model FROM traces WHERE trace_urn = 'priced'") == [
        {"cost_usd": 0.02, "input_tokens": 1_000, "model": "small"}
    ]
    [sent] = [each for each in site.messages("outcomes") if b'"priced"' in each.value()]
    again = SimpleNamespace(offset=0, timestamp=sent.timestamp()[1], key=None, value=sent.value(), headers=())
    for dollars in range(8):
        with database(site.settings) as connection, transactions.shared(connection) as transaction:
            prices = {"small": Price(input=dollars, output=dollars)}
            stages.outcomes(transaction, [again], reward_window=timedelta(0), prices=prices)
    assert stored_outcome(site, "priced")["cost_usd"] == 0.02


def test_published_calls_replace_the_spans_totals_and_published_text_their_mark(site):
    trace = new_trace()
    pictured = {"role": "user", "parts": [{"type": "blob"}]}
    site.send("spans", protobuf([span(1, None, 1, 9, call([pictured], [said("assistant", "A cat.")]), trace=trace)]))
    site.send("outcomes", {"trace_urn": trace, "status": "success", "input": "What?", "model_calls": [{"model": "x"}]})
    site.wait()
    outcome = stored_outcome(site, trace)
    assert outcome.keys().isdisjoint(("cost_usd", "input_tokens"))
    assert outcome["incomplete_text"] == {"messages": "stand_in"}


def test_erasing_an_actor_takes_the_errors_messages_and_leaves_their_type_and_the_cost(site):
    trace, late = new_trace(), new_trace()
    site.send("spans", protobuf(run(trace, error="KeyError: PRIVATE", root={"user.id": "ann"})))
    crashed = {"trace_urn": "crashed", "status": "failure", "actor_urn": "ann", "error": CRASH, "model_calls": CALLS}
    site.send("outcomes", crashed)
    site.wait()
    assert stored_outcome(site, trace)["error"] == stored_outcome(site, "crashed")["error"] == CRASH
    site.run("erase", "--actor", "ann", "--yes")
    site.send("spans", protobuf(run(late, error="KeyError: PRIVATE", root={"user.id": "ann"})))
    site.wait()
    for urn in (trace, "crashed", late):
        outcome = stored_outcome(site, urn)
        assert "PRIVATE" not in json.dumps(outcome)
        assert (outcome["error_type"], outcome["usage_by_model"][0]["cost_usd"]) == ("KeyError", outcome["cost_usd"])


def test_an_export_leaves_out_and_counts_a_trace_with_cut_or_stand_in_text(site):
    whole = call([said("user", "Why?")], [said("assistant", "Because.")]) | {"scorestream.status": "success"}
    cut = whole | {"gen_ai.output.messages": whole["gen_ai.output.messages"][:-9]}
    pictured = whole | {"gen_ai.input.messages": json.dumps([{"role": "user", "parts": [{"type": "blob"}]}])}
    spans = [span(1, None, 1, 9, each, trace=new_trace()) for each in (whole, cut, pictured)]
    site.send("spans", protobuf(of_tenant("taught", spans)))
    site.wait()
    path = site.folder / "sft.jsonl"
    assert site.json("export", "sft", "--tenant", "taught", "--out", path)["left_out"] == {"incomplete": 2}
    assert json.loads(path.read_text())["completion"] == "Because."


def test_doctor_names_the_agent_whose_spans_have_no_text(site):
    silent = span(1, None, 1, 9, agent("silent"), trace=new_trace())
    site.send("spans", protobuf(of_tenant("quiet", [silent, *run(new_trace()), *run(new_trace(), error="boom")])))
    site.wait()
    [line] = [line for line in site.run("doctor", "--json", status=None).stdout.split('"check"') if "'quiet'" in line]
    assert "'silent'" in line and "1 have no input and 1 have no output" in line
