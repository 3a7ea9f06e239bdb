"""Inferred retries in COMPLAINTS, where a sibling also names the trace in `retry_of`."""

from itertools import permutations

from pytest import approx

RULES = '[scoring]\ninfer_retries = "5m"\n[rubrics."*"]\nshares = { COMPLAINTS = 1 }\n'
TRACE = {"status": "success", "timestamp": 100, "backfill": True}


def episode(n):
    asked = TRACE | {"session_id": f"chat {n}", "input": "Why?"}
    return [
        asked | {"trace_urn": f"target {n}", "group_id": "g"},
        TRACE | {"trace_urn": f"sibling {n}", "group_id": "g", "retry_of": f"target {n}"},
        asked | {"trace_urn": f"repeat {n}", "timestamp": 200},
    ]


def test_a_sibling_cannot_shield_a_trace_from_an_inferred_retry(make_site):
    site = make_site(RULES)
    site.start("worker", "--port", 0)

    def targets(figure="(grades ->> 'COMPLAINTS')::float8"):
        site.wait()
        rows = site.sql(f"SELECT {figure} AS it FROM trace_scores WHERE trace_urn LIKE 'target %' ORDER BY trace_urn")
        return [row["it"] for row in rows]

    for step in range(3):
        site.send("outcomes", *(episode(n)[order[step]] for n, order in enumerate(permutations(range(3)))))
        site.wait()
    assert targets() == approx([0.85] * 6)
    assert targets("feedback_count") == [2] * 6, "the mean keeps its records: the status, and the sibling's retry"

    late, sibling, outsider = {"timestamp": 401}, {"timestamp": 201, "group_id": "g"}, {"trace_urn": "outsider"}
    site.send("outcomes", episode(0)[2] | late, episode(1)[2] | sibling, TRACE | outsider | {"retry_of": "target 2"})
    site.run("erase", "--trace", "repeat 3", "--yes")
    assert targets() == approx([1, 1, 0.7, 1, 0.85, 0.85])

    site.config.write_text(RULES.replace("5m", "off"))
    assert (
        site.json("rescore", "--dry-run")["composites_moved"] == site.json("rescore", "--yes")["composites_moved"] == 2
    )
    assert targets() == approx([1, 1, 0.7, 1, 1, 1])
