"""Alerts with filters and with `against`."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from pydantic import ValidationError

from scorestream.alerts.checking import Checker
from scorestream.alerts.listing import alert_states
from scorestream.alerts.states import Canary, Side, advance, news, read_canary
from scorestream.postgres.database import database
from scorestream.reports.ab_test import Sample
from scorestream.reports.why.figures import BUILT_IN
from scorestream_client.alert_settings import Alert
from tests.support.reports import compare

NOW = datetime.now(UTC)
ALERT = Alert(variant="v2", against="v1")


def side(good, traces):
    mean = 2 * good / traces - 1 if traces else 0.0
    return Side(Sample(traces, mean, traces * (1 - mean**2)), traces)


def reading(own, beside, earlier=(180, 200)):
    """Each argument is a number of good traces and a number of traces."""
    both = side(beside[0] + earlier[0], beside[1] + earlier[1])
    return read_canary(ALERT, BUILT_IN["composite"], Canary(NOW, side(*own), side(*beside), both))


def calls(usual, canary, share, runs=250, traces=10_000, every=100):
    """The canary's traces when it was called, in each run that called it. Each of the first 100 traces gets a look."""
    draw, found = np.random.default_rng(1), []
    for _ in range(runs):
        is_own = np.r_[True, draw.random(traces - 1) < share]
        is_good = draw.random(traces) < np.where(is_own, canary, usual)
        counts = np.cumsum([is_own & is_good, is_own, ~is_own & is_good, ~is_own], axis=1).T
        earlier = (int(draw.binomial(200, usual)), 200)
        for row in np.r_[counts[:100], counts[100::every]].tolist():
            if (reading(row[:2], row[2:], earlier).room or 0) < 0:
                found.append(row[1])
                break
    return found


@pytest.mark.parametrize(("rate", "share"), [(0.5, 0.5), (0.9, 0.05), (0.5, 0.8), (0.9, 1)])
def test_a_canary_that_is_as_good_is_seldom_called_however_often_it_is_checked(rate, share):
    false = len(calls(rate, rate, share)) / 250
    print(f"false alarms: {false:.1%}")
    assert false <= 0.04


@pytest.mark.parametrize(("share", "usually", "at_most"), [(0.05, 7, 9), (0.5, 12, 30), (1, 7, 7)])
def test_a_canary_whose_every_answer_is_bad_is_called_after_few(share, usually, at_most):
    found = calls(0.9, 0, share, runs=100, traces=500, every=1)
    print(f"called after {np.median(found)} traces, and at most {max(found)}")
    assert (len(found), np.median(found) <= usually, max(found) <= at_most) == (100, True, True)


def test_only_evidence_resolves_it_and_an_outage_of_both_is_blamed_on_neither():
    looks = [((0, 15), (0, 15)), ((0, 15), (0, 0)), ((0, 15), (0, 4)), ((0, 0), (0, 0)), ((900, 1_000), (890, 1_000))]
    state, heard = None, []
    for month, look in enumerate(looks):
        old, state = state, advance(state, reading(*look), ALERT, NOW + timedelta(days=30 * month))
        heard.append(news(old, state))
    assert heard == [None, "firing", None, None, "resolved"]


@pytest.mark.parametrize(
    ("settings", "fault"),
    [
        ({"against": "v1"}, "needs the variant to watch"),
        ({"against": "v1", "variant": "v1"}, "must differ"),
        ({"against": "v1", "variant": "v2", "below": 0.5}, "exactly one"),
        ({"below": 0.5, "metric": "speed", "min_value": 1}, "needs a tenant"),
        ({"below": 0.5, "tag": "plan"}, "KEY:VALUE"),
        ({"figure": "run_warnings", "variant": "v2"}, "takes no variant"),
    ],
)
def test_settings_that_could_not_work_are_refused(settings, fault):
    with pytest.raises(ValidationError, match=fault):
        Alert(**settings)


