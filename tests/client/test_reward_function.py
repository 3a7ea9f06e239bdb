"""The reward function, called as TRL calls it, against a real worker."""

import json
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from scorestream import ExecutionOutcome, InvalidEvent, RewardFunction, SettingsError, Unavailable
from tests.client.test_reader import reward
from tests.faults.readers import add_partitions
from tests.support.environments import ROOT
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def site(make_module_site):
    site = make_module_site('[evaluations]\nmodules = ["tests.support.trainer_judge"]\n', init=False)
    site.env["PYTHONPATH"] = ":".join(filter(None, [site.env.get("PYTHONPATH"), str(ROOT)]))
    site.run("init", "--partitions", 2)
    site.start("worker", "--port", 0)
    return site


@pytest.fixture
def function(site):
    options = {"settings": site.settings, "timeout_seconds": 90, "allow_mean": True}
    with RewardFunction(agent="solver", task_type="coding", **options) as function:
        yield function


def published(site, function):
    sent = {outcome["trace_urn"]: outcome for outcome in site.read("outcomes")}
    return [sent[reward.trace_urn] for reward in function.last_rewards]


def test_rewards_come_in_order_and_an_unknown_one_is_a_failure(site, function):
    def call(step):
        return function(
            prompts=["a", "a", "b", "b"],
            completions=["1", "0", "skip", "0.75"],
            completion_ids=[[1], [2], [3, 4], [5]],
            answer=["w", "x", "y", "z"],
            trainer_state=SimpleNamespace(global_step=step),
            log_metric=print,
        )

    assert call(7) == [1, -1, -1, 0.5]
    first = published(site, function)
    wanted = {"agent": "solver", "task_type": "coding", "status": "unknown", "reward_window_seconds": 0}
    wanted |= {"input": "a", "output": "1", "data": {"answer": "w"}, "policy_version": "7", "output_tokens": 1}
    assert first[0].items() >= wanted.items()
    assert call(8) == [1, -1, -1, 0.5]
    groups = [outcome["group_id"] for outcome in first + published(site, function)]
    assert groups[::2] == groups[1::2] and len(set(groups)) == 4


def test_tool_calls_give_steps(site, function):
    calls = [{"type": "function", "function": {"name": name, "arguments": {}}} for name in ("find", "pay")]
    answer = [{"role": "assistant", "content": "1"}]
    worked = [{"role": "assistant", "tool_calls": calls}, {"role": "tool", "name": "pay", "content": "ok"}, *answer]
    assert function(prompts=[[{"role": "user", "content": "Pay."}]] * 2, completions=[worked, answer]) == [1, 1]
    assert [outcome["steps"] for outcome in published(site, function)] == [["find", "pay"], []]


def test_score_takes_dicts_and_models_and_keeps_tenants_apart(function, caplog):
    model = ExecutionOutcome(trace_urn="urn:x:trace:acme:1", status="partial")
    assert function.score([{"status": "failure", "agent": "other"}, model]) == [-1, 0.5]
    assert [(r.agent, r.tenant_id) for r in function.last_rewards] == [("other", "default"), ("solver", "acme")]
    assert function.score([]) == [] and not caplog.text


def test_score_returns_none_for_an_unknown_reward_and_warns_if_the_first_are_all_so(function, caplog):
    assert function.score([{}]) == [None] and "Every reward of this batch is None" in caplog.text


def test_threads_each_get_their_own_rewards(function):
    def train(result):
        return [function(prompts=["p"] * 3, completions=[str(result)] * 3) for _ in range(2)]

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(train, [0, 0.5, 1])) == [[[value] * 3] * 2 for value in (-1, 0, 1)]


def test_forked_and_pickled_copies_train_at_once_with_only_kafka_and_all_exit(site):
    code = """
import json, os, pickle, sys
from scorestream_client import RewardFunction
function = RewardFunction(timeout_seconds=90, allow_mean=True)
function(prompts=["p"], completions=["1"])
copy = pickle.loads(pickle.dumps(function))
child = os.fork()
got = [f(prompts=["p", "p"], completions=["1" if child else "0", "0.5"]) for f in (function, copy)]
status = child and os.waitpid(child, 0)[1]
print(json.dumps(got), flush=True)
sys.exit(status and 1)
"""
    env = site.env | {"SCORESTREAM_DATABASE_URL": ""}
    done = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True, timeout=200)
    assert done.returncode == 0, done.stderr
    assert list(map(json.loads, done.stdout.splitlines())) == [[[-1, 0]] * 2, [[1, 0]] * 2]


def test_without_a_run_id_a_group_that_is_split_among_processes_is_one_group(site):
    first = RewardFunction(settings=site.settings, allow_mean=True)
    groups = []
    for function, prompts in ((first, "aab"), (pickle.loads(pickle.dumps(first)), "bcc"), (first, "a")):
        with function:
            function(prompts=list(prompts), completions=["1"] * len(prompts))
        groups += [reward.group_id for reward in function.last_rewards]
    assert [groups.index(group) for group in groups] == [0, 0, 2, 2, 4, 4, 6]


def test_past_the_timeout_it_says_what_to_check_and_a_second_try_finds_what_came_meanwhile(make_site):
    site = make_site(partitions=1)
    with RewardFunction(settings=site.settings, timeout_seconds=4) as function:
        with pytest.raises(Unavailable, match=r"1 of 1 rewards did not come in 4 s.*'late'.*scorestream worker"):
            function.score([{"trace_urn": "late"}])
        site.send("rewards", b"junk", reward("other", "late", reward=-1), reward("default", "late", reward=0.25))
        assert function.score([{"trace_urn": "late"}]) == [0.25]


def test_a_reward_in_a_partition_that_is_added_during_the_wait_is_found(make_site):
    site = make_site(partitions=1)
    with RewardFunction(settings=site.settings, timeout_seconds=60) as function, ThreadPoolExecutor() as pool:
        waiting = pool.submit(function.score, [{"trace_urn": "t"}])
        eventually(lambda: site.read("outcomes"))
        add_partitions(site, 2)
        site.send("rewards", reward("default", "t"), partition=1)
        assert waiting.result() == [1]


@pytest.mark.parametrize(
    ("outcomes", "words"),
    [
        ([{"trace_urn": "t"}] * 2, "given twice"),
        ([{"backfill": True}], "no reward"),
        ([{"outptu": "1"}], "did you mean output"),
        ({"status": "success"}, "list of dicts"),
    ],
)
def test_outcomes_that_could_get_no_reward_are_refused_at_once(function, outcomes, words):
    with pytest.raises(InvalidEvent, match=words):
        function.score(outcomes)


def test_wrong_settings_are_refused_in_words(site):
    with pytest.raises(SettingsError, match="agent"):
        RewardFunction(agent=7.5, settings=site.settings)
    with pytest.raises(SettingsError, match="timeout_seconds"):
        RewardFunction(timeout_seconds=0, settings=site.settings)
    with pytest.raises(Unavailable, match="scorestream init"):
        RewardFunction(kafka=site.servers.kafka, topic_prefix="absent.").score([{}])


def test_a_whole_number_is_a_task_id_in_a_column_and_in_an_outcome(site, function):
    function(prompts=list("abcd"), completions=["1"] * 4, task_id=[0, 7.0, 2**62, float("nan")])
    assert [outcome.get("task_id") for outcome in published(site, function)] == ["0", "7", str(2**62), None]
    function.score([{"output": "1", "task_id": 9}])
    assert published(site, function)[0]["task_id"] == "9"
