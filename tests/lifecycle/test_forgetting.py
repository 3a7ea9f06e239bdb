"""What is erased or has expired is in no table, and stays away through a replay.

One site serves every test, with a tenant for each. Its story has three acts: a worker stores the events; with no
worker, they are erased or pruned; and then late events come, and every topic is replayed.
"""

import time
from types import SimpleNamespace

import pytest

from scorestream.signals.foreign import foreign_message
from scorestream.upkeep.lifecycle.declared import TABLES
from scorestream_client.kafka.topics import ARRIVAL_HEADER
from tests.support import spans
from tests.support.markers import columns_holding, note_markers
from tests.support.waiting import eventually
from tests.upkeep.test_erasure import replay_everything

CONFIG = """
[scoring]
half_life = "off"
infer_retries = "5m"
[metrics.helpful]
scale = [0, 1]
[spans]
settle = "0.2s"
[evaluations]
modules = ["tests.support.echo_judge", "tests.lifecycle.judges"]
[retention.tenants]
"""
EXPIRING = 'expired.payloads = "1d"\nretried.payloads = "1d"\n'
AWAY = 'away_traces.traces = "1d"\naway_payloads.payloads = "1d"\n'
OLD = int(time.time()) - 3 * 86_400
OWN = "ai.observability."
TRACED, OPEN, RECORDED, JUDGING, LOST, QUEUED = (f"{n:032x}" for n in range(1, 7))


def words(tenant):
    return f"MARKER words of {tenant}."


def person(tenant):
    return f"MARKER person of {tenant}."


def send_spans(site, tenant, some, start=OLD, **options):
    shift = int(start * 10**9) - spans.START_NS
    moved = (one._replace(start_ns=one.start_ns + shift, end_ns=one.end_ns + shift) for one in some)
    site.send("spans", spans.protobuf(spans.of_tenant(tenant, moved)), **options)


def run(tenant, trace, **root):
    return spans.run(trace, root=root, question=words(tenant), answer=words(tenant))


def record(tenant, **more):
    said = {"span_type": "record_root", "record_id": "record", "record_root.input": words(tenant)}
    return spans.span(1, None, 1, 9, {OWN + name: value for name, value in said.items()} | more, trace=RECORDED)


def evaluation(tenant, trace=JUDGING, of="record"):
    said = {"span_type": "eval_root", "eval.target_record_id": of, "eval_root.metric_name": "helpful"}
    said |= {"eval_root.score": 1.0, "eval_root.explanation": words(tenant)}
    return spans.span(1, None, 10, 20, {OWN + name: value for name, value in said.items()}, trace=trace)


def plant(site, tenant):
    """One person's traces and feedback, and what others said about those traces."""
    said, who, at = words(tenant), person(tenant), {"tenant_id": tenant, "timestamp": OLD}
    theirs = at | {"status": "success", "actor_urn": who, "tags": {"email": who}, "input": said, "output": said}
    site.send(
        "outcomes",
        theirs | {"trace_urn": "published", "agent": "fails", "session_id": "chat"},
        theirs | {"trace_urn": TRACED, "data": {"note": said}},
    )
    vote = at | {"trace_urn": "published", "feedback_source": "USER_RATING", "score": 1, "actor_urn": who}
    judged = at | {"trace_urn": "published", "feedback_source": "EVALUATOR", "score": 1, "comment": said}
    call = {"args": {"question": said}, "ret": 1}
    site.send(
        "signals",
        vote,
        vote | {"metric": "stars", "comment": said},
        judged | {"id": "light", "calls": [call], "metadata": {"about": who}},
        judged | {"id": "heavy", "calls": [call] * 21, "actor_urn": who},
    )
    foreign = {"tenant_id": tenant, "trace_urn": "published", "sent_at": OLD, "comment": said, "correction": said}
    scores = [
        {"id": "counted", "metric": "helpful", "value": 1, "metadata": {"about": who}},
        {"id": "raw", "metric": "undeclared", "value": who, "actor_urn": who},
    ]
    site.send("signals", *(foreign_message("set", foreign | score).value for score in scores))
    named = {"user.id": who}
    running = spans.span(2, 1, 1, 9, spans.call([spans.said("user", said)]) | named, trace=OPEN)
    send_spans(site, tenant, [*run(tenant, TRACED, **named), running, record(tenant, **named), evaluation(tenant)])
    if tenant in ("tenant", "expired"):  # Nothing says whose this is.
        send_spans(site, tenant, [evaluation(tenant, LOST, of="a record that never comes")])


