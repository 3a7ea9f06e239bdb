"""Settings: their order, and what a wrong one is told."""

from datetime import timedelta

import pytest

from scorestream.postgres.connection import connection_options
from scorestream_client.errors import SettingsError
from scorestream_client.rules import Rules
from scorestream_client.settings import load_settings


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.setenv("SCORESTREAM_HOME", str(tmp_path))

    def load(text):
        (tmp_path / "settings.toml").write_bytes(text.encode())
        return load_settings(tmp_path / "settings.toml")

    return load


def test_the_environment_wins_over_the_file(load, monkeypatch, tmp_path):
    (tmp_path / "url").write_text("postgresql://127.0.0.1/from-file\n")
    monkeypatch.setenv("SCORESTREAM_TOPIC_PREFIX", "env.")
    monkeypatch.setenv("SCORESTREAM_DATABASE_URL_FILE", str(tmp_path / "url"))
    settings = load('topic_prefix = "file."\ndatabase_url = "x"\n[kafka]\nbootstrap_servers = "127.0.0.1:1"')
    assert (settings.topic_prefix, settings.kafka_address()) == ("env.", "127.0.0.1:1")
    assert settings.database_address() == "postgresql://127.0.0.1/from-file"


def test_an_alerts_address_and_secret_may_come_from_the_environment(load, monkeypatch, tmp_path):
    alerts = '[alerts.low-score]\nbelow = 0\nwebhook = "http://127.0.0.1:1/old"\n[alerts.other]\nbelow = 0'
    (tmp_path / "key").write_text(f"whsec_{'a' * 32}\r\n")
    monkeypatch.setenv("SCORESTREAM_ALERTS_LOW_SCORE_WEBHOOK", "http://127.0.0.1:1/hunter")
    monkeypatch.setenv("SCORESTREAM_ALERTS_LOW_SCORE_SECRET_FILE", str(tmp_path / "key"))
    low, other = load(alerts).alerts.values()
    assert (low.webhook.get_secret_value()[-6:], low.secret.get_secret_value()[-2:]) == ("hunter", "aa")
    assert (other.webhook, load("").alerts) == (None, {})
    for variable, named in (("OTHER_WEBHOOK", "alerts.other.webhook"), ("OTHRE_SECRET", "OTHRE_SECRET fits no alert")):
        monkeypatch.setenv(f"SCORESTREAM_ALERTS_{variable}", "hunter")
        with pytest.raises(SettingsError, match=named) as raised:
            load(alerts)
        assert "hunter" not in str(raised.value)


def test_a_file_saved_on_windows_reads_the_same(load):
    settings = load('\ufeff[scoring]\r\nhalf_life = "36 H"\r\ninfer_retries = "OFF"\r\n')
    assert (settings.scoring.half_life, settings.scoring.infer_retries) == (timedelta(hours=36), None)


def test_rules_survive_being_stored(load):
    rules = load('[scoring]\nhalf_life = "1.5h"\ninfer_retries = "250ms"\n[metrics.m]\nlabels = { ok = 1 }').rules
    assert Rules.model_validate_json(rules.model_dump_json()) == rules


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("[scoring]\nhalflife = 1", "scoring.halflife: is not a known key"),
        ("[scorring]", "scorring: is not a known key"),
        ('[scoring]\nhalf_life = "59m"', "scoring.half_life: must be at least"),
        ('[scoring]\nhalf_life = "a week"', "scoring.half_life: must be a duration"),
        ("[scoring]\nweights = { correctness = -1 }", "scoring.weights.correctness"),
        ("[rewards]\ndefault = nan", "rewards.default"),
        ("[metrics.m]\nscale = [5, 1]", "metrics.m.scale"),
        ("[metrics.m]\nlabels = { good = 5 }", "labels must lie on the metric's scale"),
        ('topic_prefix = "a b"', "topic_prefix"),
        ("[scoring", "Mend the TOML"),
    ],
)
def test_a_wrong_setting_is_named(load, text, named):
    with pytest.raises(SettingsError, match=named):
        load(text)


def test_with_no_address_it_says_how_to_start_a_stack(load):
    with pytest.raises(SettingsError, match="not running: run `scorestream local start`"):
        load("").kafka_address()
    with pytest.raises(SettingsError, match="SCORESTREAM_DATABASE_URL is not set"):
        load('kafka = "127.0.0.1:1"').database_address()


@pytest.mark.parametrize("password", ["hunter@hunter", "hunter/hunter", "hunter%zz", "hunter%ff"])
def test_a_malformed_url_is_refused_without_its_password(load, password):
    settings = load(f'database_url = "postgresql://user:{password}@127.0.0.1/db"')
    with pytest.raises(SettingsError) as raised:
        connection_options(settings)
    assert "hunter" not in f"{raised.value} {settings!r}"
