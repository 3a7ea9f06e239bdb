"""Text and traces expire, no figure moves, and no replay brings anything back."""

import json
import time
from base64 import b64decode

import pytest
from confluent_kafka import ConsumerGroupTopicPartitions, TopicPartition

from scorestream.scores.horizons import TOO_OLD
from scorestream.signals.foreign import foreign_message
from scorestream.upkeep.gauges import Gauges
from scorestream.upkeep.lifecycle.declared import TABLES
from scorestream_client.kafka.topics import CONSUMED, worker_group
from tests.support import spans
from tests.support.serving import client_of
from tests.support.waiting import eventually
from tests.upkeep.test_erasure import settle, tables_holding

CONFIG = """
[scoring]
infer_retries = "5m"
[metrics.helpful]
[rubrics.graded]
shares = { OUTCOME = 1, COMPLAINTS = 1 }
[rewards]
window = "0s"
[spans]
settle = "0.2s"
[evaluations]
modules = ["tests.support.echo_judge"]
"""
RETENTION = """
[retention]
payloads = "7d"
traces = "30d"
[retention.tenants.acme]
traces = "1d"
[retention.tenants.archive]
payloads = "off"
traces = "off"
"""
NOW = int(time.time())
DAYS = {"GONE": 40, "BARE": 10, "KEPT": 2}
"""Each trace's text holds its name. So old, it goes whole, loses its text, or stays as it is."""
SEALED = ("rollup_cells", "trend_cells", "metric_cells", "metric_trend_cells", "metric_scales", "mined")


def ago(days):
    return NOW - days * 86_400


def outcome(urn, days, **more):
    text = {"input": f"{urn} text", "output": f"{urn} text", "data": {"note": f"{urn} text"}}
    return {"trace_urn": urn, "status": "success", "timestamp": ago(days), "steps": ["a", "b"], **text} | more


def rating(urn, days, **more):
    return {"trace_urn": urn, "feedback_source": "USER_RATING", "score": -1, "timestamp": ago(days)} | more


def span_id(name):
    return name.encode().hex().ljust(32, "0")


def send_every_kind(site, name, days):
    """Events that leave a row in each table that grows with traffic."""
    text, at, traced = f"{name} text", ago(days), span_id(name)
    details = {"step_details": [{"name": "a", "args": text}], "model_calls": [{"error": text}], "error": text}
    site.send("outcomes", outcome(name, days, session_id=name, group_id=name, **details))
    site.send(
        "outcomes",
        outcome(name, days, trace_urn=traced),
        outcome(name, days, trace_urn=f"{name} history", backfill=True),
    )
    site.send(
        "signals",
        rating(name, days, comment=text, actor_urn="u"),
        rating(name, days, feedback_source="EVALUATOR", metric="judge", calls=[{"args": {"a": text}, "ret": 0}]),
        rating(None, days, session_id=name, comment=text),
        rating(None, days, session_id=f"{name} without a trace", comment=text),
        {
            "trace_urn": f"{name} retracted",
            "feedback_source": "USER_RATING",
            "id": "r",
            "retracted": True,
            "timestamp": at,
        },
    )
    foreign = {
        "tenant_id": "default",
        "trace_urn": name,
        "sent_at": at,
        "value": 1,
        "comment": text,
        "correction": text,
    }
    site.send(
        "signals", *(foreign_message("set", foreign | {"id": name + m, "metric": m}).value for m in ("helpful", "raw"))
    )
    shift = at * 10**9 - spans.START_NS
    run = spans.run(traced, root={"session.id": traced}, question=text, answer=text)
    site.send("spans", spans.protobuf(s._replace(start_ns=s.start_ns + shift, end_ns=s.end_ns + shift) for s in run))


def rows(site, *tables):
    return {name: [row["row"] for row in site.sql(f"SELECT row::text FROM {name} row ORDER BY 1")] for name in tables}


def urns(site):
    return {row["trace_urn"] for row in site.sql("SELECT trace_urn FROM trace_scores")}


def settled(site):
    site.wait()
    eventually(lambda: not site.sql("SELECT 1 FROM results WHERE due_at IS NOT NULL"), what="every evaluation")
    settle(site)


