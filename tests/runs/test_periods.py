"""Offline traces under a period of their own."""

from datetime import UTC, datetime, timedelta

from scorestream_client.retention_settings import Retention
from tests.runs.conftest import CONFIG
from tests.runs.training import rollouts, settled

PERIODS = """
[retention]
offline_traces = "1d"

[retention.tenants.keeps]
traces = "1d"
offline_traces = "off"
"""


def test_offline_traces_follow_the_period_of_traces_unless_they_have_one():
    retention = Retention.model_validate({"traces": "30d", "tenants": {"a": {"traces": "1d"}}})
    assert (retention.offline_traces.days, retention.tenants["a"].offline_traces.days) == (30, 1)
    assert Retention.model_validate_json(retention.model_dump_json()) == retention


def test_a_run_expires_by_its_own_period_and_a_replay_brings_nothing_back(make_site):
    site, old = make_site(CONFIG), (datetime.now(UTC) - timedelta(days=3)).isoformat()
    outcomes, signals = [], []
    for tenant in ("drops", "keeps"):
        outcomes += [one | {"timestamp": old} for one in rollouts(tenant, "old", 1, "task", [(1, 1), (0, 0)])]
        outcomes += [{"tenant_id": tenant, "trace_urn": "live", "status": "success", "timestamp": old}]
        rating = {"feedback_source": "USER_RATING", "score": -1, "timestamp": old}
        signals += [rating | {"tenant_id": tenant, "trace_urn": "old-1-task-0"}]
    outcomes += rollouts("drops", "new", 1, "task", [(1, 1)])
    site.start("worker")

    def publish():
        site.send("outcomes", *outcomes)
        site.send("signals", *signals)
        for tenant in ("drops", "keeps"):
            settled(site, tenant)

    def stored():
        rows = site.sql("SELECT tenant_id, offline_run, count(*) FROM traces GROUP BY 1, 2")
        runs = {(run["tenant_id"], run["run"]) for run in site.json("runs")}
        return {tuple(row.values()) for row in rows}, runs

    publish()
    claim = "INSERT INTO reward_requests (tenant_id, trace_urn, content_hash, timestamp) VALUES ('drops', %s, '', %s)"
    for urn, at in (("old-1-task-0", old), ("never-published", old), ("new-1-task-0", "now")):
        site.sql(claim, urn, at)
    records = [message.value() for message in site.messages("records")]
    site.config.write_text(CONFIG + PERIODS)
    said = site.run("init", "--yes")
    assert "tenant drops: 2 traces" in said.stdout + said.stderr
    site.run("prune", "--yes")
    left = {("drops", None, 1), ("drops", "new", 1), ("keeps", "old", 2)}, {("drops", "new"), ("keeps", "old")}
    assert stored() == left
    assert len(site.sql("SELECT FROM erasures")) == 1
    assert site.sql("SELECT trace_urn FROM reward_requests") == [{"trace_urn": "new-1-task-0"}]

    site.send("records", *records)
    publish()
    assert stored() == left
    assert [row["traces"] for row in site.json("top", "--scope", "tenant", "--tenant", "drops")] == [1]
