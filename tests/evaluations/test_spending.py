"""Ready-made judges in a worker: their provider's faults, the cap, and what the commands say of the cost."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime
from urllib.request import urlopen

import pytest

from scorestream import RewardFunction
from scorestream.evaluations.judging.workplace import BUDGET_SPENT
from scorestream.evaluations.loading import feedbacks_of
from scorestream.evaluations.store.spending import StoredWorkplace
from tests.support.provider import StandIn, first_choice, refuses, verdict
from tests.support.waiting import eventually

KEY = "sk-test-0123456789abcdefghij"
A_REQUEST = 0.004
"""The dollars for the stand-in's 400 tokens."""
CONFIG = """
[judging]
model = "small"
base_url = "{url}"
max_usd_per_day = 0.2
max_output_tokens = 100
[prices.small]
input = 10
output = 10
[judges.helpfulness]
concurrency = 1
[rubrics.chat]
gate = "helpfulness"
[rewards]
window = 0
default = -0.5
"""


@pytest.fixture(scope="module")
def server():
    with StandIn() as stand_in:
        yield stand_in


@pytest.fixture
def provider(server):
    server.reply, server.asked, server.delay_seconds = first_choice, [], 0
    return server


@pytest.fixture(scope="module")
def site(make_module_site, server):
    made = make_module_site(CONFIG.format(url=server.url))
    made.env["OPENAI_API_KEY"] = KEY
    made.start("worker")
    return made


def outcome(urn, **fields):
    return {"trace_urn": urn, "status": "unknown", "task_type": "chat", "input": urn, "output": "Yes."} | fields


def result(site, urn, condition):
    query = f"SELECT * FROM results WHERE trace_urn = %s AND {condition}"
    return eventually(lambda: site.sql(query, urn), what=f"{condition} on {urn}")[0]


def reward(site, urn):
    return eventually(lambda: site.sql("SELECT * FROM rewards WHERE trace_urn = %s", urn), what=f"a reward of {urn}")[0]


def test_a_bad_key_uses_no_attempt_and_operators_and_the_trainer_are_told(site, provider, caplog):
    site.wait()
    provider.reply = lambda _: refuses(401, f"Incorrect API key provided: {KEY}")
    told = "answered 401: check the key in OPENAI_API_KEY"
    with RewardFunction(settings=site.settings, timeout_seconds=60) as function, ThreadPoolExecutor() as threads:
        scored = threads.submit(function.score, [outcome("bad-key")])
        eventually(lambda: told in caplog.text, what="a warning for the trainer")
        said = [site.run(command, status=None).stdout for command in ("doctor", "lag")]
        provider.reply = first_choice
        assert scored.result() == [1]
    assert all(told in text for text in said)
    assert result(site, "bad-key", "status = 'done'")["attempts"] == 1
    assert {asked.authorization for asked in provider.asked} == {f"Bearer {KEY}"}
    assert KEY not in f"{said}{site.processes[0].log}{site.read('results')}{site.sql('SELECT * FROM definitions')}"


def test_the_overview_says_why_a_tenants_judges_wait_and_no_reward_is_said_to_wait_for_a_category(make_site, provider):
    site = make_site(CONFIG.format(url=provider.url) + "[judges.failure_kind]")
    provider.reply, server = lambda _: refuses(401), site.start("serve", "--port", 0)
    site.start("worker")
    site.send("outcomes", outcome("waits", task_type="mail"))
    eventually(lambda: len(site.sql("SELECT FROM results WHERE error IS NOT NULL")) == 2)
    site.wait()
    own, other, trace = (urlopen(server.url + at).read().decode() for at in ("/", "/?tenant=b", "/trace?urn=waits"))
    assert (own.count("answered 401"), other.count("answered 401")) == (1, 0) and "higher is better" not in trace
    assert "it waits for the evaluation helpfulness." in trace and "have yet to finish" in trace