CONFIG = """
[alerts.canary]
variant = "v2"
against = "v1"
environment = "prod"
webhook = "http://127.0.0.1/never-posted"

[alerts.pro]
below = 0
min_traces = 5
variant = "v2"
tag = "plan:pro"
webhook = "http://127.0.0.1/never-posted"
"""


def publish(site, agent, variant, statuses, hours_ago, **fields):
    time = (NOW - timedelta(hours=hours_ago)).timestamp()
    own = {"agent": agent, "variant": variant, "timestamp": time, "environment": "prod"} | fields
    name = "-".join(map(str, own.values()))
    site.send("outcomes", *(own | {"trace_urn": f"{name}-{n}", "status": each} for n, each in enumerate(statuses)))


def test_each_agents_variant_is_judged_from_its_first_trace_on_the_traces_that_pass_the_filters(make_site):
    site, good, bad = make_site(), ["success"], ["failure"]
    site.start("worker")
    for agent in ("split", "switched", "outage", "staged"):
        publish(site, agent, "v1", good * 45 + bad * 5, 60)
    publish(site, "split", "v2", bad * 12, 50)
    publish(site, "split", "v1", good * 30, 49)
    publish(site, "switched", "v2", bad * 12, 50)
    publish(site, "switched", "v1", bad * 50, 80)
    publish(site, "outage", "v2", bad * 12, 50)
    publish(site, "outage", "v1", bad * 12, 49)
    publish(site, "staged", "v2", bad * 12, 0, environment="staging", tags={"plan": "pro"})
    publish(site, "staged", "v2", good * 20, 0)
    publish(site, "split", "v3", bad * 15, 49.5)
    site.wait()

    with database(site.settings) as connection:

        def check(config):
            """Gives the states and the new messages. The worker has no alerts, so nothing is posted."""
            site.config.write_text(config)
            site.sql("UPDATE alerts SET checked_at = now() - interval '5s'")
            for name in site.settings.alerts:
                Checker(site.settings, None).check(connection, name)
            sent = [row["message"] for row in site.sql("DELETE FROM alert_deliveries RETURNING message")]
            states = {(row["alert"], row["agent"]): row for row in alert_states(connection, {}, "default")}
            return states, {(each["alert"], each["agent"]): each for each in sent}

        states, sent = check(CONFIG)
        assert {key: (row["state"], row["traces"], row["baseline"]) for key, row in states.items()} == {
            ("canary", "split"): ("firing", 12, 1),
            ("canary", "switched"): ("firing", 12, pytest.approx(0.8)),
            ("canary", "outage"): ("ok", 12, -1),
            ("canary", "staged"): ("too_few", 20, None),
            ("pro", "staged"): ("firing", 12, None),
        }
        assert sent.keys() == {key for key, row in states.items() if row["state"] == "firing"}
        assert [sent["canary", "split"][name] for name in ("variant", "against", "text")] == [
            "v2",
            "v1",
            "Firing: canary (composite of v2 surely worse than that of v1, where environment = prod). "
            "split in default is at -1.00 on 12 traces of v2, against 1.00 on 30 traces of v1.",
        ]
        assert "where variant = v2 and tag = plan:pro" in sent["pro", "staged"]["text"]
        since = states["canary", "switched"]["counted_from"]
        linked = compare(connection, "v1", "v2", agent="switched", live=True, since=since)
        assert (linked["verdict"], linked["a"]["n"]) == ("a", 50)

        assert check(CONFIG)[1] == {}
        _, sent = check(CONFIG.replace("v2", "v3", 1))
        assert [(each["state"], each["variant"]) for each in sent.values()] == [("firing", "v3")]

        of_v3 = "SELECT trace_urn FROM traces WHERE variant = 'v3'"
        site.run("erase", "--traces-from", "-", "--yes", input="\n".join(row["trace_urn"] for row in site.sql(of_v3)))
        states, sent = check(CONFIG.replace("v2", "v3", 1))
        assert (states["canary", None]["state"], sent) == ("too_few", {})