def settle(site):
    site.wait()
    eventually(lambda: not site.sql("SELECT FROM results WHERE due_at IS NOT NULL"), what="every evaluation")
    site.wait()


def scores(site, tenant):
    rows = site.sql("SELECT trace_urn, composite FROM trace_scores WHERE tenant_id = %s", tenant)
    return {row["trace_urn"]: row["composite"] for row in rows}


def left(site):
    return {tenant: columns_holding(site, words(tenant)) for tenant in ("actor", "trace", "tenant", "expired")}


def first_act(site):
    for tenant in ("actor", "trace", "tenant", "expired"):
        plant(site, tenant)
    site.run("keys", "create", "--role", "review", "--tenant", "tenant", "--name", person("tenant"))
    for tenant in ("running", "unnamed"):
        send_spans(site, tenant, run(tenant, OPEN)[:1])
    for trace, start in ((TRACED, OLD), (OPEN, OLD + 10)):
        send_spans(site, "retried", run("retried", trace), start)


def second_act(site):
    # Only a trace of over 24 MB has short copies of its spans, so these are written by hand.
    site.sql("UPDATE spans SET short_body = body, short_limit = 1000")
    # Only release 0.2 wrote such a row.
    site.sql("INSERT INTO outbox (topic, keys, payloads) VALUES ('calls', '{k}', ARRAY[%s::bytea])", words("actor"))
    # A cause comes of an alert that fires on weeks of traffic, so this one row is written by hand.
    site.sql("INSERT INTO alerts (alert, condition) VALUES ('a', '')")
    caused = "INSERT INTO alert_deliveries (alert, tenant_id, agent, message, cause) VALUES ('a', %s, '', '{}', %s)"
    for tenant in ("actor", "trace", "tenant"):
        site.sql(caused, tenant, person(tenant))
    named = {"user.id": person("queued")}
    send_spans(site, "queued", [*run("queued", TRACED, **named), record("queued", **named), evaluation("queued")])
    send_spans(site, "queued", [spans.span(2, 1, 1, 9, spans.call([words("queued")]) | named, trace=QUEUED)])
    send_spans(site, "unread", [evaluation("unread")], partition=0)
    send_spans(site, "unread", [record("unread")], partition=0)

    people, traces = site.folder / "people.txt", site.folder / "traces.csv"
    people.write_text("\n".join(map(person, ("actor", "unnamed", "queued"))))
    rows = [*(f"trace,{urn}" for urn in ("published", TRACED, OPEN, RECORDED)), f"running,{OPEN}", f"unread,{RECORDED}"]
    traces.write_text("\n".join(["tenant_id,trace_urn", *rows]))
    site.run("erase", "--actors-from", people, "--yes")
    site.run("erase", "--traces-from", traces, "--yes")
    site.run("erase", "--tenant", "tenant", "--everything", "--yes")
    site.config.write_text(CONFIG + EXPIRING)
    site.run("init", "--yes")
    site.run("prune", "--yes")


def third_act(site):
    # These roots began before the erasures, and end after them.
    lasted_ms = int((time.time() - OLD) * 1_000) + 1
    for tenant, named in (("running", {}), ("unnamed", {"user.id": person("unnamed")})):
        given = {"gen_ai.input.messages": words(tenant), "scorestream.input": words(tenant)}
        send_spans(site, tenant, [spans.span(2, None, 1, lasted_ms, spans.agent(**given) | named, trace=OPEN)])
    checked = {"tenant_id": "retried", "status": "unknown", "data": {"checked": 1}}
    site.send("outcomes", *(checked | {"trace_urn": urn} for urn in (TRACED, OPEN)))
    site.config.write_text(CONFIG + EXPIRING + AWAY)
    site.run("init", "--yes")
    for tenant in ("away_traces", "away_payloads"):  # They reached Kafka as they ended, three days ago.
        some = [*run(tenant, TRACED), record(tenant), evaluation(tenant)]
        send_spans(site, tenant, some, headers={ARRIVAL_HEADER: str((OLD + 1) * 1_000)})


