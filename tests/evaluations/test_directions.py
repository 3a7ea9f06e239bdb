"""Outside results follow their metric's direction, as a Feedback or `[metrics]` gives it."""

import json
import os

import pytest
from pytest import approx

from scorestream import Client
from tests.compatibility.releases import RELEASES, settings_of
from tests.support.backups import restore
from tests.support.judged import Judged


@pytest.fixture(scope="module")
def judged(make_module_site):
    judged = Judged(make_module_site, "toxic other", more="[metrics.rude]\nhigher_is_better = true\n")
    judged.site.start("worker")
    return judged


def results(site, name):
    query = "SELECT result, higher_is_better FROM feedback_results WHERE name = %s AND outside ORDER BY trace_urn"
    return [(approx(row["result"]), row["higher_is_better"]) for row in site.sql(query, name)]


def directions(site, name):
    return {row["higher_is_better"] for row in site.sql("SELECT * FROM feedback_names WHERE name = %s", name)}


def top(site, name):
    [row] = site.json("top", "--metric", name, "--scope", "tenant")
    return approx(row["value"]), row["scale"], row["higher_is_better"]


def test_a_result_under_a_judges_name_takes_the_judges_direction_and_scale(judged):
    site = judged.site
    judged.send("own", toxic=[0.9])
    judged.reward("own")
    with Client(settings=site.settings) as client:
        client.add_feedback("a", name="toxic", result=0.9)
        client.add_feedback("b", name="toxic", result=0.1, higher_is_better=True)
        client.signal("c", feedback_source="EVALUATOR", metric="toxic", score=-0.8)
        client.signal("d", feedback_source="EVALUATOR", metric="toxic", value=9, scale=(0, 10))
    assert [judged.scores(urn) for urn in "abcd"] == [{"toxic": approx(-0.8)}] * 4
    assert results(site, "toxic") == [(0.9, False)] * 4
    assert directions(site, "toxic") == {False}
    assert top(site, "toxic") == (0.9, [0, 1], False)


def test_a_direction_that_only_outside_results_state_is_the_metrics(judged):
    with Client(settings=judged.site.settings) as client:
        client.add_feedback("a", name="risk", result=0.75, higher_is_better=False)
    judged.site.wait()
    assert top(judged.site, "risk") == (0.75, [0, 1], False)


def test_rescore_turns_outside_results_with_their_metric_and_back(judged):
    site = judged.site
    with Client(settings=site.settings) as client:
        client.add_feedback("rude-a", name="rude", result=0.25)
        client.add_feedback("rude-b", name="rude", result=0.5)
    site.wait()
    for old, higher in (("true", False), ("false", True)):
        site.config.write_text(site.config.read_text().replace(f"better = {old}", f"better = {str(higher).lower()}"))
        site.run("rescore", "--yes")
        assert results(site, "rude") == [(0.25, higher), (0.5, higher)]
        assert directions(site, "rude") == {higher}
        assert top(site, "rude") == (0.375, [0, 1], higher)
        assert judged.published("results", "rude-a")[-1]["higher_is_better"] is higher


def test_rescore_gives_a_plain_signals_result_its_new_score(judged):
    site = judged.site
    site.send(
        "signals", {"trace_urn": "p", "feedback_source": "EVALUATOR", "metric": "slow", "value": 0.2, "scale": [0, 1]}
    )
    site.wait()
    site.config.write_text(site.config.read_text() + "[metrics.slow]\nhigher_is_better = false\n")
    site.run("rescore", "--yes")
    assert (judged.scores("p"), results(site, "slow")) == ({"slow": approx(0.6)}, [(0.8, True)])
    assert top(site, "slow") == (0.2, [0, 1], False)


def test_ratings_take_their_feedbacks_direction_also_through_a_rescore_but_a_thumb_up_stays_good(judged):
    site = judged.site
    rating = {"feedback_source": "USER_RATING", "metric": "toxic", "actor_urn": "rater"}
    values = {"r1": {"value": True}, "r2": {"value": 2, "scale": [1, 5]}, "r3": {"value": "up"}}
    site.send("signals", *(rating | value | {"trace_urn": urn} for urn, value in values.items()))
    site.wait()
    query = "SELECT value, score FROM feedback_records WHERE actor_urn = 'rater' ORDER BY trace_urn"
    expected = [{"value": True, "score": -1}, {"value": 2, "score": 0.5}, {"value": "up", "score": 1}]
    assert site.sql(query) == expected
    assert site.json("init")["warnings"] == []
    site.config.write_text(site.config.read_text() + '[metrics.toxic]\ndimension = "completeness"\n')
    site.run("rescore", "--yes")
    assert site.sql(query) == expected
    assert results(site, "toxic") == [(0.9, False)] * 4


def test_init_warns_where_values_were_read_against_their_feedback(judged):
    site = judged.site
    site.send("signals", {"trace_urn": "rated", "feedback_source": "USER_RATING", "metric": "crude", "value": True})
    site.wait()
    site.config.write_text(site.config.read_text() + "[metrics.other]\nhigher_is_better = false\n")
    crude = 'from scorestream import Feedback\ncrude = Feedback(lambda: 0, "crude", higher_is_better=False)'
    (site.folder / "crude_judge.py").write_text(crude)
    site.config.write_text(site.config.read_text().replace("modules = [", 'modules = ["crude_judge", '))
    env = {"PYTHONPATH": f"{site.env['PYTHONPATH']}:{site.folder}:{os.environ.get('PYTHONPATH', '')}"}
    declared, rated = json.loads(site.execute("init", "--json", env=env).stdout)["warnings"]
    assert "'other', but its Feedback scores the other way" in declared
    assert "'crude', but values that came before it were read the other way" in rated


def test_a_result_that_the_first_release_stored_turns_with_its_metric(make_site):
    site = make_site(settings_of(RELEASES[0]), init=False)
    restore(site, (RELEASES[0] / "dump.sql").read_bytes())
    site.run("init", "--partitions", 1)
    query = "SELECT result FROM feedback_results WHERE trace_urn = 'run 49-0' AND name = 'toxicity'"
    assert site.sql(query) == [{"result": 1}]
    site.config.write_text(site.config.read_text().replace("toxicity = { higher_is_better = false,", "toxicity = {"))
    site.run("rescore", "--yes")
    assert site.sql(query) == [{"result": 0}]
