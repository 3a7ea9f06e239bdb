"""Receivers that refuse for good. The tests queue the messages and run the sender's rounds."""

from datetime import UTC, datetime

import pytest

from scorestream.alerts import deliveries
from scorestream.alerts.listing import alert_states
from scorestream.alerts.messages import message
from scorestream.alerts.sending import Sender
from scorestream.alerts.states import Reading
from scorestream.postgres.database import database
from scorestream.runtime.health import Health
from tests.support.receiver import Receiver
from tests.support.waiting import eventually

CONFIG = 'alerts.quality = {{ below = 0.5, webhook = "{0}" }}\nalerts.other = {{ below = 0.1, webhook = "{0}" }}'


@pytest.fixture(scope="module")
def shared_site(make_module_site):
    return make_module_site(partitions=1)


@pytest.fixture
def site(shared_site):
    shared_site.sql("""DELETE FROM alerts;
        INSERT INTO alerts (alert, condition, checked_at) SELECT unnest('{quality,other}'::text[]), '', now();
        INSERT INTO alert_states (alert, tenant_id, agent, state, since, judged_at, traces)
        SELECT alert, unnest('{north,south}'::text[]), 'bot', 'firing', now(), now(), 30 FROM alerts""")
    with Receiver() as shared_site.receiver:
        shared_site.config.write_text(CONFIG.format(shared_site.receiver.url))
        yield shared_site


def deliver(site, status, *states, tenant="north"):
    """Queue a message for each state, and have a new sender empty the queue. Returns the states that were posted."""
    site.receiver.status, before, now = status, len(site.receiver.posts), datetime.now(UTC)
    with database(site.settings) as connection:
        for state in states:
            sent = message(
                "quality", site.settings.alerts["quality"], state, tenant, "bot", Reading(0.1, 30, None, -0.4), now
            )
            deliveries.add(connection, sent, None)
    sender = Sender(site.settings, Health())
    sender._forget_replaced()

    def is_empty():
        sender._start_due()
        sender._store_answers(0.1)
        return not site.sql("SELECT 1 FROM alert_deliveries")

    eventually(is_empty)
    sender._link.close()
    return [post.message["state"] for post in site.receiver.posts[before:]]


def problems(site, tenant):
    with database(site.settings) as connection:
        return {row["alert"]: row["problem"] for row in alert_states(connection, {}, tenant) if row["problem"]}


def test_a_refusal_ends_at_once_and_only_its_tenant_is_shown_it(site):
    assert deliver(site, 403, "firing", "resolved") == ["firing", "resolved"]
    deliver(site, 200, "firing", tenant="south")
    assert problems(site, "north") == {"quality": "A message was given up: the receiver answered 403."}
    assert problems(site, "south") == {}
    deliver(site, 200, "firing")
    assert problems(site, "north") == {}


def test_410_stops_the_webhook_of_every_alert_until_it_takes_a_test(site):
    assert deliver(site, 410, "firing", "resolved") == ["firing"]
    assert deliver(site, 200, "firing", tenant="south") == []
    assert ["answered 410, so nothing is sent" in problem for problem in problems(site, "south").values()] == [True] * 2
    site.run("alerts", "test", "other")
    assert deliver(site, 200, "resolved", tenant="south") == ["resolved"]
    assert problems(site, "south") == {}


def test_another_address_ends_a_stop(site):
    deliver(site, 410, "firing")
    site.config.write_text(CONFIG.format(site.receiver.url + "-new"))
    assert deliver(site, 200, "resolved") == ["resolved"]
    assert problems(site, "north") == {}
