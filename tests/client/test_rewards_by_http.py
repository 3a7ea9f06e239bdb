"""The route for rewards, and many calls at once by either way, with a real server and worker."""

import asyncio
import pickle
import socket
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from types import SimpleNamespace
from uuid import uuid4

import psutil
import pytest

from scorestream import InvalidEvent, RewardFunction, SettingsError, Unavailable
from tests.support import training_judges
from tests.support.serving import client_of, make_key
from tests.support.waiting import eventually

ROUTE = "/v1/tenants/acme/rewards"
RULES = f"""
[evaluations]
modules = ["{training_judges.__name__}"]
[rubrics.coding]
gate = "tests"
vetoes = ["leak"]
"""


@pytest.fixture(scope="module")
def served(make_module_site):
    site = make_module_site(RULES, partitions=1)
    key = make_key(site, "write", "acme")
    site.start("worker", "--port", 0)
    server = site.start("serve", "--port", 0)
    with client_of(server, key) as client:
        eventually(lambda: client.post(ROUTE, json=[rollout(10)]).is_success)
        yield SimpleNamespace(
            site=site, url=server.url, key=key, post=lambda json, **q: client.post(ROUTE, json=json, params=q)
        )


def rollout(passed, **fields):
    output = [{"role": "assistant", "content": str(passed)}]
    return {"trace_urn": uuid4().hex, "task_type": "coding", "output": output, "data": {"total": 10}} | fields


def by_http(served, **options):
    return RewardFunction(**{"url": served.url, "key": served.key, "tenant_id": "acme", "run_id": "r"} | options)


@pytest.fixture(params=["Kafka", "HTTP"])
def function(served, request):
    way = {"url": None, "key": None, "settings": served.site.settings} if request.param == "Kafka" else {}
    with by_http(served, timeout_seconds=90, **way) as function:
        yield function


def sent(served, urn):
    return [outcome for outcome in served.site.read("outcomes") if outcome["trace_urn"] == urn]


def test_a_write_key_gets_whole_rewards_in_order_and_the_same_again_with_nothing_judged_twice(served):
    outcomes = [rollout(10), rollout("none"), rollout("10 " + "x" * 1_000_000), rollout("10 secret"), rollout(5)]
    first = served.post(outcomes).json()
    assert [(reward["trace_urn"], reward["reward"]) for reward in first] == [
        (outcome["trace_urn"], reward) for outcome, reward in zip(outcomes, [1, -0.5, -1, -1, -0.25], strict=True)
    ]
    assert first[0]["grades"] == {"tests": 1} and "ValueError" in first[1]["reasons"][0]["detail"]
    assert served.post([dict(reversed(outcome.items())) for outcome in outcomes]).json() == first
    [published] = sent(served, outcomes[0]["trace_urn"])
    assert (published["offline_run"], published["status"]) == ("unnamed", "unknown")


def test_requests_that_race_publish_one_event_and_get_one_reward(served):
    outcome = rollout(10)
    with ThreadPoolExecutor() as pool:
        replies = list(pool.map(served.post, [[outcome]] * 4))
    assert len({reply.text for reply in replies}) == 1 and replies[0].json()[0]["reward"] == 1
    first, *copies = sent(served, outcome["trace_urn"])
    assert all(copy == first for copy in copies)


def test_other_content_gets_409_even_before_the_first_is_stored_and_takes_nothing(served):
    first, beside = rollout(10), rollout(10)
    served.post([first], timeout_seconds=0)
    reply = served.post([beside, first | {"data": {"total": 20}}])
    assert (reply.status_code, reply.json()["detail"][0]["loc"]) == (409, ["body", 1, "trace_urn"])
    assert [reward["reward"] for reward in served.post([beside | {"data": {"total": 20}}, first]).json()] == [-0.25, 1]


def test_a_write_key_cannot_read_the_reward_of_a_trace_that_came_another_way(served):
    served.site.send("outcomes", {"tenant_id": "acme", "trace_urn": "live", "status": "success"})
    served.site.wait()
    assert served.post([{"trace_urn": "live", "status": "success"}]).status_code == 409


