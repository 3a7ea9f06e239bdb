"""One POST, to a receiver on loopback."""

import base64
import re
import subprocess
import sys
from datetime import UTC, datetime

import orjson
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from standardwebhooks import Webhook, WebhookVerificationError

from scorestream.alerts import posting
from scorestream.alerts.messages import body_of, message, trial_message
from scorestream.alerts.posting import Failure, post, refusal
from scorestream.alerts.states import Reading
from scorestream_client.alert_settings import Alert
from tests.support.receiver import Receiver

SECRET = "whsec_" + base64.b64encode(bytes(range(32))).decode()


def send(receiver, **settings):
    alert = Alert(below=0.5, webhook=receiver.url, **settings)
    return post(alert, trial_message("qualité", alert, datetime.now(UTC)))


@pytest.mark.parametrize("typed", [SECRET, SECRET.removeprefix("whsec_"), SECRET.rstrip("=") + "\n"])
def test_the_standard_webhooks_library_accepts_our_signature_and_no_other_body(typed):
    with Receiver() as receiver:
        assert send(receiver, secret=typed) is None
    ((headers, body, _),) = receiver.posts
    assert Webhook(SECRET).verify(body, headers)["id"] == headers["webhook-id"]
    with pytest.raises(WebhookVerificationError):
        Webhook(SECRET).verify(body + b" ", headers)


def test_a_redirect_is_a_failure_and_is_not_followed():
    with Receiver(307) as receiver, Receiver() as elsewhere:
        receiver.reply_headers = {"Location": elsewhere.url}
        assert (send(receiver), elsewhere.posts) == (Failure("the receiver answered 307"), [])


def test_a_receiver_can_ask_for_a_pause_or_for_no_more_tries():
    with Receiver(429) as busy, Receiver(410) as gone:
        busy.reply_headers = {"Retry-After": "90"}
        assert (send(busy).wait_seconds, send(busy).is_final, send(gone).is_final) == (90, False, True)


@pytest.mark.parametrize(
    ("status", "retry_after", "wait_seconds", "is_final"),
    [
        *((status, "", 0, True) for status in (301, 400, 401, 403, 404, 413, 422)),
        *((status, "", 0, False) for status in (302, 408, 429, 500, 503)),
        (503, "Fri, 02 Jan 2026 03:05:30 GMT", 90, False),
        (503, "Friday, 02-Jan-26 03:05:30 GMT", 90, False),
        (429, "Fri Jan  2 03:05:30 2026", 90, False),
        (429, "Thu, 01 Jan 2026 00:00:00 GMT", 0, False),
        (429, "9" * 40, 3_600, False),
        (429, "soon", 0, False),
        (403, "60", 60, False),
        (410, "60", 0, True),
    ],
)
def test_a_refusal_is_final_unless_it_may_pass_or_names_a_time(status, retry_after, wait_seconds, is_final):
    failure = refusal(status, retry_after, datetime(2026, 1, 2, 3, 4, tzinfo=UTC))
    assert (failure.wait_seconds, failure.is_final, failure.is_gone) == (wait_seconds, is_final, status == 410)


def test_a_failure_is_told_without_the_address(monkeypatch):
    monkeypatch.setattr(posting, "TIMEOUT_SECONDS", 0.5)
    with Receiver(None) as receiver:
        assert send(receiver) == Failure("the receiver did not answer in 0.5 s")
    assert send(receiver) == Failure("the receiver cannot be reached (Connection refused)")


@given(st.text())
@example("<!channel> <@U123> <!subteam^S1> @everyone @here\n<https://example.com|here>")
def test_users_text_cannot_mention_anyone_or_start_a_line(name):
    sent = message(name, Alert(below=0.5), "firing", name, name, Reading(0.1, 30, None, -0.4), datetime.now(UTC))
    body = orjson.loads(body_of(sent, name))
    assert not re.search(r"[<>\n]|@\w", body["text"])
    assert body["agent"] == name


def test_the_worker_with_its_alerts_loads_neither_numpy_nor_scipy():
    program = "import sys, scorestream.cli.main as cli, scorestream.worker.loops; cli.build(); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert "scorestream.reports.why.causes" in loaded
    assert not {"numpy", "scipy"} & loaded
