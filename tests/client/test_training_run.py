"""What a trainer gets under a rubric, and what it is told of a broken set-up, with a real worker."""

import tomllib
from concurrent.futures import ThreadPoolExecutor

import pytest
from pytest import approx

from scorestream import Client, Feedback, RewardFunction, SettingsError
from scorestream.evaluations.store import absent_judges
from scorestream.evaluations.store.definitions import store_definitions
from scorestream.postgres.database import database
from scorestream_client.rules import Rules
from tests.support import training_judges
from tests.support.waiting import eventually

RULES = f"""
[evaluations]
modules = ["{training_judges.__name__}"]

[metrics]
checked = {{}}
watched = {{}}

[rubrics.coding]
gate = "tests"
vetoes = ["leak"]
shares = {{ BUDGET = 1 }}
budget = {{ output_tokens = 2 }}

[rubrics.priced]
gate = "tests"
shares = {{ BUDGET = 1 }}
budget = {{ cost_usd = 1 }}

[rubrics.uncovered]
gate = "tests"

[rubrics.outside]
gate = "checked"
vetoes = ["watched"]
"""


@pytest.fixture(scope="module")
def site(make_module_site):
    site = make_module_site(RULES, partitions=1)
    site.start("worker", "--port", 0)
    return site


@pytest.fixture
def make_function(site):
    made = []

    def make(task_type="CODING", **options):
        made.append(
            RewardFunction(task_type=task_type, settings=site.settings, timeout_seconds=90, run_id="run", **options)
        )
        return made[-1]

    yield make
    for function in made:
        function.close()


def said(*texts):
    return [{"role": "assistant", "content": text} for text in texts]


def train(function, *completions, tokens=None, **columns):
    """One group's rewards. Each column is given once, and the dataset has ten tests unless `total` is None."""
    count = len(completions)
    columns = {name: [value] * count for name, value in ({"total": 10} | columns).items() if value is not None}
    ids = [[0] * length for length in tokens or [2] * count]
    return function(prompts=["Write it."] * count, completions=list(completions), completion_ids=ids, **columns)


def test_a_whole_pass_beats_a_shorter_partial_one_whatever_the_task_types_case(make_function, caplog):
    assert train(make_function(), said("9"), said("10"), said("0"), tokens=[2, 8, 2]) == approx([-0.05, 0.25, -0.5])
    assert not caplog.text


def test_a_gate_that_gives_only_partial_grades_is_told_once(make_function, caplog):
    function = make_function()
    for _ in range(2):
        assert train(function, said("7"), said("8")) == approx([-0.15, -0.1])
    [warning] = caplog.messages
    assert "'tests' gives partial grades, and the best so far, 0.8, is below its pass_at of 1" in warning


def test_a_task_type_without_a_rubric_raises_with_one_to_paste_unless_the_mean_is_allowed(make_function):
    with pytest.raises(SettingsError, match=r"'codign'.*rubrics are: coding, priced, uncovered, outside") as raised:
        make_function("codign").score([{"status": "success"}])
    assert Rules(**tomllib.loads(str(raised.value).split("\n\n")[1])).rubric_for("codign").gate
    assert make_function("codign", allow_mean=True).score([{"status": "success"}]) == [1]


def test_one_bad_call_trips_a_veto_also_after_the_calls_have_expired(site, make_function):
    function = make_function()
    assert train(function, said("the secret", "10"), said("secret", "a", "b", "10"), said("a", "10")) == [-1, -1, 1]
    urn = function.last_rewards[1].trace_urn
    site.sql("UPDATE results SET calls = '[]' WHERE trace_urn = %s", urn)
    assert "tripped: one of its calls scores below 0" in " ".join(site.run("show", urn).stdout.split())


def test_one_bad_call_of_an_outside_result_trips_a_veto(site, make_function):
    with Client(settings=site.settings) as client:
        for urn, rets in (("leaks", [1, 0, 1]), ("clean", [1, 1]), ("counts", [0, 3])):
            client.add_feedback(urn, name="checked", result=1)
            client.add_feedback(urn, name="watched", result=0.7, calls=[{"ret": ret} for ret in rets])
    assert make_function("outside").score({"trace_urn": urn} for urn in ("leaks", "clean", "counts")) == [-1, 1, 1]


