"""The topic `spans`, the joiner and the overlay, on one worker."""

import random
from base64 import b64decode
from itertools import permutations

import cramjam
import pytest

from scorestream.postgres.database import database
from scorestream.runtime.bundles import opened
from scorestream.spans.span import TRACE_SPANS
from scorestream.upkeep import dead_letters
from scorestream.upkeep.erase import erase_actor, erase_trace
from tests.support.markers import columns_holding
from tests.support.spans import agent, call, new_trace, of_tenant, protobuf, run, said, span, stored_outcome, tool
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def site(make_module_site):
    site = make_module_site('[spans]\nsettle = "200ms"\ngive_up = "4s"')
    site.start("worker")
    return site


def written(site, trace):
    return [outcome for outcome in site.read("outcomes") if outcome["trace_urn"] == trace]


def tables_holding(site, text):
    return {table for table, _ in columns_holding(site, text)}


def test_any_order_split_and_repeat_gives_the_same_outcome(site):
    chance, traces = random.Random(1), [new_trace() for _ in range(12)]
    spans = [each for trace in traces for each in run(trace, error="boom") * 2]
    chance.shuffle(spans)
    for part in (spans[:40], spans[40:80], spans[80:]):
        for at in range(0, len(part), 4):
            site.send("spans", protobuf(part[at : at + 4]), partition=chance.randrange(2))
        site.wait()
    first, *others = (stored_outcome(site, trace) | {"trace_urn": ""} for trace in traces)
    assert (first["status"], first["steps"], first["input_tokens"]) == ("failure", ["find"], 30)
    assert others == [first] * 11
    assert len(site.sql("SELECT 1 FROM current_scores WHERE trace_urn = ANY(%s) AND composite < 0", traces)) == 12


def test_a_conversation_is_stored_once_however_many_calls_and_requests_repeat_it(site):
    trace, question = new_trace(), random.Random(1).randbytes(5_000).hex()
    calls = [span(n, 1, n, n, call([said("user", question)]), trace=trace) for n in range(2, 13)]
    for spans in (calls[:-1], [*calls, span(1, None, 1, 99, agent(), trace=trace)], calls):
        site.send("spans", protobuf(spans))
        site.wait()
    assert (stored_outcome(site, trace)["input"], stored_outcome(site, trace)["input_tokens"]) == (question, 110)
    bundles = site.sql("SELECT size, body FROM span_bundles WHERE trace_urn = %s ORDER BY size", trace)
    assert [len(opened(**bundle)) for bundle in bundles] == [2, 10]
    assert max(len(bundle["body"]) for bundle in bundles) < len(question)
    with pytest.raises(cramjam.DecompressionError):
        opened(bundles[0]["size"] - 1, bundles[0]["body"])


def test_a_later_span_makes_a_new_version_only_if_it_changes_the_outcome(site):
    trace = new_trace()
    for spans in (
        run(trace),
        run(trace),
        [span(8, 1, 91, 95, trace=trace)],
        [span(9, 2, 5, 6, tool("a"), trace=trace)],
    ):
        site.send("spans", protobuf(spans))
        site.wait()
    assert sorted(outcome["steps"] for outcome in written(site, trace)) == [["a", "find"], ["find"]]
    assert stored_outcome(site, trace)["steps"] == ["a", "find"]


def test_a_trace_without_a_root_is_given_up_on_and_one_without_ai_leaves_nothing(site):
    rootless, remote, plain = new_trace(), new_trace(), new_trace()
    called = span(2, 1, 1, 9, agent(), trace=remote, has_remote_parent=True)
    site.send("spans", protobuf([*run(rootless)[:-1], called, span(1, None, 1, 9, {"a": "x" * 2_000}, trace=plain)]))
    site.wait()
    assert stored_outcome(site, remote)["agent"] == "support"
    assert eventually(lambda: stored_outcome(site, rootless))["output"] == "In Oslo."
    times = "SELECT o.arrived_at - t.arrived_at AS quiet FROM standing_outcomes o JOIN span_traces t USING (trace_urn)"
    assert site.sql(times + " WHERE trace_urn = %s", rootless)[0]["quiet"].total_seconds() >= 4
    eventually(lambda: not tables_holding(site, plain))
    assert not written(site, plain)