class Story:
    """One site, taken from no retention through `init` and `prune`."""

    def __init__(self, site):
        self.site, worker = site, site.start("worker")
        site.sql("CREATE VIEW mined AS SELECT * FROM paths WHERE traces >= 5 OR kind <> 'mined'")
        for name, days in DAYS.items():
            send_every_kind(site, name, days)
        site.send("outcomes", outcome("acme's", 2, tenant_id="acme"), outcome("archived", 40, tenant_id="archive"))
        site.send("outcomes", outcome("rated late", 40), outcome("taken back late", 40))
        site.send("signals", rating("rated late", 1, comment="a fresh comment"), rating("taken back late", 40, id="r"))
        site.send("signals", rating("taken back late", 1, id="r", score=None, retracted=True))
        asked = {"session_id": "again", "input": "the same"}
        site.send("outcomes", outcome("repeated", 40, **asked), outcome("repeat", 40, **asked, timestamp=ago(40) + 9))
        site.send("outcomes", outcome("retried", 40, task_type="graded"), outcome("retry", 39, retry_of="retried"))
        site.send("signals", rating("repeated", 1), rating("retried", 1))
        site.send("outcomes", outcome("a rare path", 40, steps=["GONE step"]))
        settled(site)
        site.send("outcomes", outcome("awaits its reward", 40, reward_window_seconds=3_600))
        site.wait()
        eventually(lambda: not site.sql("SELECT 1 FROM results WHERE due_at IS NOT NULL"), what="every evaluation")
        site.wait()
        assert worker.stop() == 0
        site.sql(
            "INSERT INTO span_aliases (tenant_id, alias, trace_urn, waiting) VALUES ('default', 'a', %s, '{}')",
            span_id("GONE"),
        )
        site.sql("INSERT INTO reward_requests VALUES ('GONE', 'default', 'hash', to_timestamp(%s))", ago(DAYS["GONE"]))
        self.tables = [row["tablename"] for row in site.sql("SELECT * FROM pg_tables WHERE schemaname = 'scorestream'")]
        self.before, self.scores_before = rows(site, *self.tables, "mined", "trace_scores"), site.read("scores")
        self.held_gone = tables_holding(site, "GONE") | tables_holding(site, span_id("GONE"))
        self.indexes_while_off = site.sql("SELECT * FROM pg_indexes WHERE indexname ~ '^retention_(?!pkey)'")
        site.config.write_text(CONFIG + RETENTION)
        self.init, self.dry_run = site.run("init", "--yes").stdout, site.json("prune", "--dry-run")
        site.run("prune", input="y\n", status=1)
        self.unpruned = rows(site, *self.tables)
        self.pruned = site.json("prune", "--yes")


@pytest.fixture(scope="module")
def story(make_module_site):
    return Story(make_module_site(CONFIG))


def test_init_and_a_dry_run_say_what_will_go_and_delete_nothing(story):
    assert story.indexes_while_off == []
    assert "payloads 7d, traces 30d; tenant acme: payloads 7d, traces 1d" in story.init
    assert "will delete 8 traces" in story.init and "tenant acme: 1 trace\n" in story.init
    assert [name for name in story.tables if story.unpruned[name] != story.before[name]] == ["retention"]
    assert story.dry_run["traces"] == 8 and story.dry_run | {"dry_run": False} == story.pruned


def test_a_trace_goes_once_its_newest_event_is_too_old_and_it_awaits_nothing(story):
    every_kind = {urn for n in ("BARE", "KEPT") for urn in (n, span_id(n), f"{n} history", f"{n} retracted")}
    held = {"archived", "rated late", "taken back late", "repeated", "retried", "awaits its reward"}
    assert urns(story.site) == every_kind | held
    assert tables_holding(story.site, "GONE") == tables_holding(story.site, span_id("GONE")) == set()


def test_every_table_is_pruned_or_known_not_to_grow_with_traffic(story):
    """A new table of traces fails this until `send_every_kind` fills it. The two that are left out empty themselves."""
    of_traces = {table.name for table in TABLES if table.trace} - {"reward_wakes", "review_draws"}
    assert story.held_gone == of_traces | {"paths", "group_baselines"}
    assert all(len(rows(story.site, name)[name]) < len(story.before[name]) for name in story.held_gone)


def test_old_text_is_in_no_table_and_newer_text_stays(story):
    site = story.site
    assert tables_holding(site, "BARE text") == tables_holding(site, "rated late text") == set()
    assert tables_holding(site, "KEPT text") == {
        "standing_outcomes",
        "outcome_layers",
        "records",
        "results",
        "placed_signals",
        "span_bundles",
    }
    assert tables_holding(site, "a fresh comment") == {"records"} and tables_holding(site, "archived text")


def test_pruning_moves_no_figure_and_publishes_nothing(story):
    after = rows(story.site, *SEALED, "trace_scores")
    assert set(after.pop("trace_scores")) < set(story.before["trace_scores"])
    assert after == {name: story.before[name] for name in SEALED}
    assert len(story.site.read("scores")) == len(story.scores_before) and not story.site.sql("TABLE outbox")


