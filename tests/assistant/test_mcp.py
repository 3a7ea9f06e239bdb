"""`scorestream mcp`, through the SDK's own client."""

import asyncio
import json
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from mcp import Client, MCPError, StdioServerParameters

from scorestream.assistant.server import create_server
from scorestream.assistant.shortening import CUT, MOST_CHARACTERS, shortened
from scorestream.assistant.sources import from_server
from tests.support.receiver import Receiver
from tests.support.serving import make_key

CALLS = {
    "leaderboard": {"scope": "variant"},
    "breakdown": {"by": "variant", "tag": ["plan:a&b"]},
    "why": {"since": "2020-01-01", "until": "2100-01-01"},
    "traces": {"sort": "composite", "order": "asc"},
    "trace": {"urn": "long"},
    "comments": {},
    "runs": {},
    "run": {"run": 7},
    "compare": {"a": "v1", "b": "v2", "live": True},
}
FAULTS = [
    ("traces", {"varient": "v2"}, "'varient' is no argument"),
    ("traces", {"tenant": "lab"}, "'tenant' is no argument"),
    ("traces", {"since": "soon"}, "since: "),
    ("traces", {"cursor": "x"}, "cursor is not"),
    ("trace", {}, "urn: "),
    ("trace", {"urn": "of-lab"}, "no such trace"),
    ("compare", {"a": "v1", "b": "v9"}, "choose among v1, v2"),
]


async def use(server):
    async with Client(server) as client:
        tools = (await client.list_tools()).tools
        assert [tool.name for tool in tools] == list(CALLS)
        for tool in tools:
            Draft202012Validator.check_schema(tool.input_schema)
            assert tool.annotations.read_only_hint
        for name, arguments, words in FAULTS:
            refused = await client.call_tool(name, arguments)
            assert refused.is_error and words in refused.content[0].text, refused
        with pytest.raises(MCPError, match="No tool has this name"):
            await client.call_tool("erase")
        results = {name: await client.call_tool(name, arguments) for name, arguments in CALLS.items()}
    assert not any(each.is_error for each in results.values()), results
    assert {name: each.content[1].text for name, each in results.items() if each.content[1:]} == {"trace": CUT}
    assert max(len(each.content[0].text) for each in results.values()) <= MOST_CHARACTERS
    return {name: json.loads(each.content[0].text) for name, each in results.items()}


async def refusal(source):
    async with Client(create_server(source)) as client:
        result = await client.call_tool("runs")
    assert result.is_error
    return result.content[0].text


def test_every_tool_answers_alike_from_the_database_and_over_http_and_only_for_its_tenant(make_site):
    site = make_site()
    site.start("worker")
    server = site.start("serve", "--port", 0)
    shop = {"tenant_id": "shop", "agent": "support", "tags": {"plan": "a&b"}, "variant": "v1", "status": "success"}
    site.send(
        "outcomes",
        *(shop | {"trace_urn": f"good-{n}"} for n in range(40)),
        *(shop | {"trace_urn": f"bad-{n}", "variant": "v2", "status": "failure"} for n in range(15)),
        shop | {"trace_urn": "long", "input": "Hello", "output": "Well, " + "é" * 100_000 + " goodbye."},
        shop | {"trace_urn": "tried", "offline_run": "7"},
        shop | {"trace_urn": "of-lab", "tenant_id": "lab"},
    )
    rating = {"feedback_source": "USER_RATING", "score": -1, "comment": "Wrong order."}
    site.send("signals", {"tenant_id": "shop", "trace_urn": "bad-0"} | rating)
    site.wait()
    key = make_key(site, "read", "shop")

    def command(env, *arguments):
        return StdioServerParameters(command=sys.executable, args=["-m", "scorestream", "mcp", *arguments], env=env)

    remote = {"SCORESTREAM_URL": server.url, "SCORESTREAM_KEY": key, "SCORESTREAM_TENANT": "shop"}
    local = asyncio.run(use(command(site.env, "--tenant", "shop")))
    served = asyncio.run(use(command(site.env | remote | {"SCORESTREAM_DATABASE_URL": ""})))
    for found in (local, served):
        assert [row["variant"] for row in found["leaderboard"]] == ["v1", "v2"]
        assert [row["variant"] for row in found["traces"]["items"]] == ["v2"] * 15 + ["v1"] * 5
        assert (found["compare"]["verdict"], found["comments"]["items"][0]["comment"]) == ("a", "Wrong order.")
        output = found["trace"]["outcome"]["output"]
        assert (output[:6], "characters left out]" in output, output[-8:]) == ("Well, ", True, "goodbye.")
        assert [row["run"] for row in found["runs"]] == [found["run"]["run"]] == ["7"]
    for name in ("breakdown", "why", "comments", "compare"):
        assert local[name] == served[name]

    said = asyncio.run(refusal(from_server(server.url, key, "lab")))
    assert ("another tenant" in said, "--tenant" in said, key in said) == (True, True, False)
    with Receiver() as other:
        assert "check the address" in asyncio.run(refusal(from_server(other.url, key, "shop")))


def test_a_short_reply_loses_only_nulls_and_digits_and_what_users_sent_stays_as_it_is():
    reply = {"mean": 1 / 3, "cost": 1.23456e-7, "low": None, "data": {"x": 1 / 3, "y": None}}
    text, is_cut = shortened(reply)
    assert (json.loads(text), is_cut) == ({"mean": 0.3333, "cost": 1.235e-7, "data": reply["data"]}, False)


long_texts = st.builds(str.__mul__, st.sampled_from(["x", '"', "\0"]), st.sampled_from([1, 500, 30_000]))
values = st.recursive(
    long_texts,
    lambda inner: (
        st.builds(list.__mul__, st.lists(inner, max_size=2), st.integers(1, 4))
        | st.dictionaries(long_texts, inner, max_size=3)
    ),
    max_leaves=5,
)


@settings(max_examples=40)
@given(values)
def test_any_reply_fits_as_json_and_says_whether_it_was_cut(value):
    text, is_cut = shortened(value)
    assert len(text) <= MOST_CHARACTERS
    assert is_cut == (json.loads(text) != value) == ("left out]" in text)
