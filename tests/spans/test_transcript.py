"""Reading an outcome's conversation."""

import json
import random

import pytest

from scorestream.spans.transcript import ToolUse, Turn, transcript_of

ASKED = {"role": "user", "content": "Where is order 7?"}
ANSWERED = {"role": "assistant", "content": "It has shipped."}


def said(outcome):
    return [(turn.role, turn.text) for turn in transcript_of(outcome).turns]


def calling(*calls):
    return {"role": "assistant", "content": None, "tool_calls": list(calls)}


def call(name, call_id=None, **arguments):
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}


@pytest.mark.parametrize(
    "outcome",
    [
        {"input": ASKED["content"], "output": ANSWERED["content"]},
        {"input": [ASKED], "output": ANSWERED},
        {"input": json.dumps([ASKED]), "output": {"choices": [{"message": ANSWERED}]}},
        {"input": {"messages": [["human", ASKED["content"]]]}, "output": {"messages": [ASKED, ANSWERED]}},
        {"input": ASKED["content"], "output": ANSWERED["content"], "data": {"messages": [ASKED, ANSWERED]}},
        {"data": {"messages": [ASKED, ANSWERED]}},
    ],
)
def test_every_form_of_one_exchange_reads_the_same(outcome):
    read = transcript_of(outcome)
    assert said(outcome) == [("user", "Where is order 7?"), ("assistant", "It has shipped.")]
    assert (read.question, read.answer) == ("Where is order 7?", "It has shipped.")


def test_a_result_goes_to_the_call_with_its_id_and_counts_as_evidence():
    results = [{"role": "tool", "tool_call_id": name, "content": f"of {name}"} for name in "ba"]
    messages = [ASKED, calling(call("find", "a", order=7), call("find", "b", order=8)), *results, ANSWERED]
    read = transcript_of({"data": {"messages": messages, "contexts": ["A policy."]}})
    assert read.tools == [ToolUse("find", {"order": 7}, "of a"), ToolUse("find", {"order": 8}, "of b")]
    assert read.evidence == ["A policy.", "of a", "of b"]


def test_steps_join_the_latest_calls_and_the_rest_go_before_the_answer():
    earlier = [ASKED, calling(call("find", order=7)), {"role": "tool", "name": "find", "content": "packed"}]
    steps = [{"name": "find", "args": {"order": 7}, "error": "Timeout"}, {"name": "log", "result": {"ok": True}}]
    messages = [*earlier, ASKED, calling(call("find", order=7)), ANSWERED]
    read = transcript_of({"data": {"messages": messages}, "step_details": steps})
    assert read.tools == [
        ToolUse("find", {"order": 7}, "packed"),
        ToolUse("find", {"order": 7}, None, "Timeout", 0),
        ToolUse("log", None, '{"ok":true}', None, 1),
    ]
    assert (read.latest_question_at, read.turns[-1]) == (2, Turn("assistant", "It has shipped."))


def test_a_reference_answer_is_not_taken_for_the_agents():
    outcome = {"output": "No idea.", "data": {"messages": [ASKED, ANSWERED]}}
    assert said(outcome) == [("user", "Where is order 7?"), ("assistant", "No idea.")]
    assert len(said(outcome | {"model_calls": [{"model": "m"}]})) == 3


def test_a_crashed_run_has_no_answer_and_other_payloads_stay_whole():
    assert transcript_of({"status": "failure", "data": {"messages": [ASKED, ANSWERED]}}).answer is None
    assert said({"input": {"role": "admin", "id": 3}, "output": 0}) == [
        ("user", '{"role":"admin","id":3}'),
        ("assistant", "0"),
    ]


def test_payloads_of_any_shape_are_read():
    chance = random.Random(1)
    keys = [
        "role",
        "content",
        "parts",
        "type",
        "tool_calls",
        "function",
        "function_call",
        "name",
        "id",
        "messages",
        "choices",
        "message",
        "output",
    ]
    leaves = [None, 0, "", "user", "tool", "assistant", "text", "tool_use", "tool_result", '[{"a', [], ASKED]

    def value(depth):
        if not depth or chance.random() < 0.3:
            return chance.choice(leaves)
        if chance.random() < 0.4:
            return [value(depth - 1) for _ in range(chance.randrange(3))]
        return {"role": chance.choice(leaves)} | {key: value(depth - 1) for key in chance.sample(keys, 3)}

    for _ in range(1_500):
        steps = [{"name": "find", "args": value(2), "result": value(2)}]
        outcome = {"input": value(3), "output": value(3), "data": {"messages": value(3)}, "step_details": steps}
        read = transcript_of(outcome)
        assert all(isinstance(turn.text, str) for turn in read.turns)
        assert [use.step for use in read.tools if use.step is not None] == [0]
