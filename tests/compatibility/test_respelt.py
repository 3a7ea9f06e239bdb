"""Release 0.2 ignored a key such as `actorUrn`. A signal that it stored so counts once when it is sent again."""

import json

from tests.support.serving import client_of

AT = {"timestamp": "2026-01-01T00:00:00Z"}
RATING = {"feedback_source": "USER_RATING", "score": 1}
# What 0.2 read of each signal, and the keys that it ignored.
SIGNALS = {
    "named": (RATING | AT | {"id": "s"}, {"actorUrn": "ann"}),
    "unnamed": (RATING | AT, {"actorUrn": "ann", "Metric": "tone"}),
    "vote": (RATING | AT | {"actor_urn": "ann", "comment": "Kind."}, {"Metric": "tone"}),
    "judged": (AT | {"feedback_source": "EVALUATOR", "score": 1}, {"Metric": "tone"}),
}
WAYS = ("kafka", "http", "file")


def test_a_signal_that_was_stored_without_a_respelt_field_counts_once(make_site, tmp_path):
    def signals(way, whole):
        return [
            {"trace_urn": f"{way}-{name}"} | read | (ignored if whole else {})
            for name, (read, ignored) in SIGNALS.items()
        ]

    def metrics(urn):
        site.wait()
        rows = site.sql("SELECT metric FROM feedback_records WHERE trace_urn = %s ORDER BY 1", urn)
        return [row["metric"] for row in rows]

    site = make_site(partitions=1)
    site.start("worker")
    server = site.start("serve", "--port", 0)
    overall = RATING | AT | {"actor_urn": "ann"}
    site.send("signals", *(one for way in (*WAYS, "new") for one in signals(way, False)), overall | {"trace_urn": "t"})
    site.wait()
    site.send("signals", *signals("new", True))
    assert metrics("new-unnamed") == ["tone", None]  # No earlier release wrote this database.

    site.sql("UPDATE migrations SET applied_at = now() WHERE version > 33")
    (tmp_path / "signals.json").write_text(json.dumps(signals("file", True)))
    for _ in range(2):
        site.send("signals", *signals("kafka", True), overall | {"trace_urn": "t", "Metric": "tone", "score": 0})
        site.run("publish", "signals", tmp_path / "signals.json")
        with client_of(server, None) as api:
            api.post("/v1/tenants/default/signals", json=signals("http", True)).raise_for_status()
        for way in WAYS:
            assert [metrics(f"{way}-{name}") for name in SIGNALS] == [[None], ["tone"], ["tone"], ["tone"]], way
    assert metrics("t") == ["tone", None]
    assert site.sql("SELECT name FROM feedback_results WHERE trace_urn = 'kafka-judged'") == [{"name": "tone"}]
