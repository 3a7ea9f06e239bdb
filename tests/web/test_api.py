"""The API, against one running `serve` and one worker."""

import http.client
import json
import subprocess
import sys
from types import SimpleNamespace
from urllib.parse import quote, urlsplit

import pytest

from scorestream.web.dashboard.rendering import PAGES
from scorestream.web.messages import BODY_BYTES
from scorestream_client.kafka.topics import INPUTS
from tests.support.serving import bearer, client_of, make_key
from tests.support.waiting import eventually

ACME = "/v1/tenants/acme"
SECRET = "zq-private"
"""In every name and text of the tenant `acme` that a reply could give away."""
AGENT = f"{SECRET}-agent"
RATING = {"trace_urn": "rated", "feedback_source": "USER_RATING"}


def outcome(number):
    """Ten traces share each timestamp, and the first five of each ten succeed."""
    return {
        "trace_urn": f"{SECRET}-{number:02}",
        "timestamp": f"2026-01-0{1 + number // 10}T10:00:00.000001Z",
        "status": "success" if number % 10 < 5 else "failure",
        "agent": AGENT,
        "variant": "ab"[number % 2],
        "task_type": SECRET,
        "steps": [SECRET],
        "input": SECRET,
        "session_id": SECRET,
        "reward_window_seconds": 0,
    }


@pytest.fixture(scope="module")
def api(make_module_site):
    site = make_module_site("[metrics.verdict]\nlabels = { pass = 1, fail = 0 }\n[review]\nmetrics = ['checked']")
    roles = {"read": "acme", "write": "acme", "admin": None}
    tokens = {role: make_key(site, role, tenant, name=role) for role, tenant in roles.items()}
    tokens |= {f"other_{role}": make_key(site, role, "other") for role in ("read", "write")}
    tokens["review"] = make_key(site, "review", "acme", name="review")
    server = site.start("serve", "--port", 0)
    site.start("worker")
    clients = {name: client_of(server, token) for name, token in (tokens | {"nobody": None}).items()}
    api = SimpleNamespace(site=site, server=server, tokens=tokens, **clients)

    # A first connection to Kafka may take a busy machine too long, and a retry is harmless.
    outcomes = [outcome(number) for number in range(30)]
    eventually(lambda: api.write.post(f"{ACME}/outcomes", json=outcomes).status_code == 202)
    signal = RATING | {"metric": f"{SECRET}-metric", "value": 4, "scale": [1, 5], "comment": SECRET}
    assert api.write.post(f"{ACME}/signals", json=signal).json() == {"accepted": 1}
    own = [outcome(number) | {"trace_urn": f"o{number}", "agent": "own", "task_type": "t"} for number in range(2)]
    api.other_write.post(
        "/v1/tenants/other/outcomes", json=[o | {"steps": ["s"], "input": "i", "session_id": "s"} for o in own]
    )
    site.send("signals", {"trace_urn": SECRET, "tenant_id": "acme"})
    site.wait()
    eventually(lambda: len(site.sql("SELECT 1 FROM rewards")) == 32)
    yield api
    for client in clients.values():
        client.close()


def urns(api, **query):
    reply = api.read.get(f"{ACME}/traces", params=query)
    assert reply.status_code == 200, reply.text
    return [item["trace_urn"].removeprefix(f"{SECRET}-") for item in reply.json()["items"]]


def test_posted_events_are_scored_for_the_tenant_in_the_path(api):
    trace = api.read.get(f"{ACME}/trace", params={"urn": "rated"}).json()
    assert (trace["tenant_id"], trace["composite"], trace["status"]) == ("acme", 0.5, None)
    assert [record["comment"] for record in trace["records"]] == [SECRET]
    assert api.read.get(f"{ACME}/trace", params={"urn": "o1"}).status_code == 404