@pytest.fixture(scope="module")
def story(make_module_site):
    site = make_module_site(CONFIG)
    ever_held = note_markers(site, "MARKER")
    first_act(site)
    worker = site.start("worker")
    settle(site)
    assert worker.stop() == 0
    before = {tenant: scores(site, tenant) for tenant in ("expired", "retried")}
    second_act(site)
    left_at_once = left(site)
    third_act(site)
    worker = site.start("worker")
    settle(site)
    letters = site.read("dead-letters")
    replay_everything(site, worker, settle)
    return SimpleNamespace(site=site, ever_held=ever_held(), before=before, left_at_once=left_at_once, letters=letters)


def gone(story, tenant):
    return columns_holding(story.site, words(tenant)) | columns_holding(story.site, person(tenant)) == set()


def test_a_message_that_an_earlier_release_left_in_the_outbox_is_sent(story):
    assert words("actor").encode() in [message.value() for message in story.site.messages("calls")]


def test_the_markers_reach_every_column_that_is_declared_as_text_and_no_other(story):
    assert story.ever_held == {(table.name, column) for table in TABLES for column in table.text}


@pytest.mark.parametrize("erased", ["actor", "trace", "tenant"])
def test_what_is_erased_is_in_no_column_at_once_and_after_a_replay(story, erased):
    assert story.left_at_once[erased] == set()
    assert columns_holding(story.site, words(erased)) == columns_holding(story.site, person(erased)) == set()


def test_an_erased_actors_traces_keep_their_scores_but_not_what_judges_and_sdks_said(story):
    assert scores(story.site, "actor").keys() == {"published", TRACED, OPEN, RECORDED}
    counted = story.site.sql("SELECT trace_urn FROM feedback_records WHERE tenant_id = 'actor' AND metric = 'helpful'")
    assert {row["trace_urn"] for row in counted} == {"published", RECORDED}
    assert "MARKER" not in story.site.run("comments", "--tenant", "actor", "--json").stdout


def test_expired_text_is_in_no_column_not_even_of_open_traces_and_waiting_scores(story):
    assert story.left_at_once["expired"] == columns_holding(story.site, words("expired")) == set()
    assert scores(story.site, "expired").items() > story.before["expired"].items()
    assert story.site.sql("SELECT FROM span_aliases WHERE tenant_id = 'expired' AND waiting <> '{}'")


def test_the_root_of_a_trace_that_was_erased_while_it_ran_is_not_stored(story):
    assert gone(story, "running") and scores(story.site, "running") == {}


@pytest.mark.parametrize("tenant", ["trace", "unread"])
def test_an_erased_trulens_trace_takes_its_alias_and_its_evaluation_along(story, tenant):
    assert gone(story, tenant) and scores(story.site, tenant) == {}
    assert story.site.sql("SELECT FROM span_aliases WHERE tenant_id = %s", tenant) == []


@pytest.mark.parametrize(("tenant", "traces"), [("unnamed", {OPEN}), ("queued", {TRACED, RECORDED, QUEUED})])
def test_spans_that_name_an_erased_actor_only_later_give_an_outcome_and_are_gone(story, tenant, traces):
    assert gone(story, tenant) and scores(story.site, tenant).keys() == traces
    assert story.site.sql("SELECT FROM results WHERE tenant_id = %s AND NOT outside", tenant) == []


@pytest.mark.parametrize("tenant", ["away_traces", "away_payloads"])
def test_spans_that_were_young_when_they_came_count_however_long_the_workers_were_away(story, tenant):
    assert story.letters == []
    results = [one for one in story.site.read("results") if one["tenant_id"] == tenant and one["status"] == "done"]
    assert {(one["trace_urn"], one["name"]) for one in results} >= {(TRACED, "echo"), (RECORDED, "helpful")}
    counted = story.site.sql("SELECT traces FROM rollup_scores WHERE tenant_id = %s AND scope = 'tenant'", tenant)
    assert counted == [{"traces": 2}]


def test_a_checkers_outcome_over_expired_spans_keeps_their_retry_and_their_judges_results(story):
    query = "SELECT feedback_source FROM feedback_records WHERE tenant_id = 'retried' AND trace_urn = %s"
    assert {row["feedback_source"] for row in story.site.sql(query, TRACED)} >= {"USER_RETRY", "EVALUATOR"}
    assert scores(story.site, "retried") == story.before["retried"]
