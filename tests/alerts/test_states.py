"""When an alert fires and resolves, and what its settings may say."""

import random
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scorestream.alerts.states import advance, news, read
from scorestream.reports.why.figures import BUILT_IN
from scorestream.reports.why.sums import Sums
from scorestream_client.alert_settings import Alert
from scorestream_client.errors import SettingsError
from scorestream_client.settings import load_settings

START = datetime(2026, 1, 1, tzinfo=UTC)
BELOW = Alert(below=0.5)


def sums(scores):
    return Sums(len(scores), sum(scores), sum(score**2 for score in scores))


def told(alert, windows, week=(), every=timedelta(minutes=1)):
    """What the webhook hears after each window of scores."""
    state, heard = None, []
    for at, scores in enumerate(windows):
        reading = read(alert, BUILT_IN[alert.figure], sums(scores), sums(week))
        old, state = state, advance(state, reading, alert, START + at * every)
        heard.append(news(old, state))
    return heard


def test_a_fall_on_30_traces_fires_once_and_a_clear_recovery_resolves_at_once():
    assert told(BELOW, [[0.86] * 30, [0.37] * 30, [0.37] * 30, [0.86] * 30]) == [None, "firing", None, "resolved"]


def test_too_few_traces_neither_fire_nor_resolve_until_a_quiet_day_has_passed():
    windows = [[0.0] * 19, [0.0] * 20, [1.0] * 19, [], []]
    assert told(BELOW, windows, every=timedelta(hours=9)) == [None, "firing", None, None, "resolved"]


def test_a_value_at_the_limit_does_not_fire_through_rounding():
    assert told(Alert(below=0.1), [[0.1] * 30]) == [None]


def test_a_figure_that_wobbles_round_the_limit_fires_once():
    assert [each for each in told(BELOW, [[0.49] * 30, [0.51] * 30] * 200) if each] == ["firing"]


def test_noise_at_the_limit_crosses_it_often_and_is_told_seldom():
    chance = random.Random(1)
    scores = [1.0 if chance.random() < 0.75 else -1.0 for _ in range(24 * 60)]
    windows = [scores[end - 60 : end] for end in range(60, len(scores))]
    breached = [sum(window) / 60 < 0.5 for window in windows]
    crossings = sum(map(bool.__ne__, breached, breached[1:]))
    assert 0 < 4 * sum(map(bool, told(BELOW, windows))) < crossings


def test_a_slight_recovery_resolves_once_it_has_lasted_a_window():
    assert told(BELOW, [[0.4] * 30] + [[0.51] * 30] * 60) == ["firing", *[None] * 59, "resolved"]


def test_above_watches_the_figure_on_its_own_scale():
    failing = [[1.0] * (20 - failures) + [-1.0] * failures for failures in (2, 3)]
    assert told(Alert(figure="error_rate", above=0.1), failing) == [None, "firing"]


def test_a_drop_is_a_move_to_the_worse_against_a_week_that_has_enough_traces():
    windows = [[0.7] * 20, [0.5] * 20]
    assert told(Alert(drop=0.2), windows, week=[0.8] * 20) == [None, "firing"]
    assert told(Alert(drop=0.2), windows, week=[0.8] * 19) == [None, None]
    assert told(Alert(figure="error_rate", drop=0.2), [[1.0, -1.0] * 10], week=[1.0] * 20) == ["firing"]


@given(st.lists(st.lists(st.floats(-1, 1), max_size=5)), st.integers(1, 2_000))
def test_firing_and_resolved_take_turns(windows, minutes):
    heard = [each for each in told(Alert(below=0, min_traces=2), windows, every=timedelta(minutes=minutes)) if each]
    assert heard == (["firing", "resolved"] * len(heard))[: len(heard)]


@pytest.mark.parametrize(
    ("lines", "fault"),
    [
        ("", "exactly one of below, above, drop and against"),
        ("below = 0.5\ndrop = 0.1", "exactly one of below, above, drop and against"),
        ('figure = "success_rate"\nbelow = 90', "which is 0 to 1"),
        ('below = 0.5\nwebhook = "hooks.example/private"', "webhook: must be an address"),
        ('below = 0.5\nwebhook = "https://hooks.example:private/"', "webhook: must be an address"),
        ('below = 0.5\nsecret = "private words"', "secret: must be whsec_"),
        ('below = 0.5\nwebook = "https://hooks.example/private"', "webook: is not a known key"),
    ],
)
def test_a_mistake_in_the_settings_is_named_without_the_address_or_secret(tmp_path, lines, fault):
    (tmp_path / "s.toml").write_text(f"[alerts.quality]\n{lines}")
    with pytest.raises(SettingsError, match=fault) as raised:
        load_settings(tmp_path / "s.toml", kafka="unused:1")
    assert "private" not in str(raised.value)