def test_the_resource_names_the_tenant(site):
    trace = new_trace()
    site.send("spans", protobuf(of_tenant("acme", run(trace, error="")) + run(trace)), key=b"any")
    site.wait()
    assert [stored_outcome(site, trace, tenant)["status"] for tenant in ("acme", "default")] == ["failure", "unknown"]


def test_a_published_outcome_is_laid_over_the_assembled_one_in_every_order(site):
    checker = {"agent": "default", "data": {"truth": "Oslo"}, "timestamp": "2025-01-01T00:00:01Z", "status": "success"}
    earlier = {"status": "failure", "variant": "old", "timestamp": "2025-01-01T00:00:00Z"}
    steps = [
        lambda trace: site.send("spans", protobuf(run(trace)[1:])),
        lambda trace: site.send("spans", protobuf(run(trace))),
        lambda trace: site.send("outcomes", earlier | {"trace_urn": trace}),
        lambda trace: site.send("outcomes", checker | {"trace_urn": trace, "used_traces": ["used"]}),
    ]
    orders = {new_trace(): order for order in permutations(steps)}
    for turn in (0, 1, 2, 3, 0):
        for trace, order in orders.items():
            order[turn](trace)
        site.wait()
    first, *others = (stored_outcome(site, trace) | {"trace_urn": ""} for trace in orders)
    assert others == [first] * 23
    assert (first["status"], first["agent"], first["variant"], first["input_tokens"]) == ("success", "support", "7", 30)
    assert first["data"].keys() == {"truth", "messages"}
    scored = site.sql("SELECT DISTINCT status, agent FROM current_scores WHERE trace_urn = ANY(%s)", list(orders))
    assert scored == [{"status": "success", "agent": "support"}]
    assert site.sql("SELECT feedback_count FROM current_scores WHERE trace_urn = 'used'") == [{"feedback_count": 24}]


def test_a_reward_waits_for_the_spans_that_came_before_its_window_ended(site):
    trace = new_trace()
    site.send("spans", protobuf(run(trace)))
    site.send("outcomes", {"trace_urn": trace, "status": "success", "reward_window_seconds": 0})
    [reward] = eventually(lambda: site.sql("SELECT agent, status FROM rewards WHERE trace_urn = %s", trace))
    assert reward == {"agent": "support", "status": "success"}


def test_a_faulty_message_is_a_dead_letter_and_its_valid_spans_count(site):
    trace = new_trace()
    faulty = [b"not protobuf", protobuf(of_tenant("acme", [*run(trace), span(1, None, 1, 2, trace="00" * 16)]))]
    site.send("spans", *faulty)
    site.wait()
    assert stored_outcome(site, trace, "acme")["steps"] == ["find"]
    assert {b64decode(letter["payload"]) for letter in site.read("dead-letters")} >= set(faulty)
    with database(site.settings) as connection:
        [of_acme] = dead_letters.summarise(site.settings, dead_letters.read_standing(connection), "acme")
    assert of_acme["reason"] == "trace_urn: a trace id must be 16 bytes, and not all zero"
    assert dead_letters.replay(site.settings).sent == 0


def test_a_trace_past_the_limit_still_fails_and_says_so(site):
    trace, count = new_trace(), TRACE_SPANS + 50
    spans = [span(n, 1, n, n, tool("loop"), trace=trace, resource={}) for n in range(2, count)]
    spans.append(span(1, None, 1, count, agent(), trace=trace, error="out of turns"))
    site.send("spans", *(protobuf(spans[at : at + 2_000]) for at in range(0, count, 2_000)))
    site.wait()
    outcome = stored_outcome(site, trace)
    assert (outcome["status"], outcome["step_count"], len(outcome["steps"])) == ("failure", TRACE_SPANS - 1, 10_000)
    assert any("over 20,000 spans" in letter["reason"] for letter in site.read("dead-letters"))
    with database(site.settings) as connection:
        erase_trace(connection, trace, None)