def test_a_probe_repeats_only_a_text_that_is_still_stored(make_site, provider):
    site = make_site(CONFIG.format(url=provider.url))
    provider.reply = lambda asked: refuses(400) if asked.texts["question"] == "refused" else first_choice(asked)
    site.start("worker")

    def asked_about(urn):
        return sum(asked.texts["question"] == urn for asked in provider.asked)

    def ask_again(times):
        enough = asked_about("refused") + times
        due_now = "UPDATE results SET due_at = now() WHERE status = 'none'"
        eventually(lambda: site.sql(due_now) or asked_about("refused") >= enough)

    site.send("outcomes", outcome("erased", actor_urn="ann"))
    result(site, "erased", "status = 'done'")
    site.run("erase", "--actor", "ann", "--yes")
    site.send("outcomes", outcome("refused"))
    ask_again(8)
    assert asked_about("erased") == 1
    site.send("outcomes", outcome("kept"))
    assert "while other calls succeeded" in result(site, "refused", "status = 'failed'")["error"]
    assert (asked_about("erased"), asked_about("kept") > 1) == (1, True)


def test_prune_announces_and_reports_the_results_that_lose_their_text_with_their_outcomes(make_site):
    site = make_site("[judges.valid_json]")
    worker = site.start("worker")
    site.send("outcomes", *(outcome(urn, timestamp="2020-01-01T00:00:00Z") for urn in ("a", "b")), outcome("new"))
    eventually(lambda: len(site.sql("SELECT FROM results WHERE status = 'done'")) == 3)
    worker.stop()
    site.sql("UPDATE results SET last_ts = '2020-01-02' WHERE trace_urn <> 'b'")
    site.config.write_text('[judges.valid_json]\n[retention]\npayloads = "7d"')
    site.run("init", "--yes")
    announced, reported = site.json("prune", "--dry-run"), site.json("prune", "--yes")
    assert (reported["outcomes"], reported["results"]) == (2, 3) and announced | {"dry_run": False} == reported
    assert not site.sql("SELECT 1 FROM results WHERE calls IS NOT NULL")


def test_repeated_and_replaced_requests_are_counted(site, provider):
    [before] = site.json("evaluations", "list")
    provider.reply = lambda asked: verdict("no idea") if len(provider.asked) == 1 else first_choice(asked)
    for hour, output in enumerate(("First.", "Second.")):
        site.send("outcomes", outcome("twice", output=output, timestamp=f"2026-01-01T0{hour}:00:00Z"))
        result(site, "twice", f"status = 'done' AND calls::text LIKE '%%{output}%%'")
    [after] = site.json("evaluations", "list")
    grown = {name: after[name] - before[name] for name in ("done", "requests", "input_tokens", "dollars")}
    assert grown == pytest.approx({"done": 1, "requests": 3, "input_tokens": 900, "dollars": 3 * A_REQUEST})


def test_run_says_the_cost_first_and_takes_the_newest_up_to_its_limit(site, provider):
    old = (outcome(f"old-{n}", agent="old", backfill=True, timestamp=f"2026-01-0{n}T00:00:00Z") for n in (1, 3, 2))
    site.send("outcomes", *old)
    site.wait()
    command = ("evaluations", "run", "helpfulness", "--agent", "old", "--limit", 2)
    said = site.run(*command, status=1).stdout
    assert 2 * A_REQUEST < float(said.partition("costs about $")[2].strip(".\n")) < 4 * A_REQUEST
    assert "Queued 2." in site.run(*command, "--yes").stdout
    for urn in ("old-2", "old-3"):
        result(site, urn, "status = 'done'")
    assert not site.sql("SELECT 1 FROM results WHERE trace_urn = 'old-1'")


