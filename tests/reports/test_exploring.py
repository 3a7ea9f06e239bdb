"""Breakdowns, metrics' trends, comments and sessions agree with what was published, by command and by API."""

from collections import defaultdict
from statistics import fmean, median, quantiles

import pytest

from tests.support.fleet import CONFIG, START, Fleet
from tests.support.serving import client_of

FLEET = Fleet()


@pytest.fixture(scope="module")
def site(make_module_site):
    site = make_module_site(CONFIG)
    site.start("worker")
    site.server = site.start("serve", "--port", "0")
    quiet = {"tenant_id": "quiet", "status": "unknown", "backfill": True}
    crash = quiet | {"trace_urn": "urn:shop:trace:quiet:crash", "status": "failure"}
    site.send("outcomes", crash, *(quiet | {"trace_urn": f"q{number}"} for number in range(99)))
    costs = [{"cost_usd": 0.5}, {"model_calls": [{"cost_usd": 0.25}, {"model": "unheard-of", "input_tokens": 9}]}, {}]
    site.send("outcomes", *(quiet | {"tenant_id": "costs", "trace_urn": f"c{at}"} | c for at, c in enumerate(costs)))
    FLEET.publish(site)
    return site


@pytest.fixture(scope="module")
def api(site):
    with client_of(site.server) as client:
        yield lambda path, tenant="acme", **query: client.get(f"/v1/tenants/{tenant}/{path}", params=query).json()


def known(outcomes, name):
    return [outcome[name] for outcome in outcomes if name in outcome]


@pytest.mark.parametrize("field", ["model", "environment", "tag:plan"])
def test_each_slice_has_the_figures_of_its_own_traces_in_the_period(site, api, field):
    composites = {t["trace_urn"]: t["composite"] for t in api("traces")["items"] if t["composite"] is not None}
    slices = defaultdict(list)
    for outcome in FLEET.outcomes[39:]:
        slices[outcome.get("tags", {}).get("plan") if field == "tag:plan" else outcome.get(field)].append(outcome)
    rows = api("breakdown", by=field, since="2026-03-02", metric="delay")["slices"]
    assert {row["value"] for row in rows} == slices.keys()
    for row in rows:
        own = slices[row["value"]]
        statuses, durations, urns = (known(own, name) for name in ("status", "duration_ms", "trace_urn"))
        scored = {urn: status for urn, status in zip(urns, statuses, strict=True) if urn in composites}
        growth = statuses.count("unknown") / max(1, list(scored.values()).count("unknown"))
        weights = [growth if status == "unknown" else 1 for status in scored.values()]
        expected = {
            "traces": len(own),
            "composite": fmean([composites[urn] for urn in scored], weights),
            "success_traces": len(own) - statuses.count("unknown"),
            "success_rate": statuses.count("success") / (len(own) - statuses.count("unknown")),
            "error_rate": statuses.count("failure") / len(own),
            "priced_traces": len(known(own, "cost_usd")),
            "mean_cost_usd": fmean(known(own, "cost_usd")),
            **{name: sum(known(own, name)) for name in ("cost_usd", "input_tokens", "output_tokens")},
            "median_duration_ms": median(durations),
            "p95_duration_ms": quantiles(durations, n=20, method="inclusive")[-1],
        }
        assert {name: row[name] for name in expected} == pytest.approx(expected)
        assert row["metric"]["value"] == pytest.approx(fmean(known([FLEET.values[urn] for urn in urns], "delay")))
    delays = [row["metric"]["value"] for row in rows]
    assert delays == sorted(delays)


def test_top_by_gives_the_apis_slices_and_says_what_it_leaves_out(site, api):
    options = ("--tenant", "acme", "--tag", "plan:pro", "--since", "2026-03-02")
    expected = api("breakdown", by="task_type", tag="plan:pro", since="2026-03-02")["slices"]
    assert site.json("top", "--by", "task-type", *options) == expected != []
    done = site.run("top", "--by", "tag=plan", "--limit", 2, "--tenant", "acme")
    assert "p95 ms" in done.stdout and "left out: 2" in done.stderr


def test_top_by_says_how_many_traces_a_cost_covers(site):
    text = " ".join(site.run("top", "--by", "agent", "--tenant", "costs").stdout.split())
    assert " cost $ of " in text and " 0.500 1 " in text


def test_one_crash_among_unknown_runs_gives_an_error_rate_and_no_success_rate(site, api):
    [rollup], [sliced] = api("rollups", "quiet"), api("breakdown", "quiet", by="agent")["slices"]
    points = api("trends", "quiet")[0]["points"]
    assert [(row["success_rate"], row["success_traces"], row["traces"]) for row in (rollup, sliced)] == [
        (None, 1, 100)
    ] * 2
    assert (sliced["error_rate"], sum(point["success_traces"] for point in points)) == (0.01, 1)
    assert " 100 - 1 - 1 0.010 " in " ".join(site.run("top", "--by", "agent", "--tenant", "quiet").stdout.split())


@pytest.mark.parametrize(
    ("arguments", "note"),
    [
        (("top", "--by", "model", "--metric", "star"), "the metric star. There are: delay"),
        (("traces", "--sort", "metric:star"), "the metric star. There are: delay"),
        (("why", "--agent", "nobody"), "the agent nobody. There are: "),
        (("calibrate", "--against", "stars", "--agent", "nobody"), "the agent nobody. There are: "),
    ],
)
def test_a_misspelt_name_is_pointed_out(site, arguments, note):
    assert note in site.run(*arguments, "--tenant", "acme").stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("top", "--by", "colour"), "tag:KEY"),
        (("top", "--by", "model", "--scope", "pattern"), "--scope"),
        (("traces", "--model", ""), "must not be empty"),
        (("traces", "--since", "teatime"), "--since"),
        (("comments",), "several tenants"),
        (("session", "none", "--tenant", "acme"), "No outcome"),
    ],
)
def test_a_command_names_what_it_cannot_use(site, arguments, cause):
    done = site.run(*arguments, status=None)
    assert done.returncode and cause in done.stderr and "Traceback" not in done.stderr


