"""What the other commands, the API and the pages do once traces and text have expired."""

import json
import pty
import subprocess
import sys

import pytest
from pydantic import ValidationError

from scorestream.cli.retention import periods_text
from scorestream.upkeep.retention.warnings import alert_warnings
from scorestream_client.alert_settings import Alert
from scorestream_client.retention_settings import Retention
from scorestream_schemas.evaluations import AS_GIVEN
from tests.support import spans
from tests.support.serving import client_of
from tests.support.waiting import eventually
from tests.upkeep.test_retention import ago, outcome, rating

CONFIG = '[rewards]\nwindow = "0s"\n[metrics.stars]\nscale = [1, 5]\n'
RETENTION = '[retention]\npayloads = "off"\ntraces = "30d"\ntenants.chat.payloads = "7d"\n'
DEFAULT = ("--tenant", "default")


@pytest.fixture(scope="module")
def site(make_module_site):
    site = make_module_site(CONFIG)
    worker = site.start("worker")
    members = {"best": "success", "rated late": "success", "worst": "failure"}
    for group, days in (("cut", 40), ("whole", 2)):
        sent = (outcome(f"{group} {urn}", days, group_id=group, status=s, input="q") for urn, s in members.items())
        site.send("outcomes", *sent)
    site.send("outcomes", outcome("gone", 40, session_id="gone"), outcome("acme's", 40, tenant_id="acme"))
    site.send("outcomes", outcome("turn", 10, tenant_id="chat", session_id="s", input=None, output=None, data=None))
    harm = {AS_GIVEN: {"result": 0.25, "higher_is_better": False}}
    site.send(
        "signals",
        rating("cut rated late", 1),
        rating("turn", 10, tenant_id="chat", comment="Wrong order"),
        rating("gone", 40, metric="stars", score=None, value=4),
        rating("gone", 40, feedback_source="EVALUATOR", metric="harm", score=0.5, metadata=harm),
    )
    site.wait()
    eventually(lambda: len(site.sql("TABLE rewards")) == 9, what="every reward")
    assert worker.stop() == 0
    site.config.write_text(CONFIG + RETENTION)
    site.init()
    assert site.json("prune", "--yes")["traces"] == 4
    return site


def test_months_are_refused_and_minutes_are_spelled_out():
    with pytest.raises(ValidationError, match="cannot count months"):
        Retention.model_validate({"tenants": {"acme": {"traces": "6M"}}})
    assert periods_text(Retention.model_validate({"traces": "6m"})) == "payloads off, traces 6 minutes"


def test_an_alert_that_looks_further_back_than_its_traces_are_kept_is_named():
    alerts = {"recent": Alert(below=0), "fall": Alert(drop=0.1), "elsewhere": Alert(drop=0.1, tenant="shop")}
    retention = Retention.model_validate({"traces": "30d", "tenants": {"acme": {"traces": "1d"}}})
    [warning] = alert_warnings(alerts, retention)
    assert warning.startswith("Keep traces for 169h, or change the alert fall") and warning.endswith("only 1d.")


def test_init_on_a_terminal_names_a_misspelt_tenant_and_stores_nothing_without_a_yes(site):
    before = site.sql("TABLE retention")
    shorter = site.folder / "shorter.toml"
    shorter.write_text('[retention]\ntraces = "1d"\ntenants.Chat.traces = "off"\ntenants.default.traces = "30d"')
    keyboard, terminal = pty.openpty()
    with open(keyboard, "wb", buffering=0) as keys, open(terminal, "rb") as stdin:
        keys.write(b"n\n")
        command = [sys.executable, "-m", "scorestream", "init", "--config", shorter]
        done = subprocess.run(command, env=site.env, stdin=stdin, capture_output=True, text=True, timeout=120)
    assert "tenant chat: 1 trace" in done.stdout and "no trace has had the tenant 'Chat'." in done.stdout
    assert done.returncode == 1 and site.sql("TABLE retention") == before


@pytest.mark.parametrize("command", ["init", "rescore", "erase --actor ann", "erase --tenant chat --everything"])
def test_without_a_terminal_nothing_is_deleted_or_rescored_unless_yes_is_given(site, command):
    def stored():
        return [site.sql(f"TABLE {name}") for name in ("retention", "config_versions", "erasures", "trace_scores")]

    before, other = stored(), site.folder / "other.toml"
    other.write_text('[retention]\ntraces = "6m"\n' + '[scoring]\nhalf_life = "1d"' * (command == "rescore"))
    assert "with --yes" in site.run(*command.split(), "--config", other, input="y\n", status=1).stderr
    assert stored() == before