def test_a_broken_set_up_is_refused_by_name_unless_the_mean_is_allowed(served):
    typo = [{"task_type": "codign", "status": "success"}]
    assert "No rubric covers the task type 'codign'" in served.post(typo).json()["detail"][0]["msg"]
    assert served.post(typo, allow_mean=True).json()[0]["reward"] == 1
    reply = served.post([rollout(10, data={"other": 1})])
    assert reply.status_code == 422 and "needs data.total" in reply.text


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        ({"output": "4"}, 422, "must be a list"),
        ([{}, {"outptu": "4"}], 422, "did you mean output"),
        ([{"trace_urn": "t"}] * 2, 422, "given twice"),
        ([{"tenant_id": "other"}], 422, "another tenant"),
        ([7], 422, "list of dicts"),
        ([{}] * 10_001, 413, "in parts"),
    ],
)
def test_a_bad_request_is_refused_in_words(served, body, status, words):
    reply = served.post(body)
    assert reply.status_code == status and words in reply.text


def test_a_request_that_times_out_has_the_rewards_so_far_and_the_ids_to_send_again(served):
    done = rollout(10)
    served.post([done])
    reply = served.post([done, rollout(10, trace_urn=None, reward_window_seconds=600)], timeout_seconds=0.1)
    assert reply.status_code == 504 and len(reply.json()["trace_urns"]) == 2
    assert [reward and reward["reward"] for reward in reply.json()["rewards"]] == [1, None]


def test_a_trainer_is_told_why_a_result_waits(served, caplog):
    outcome = rollout(10, reward_window_seconds=600)
    served.post([outcome | {"offline_run": "r"}], timeout_seconds=0)
    hold = """UPDATE results SET status = 'none', error = 'The provider answered 429.', due_at = now() + '1h'
              WHERE trace_urn = %s AND name = 'tests' AND status = 'done' RETURNING 1"""
    eventually(lambda: served.site.sql(hold, outcome["trace_urn"]))
    with pytest.raises(Unavailable, match=r"1 of 1 rewards did not come in 0.2 s.*'tests' waits. The provider .* 429"):
        by_http(served, timeout_seconds=0.2).score([outcome])
    assert caplog.messages == ["The judge 'tests' waits. The provider answered 429."]


def test_erasing_a_trace_takes_its_claim_and_a_retry_is_refused_at_once(served):
    [first] = served.post([outcome := rollout(10)]).json()
    served.site.run("erase", "--tenant", "acme", "--trace", outcome["trace_urn"], "--yes")
    with pytest.raises(InvalidEvent, match="was erased"):
        by_http(served, timeout_seconds=20).score([outcome | {"timestamp": first["timestamp"]}])
    assert served.site.sql("SELECT FROM reward_requests WHERE trace_urn = %s", outcome["trace_urn"]) == []


def test_many_calls_at_once_get_their_own_rewards_on_few_threads(function):
    process, counts = psutil.Process(), []

    async def call(number):
        [reward] = await function.ascore([rollout(number % 2 * 10, trace_urn=f"{prefix}{number}")])
        counts.append(process.num_threads())
        assert function.last_rewards == [reward]
        return reward.trace_urn, reward.reward

    async def calls():
        return await asyncio.gather(*map(call, range(256)))

    prefix, before = uuid4().hex, process.num_threads()
    assert asyncio.run(calls()) == [(f"{prefix}{number}", [-0.5, 1][number % 2]) for number in range(256)]
    assert max(counts) - before < 20


def test_a_slow_or_cancelled_call_holds_up_no_other(function):
    async def calls():
        slow = asyncio.create_task(function.ascore([rollout(10, reward_window_seconds=600)]))
        await asyncio.sleep(0.05)  # A call of the same moment would share the slow one's request.
        [quick] = await function.ascore([rollout(10)])
        assert slow.cancel()
        return quick.reward

    assert asyncio.run(calls()) == 1 and function.score([rollout(0)]) == [-0.5]


