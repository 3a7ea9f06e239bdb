"""A number needs a scale: its own, its metric's, or `scoring.default_scale`."""

import pytest

from scorestream.postgres.schema import MIGRATIONS
from scorestream.signals.values import score_of
from scorestream_client.errors import InvalidEvent
from scorestream_client.rules import Rules
from scorestream_client.settings import Settings
from scorestream_schemas import FeedbackSignal

RATING = {"trace_urn": "t", "feedback_source": "USER_RATING"}
STARS = {"scoring": {"default_scale": [1, 5]}}


def read(rules, **fields):
    return score_of(FeedbackSignal.model_validate(RATING | fields), Rules.model_validate(rules))


@pytest.mark.parametrize("value", [0, 0.5, 1, 2, 5])
@pytest.mark.parametrize("metric", [None, "stars"])
def test_a_number_without_any_scale_is_refused(value, metric):
    with pytest.raises(InvalidEvent, match=r"^value: needs a scale"):
        read({"metrics": {"other": {}}}, value=value, metric=metric)


def test_its_own_scale_comes_first_then_its_metrics_and_then_the_default():
    rules = STARS | {"metrics": {"ten": {"scale": [0, 10]}, "plain": {}}}
    assert read(rules, value=1, metric="ten", scale=[0, 2]) == 0
    assert read(rules, value=1, metric="ten") == -0.8
    assert read(rules, value=1, metric="Plain") == 1
    assert read(rules, value=1, metric="stars") == read(rules, value=1) == -1


def test_a_boolean_and_a_thumb_need_no_scale():
    assert [read(rules, value=value) for rules in ({}, STARS) for value in (True, "down")] == [1, -1, 1, -1]


def test_a_file_that_does_not_name_it_keeps_the_stored_default_and_off_removes_it():
    def over_stored(scoring):
        return Settings.model_validate({"scoring": scoring}).rules_over(Rules.model_validate(STARS)).scoring

    assert over_stored({"half_life": "1d"}).default_scale == (1, 5)
    assert over_stored({"default_scale": "off"}).default_scale is None


def test_the_migration_keeps_a_stored_numbers_reading_until_a_rescore_gives_it_another(make_site):
    def migrated_scale():
        old = "regexp_replace(rules::text, ',?\"default_scale\":(null|\\[[^]]*\\])', '')::json"
        site.sql(f"UPDATE config_versions SET rules = {old}")
        site.sql(next(MIGRATIONS.glob("*_default_scale.sql")).read_text())
        return site.sql("SELECT rules -> 'scoring' -> 'default_scale' AS scale FROM config_versions")[0]["scale"]

    rules = '[metrics.Tone]\n[scoring]\nhalf_life = "1d"\n'
    site = make_site(rules, partitions=1)
    worker = site.start("worker")
    others = [{"value": 1, "metric": "tone"}, {"value": True}, {"value": 1, "scale": [1, 5]}, {"score": 1}]
    site.send("signals", *(RATING | {"trace_urn": "other"} | each for each in others), RATING | {"value": 1})
    site.wait()
    [letter] = site.json("dead-letters")
    assert letter["reason"].startswith("value: needs a scale") and "default_scale" in letter["advice"][0]
    assert migrated_scale() is None

    site.config.write_text(rules + "default_scale = [0, 1]")
    site.run("init")
    site.run("dead-letters", "replay")
    site.wait()
    worker.stop()
    site.sql("DELETE FROM config_versions WHERE config_version = 1")
    assert migrated_scale() == [0, 1]
    site.config.write_text(rules)
    assert site.json("init")["config_version"] == 2

    site.config.write_text(rules + 'default_scale = "off"')
    assert "mend [scoring.default_scale]" in site.run("rescore", "--yes", status=1).stderr
    site.config.write_text(rules + "default_scale = [1, 5]")
    assert "scoring.default_scale could move" in site.run("init", status=1).stderr
    composite = "SELECT composite FROM trace_scores WHERE trace_urn = 't'"
    assert site.sql(composite) == [{"composite": 1}]
    site.run("rescore", "--yes")
    assert site.sql(composite) == [{"composite": -1}]