def test_a_completion_past_a_limit_earns_the_least_and_the_others_are_scored(make_function, caplog):
    function, calls = make_function(), [{"role": "assistant", "content": "10", "tool_calls": [{}] * 10_001}]
    assert train(function, said("10 " + "x" * 1_000_000), said("10"), calls) == [-1, 1, -1]
    assert [reward.reward for reward in function.last_rewards] == [-1, 1, -1]
    assert "2 of 3 rollouts earn -1" in caplog.text and "1,000,000 bytes" in caplog.text


def test_a_column_too_large_to_send_is_left_out(make_function, caplog):
    assert train(make_function(), said("10"), said("0"), repository="x" * 2_000_000) == [1, -0.5]
    assert "data.repository is too large to send" in caplog.text


def test_a_verifier_that_raises_gives_the_worst_grade_and_is_logged_but_not_stored_twice(site, make_function, caplog):
    function = make_function()
    assert train(function, said("I don't know"), said("10"), said("Nor I")) == [-0.5, 1, -0.5]
    assert "'tests' gave no verdict on 2 of 3 rollouts" in caplog.text
    assert "The first exception: ValueError: invalid literal for int() with base 10: 'I'" in caplog.text
    [stored] = site.sql("SELECT reasons FROM rewards WHERE trace_urn = %s", function.last_rewards[0].trace_urn)
    assert stored["reasons"] == [{"kind": "failed", "name": "tests", "detail": None, "role": "gate"}]


@pytest.mark.parametrize(
    ("task_type", "columns", "words"),
    [
        ("coding", {"total": None}, "'tests' needs data.total, which an outcome lacks"),
        ("coding", {"total": "x" * 2_000_000}, "'tests' needs data.total, which is too large to send"),
        ("priced", {}, "BUDGET needs cost_usd, which no outcome has reported"),
        ("uncovered", {}, "No worker has the judge 'tests'.*`when`"),
    ],
    ids=["no column", "large column", "no amount", "outside when"],
)
def test_a_broken_set_up_raises_with_its_name(make_function, task_type, columns, words):
    with pytest.raises(SettingsError, match=words):
        train(make_function(task_type), said("10"), said("0"), **columns)


def test_an_unknown_reward_is_a_failure_for_a_trainer_and_none_from_score(make_function, caplog):
    function = make_function("outside")
    assert train(function, said("10")) == [-0.5] and "1 of 1 rewards are unknown, and count as failures" in caplog.text
    assert function.score([{}]) == [None]


def test_a_judge_that_no_process_has_raises_with_its_name_and_other_rewards_wait(site, make_function, monkeypatch):
    monkeypatch.setattr(absent_judges, "NEVER_SEEN_SECONDS", 0)
    monkeypatch.setattr(absent_judges, "_LOOK_EVERY_SECONDS", 0)
    watch = absent_judges.AbsentJudges()
    with database(site.settings) as connection, ThreadPoolExecutor() as pool:
        store_definitions(connection, [Feedback(lambda: 1, "nowhere", when={"agent": "lost"})], may_go_back=False)
        site.send(
            "outcomes", {"trace_urn": "patient", "agent": "lost", "status": "success", "reward_window_seconds": 0}
        )
        site.wait()
        waiting = pool.submit(train, make_function(agent="lost"), said("10"))
        eventually(lambda: watch.look(connection, trainer_waits=True) or waiting.done())
    with pytest.raises(SettingsError, match=r"No worker has the judge 'nowhere'.*no running process has its code"):
        waiting.result()
    rows = site.sql("SELECT trace_urn = 'patient' AS patient, history, status FROM results WHERE name = 'nowhere'")
    assert sorted(tuple(row.values()) for row in rows) == [(False, True, "none"), (True, False, "none")]


@pytest.mark.parametrize("line", ['gate = "test"', 'vetoes = ["leak", "test"]'])
def test_init_refuses_a_new_gate_or_veto_that_nothing_gives(site, tmp_path, line):
    (tmp_path / "new.toml").write_text(f"{RULES}\n[rubrics.new]\n{line}")
    assert "nearest name is 'tests'" in " ".join(
        site.run("init", "--config", tmp_path / "new.toml", status=1).stderr.split()
    )


def test_init_refuses_one_on_a_new_database_and_lets_a_stored_one_be(make_site):
    site = make_site("[metrics.leak]\n[rubrics.old]\nvetoes = ['leak']", partitions=1)
    site.config.write_text("[metrics]\n[rubrics.old]\nvetoes = ['leak']")
    site.run("init")
    site.sql("DELETE FROM config_versions")
    assert "has the veto 'leak'" in site.run("init", status=1).stderr