def test_readers_say_that_text_has_expired(story):
    site = story.site
    shown = site.run("show", "BARE").stdout
    assert "payloads have expired" in shown and "comment has expired" in shown
    assert site.sql("SELECT calls_json::json FROM scorestream_trulens.trulens_feedbacks WHERE name = 'judge'")
    assert "may have expired" in site.run("show", "GONE", status=1).stderr
    exported = site.json("export", "kto", "--out", site.folder / "kto.jsonl")
    assert exported["left_out"]["expired"] and "no_payload" not in exported["left_out"]
    server = site.start("serve", "--port", 0)
    with client_of(server) as client:
        bare, kept = (client.get("/v1/tenants/default/trace", params={"urn": urn}) for urn in ("BARE", "KEPT"))
        page = client.get("/trace", params={"tenant": "default", "urn": "BARE"}).text
        session = client.get("/session", params={"tenant": "default", "session_id": "BARE"}).text
    server.stop()
    trace = bare.json()
    assert "expired" not in kept.text and trace["outcome"]["input"] is None
    assert all(part["text_expired"] for part in (trace, trace["outcome"], *trace["raw_feedback"]))
    assert {r["name"] for r in trace["results"] if r["calls"] is None} == {"echo", "judge"}
    assert sum("text_expired" in record for record in trace["records"]) == 3
    assert all(words in page for words in ("text has expired", "comment has expired", "calls have expired"))
    assert "None was published" not in page and "text has expired" in session


def test_a_rescore_keeps_what_expired_traces_added(story):
    site = story.site
    before = rows(site, *SEALED, "trace_scores")
    assert site.json("rescore", "--yes")["composites_moved"] == 0
    assert rows(site, *SEALED, "trace_scores") == before
    for rules in ("weights = { correctness = 1 }", 'half_life = "90d"'):
        site.config.write_text(CONFIG.replace("[scoring]", f"[scoring]\n{rules}"))
        foreseen, done = site.json("rescore", "--dry-run"), site.json("rescore", "--yes")
        assert foreseen["leaderboard"] == [pytest.approx(row) for row in done["leaderboard"]]
        assert {row["tenant_id"] for row in done["leaderboard"] if row["composite"]} == {"default", "acme", "archive"}


def test_nothing_comes_back_even_with_retention_turned_off_and_the_id_opened_again(story):
    site = story.site
    site.config.write_text(site.config.read_text() + "[retention]")
    site.run("init")
    worker = site.start("worker")
    site.send("signals", rating("GONE", 0), rating(span_id("GONE"), 0))
    site.wait()
    assert worker.stop() == 0
    tables = [*SEALED, "trace_scores", "records", "standing_outcomes", "results", "rewards", "placed_signals", "spans"]
    before, rewards = rows(site, *tables, "pending_rewards"), len(site.read("rewards"))
    starts = [TopicPartition(*partition, 0) for partition in site.cluster.partitions(CONSUMED)]
    request = ConsumerGroupTopicPartitions(worker_group(site.settings), starts)
    site.cluster.admin.alter_consumer_group_offsets([request])[request.group_id].result()
    site.sql("DELETE FROM offsets")  # So that `rewards` is read back too.
    site.start("worker")
    site.wait()
    assert rows(site, *tables, "pending_rewards") == before and len(site.read("rewards")) == rewards
    site.send("outcomes", outcome("new", 0))
    eventually(lambda: site.sql("SELECT 1 FROM rewards WHERE trace_urn = 'new'"), what="a round of rewards")
    assert len(site.sql("TABLE rewards")) == len(before["rewards"]) + 1
    assert {letter["reason"] for letter in site.read("dead-letters")} == {TOO_OLD}


def test_an_old_event_is_refused_or_stripped_as_it_arrives_and_workers_prune(make_site):
    site = make_site(CONFIG + RETENTION + '[retention.tenants.brief]\ntraces = "3s"')
    site.sql("UPDATE retention SET changed_at = now() - interval '1 hour'")
    assert "60 minutes behind" in site.run("doctor", status=None).stdout
    assert b"scorestream_pruning_behind_seconds 36" in Gauges(site.settings).scrape()
    for name in ("GONE", "BARE"):
        send_every_kind(site, name, DAYS[name])
    site.send("outcomes", outcome("brief", 0, tenant_id="brief", timestamp=None))
    site.start("worker")
    settled(site)
    assert (
        tables_holding(site, "GONE")
        == tables_holding(site, span_id("GONE"))
        == tables_holding(site, "BARE text")
        == set()
    )
    shown = site.json("show", "BARE")
    assert shown["outcome"]["text_expired"] and sum("text_expired" in record for record in shown["records"]) == 3
    assert {row["trace_urn"] for row in site.sql("TABLE rewards")} >= {"BARE", span_id("BARE")}
    letters = site.read("dead-letters")
    assert [letter["reason"] for letter in letters] == [TOO_OLD] * 11
    assert all(b"GONE" in b64decode(letter["payload"]) for letter in letters)
    assert json.loads(site.run("dead-letters", "replay", "--json").stdout)["sent"] == 0
    eventually(lambda: "brief" not in urns(site), what="a worker prunes")
    assert site.sql("SELECT traces FROM rollup_scores WHERE tenant_id = 'brief' AND scope = 'tenant'") == [
        {"traces": 1}
    ]