def test_last_rewards_are_the_calling_threads_own(function):
    function.score([mine := rollout(10)])
    with ThreadPoolExecutor() as pool:
        pool.submit(function.score, [rollout(0)]).result()
    assert [reward.trace_urn for reward in function.last_rewards] == [mine["trace_urn"]]


def test_a_refused_outcome_fails_only_its_own_call_of_a_shared_request(served):
    function, first = by_http(served), rollout(10)
    assert function.score([first]) == function.score([first]) == [1]

    async def calls():
        outcomes = [rollout(10), first | {"output": "other"}, rollout(0)]
        return await asyncio.gather(*(function.ascore([one]) for one in outcomes), return_exceptions=True)

    good, refused, bad = asyncio.run(calls())
    assert (good[0].reward, bad[0].reward) == (1, -0.5)
    assert isinstance(refused, InvalidEvent) and "already has another outcome" in str(refused)


def test_a_batch_past_the_servers_limit_goes_in_parts(served):
    assert by_http(served).score([rollout(10, input="x" * 900_000) for _ in range(12)]) == [1] * 12


def test_the_environment_chooses_http_and_the_outcomes_name_their_run(served, monkeypatch):
    for name, value in {"URL": served.url + "/", "KEY": served.key + "\n", "TENANT": "acme", "RUN": "night"}.items():
        monkeypatch.setenv(f"SCORESTREAM_{name}", value)
    function = pickle.loads(pickle.dumps(RewardFunction(task_type="coding", environment="gpu", tags={"lr": "3"})))
    logged, completions = {}, [rollout(passed)["output"] for passed in (10, 0)]
    assert function(["p"] * 2, completions, total=[10] * 2, log_metric=logged.__setitem__) == [1, -0.5]
    assert logged["rewards/scorestream/grades/tests"] == 0.5 and logged["rewards/scorestream/metrics/leak"] == 1
    [row] = served.site.sql("SELECT * FROM outcomes WHERE trace_urn = %s", function.last_rewards[0].trace_urn)
    assert (row["offline_run"], row["environment"], row["tags"]) == ("night", "gpu", {"lr": "3"})
    with pytest.raises(SettingsError, match="No rubric covers"):
        function.score([{"task_type": "codign"}])


def test_a_wrong_key_tenant_or_address_is_told_at_once_and_shows_no_key(served):
    large = [rollout(10, input="x" * 900_000) for _ in range(4)]
    for options, words in [
        ({"key": "ssk_wrong"}, "401.*SCORESTREAM_KEY"),
        ({"tenant_id": None}, "another tenant.*SCORESTREAM_TENANT"),
        ({"url": served.url + "/dashboard"}, "404.*SCORESTREAM_URL"),
        ({"url": "scores.example.com"}, "address of `scorestream serve`"),
        ({"key": served.key + "\nx"}, "SCORESTREAM_KEY"),
        ({"kafka": served.site.servers.kafka}, "either `url`"),
    ]:
        with pytest.raises(SettingsError, match=words) as raised:
            by_http(served, **options).score(large)
        assert served.key not in str(raised.value)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(Unavailable, match="does not answer"):
            by_http(served, url=f"http://127.0.0.1:{unheard.getsockname()[1]}").score([{}])


def test_a_call_outlives_a_restart_of_the_server(served):
    first = served.site.start("serve", "--port", 0)
    function, outcome = by_http(served, url=first.url, timeout_seconds=90), rollout(10, reward_window_seconds=1)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(function.score, [outcome])
        eventually(lambda: served.site.sql("SELECT FROM reward_requests WHERE trace_urn = %s", outcome["trace_urn"]))
        first.kill()
        first.wait()
        served.site.start("serve", "--port", first.url.rpartition(":")[2])
        assert waiting.result() == [1]


def test_a_runs_warning_is_logged_once_while_it_trains(function, caplog):
    run, steps = uuid4().hex, count()

    def warnings_after_a_step():
        step = {"offline_run": run, "policy_version": str(next(steps))}
        function.score([rollout("none", **step) for _ in range(8)])
        return [message for message in caplog.messages if message.startswith("judge_errors: ")]

    [warning] = eventually(warnings_after_a_step)
    assert "tests" in warning and warnings_after_a_step() == [warning]