@pytest.mark.parametrize("limit", [1, 7, 10, 31])
def test_paging_neither_skips_nor_repeats_traces_with_equal_timestamps(api, limit):
    seen, query = [], {"limit": limit}
    while True:
        page = api.read.get(f"{ACME}/traces", params=query).json()
        assert page["items"]
        seen += [item["trace_urn"] for item in page["items"]]
        if page["next_cursor"] is None:
            break
        query["cursor"] = page["next_cursor"]
    assert seen == ["rated"] + [f"{SECRET}-{number:02}" for number in reversed(range(30))]


def test_filters_combine(api):
    day = {"since": "2026-01-02", "until": "2026-01-03T10:00:00.000001Z"}
    assert urns(api, **day, variant="b", status="SUCCESS", agent=AGENT) == ["13", "11"]
    assert urns(api, **day, max_score=0) == ["19", "18", "17", "16", "15"]
    assert urns(api, min_score=0.5, max_score=0.5) == urns(api, since="1h") == ["rated"]
    assert urns(api, agent="' OR ''='") == []
    assert len(api.read.get(f"{ACME}/traces?since=2026-01-03T12:00:00+02:00").json()["items"]) == 11


@pytest.mark.parametrize(
    "query",
    [
        *("cursor=nonsense", "cursor=WzEsMl0", "cursor=%FF", "limit=0", "limit=10001", "status=fine", "agent=%00"),
        *("min_score=nan", "min_score=2", "min_score=1&max_score=0", "since=soon", "since=1h&until=2h", "agnet=a"),
    ],
)
def test_a_bad_cursor_or_filter_gets_422_that_names_it(api, query):
    reply = api.read.get(f"{ACME}/traces?{query}")
    assert reply.status_code == 422
    assert query.partition("=")[0] in reply.text


def test_rollups_trends_patterns_and_compare_give_the_figures(api):
    (rollup,) = api.read.get(f"{ACME}/rollups").json()
    assert (rollup["agent"], rollup["traces"], rollup["success_rate"]) == (AGENT, 30, pytest.approx(0.5))
    series = api.read.get(f"{ACME}/trends?scope=variant&step=day&since=2026-01-02T15:00:00Z&until=2026-01-03").json()
    assert [(s["variant"], [(p["time"], p["traces"], p["success_rate"]) for p in s["points"]]) for s in series] == [
        ("a", [("2026-01-02T00:00:00Z", 5, 0.6)]),
        ("b", [("2026-01-02T00:00:00Z", 5, 0.4)]),
    ]
    assert [pattern["steps"] for pattern in api.read.get(f"{ACME}/patterns").json()] == [[SECRET]]
    comparison = api.read.get(f"{ACME}/compare?a=a&b=b").json()
    assert (comparison["a"]["n"], comparison["b"]["n"], comparison["difference"]) == (15, 15, pytest.approx(-0.4))
    assert [api.read.get(f"{ACME}/compare?a=a&b={b}").status_code for b in ("a", "c")] == [422, 404]


def test_confidence_answers_in_the_order_asked(api):
    assert api.read.post(f"{ACME}/confidence", json=["o1", "rated"]).json() == [
        {"trace_urn": "o1", "outcome_confidence": None},
        {"trace_urn": "rated", "outcome_confidence": pytest.approx(1.75 / 3, abs=1e-3)},
    ]


@pytest.mark.parametrize(
    ("bad", "field"),
    [
        ({"score": 2}, "score"),
        ({"score": float("nan")}, "score"),
        ({"value": "fail"}, "value"),
        ({"value": 7, "metric": "verdict"}, "value"),
        ({"score": 1, "tenant_id": "other"}, "tenant_id"),
        ({"score": 1, "trace_urn": "urn:x:trace:other:1"}, "trace_urn"),
    ],
)
def test_a_422_names_the_item_and_field_and_sends_none(api, bad, field):
    partitions = api.site.cluster.partitions(INPUTS)
    before = api.site.cluster.ends(partitions)
    good = RATING | {"metric": "verdict", "value": "FAIL"}
    reply = api.write.post(f"{ACME}/signals", content=json.dumps([good, RATING | bad]))
    assert (reply.status_code, [fault["loc"] for fault in reply.json()["detail"]]) == (422, [["body", 1, field]])
    assert api.site.cluster.ends(partitions) == before


