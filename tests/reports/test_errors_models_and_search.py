"""The filters `error`, `model` and `search`, and the figures by error and by model."""

import random
from datetime import UTC, datetime, timedelta

import pytest

from tests.support import runs
from tests.support.serving import client_of

TEXTS = {
    "plain": {"input": "Where is my REFUND?", "output": "Très lent, désolé"},
    "chat": {"input": [runs.user('Say "100%"\nto C:\\temp')], "output": {"order": 4711, "note": "退款金额"}},
    "russian": {"input": "Где ПЛАТЁЖ", "data": {"input": "refund", "messages": [runs.user("hidden")]}},
    "long": {"output": "hay " * 99 + "a Needle" + "\nhay" * 99},
    "crash": {"status": "failure", "error": {"type": "RateLimitError", "message": "Slow down"}},
    "untyped": {"status": "failure", "error": "No refund"},
}


def two_periods():
    """Runs that `big` plans get worse. `mini` makes every run's last call."""
    chance, now = random.Random(1), datetime.now(UTC)
    for n in range(600):
        is_later, is_planned = n % 2, n % 3 == 0
        yield {
            "tenant_id": "why",
            "trace_urn": f"t{n}",
            "backfill": True,
            "status": "failure" if chance.random() < (0.8 if is_later and is_planned else 0.05) else "success",
            "timestamp": (now - timedelta(hours=12 if is_later else 36, seconds=n)).isoformat(),
            "model_calls": [{"model": "big"}] * is_planned + [{"model": "mini"}],
        }


@pytest.fixture(scope="module")
def site(make_module_site):
    site = make_module_site()
    site.start("worker")
    site.server = site.start("serve", "--port", "0")
    texts = [{"tenant_id": "text", "trace_urn": urn, "status": "success"} | own for urn, own in TEXTS.items()]
    big, mini = (
        {"model": name, "input_tokens": n, "cost_usd": n / 1e5} for name, n in (("big", 100_000), ("mini", 100))
    )
    calls = {"both": [big, mini], "one": [mini], "unnamed": [{"input_tokens": 7}, mini]}
    spent = [
        {"tenant_id": "spent", "trace_urn": urn, "status": "success", "session_id": "s", "model_calls": calls[urn]}
        for urn in calls
    ]
    site.send(
        "outcomes", *texts, *spent, *({"error": "Boom"} | o if o["status"] == "failure" else o for o in two_periods())
    )
    site.wait()
    return site


@pytest.fixture(scope="module")
def client(site):
    with client_of(site.server) as client:
        yield client


def found(client, tenant, **query):
    return {row["trace_urn"] for row in client.get(f"/v1/tenants/{tenant}/traces", params=query).json()["items"]}


@pytest.mark.parametrize(
    ("words", "urns"),
    [
        ("refund", "plain untyped"),
        ("TRÈS refund", "plain"),
        ('"100%" c:\\TEMP', "chat"),
        ("4711 金额", "chat"),
        ("платёж", "russian"),
        ("ratelimit slow", "crash"),
        *((absent, "") for absent in ("hidden", "content", "refund slow", "nto", "success", ".*")),
    ],
)
def test_a_search_finds_all_its_words_in_the_input_the_output_and_the_error_only(client, words, urns):
    assert found(client, "text", search=words, since="1h") == set(urns.split())


def test_a_search_gives_the_text_around_its_longest_word(client):
    def excerpts(**query):
        return [row["excerpt"] for row in client.get("/v1/tenants/text/traces", params=query).json()["items"]]

    assert sorted(excerpts(search="e refund")) == ["No refund", "Where is my REFUND?"]
    assert excerpts(search="needle") == ["…" + "hay " * 7 + "a Needle" + " hay" * 12 + " h…"]
    assert set(excerpts()) == {None}


def test_the_search_box_opens_a_trace_or_searches_within_the_filters(site, client):
    assert client.get("/traces?tenant=text&find=crash").headers["location"] == "/trace?tenant=text&urn=crash"
    page = client.get("/traces?tenant=text&status=failure&find=refund", follow_redirects=True)
    assert page.url.query == b"tenant=text&status=failure&search=refund"
    assert '"urn":"untyped"' in page.text and '"urn":"plain"' not in page.text
    assert "RateLimitError" in site.run("traces", "--tenant", "text", "--search", "slow down").stdout


def test_errors_are_filtered_and_broken_down_by_type(site, client):
    slices = site.json("top", "--tenant", "text", "--by", "error")
    assert {row["value"]: row["traces"] for row in slices} == {None: 4, "RateLimitError": 1, "unknown": 1}
    assert found(client, "text", error="RateLimitError") == {"crash"}
    assert found(client, "text", missing="error") == {"plain", "chat", "russian", "long"}


def test_cost_and_tokens_go_to_the_model_that_spent_them_and_each_count_opens_its_traces(site, client):
    def spent(*filters):
        slices = site.json("top", "--tenant", "spent", "--by", "model", *filters)
        return {row["value"]: (row["traces"], row["input_tokens"], row["cost_usd"]) for row in slices}

    assert spent() == {"big": (1, 100_000, 1), "mini": (3, 300, pytest.approx(0.003)), None: (1, 7, None)}
    assert spent("--model", "big") == {"big": (1, 100_000, 1)}
    assert spent("--missing", "model") == {None: (1, 7, None)}
    assert (found(client, "spent", model="big"), found(client, "spent", missing="model")) == ({"both"}, {"unnamed"})
    assert len(found(client, "spent", model="mini")) == 3
    [whole] = site.json("top", "--tenant", "spent", "--by", "status")
    assert (whole["traces"], whole["input_tokens"]) == (3, 100_307)


def test_a_total_cost_says_how_many_traces_it_covers_where_some_have_none(client):
    assert 'with a cost">of 2<' in client.get("/explore?tenant=spent&by=status").text
    assert "with a cost" not in client.get("/explore?tenant=spent&by=model").text
    assert "of only 2 of the turns" in client.get("/session?tenant=spent&session_id=s").text


def test_why_names_a_model_that_made_no_last_call_and_never_the_error(site, client):
    [cause] = site.json("why", "--tenant", "why")["causes"]
    assert (cause["field"], cause["value"], cause["kind"]) == ("model", "big", "worse")
    assert cause["after"]["traces"] == len(found(client, "why", model="big", since="24h")) == 100