def test_a_trace_too_large_to_hold_keeps_its_tokens_input_and_output(site):
    trace, prompt = new_trace(), [said("user", "Begin."), said("assistant", "x" * 800_000)]
    spans = [span(n, 1, n, n, call(prompt, [said("assistant", f"Turn {n}")]), trace=trace) for n in range(2, 36)]
    site.send("spans", *(protobuf([each]) for each in (*spans, span(1, None, 1, 40, agent(), trace=trace))))
    site.wait()
    outcome = stored_outcome(site, trace)
    assert (outcome["input_tokens"], outcome["input"], outcome["output"]) == (340, "Begin.", "Turn 35")
    with database(site.settings) as connection:
        erase_trace(connection, trace, None)


def test_an_erased_trace_is_gone_and_its_spans_do_not_bring_it_back(site):
    trace = new_trace()
    site.send("spans", protobuf(run(trace)))
    site.send("outcomes", {"trace_urn": trace, "status": "success"})
    site.wait()
    assert {"spans", "span_bundles", "span_traces", "outcome_layers"} < tables_holding(site, trace)
    with database(site.settings) as connection:
        erase_trace(connection, trace, None)
    site.send("spans", protobuf(run(trace)))
    site.wait()
    assert tables_holding(site, trace) == set()


def test_an_erased_actors_words_are_gone_from_joined_open_overlaid_and_later_traces(site):
    joined, still_open, overlaid, renamed, named_by_checker, spans_later, later = traces = [
        new_trace() for _ in range(7)
    ]
    ann = {"user.id": "ann-MARKER", "scorestream.tags.email": "MARKER"}
    for trace, root in ((joined, ann), (overlaid, ann), (renamed, ann), (named_by_checker, {})):
        site.send("spans", protobuf(run(trace, root=root, question="MARKER")))
    for trace, actor in (
        (overlaid, None),
        (renamed, "bob"),
        (named_by_checker, "ann-MARKER"),
        (spans_later, "ann-MARKER"),
    ):
        site.send("outcomes", {"trace_urn": trace, "status": "success", "actor_urn": actor})
    site.wait()
    site.send("spans", protobuf([span(2, 1, 1, 9, call([said("user", "MARKER")]) | ann, trace=still_open)]))
    site.wait()
    with database(site.settings) as connection:
        erase_actor(connection, "ann-MARKER", None)
    site.wait()
    assert tables_holding(site, "MARKER") == set()
    for trace in traces:
        site.send("spans", protobuf(run(trace, root={} if trace == spans_later else ann, question="MARKER")))
    site.send("outcomes", {"trace_urn": overlaid, "status": "partial"})
    site.wait()
    assert tables_holding(site, "MARKER") == set()
    assert [stored_outcome(site, trace)["steps"] for trace in (joined, overlaid, spans_later, later)] == [["find"]] * 4
    assert stored_outcome(site, still_open)["input_tokens"] == 10


def test_a_backlog_splits_no_trace_and_kept_spans_expire(make_site):
    site, traces = make_site('[spans]\nsettle = "1s"\nkeep = "1s"'), [new_trace() for _ in range(20)]
    filler = protobuf([span(1, None, 1, 2, {"text": "x" * 900_000}, trace=new_trace())])
    # The roots are read at once. The other spans came as early, but wait behind several batches on their partition.
    site.send("spans", *[filler] * 40, partition=1)
    site.send("spans", protobuf([each for trace in traces for each in run(trace)[:3]]), partition=1)
    site.send("spans", protobuf([each for trace in traces for each in run(trace)[3:]]), partition=0)
    worker = site.start("worker")
    site.wait()
    assert [outcome["steps"] for outcome in site.read("outcomes")] == [["find"]] * 20
    kept = "SELECT 1 FROM spans WHERE trace_urn = ANY(%s) UNION SELECT 1 FROM span_bundles WHERE trace_urn = ANY(%s)"
    eventually(lambda: not site.sql(kept, traces, traces))
    site.send("spans", protobuf([span(9, None, 5, 6, tool("late", result="x" * 2_000), trace=traces[0])]))
    site.wait()
    assert stored_outcome(site, traces[0])["steps"] == ["find"]
    eventually(lambda: "Dropped 1 spans" in worker.log)
    assert not site.sql(kept, traces, traces)