def test_a_group_that_has_lost_members_is_not_exported(site):
    path = site.folder / "out.jsonl"
    assert "Left out groups that began before" in site.run("export", "groups", "--out", path).stdout
    assert [json.loads(line)["group_id"] for line in path.read_text().splitlines()] == ["whole"]
    exported = site.json("export", "dpo", "--out", path)
    assert (exported["rows"], exported["left_out"]) == (1, {"expired_group": 1})


def test_sessions_comments_and_unknown_traces_say_what_has_expired(site):
    server = site.start("serve", "--port", 0)
    assert "Comments that have expired: 1." in site.run("session", "s", "--tenant", "chat").stdout
    assert "UTC have expired" in site.run("comments", "--tenant", "chat").stderr
    with client_of(server) as client:
        assert client.get("/v1/tenants/chat/session?session_id=s").json()["turns"][0]["expired_comments"] == 1
        assert client.get("/v1/tenants/chat/comments").json()["expired_before"]
        assert "Comments that have expired: 1." in client.get("/session?tenant=chat&session_id=s").text
        assert "UTC have expired" in client.get("/comments?tenant=chat").text
        for path in ("/trace", "/session", "/v1/tenants/default/session"):
            query = {"urn" if path == "/trace" else "session_id": "gone"}
            reply = client.get(path, params=query if "v1" in path else query | {"tenant": "default"})
            assert reply.status_code == 404 and "may have expired" in reply.text
    server.stop()


def test_why_says_when_a_period_reaches_past_the_horizon(site):
    assert "no fair sample" in site.run("why", "--since", "25d", "--before", "20d", *DEFAULT).stdout
    assert "no fair sample" not in site.run("why", "--since", "7d", "--before", "7d", *DEFAULT).stdout


def test_publish_warns_of_rows_that_are_too_old_to_count_or_to_keep_their_text(site):
    rows = "\n".join(json.dumps(outcome(f"row {days}", days, tenant_id="chat")) for days in (1, 10, 40, 50))
    done = json.loads(site.run("publish", "outcomes", "-", "--backfill", "--json", input=rows).stdout)
    assert [(one["line"], one["rows"]) for one in done["warnings"]] == [(2, 1), (3, 2)]
    assert "without any text" in done["warnings"][0]["reason"] and "dead letter" in done["warnings"][1]["reason"]


def test_http_and_otlp_refuse_in_their_reply_what_is_past_the_horizon(site):
    def span(days):
        return spans.span(1, None, 1, 2, trace=spans.new_trace())._replace(end_ns=ago(days) * 10**9)

    before, old = {topic: len(site.messages(topic)) for topic in ("outcomes", "signals", "spans")}, ago(40)
    with client_of(site.start("serve", "--port", 0)) as api:
        refusals = [
            api.post("/v1/tenants/default/outcomes", json=[outcome("young", 1), outcome("old", 40)]),
            api.post("/v1/tenants/default/signals", json=rating("old", 40)),
            api.post("/api/public/scores", json={"traceId": "old", "name": "m", "value": 1, "timestamp": old}),
            api.post("/langsmith/feedback", json={"run_id": spans.TRACE, "key": "m", "score": 1, "created_at": old}),
        ]
        body = spans.otlp_json(spans.request([span(40), span(1)]))
        reply = api.post("/v1/traces", content=body, headers={"content-type": "application/json"})
    assert [one.status_code for one in refusals] == [422, 422, 400, 422]
    assert all("older than the traces' horizon" in one.text for one in (*refusals, reply))
    assert int(reply.json()["partialSuccess"]["rejectedSpans"]) == 1
    assert {topic: len(site.messages(topic)) - count for topic, count in before.items()} == {
        "outcomes": 0,
        "signals": 0,
        "spans": 1,
    }


def test_an_erasure_does_not_turn_round_a_metric_whose_results_have_expired(site):
    assert "may have expired" in site.run("erase", "--trace", "gone", "--yes").stdout
    [row] = site.json("top", "--metric", "harm", *DEFAULT)
    assert (row["value"], row["higher_is_better"]) == (0.25, False)


def test_a_tenant_that_has_only_roll_ups_left_is_said_to_be_erased(site):
    assert site.run("erase", "--tenant", "acme", "--everything", "--yes").stdout.startswith("Erased")
    assert not site.sql("SELECT 1 FROM rollup_cells WHERE tenant_id = 'acme'")


def test_a_changed_scale_warns_that_expired_traces_keep_their_scores(site):
    site.config.write_text(CONFIG.replace("[1, 5]", "[1, 10]") + RETENTION)
    for command in (("rescore", "--dry-run"), ("init",)):
        old_scores, scale = site.json(*command)["warnings"]
        assert "keep their old scores" in old_scores and "direction of stars changes" in scale