def test_past_the_cap_the_newest_go_first_next_day_and_one_that_waited_two_days_has_a_null_reward(site, provider):
    today = datetime.now(UTC).date()
    site.sql("INSERT INTO judge_spending VALUES (%s, 'another', 'another', 1, 1, 1, 0.2, 0, now())", today)
    urns = [f"capped-{n}" for n in range(4)]
    for urn in urns:
        site.send("outcomes", outcome(urn, agent="capped"))
        assert result(site, urn, "status = 'none' AND error IS NOT NULL")["error"] == BUDGET_SPENT
    site.sql("UPDATE results SET owed_at = owed_at - interval '2 days', due_at = now() WHERE trace_urn = 'capped-0'")
    frozen = reward(site, "capped-0")
    assert (frozen["reward"], [reason["kind"] for reason in frozen["reasons"]]) == (None, ["overdue"])
    assert site.sql("SELECT composite FROM traces WHERE trace_urn = 'capped-0'") == [{"composite": None}]
    assert "two days" in site.json("show", "capped-0")["reward_reason"]
    [listed] = site.json("evaluations", "list")
    assert (listed["skipped"], listed["overdue"], listed["waiting"], provider.asked) == (1, 1, 3, [])

    site.processes[0].stop()
    site.sql("UPDATE judge_spending SET day = day - 1")
    site.start("worker")
    assert [reward(site, urn)["reward"] for urn in urns[1:]] == [1, 1, 1]
    assert [asked.texts["question"] for asked in provider.asked] == urns[:0:-1]
    assert "Queued 1." in site.run("evaluations", "run", "helpfulness", "--agent", "capped", "--yes").stdout
    assert result(site, "capped-0", "status = 'done'")["waiting_since"] is None


@pytest.mark.parametrize("cap", [0.2, 1.0], ids=["too small for a spare amount", "with spare amounts"])
def test_the_cap_holds_across_processes_and_restarts(cap, site, provider):
    day, provider.delay_seconds = date(2020 + int(cap), 1, 1), 0.02
    capped = site.settings.model_copy(
        update={"judging": site.settings.judging.model_copy(update={"max_usd_per_day": cap})}
    )

    def start_judge():
        [judge] = feedbacks_of(capped, lambda settings: StoredWorkplace(settings, lambda: day))
        return judge

    def work(judge):
        while (judged := judge.run(outcome("many"))).error != BUDGET_SPENT:
            assert judged.status in ("done", "none")

    with ThreadPoolExecutor(48) as threads:
        list(threads.map(work, [start_judge() for _ in range(3)] * 16))
    restarted = start_judge()
    assert restarted.run(outcome("late")).error == BUDGET_SPENT
    [stored] = site.sql("SELECT sum(dollars) AS spent, sum(held_usd) AS held FROM judge_spending WHERE day = %s", day)
    assert stored == pytest.approx({"spent": len(provider.asked) * A_REQUEST, "held": 0})
    assert 0.9 * cap <= stored["spent"] <= cap
    day = day.replace(day=2)
    assert restarted.run(outcome("next day")).status == "done"


def test_no_request_begins_that_could_pass_the_cap_by_more_than_a_tenth(site, provider):
    judging = site.settings.judging.model_copy(update={"max_output_tokens": 30_000})
    thinking = site.settings.model_copy(update={"judging": judging})
    [judge] = feedbacks_of(thinking, lambda settings: StoredWorkplace(settings, lambda: date(2020, 3, 1)))
    judged = judge.run(outcome("dear"))
    assert (judged.status, provider.asked) == ("none", []) and "lower max_output_tokens" in judged.error


def test_what_a_dead_process_held_counts_as_spent(site, provider):
    day = date(2020, 2, 1)
    site.sql("INSERT INTO judge_spending VALUES (%s, 'dead', 'any', 0, 0, 0, 0, 0.2, now() - interval '1h')", day)
    [judge] = feedbacks_of(site.settings, lambda settings: StoredWorkplace(settings, lambda: day))
    assert (judge.run(outcome("held")).error, provider.asked) == (BUDGET_SPENT, [])
