"""TRL's arguments become outcomes."""

from itertools import count
from types import SimpleNamespace

import numpy
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scorestream import ExecutionOutcome, InvalidEvent
from scorestream_client.publishing.encoding import encode
from scorestream_client.training.completions import outcomes_of


def outcomes(prompts, completions, **keywords):
    numbers = count()
    return outcomes_of(prompts, completions, keywords, lambda _: f"g{next(numbers)}")


def test_only_the_datasets_columns_go_in_data():
    [outcome] = outcomes(
        ["2+2?"],
        ["4"],
        answer=[4],
        image=[object],
        completion_ids=[[7, 8]],
        environments=[object()],
        trainer_state=SimpleNamespace(global_step=0),
        log_metric=print,
        log_extra=print,
    )
    assert outcome["data"] == {"answer": 4, "image": "<class 'object'>"}
    assert (outcome["policy_version"], outcome["output_tokens"], outcome["steps"]) == ("0", 2, None)


def test_each_run_of_equal_prompts_of_one_task_is_a_group():
    found = outcomes(list("aabaaa"), list("123456"), task_id=[1, 1, 2, 1, 1, 3])
    assert [outcome["group_id"] for outcome in found] == ["g0", "g0", "g1", "g2", "g2", "g3"]


class Picture:
    """It has what a Pillow image has, with a text that holds its memory address."""

    mode, size = "L", (1, 1)

    def __init__(self, pixel):
        self.tobytes = lambda: bytes([pixel])


@pytest.mark.parametrize(
    ("column", "make"),
    [
        ("image", Picture),
        ("photos", lambda pixel: [Picture(pixel)]),
        ("images", lambda pixel: [f"{pixel}.png"]),
        ("image", lambda pixel: {"bytes": bytes([255, pixel]), "path": None}),
        ("frame", lambda pixel: numpy.full((2, 2), pixel)),
    ],
)
def test_one_question_with_two_pictures_is_two_groups(column, make):
    found = outcomes(["What is it?"] * 4, list("abcd"), **{column: [make(pixel) for pixel in (1, 1, 2, 2)]})
    assert [outcome["group_id"] for outcome in found] == ["g0", "g0", "g1", "g1"]


def test_copies_of_a_picture_inside_a_prompt_are_one_group_with_one_input():
    prompts = [[{"role": "user", "content": [{"type": "image", "image": Picture(pixel)}]}] for pixel in (1, 1, 2, 2)]
    found = outcomes(prompts, list("abcd"))
    assert [outcome["group_id"] for outcome in found] == ["g0", "g0", "g1", "g1"]
    assert found[0]["input"] == found[1]["input"] != found[2]["input"]


def test_columns_named_as_fields_fill_them_where_they_fit():
    fit, unfit = outcomes(["a", "b"], ["", ""], task_id=[0, None], expected_steps=[["x"], 5], tools=['[{"a":1}]', "no"])
    assert (fit["task_id"], fit["expected_steps"], fit["tools"]) == ("0", ["x"], [{"a": 1}])
    assert (unfit["task_id"], unfit["expected_steps"], unfit["tools"]) == (None, None, None)


@pytest.mark.parametrize(
    ("prompts", "keywords", "name"), [(["a"], {}, "prompts"), ("ab", {}, "prompts"), (["a", "b"], {"x": [1]}, "x")]
)
def test_a_list_of_another_length_is_refused_by_name(prompts, keywords, name):
    with pytest.raises(InvalidEvent, match=f"^{name}: "):
        outcomes(prompts, ["1", "2"], **keywords)


ODD = st.one_of(st.none(), st.floats(), st.text(), st.just("é\0" * 600), st.lists(st.integers(), max_size=1))
FUNCTION = ODD | st.fixed_dictionaries({}, optional={"name": ODD, "arguments": ODD})


@given(st.lists(FUNCTION | st.fixed_dictionaries({"function": FUNCTION}), max_size=4))
def test_any_tool_call_that_a_policy_writes_is_one_step_of_a_valid_outcome(calls):
    [outcome] = outcomes(["a"], [[{"role": "assistant", "tool_calls": calls}, {"role": "tool", "content": "1"}]])
    event = encode(ExecutionOutcome, outcome | {"trace_urn": "t", "status": "unknown"}).event
    assert len(event.steps) == len(calls)


def test_an_environments_final_state_is_its_public_plain_data_without_keys():
    environment = SimpleNamespace(board=[1, 2], won=None, client=object(), ids=[count()], api_key="sk-1", _seed=7)
    assert outcomes(["p"], ["c"], environments=[environment])[0]["data"] == {
        "final_state": {"board": [1, 2], "won": None}
    }
