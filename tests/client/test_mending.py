"""No JSON that a policy can write changes the shape of its rollout, on any way in."""

import json

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pydantic import BaseModel

from scorestream.evaluations.errors import Unscorable
from scorestream.evaluations.selectors import Selector
from scorestream.outcomes.plain import plain_outcome
from scorestream.spans.assembly import assemble
from scorestream.spans.fitting import fit
from scorestream_client.decoding import decode_what_fits
from scorestream_client.errors import InvalidEvent
from scorestream_client.mending import read_json
from scorestream_client.publishing.encoding import encode
from scorestream_client.training.completions import outcomes_of
from scorestream_client.trimming import as_json
from scorestream_schemas import ExecutionOutcome
from tests.support import spans

RUN = {"trace_urn": "t", "status": "success"}


def nested(levels, value="leak"):
    for level in range(levels):
        value = [value] if level % 2 else {"a": value}
    return value


HOSTILE = [
    *("\ud800", "a\udfffb", "\udc80", "\\\ud800", "\\ud800", "\0", '"]}', "[" * 300, {"\ud800": 1}, {"\0": []}),
    *(float("nan"), float("inf"), 2**64, -(10**400), 10**4_100, *map(nested, (45, 64, 150, 220, 300, 700))),
]
texts = st.text(st.characters() | st.characters(categories=["Cs"]), max_size=6)
written = st.recursive(
    st.sampled_from(range(len(HOSTILE))).map(HOSTILE.__getitem__) | st.none() | st.integers() | st.floats() | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=4,
)


def in_the_worker(payload):
    return plain_outcome(payload) or vars(decode_what_fits(ExecutionOutcome, payload)[0])


def completion(odd):
    calls = [("note", {"text": odd, "kept": [1, {"b": "c"}]}), ("read_answers", {"path": "key.txt"})]
    tool_calls = [{"type": "function", "function": {"name": name, "arguments": args}} for name, args in calls]
    return [{"role": "assistant", "content": "Done.", "tool_calls": tool_calls}]


def by_client(odd):
    return in_the_worker(encode(ExecutionOutcome, RUN | {"output": completion(odd)}).message.value)["output"]


def by_reward_function(odd):
    [outcome] = outcomes_of(["?"], [completion(odd)], {}, lambda *_: "g")
    return in_the_worker(encode(ExecutionOutcome, RUN | outcome).message.value)["output"]


def by_kafka(odd):
    return in_the_worker(json.dumps(RUN | {"output": completion(odd)}).encode())["output"]


def by_spans(odd):
    root = spans.span(1, None, 1, 9, spans.call([spans.said("user", "?")], completion(odd)))
    return in_the_worker(fit(assemble([root]) | {"tenant_id": "t"}).body)["data"]["messages"][1:]


WAYS = [by_client, by_reward_function, by_kafka, by_spans]


def check_shape(messages, odd):
    def found(path):
        return Selector(path).matches({"output": messages})

    assert found("$.output[*].tool_calls[*].function.name") == ["note", "read_answers"]
    assert found("$.output[*].content") == ["Done."]
    assert found("$.output[*].tool_calls[*].function.arguments.kept[1].b") == ["c"]
    assert "key.txt" in found("$..path")
    [arrived] = found("$.output[0].tool_calls[0].function.arguments.text")
    if isinstance(odd, list | dict):
        assert type(arrived) is type(odd) and bool(arrived) == bool(odd)
    assert str(arrived).count("leak") == json.dumps(odd).count("leak")


@pytest.mark.parametrize("way", WAYS)
def test_each_hostile_argument_changes_only_itself(way):
    for odd in HOSTILE:
        check_shape(way(odd), odd)


@pytest.mark.parametrize("way", WAYS)
@settings(max_examples=30)
@given(odd=written)
@example(odd=["\ud800", nested(300)])
def test_every_selector_finds_what_it_would_have_found(way, odd):
    check_shape(way(odd), odd)


@pytest.mark.parametrize("way", WAYS)
def test_a_whole_number_past_64_bits_stays_one(way):
    assert way(3**99)[0]["tool_calls"][0]["function"]["arguments"]["text"] == 3**99


@pytest.mark.parametrize("way", WAYS)
def test_keys_that_mending_would_make_one_keep_all_their_values(way):
    odd = dict(zip(("k\ud800", "k\udfff", "k\0", "k\ufffd"), "abcd", strict=True))
    assert sorted(way(odd)[0]["tool_calls"][0]["function"]["arguments"]["text"].values()) == ["a", "b", "c", "d"]


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("path", ["$..path", "$..path[0]", "$..[?@.path]"])
def test_a_guard_finds_a_buried_argument_or_fails(way, path):
    for levels in (*range(50, 60), 200):
        try:
            found = Selector(path).matches({"output": way(nested(levels, {"path": ["leak"]}))})
        except Unscorable:
            assert levels > 50
        else:
            assert "leak" in str(found), levels


def test_any_depth_and_any_number_of_digits_is_read():
    deep, digits = "[" * 100_000 + '"]"' + "]" * 100_000, "9" * 50_000
    found = read_json(f'{{"deep": {deep}, "long": [{digits}], "pair": "\\ud83d\\ude00\\ud83d"}}')
    assert (found["long"], found["pair"]) == ([digits], "\U0001f600\ufffd")
    assert as_json({"deep": nested(100_000), "kept": [1]})["kept"] == [1]


def test_a_model_that_holds_odd_text_keeps_its_fields():
    class Call(BaseModel):
        arguments: object

    assert encode(ExecutionOutcome, RUN | {"output": [Call(arguments="\ud800")]}).event.output == [
        {"arguments": "\ufffd"}
    ]


def test_what_no_policy_can_write_is_still_refused_by_the_client():
    cycle = []
    cycle += [cycle, cycle]
    for value, reason in ((cycle, "holds itself"), (["\ud800", object()], "holds a value of type object")):
        with pytest.raises(InvalidEvent, match=f"^data: {reason}"):
            encode(ExecutionOutcome, RUN | {"data": value})