@pytest.mark.parametrize("body", [b"", b"{", b"\xff", b"[1.5]", b"null", b"[" * 5_000, b'{"trace_urn": "\\ud800"}'])
def test_a_body_that_holds_no_event_gets_422(api, body):
    for route in ("signals", "confidence"):
        assert api.admin.post(f"{ACME}/{route}", content=body).status_code == 422


@pytest.mark.parametrize("chunked", [False, True])
def test_a_body_past_the_limit_gets_413_before_its_end_is_sent(api, chunked):
    connection = http.client.HTTPConnection(urlsplit(api.server.url).netloc, timeout=60)
    framing = {"Transfer-Encoding": "chunked"} if chunked else {"Content-Length": str(BODY_BYTES + 1)}
    connection.request("POST", f"{ACME}/signals", headers=bearer(api.tokens["write"]) | framing)
    if chunked:
        connection.send(b"%x\r\n" % (2 * BODY_BYTES) + b" " * (BODY_BYTES + 1))
    assert connection.getresponse().status == 413
    connection.close()


def test_a_tenant_may_have_any_name(api):
    path = f"/v1/tenants/{quote('eu/ü 1?', safe='')}"
    assert api.admin.post(f"{path}/signals", json=RATING | {"score": 1}).status_code == 202
    (item,) = eventually(lambda: api.admin.get(f"{path}/traces").json()["items"])
    assert item["tenant_id"] == "eu/ü 1?"


def test_a_trace_from_the_first_day_of_year_one_breaks_no_page(api):
    """That is how Go and .NET write a time that nobody set."""
    ancient = outcome(0) | {"trace_urn": "t", "timestamp": "0001-01-01T00:00:00Z"}
    assert api.admin.post("/v1/tenants/ancient/outcomes", json=ancient).status_code == 202
    eventually(lambda: api.admin.get("/v1/tenants/ancient/trends?step=day").json())
    for page in ("/", "/traces", "/trace", "/patterns"):
        assert api.admin.get(page, params={"tenant": "ancient", "urn": "t"}).status_code == 200, page


@pytest.fixture(scope="module")
def run(api):
    """Gives `acme` an offline run, which the earlier tests do not expect. Returns how to ask for it."""
    rollout = outcome(0) | {"trace_urn": f"{SECRET}-rollout", "offline_run": "r", "policy_version": SECRET}
    assert api.write.post(f"{ACME}/outcomes", json=rollout).status_code == 202
    api.site.wait()
    return {"run": {"run": "r"}, "run-tasks": {"run": "r"}, "run-step": {"run": "r", "step": SECRET}}


def routes(api, run):
    """Every operation in the OpenAPI document, as a request that an admin could make of `acme`.

    A feedback link is left out, since it is its own key. test_links.py tests it.
    """
    needs = {"trace": {"params": {"urn": "rated"}}, "compare": {"params": {"a": "a", "b": "b"}}}
    needs |= {"breakdown": {"params": {"by": "agent"}}, "session": {"params": {"session_id": SECRET}}}
    needs["calibrate"] = {"params": {"against": f"{SECRET}-metric"}}
    needs |= {name: {"params": query} for name, query in run.items()}
    needs["review"] = {"json": {"trace_urn": "rated", "skip": True}}
    needs["feedback-links"] = {"json": {"trace_urn": "rated"}}
    for path, methods in api.nobody.get("/openapi.json").json()["paths"].items():
        for method in () if path == "/v1/feedback/{token}" else methods:
            name = path.rpartition("/")[2]
            yield (
                name,
                (method, path.format(tenant_id="acme")),
                needs.get(name, {"json": []} if method == "post" else {}),
            )
    yield "metrics", ("get", "/metrics"), {}