def test_traces_lists_the_worst_in_a_metric_on_its_scale(site):
    printed = site.run("traces", "--tenant", "acme", "--sort", "metric:delay", "--limit", 1)
    assert printed.stdout.split()[-1] == "10.000" and "raise --limit" in printed.stderr


def test_show_takes_a_short_id_and_export_a_span_ago(site, tmp_path):
    assert site.json("show", "crash")["trace_urn"] == "urn:shop:trace:quiet:crash"
    site.run("show", "crash", "--tenant", "acme", status=1)
    for since in ("yesterday", "24 h"):
        assert site.json("export", "scores", "--out", tmp_path / "s.jsonl", "--since", since)["rows"] == 103


def test_a_metrics_trend_has_each_days_mean_on_its_scale(site):
    series = site.json("trend", "--tenant", "acme", "--agent", "sales")
    assert [(each["metric"], each["scale"], each["higher_is_better"]) for each in series] == [
        ("delay", [0, 10], False),
        ("stars", [1, 5], True),
    ]
    for each in series:
        days = defaultdict(list)
        for outcome in FLEET.outcomes:
            if outcome["agent"] == "sales":
                days[outcome["timestamp"][:10]] += known([FLEET.values[outcome["trace_urn"]]], each["metric"])
        found = {point["time"][:10]: (point["value"], point["traces"]) for point in each["points"]}
        assert found == {day: pytest.approx((fmean(values), len(values))) for day, values in days.items() if values}


def test_comments_come_worst_first_on_their_metrics_scale(site, api):
    found = site.json("comments", "--tenant", "acme", "--limit", 100)
    assert {row["trace_urn"]: row["comment"] for row in found} == FLEET.comments
    assert [row["value"] for row in found] == sorted(FLEET.values[urn]["stars"] for urn in FLEET.comments)
    some = api("comments", comment="refund", environment="prod", limit=2)
    wanted = FLEET.urns(lambda outcome: outcome["environment"] == "prod")
    assert some == {
        "items": [row for row in found if "refund" in row["comment"].lower() and row["trace_urn"] in wanted][:2],
        "more": True,
    }


def test_a_session_has_its_turns_in_order(site, api):
    session = site.json("session", "s7", "--tenant", "acme")
    own = FLEET.outcomes[7::30]
    assert session == api("session", session_id="s7")
    assert (session["traces"], session["cost_usd"]) == (4, pytest.approx(sum(known(own, "cost_usd"))))
    for turn, outcome in zip(session["turns"], own, strict=True):
        urn = outcome["trace_urn"]
        assert (turn["trace_urn"], turn["input"], turn["output"]) == (urn, outcome["input"], outcome["output"])
        assert {each["metric"]: each["value"] for each in turn["metrics"]} == pytest.approx(FLEET.values[urn])
        assert turn["comments"] == known([FLEET.comments], urn)
    assert [turn["turn"] for turn in api("session", session_id="s7", offset=2)["turns"]] == [3, 4]


def test_a_turn_shows_a_chats_last_message_and_a_comment_without_a_score_comes_last(site, api):
    chat = [{"role": "system", "content": "Be kind"}, {"role": "user", "content": "Hello"}]
    named = {"tenant_id": "chat", "trace_urn": "t", "timestamp": str(START)}
    site.send("outcomes", named | {"status": "success", "session_id": "s", "input": chat, "output": "x" * 2_001})
    site.send("signals", named | {"feedback_source": "USER_RATING", "score": 1, "comment": "Fine"})
    site.wait()
    site.sql(
        """INSERT INTO placed_signals (id, tenant_id, fields, versions, "timestamp", reason, trace_urn, placed_at)
           VALUES ('c', 'chat', '{"comment": "Only words"}', '{}', now(), 'comment', 't', now())"""
    )
    [turn] = api("session", "chat", session_id="s")["turns"]
    assert (turn["input"], len(turn["output"]), turn["is_cut"]) == ("Hello", 2_000, True)
    assert [row["comment"] for row in api("comments", "chat")["items"]] == turn["comments"] == ["Fine", "Only words"]
    assert len(api("traces", "chat", comment="words")["items"]) == 1


def test_trends_and_counts_follow_a_moved_trace_a_rescore_and_an_erasure(site, api):
    named = {"tenant_id": "moving", "trace_urn": "t"}
    site.send("signals", named | {"feedback_source": "EVALUATOR", "metric": "m", "score": 0.3})
    site.wait()
    site.send("outcomes", named | {"status": "success", "timestamp": str(START), "backfill": True})
    site.wait()
    for _ in range(2):
        [series] = api("metric-trends", "moving")
        assert [(p["time"], p["traces"], p["mean"]) for p in series["points"]] == [("2026-03-01T00:00:00Z", 1, 0.3)]
        assert api("rollups", "moving")[0]["success_traces"] == 1
        site.run("rescore", "--yes")
    site.run("erase", "--trace", "t", "--tenant", "moving", "--yes")
    assert site.sql("SELECT * FROM metric_trend_cells WHERE tenant_id = 'moving'") == []
