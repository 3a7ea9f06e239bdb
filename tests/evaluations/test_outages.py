"""Which errors are a provider's, and when a call is to blame for them."""

import random
import socket
import time
from email.utils import formatdate
from functools import partial
from urllib.error import HTTPError

import httpx
import numpy as np
import pytest

from scorestream import Feedback, WaitEval
from scorestream.evaluations.blame import PROBE, Blame
from scorestream.evaluations.outages import provider_fault
from scorestream.evaluations.running.stand_ins import outline, stand_in


def refusal(status, **headers):
    request = httpx.Request("POST", "http://127.0.0.1/?key=sk-secret")
    return httpx.HTTPStatusError("sk-secret", request=request, response=httpx.Response(status, headers=headers))


def caused(error, cause):
    error.__cause__ = cause
    return error


@pytest.mark.parametrize(
    ("error", "seconds"),
    [
        (ConnectionResetError("sk-secret"), 0),
        (socket.gaierror(-2, "sk-secret"), 0),
        (OSError(113, "sk-secret"), 0),
        (httpx.ReadTimeout("sk-secret"), 0),
        (refusal(503), 0),
        (refusal(401), 0),
        (refusal(429, **{"Retry-After": "7"}), 7),
        (refusal(409, **{"retry-after": "1e9"}), 3_600),
        (refusal(500, **{"Retry-After": "soon"}), 0),
        (HTTPError("sk-secret", 429, "", {"Retry-After": "0.5"}, None), 0.5),
        (caused(RuntimeError("gave up"), refusal(502)), 0),
        (ExceptionGroup("tasks", [ValueError(), ConnectionError()]), 0),
    ],
    ids=repr,
)
def test_a_providers_fault_is_known_and_its_message_is_not_repeated(error, seconds):
    fault = provider_fault(error)
    assert (fault.retry_after_seconds, "secret" in fault.why) == (seconds, False)


def test_retry_after_may_be_a_date():
    error = refusal(503, **{"Retry-After": formatdate(time.time() + 600, usegmt=True)})
    assert provider_fault(error).retry_after_seconds == pytest.approx(600, abs=30)


@pytest.mark.parametrize(
    "error",
    [
        *(ValueError("could not convert: 429 ConnectionError"), TimeoutError("the alarm rang"), BrokenPipeError()),
        *(FileNotFoundError(2, "absent"), refusal(400), HTTPError("", 422, "", {}, None)),
    ],
    ids=repr,
)
def test_any_other_error_is_the_judges_own(error):
    assert provider_fault(error) is None


def test_a_judge_that_asks_to_wait_gives_no_grade():
    def judge():
        raise WaitEval("The budget is spent.", 60)

    result = Feedback(judge).run({})
    assert (result.status, result.result, result.error) == ("none", None, "The budget is spent.")


def blamed(works, calls=64, rounds=40):
    """The calls that fail for good. `works(call, round)` gives a success's seconds, or None for a fault."""
    blame, left, failed, now = Blame(), list(range(calls)), {}, 0.0

    def attempt(key, call, round_):
        if (seconds := works(call, round_)) is None:
            blame.faulted(key, "It is down.", now)
        else:
            blame.succeeded(key, {"call": call}, now, seconds)
        return seconds is not None

    for round_ in range(rounds):
        now, has_probed = now + 2, False
        for call in list(left):
            now += 0.001
            if blame.charge(call, now):
                failed[call] = round_
            probe = None if has_probed else blame.probe_for(call, now)
            if call in failed or attempt(call, call, round_):
                left.remove(call)
            if probe:
                has_probed = True
                blame.charge(PROBE, now)
                attempt(PROBE, probe["call"], round_)
    return failed


def test_a_fault_that_keeps_coming_for_one_call_fails_it_though_no_other_work_is_left():
    assert blamed(lambda call, _: None if call in (5, 63) else 0.2) == {5: 4, 63: 5}


@pytest.mark.parametrize(
    "works",
    [
        lambda call, round_: None,
        lambda call, round_: 0.2 if round_ == 0 and call < 63 else None,
        lambda call, round_: 0.2 if round_ > 20 else None,
        lambda call, round_: 0.0001 if call % 4 == 0 else None,
        lambda call, round_: 0.2 if (call, round_) == (0, 0) else 0.0001 if call % 4 else None,
    ],
    ids=["from the start", "before the last call", "until it ends", "beside short cuts", "beside many short cuts"],
)
def test_an_outage_fails_no_call(works):
    assert blamed(works) == {}


@pytest.mark.parametrize("share", [0.1, 0.5, 0.9])
def test_a_provider_that_refuses_calls_at_random_fails_none(share):
    rng = random.Random(1)
    assert [blamed(lambda *_: None if rng.random() < share else 0.2) for _ in range(20)] == [{}] * 20


class Provider:
    def judge(self, text, scale=1):
        return scale


@pytest.mark.parametrize("function", [lambda text: 1, Provider().judge, partial(Provider().judge, scale=0)])
@pytest.mark.parametrize("agg", [None, max, np.mean, lambda scores: scores[0]])
def test_the_workers_stand_in_for_a_feedback_has_its_definition_and_options(function, agg):
    options = {"when": {"agent": "a"}, "sample": 0.5, "retry_failed": "2s", "concurrency": 3, "if_missing": "warn"}
    real = Feedback(function, "f", selectors={"text": "$.output"}, agg=agg, version=2, **options)
    copy = stand_in(outline(real))
    code = dict.fromkeys(("function", "agg", "selectors"))
    assert vars(copy) | code == vars(real) | code