def test_every_route_obeys_the_role_and_tenant_of_a_key(api, run):
    allowed = {"signals": {"write"}, "outcomes": {"write"}, "rewards": {"write"}, "lag": (), "metrics": ()}
    allowed |= {"feedback-links": {"write"}, "review": {"review"}, "confidence": {"read", "write", "review"}}
    walked = list(routes(api, run))
    assert len(walked) == 26
    for name, request, options in walked:
        assert api.admin.request(*request, **options).is_success, name
        for headers in ({}, bearer("ssk_" + "x" * 43)):
            assert api.nobody.request(*request, headers=headers, **options).status_code == 401, name
        for key in ("read", "write", "review", "other_read", "other_write"):
            reply = getattr(api, key).request(*request, **options)
            if key in allowed.get(name, {"read", "review"}):
                assert reply.is_success, (name, key)
            else:
                assert (reply.status_code, SECRET in reply.text) == (403, False), (name, key)


def test_a_tenants_own_routes_tell_nothing_of_another(api, run):
    for name, (method, path), options in routes(api, run):
        reply = api.other_read.request(method, path.replace("acme", "other"), **options)
        assert reply.status_code < 500 and SECRET not in reply.text and "acme" not in reply.text, name


def test_no_page_shows_a_key_anything_of_another_tenant(api, run):
    for page in {*PAGES, "/traces/rows"} - {"/sign-in", "/sign-out"}:
        query = {"/trace": {"urn": "rated"}, "/session": {"session_id": SECRET}}.get(page, run.get(page[1:], {}))
        shown = "acme" if page in ("/alerts", "/labels") else SECRET  # This site has no alerts, nor this key labels.
        assert shown in api.admin.get(page, params=query | {"tenant": "acme"}, follow_redirects=True).text, page
        assert api.nobody.get(page, params=query).status_code == 401, page
        assert api.other_write.get(page, params=query).status_code == 403, page
        own_status = {"/trace": 404, "/session": 404, "/run": 404, "/run-step": 404, "/operations": 403}.get(page, 200)
        for tenant, status in (({"tenant": "acme"}, 403), ({}, own_status)):
            reply = api.other_read.get(page, params=query | tenant, follow_redirects=True)
            assert (reply.status_code, SECRET in reply.text, "acme" in reply.text) == (status, False, False), page
            assert "default-src 'none'" in reply.headers["content-security-policy"]


def test_probes_need_no_key(api):
    assert [api.nobody.get(path).text for path in ("/healthz", "/readyz")] == ["ok\n", "ok\n"]
    assert [api.nobody.head(path).status_code for path in ("/healthz", "/readyz")] == [200, 200]


def test_a_mistyped_address_gives_a_browser_a_page_and_a_program_json(api):
    page = api.nobody.get("/docs", headers={"Accept": "text/html,*/*"})
    assert (page.status_code, "Go to the overview" in page.text) == (404, True)
    assert api.nobody.get("/docs").json() == {"detail": "Not Found"}


def test_schemathesis_finds_no_server_error_and_no_reply_off_the_schema(api, tmp_path):
    """It runs last, since it publishes what it makes up."""
    (tmp_path / "schemathesis.toml").write_text(
        """[parameters]\n"path.tenant_id" = "acme"\n"""
        # The route for rewards must not wait here, and then says 504 by design.
        """[[operations]]\ninclude-operation-id = "get_rewards"\nparameters = { "query.timeout_seconds" = 0 }\n"""
        """checks.not_a_server_error.expected-statuses = ["2xx", "4xx", "504"]\n"""
    )
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    done = subprocess.run(
        [
            *(sys.executable, "-m", "schemathesis.cli", "run", f"{api.server.url}/openapi.json", "--checks", checks),
            *("--header", f"Authorization: Bearer {api.tokens['admin']}", "--phases", "examples,fuzzing"),
            *("--max-examples", "25", "--seed", "1", "--suppress-health-check", "all", "--request-timeout", "60"),
        ],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    operations = sum(map(len, api.nobody.get("/openapi.json").json()["paths"].values()))
    assert f"Tested: {operations}" in done.stdout
    assert "Traceback" not in api.server.log
