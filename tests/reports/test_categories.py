"""Categories from Feedbacks and signals, with a real worker: how they are stored, and how reports use them."""

import re
from html import unescape

import pytest

from scorestream import Client, Feedback
from scorestream.signals.foreign import foreign_message
from tests.support.judged import Judged
from tests.support.serving import client_of

SETTINGS = '[metrics.topic]\ncategories = ["billing", "wrong_order"]\n[metrics.kind]\ncategories = ["loop", "none"]\n'


@pytest.fixture(scope="module")
def judged(make_module_site):
    judged = Judged(make_module_site, "main kind", more=SETTINGS)
    judged.site.start("worker")
    judged.server = judged.site.start("serve", "--port", 0)
    return judged


def categories(site, tenant):
    site.wait()
    rows = site.sql("SELECT * FROM trace_categories WHERE tenant_id = %s", tenant)
    return {(row["trace_urn"], row["name"]): row["category"] for row in rows}


def test_a_judges_category_moves_no_score_and_neither_holds_nor_spoils_a_reward(judged):
    for urn, said in {"told": "loop", "wrong": "nonsense", "slow": "gate:slow"}.items():
        judged.send(urn, main=[1], kind=[said])
    assert [judged.reward(urn) for urn in ("told", "wrong", "slow")] == [1, 1, 1]
    judged.open("slow")
    assert judged.result("told", "done", "kind")["category"] == "loop"
    assert judged.scores("told") == {"main": 1}
    assert judged.published("calls", "told") and "loop" in [r["category"] for r in judged.published("results", "told")]

    judged.send("told", {"timestamp": "2026-01-02T00:00:00Z"}, main=[1], kind=["loop"])
    assert categories(judged.site, "default")["told", "kind"] == "loop"
    judged.send("told", {"timestamp": "2026-01-03T00:00:00Z"}, main=[1])
    assert ("told", "kind") not in categories(judged.site, "default")


def test_a_signals_category_stands_in_any_order_until_it_is_replaced_retracted_or_erased(judged):
    site, tenant = judged.site, {"tenant_id": "sent"}
    vote = tenant | {"feedback_source": "USER_RATING", "metric": "Topic", "actor_urn": "ann"}
    at = [{"timestamp": f"2026-01-01T00:00:0{second}Z"} for second in range(3)]
    site.send("outcomes", *(tenant | {"trace_urn": urn, "status": "success"} for urn in "abcde"))
    site.send(
        "signals",
        vote | at[1] | {"trace_urn": "a", "value": "Wrong order", "comment": "Two lamps came."},
        vote | at[0] | {"trace_urn": "a", "value": "billing"},
        vote | at[1] | {"trace_urn": "b", "retracted": True},
        vote | at[0] | {"trace_urn": "b", "value": "billing"},
        vote | at[0] | {"trace_urn": "c", "value": "weather"},
        vote | at[0] | {"trace_urn": "c", "value": 1},
    )
    foreign = tenant | {"id": "f", "trace_urn": "e", "metric": "topic", "value": 0, "label": "billing"}
    site.send("signals", foreign_message("set", foreign | {"sent_at": "2026-01-01T00:00:00Z"}).value)
    with Client(settings=site.settings) as client:
        result = Feedback(lambda: "billing", "topic", categories=["billing"]).run(tenant | {"trace_urn": "d"})
        client.add_feedback(result)
    others = {("d", "topic"): "billing", ("e", "topic"): "billing"}
    assert categories(site, "sent") == {("a", "topic"): "wrong_order"} | others
    [row] = site.sql("SELECT calls FROM feedback_results WHERE actor_urn = 'ann'")
    assert row["calls"][0]["meta"] == {"comment": "Two lamps came."}
    figures = site.sql("SELECT DISTINCT composite, feedback_count FROM trace_scores WHERE tenant_id = 'sent'")
    assert len(figures) == 1
    assert ["billing, wrong_order" in letter["reason"] for letter in site.read("dead-letters")] == [True, True]

    site.run("erase", "--actor", "ann", "--tenant", "sent", "--yes")
    site.send("signals", vote | at[1] | {"trace_urn": "a", "value": "wrong_order"})
    assert categories(site, "sent") == others


def test_a_category_is_a_filter_and_a_breakdown_and_a_persons_overrules_the_judges(judged):
    site, tenant = judged.site, {"tenant_id": "sliced"}
    for urn, said in {"a": "loop", "b": "loop", "c": "none"}.items():
        judged.send(urn, tenant | {"status": "success" if said == "none" else "failure"}, kind=[said])
    judged.send("d", tenant)
    site.wait()
    for urn in "abc":
        judged.result(urn, "done", "kind")
    site.send(
        "signals", tenant | {"trace_urn": "b", "feedback_source": "USER_RATING", "metric": "kind", "value": "none"}
    )
    site.wait()
    slices = site.json("top", "--by", "category:kind", "--tenant", "sliced")
    assert {row["value"]: (row["traces"], row["failures"]) for row in slices} == {
        "loop": (1, 1),
        "none": (2, 1),
        None: (1, 0),
    }
    for options, urns in {("--category", "kind:loop"): "a", ("--missing", "category:kind"): "d"}.items():
        assert f'"trace_urn":"{urns}"' in (
            listed := site.run("traces", "--tenant", "sliced", "--json", *options).stdout.replace(" ", "")
        )
        assert listed.count('"trace_urn"') == 1


@pytest.mark.parametrize("name", ["kind", "topic"])
def test_a_rubric_cannot_name_a_category(judged, name):
    config = judged.site.folder / "graded.toml"
    config.write_text(
        judged.site.config.read_text().replace("metrics.kind", "metrics.sort") + f'[rubrics.x]\ngate = "{name}"'
    )
    assert "gives a category" in judged.site.run("init", "--config", config, status=1).stderr


def test_why_names_a_category_and_the_overview_leads_to_its_traces(judged):
    site, outcomes, signals = judged.site, [], []
    for day, loops in ((1, 2), (2, 25)):
        for number in range(40):
            trace = {
                "tenant_id": "moved",
                "trace_urn": f"{day}-{number}",
                "timestamp": f"2026-01-0{day}T12:{number:02}:00Z",
            }
            status, kind = ("failure", "loop") if number < loops else ("success", "none")
            outcomes.append(trace | {"status": status, "agent": "<b>", "backfill": True})
            signals.append(trace | {"feedback_source": "EVALUATOR", "metric": "kind", "value": kind})
    site.send("outcomes", *outcomes)
    site.send("signals", *signals)
    site.wait()
    found = site.json("why", "--tenant", "moved", "--since", "2026-01-02", "--until", "2026-01-03")
    [cause] = found["causes"]
    assert (cause["field"], cause["value"], cause["after"]["traces"]) == ("category:kind", "loop", 25)
    assert cause["contribution"] == pytest.approx(found["change"])

    with client_of(judged.server) as client:
        card = client.get("/", params={"tenant": "moved"}).text.split('id="kinds"')[1].split("</section>")[0]
        [(address, words)] = re.findall(r'<a href="([^"]+)"><span class="pill">([^(]+)', card)
        assert (words, "<b>" in card) == ("loop 27 ", False)
        listed = client.get(unescape(address)).text
        assert ("2-24" in listed, "2-25" in listed) == (True, False)
        assert "category:kind" in client.get("/explore", params={"tenant": "moved"}).text
        assert "kind: loop" in client.get("/trace", params={"tenant": "moved", "urn": "2-0"}).text
    assert re.search(r"kind +done +loop", site.run("show", "2-0", "--tenant", "moved").stdout)
