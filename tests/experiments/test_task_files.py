"""Files of tasks, as people write and save them."""

import pytest

from scorestream.experiments.answers import answered
from scorestream.experiments.tasks import read_tasks
from scorestream_client.errors import ScorestreamError

CLEAN = 'task_id,input,expected\n1,"Where, then?",Oslo\n2,Née?,4\n'


@pytest.fixture
def read(tmp_path):
    def read(content, name="tasks.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_tasks(tmp_path / name)

    return read


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "\ufeffOur tasks\r\n\r\nTask ID;INPUT;Expected;\r\n1;Where, then?;Oslo;\r\n;;;\r\n2;Née?;4;\r\n"),
        ("a.tsv", "data.expected\tinput\ttaskId\nOslo\tWhere, then?\t1\n4\tNée?\t2\n4\tNée?\t2"),
        ("a.csv", 'task_id,input,data\n1,"Where, then?",{\'expected\': \'Oslo\'}\n2,Née?,"{""expected"": ""4""}"\n'),
        (
            "a.jsonl",
            '{"task_id": 1, "Input": "Where, then?", "expected": "Oslo"}\n\n'
            '{"task_id": 2.0, "input": "Née?", "data": {"expected": "4"}, "agent": null}',
        ),
        (
            "a.json",
            '[{"task_id": "1", "input": "Where, then?", "expected": "Oslo"},\n'
            '{"task_id": "2", "input": "Née?", "expected": "4"}]',
        ),
    ],
)
def test_any_spelling_gives_the_same_tasks(read, name, content):
    assert read(content, name) == read(CLEAN)
    assert read(CLEAN)[0][:5] == ("1", "Where, then?", None, None, {"expected": "Oslo"})


def test_a_note_does_not_make_it_another_task(read):
    noted, plain, other = (read(f"input,expected,note\n{row}")[0].digest for row in ("a,b,c", "a,b", "a,c"))
    assert noted == plain != other


def test_a_task_without_an_id_is_known_by_its_input(read):
    first, second = read("input\nWhere?\nWhen, then?\nWhere? \n")
    assert (second.input, second.task_id) == ("When, then?", read('{"input": "When, then?"}', "a.jsonl")[0].task_id)
    assert first.task_id != second.task_id


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("question\nWhere?\n", "an input column"),
        ("task_id,input\n1,\n", "line 2: input: is required"),
        ("task_id,input\n1,a\n1,b\n", "line 3: task_id: '1' is also"),
        ("input,expected\na,1\na,2\n", "line 3: input: an earlier row has it too"),
        ("input\nNée?\n".encode("cp1252"), "line 2: message: holds text that is not UTF-8"),
        ('{"input": "a"}\n{"input": \n', "line 2: message: is not JSON"),
        pytest.param("input\n" + "a" * 1_100_000, "line 2: message: is larger", id="large"),
    ],
)
def test_a_faulty_row_stops_the_experiment(read, content, complaint):
    with pytest.raises(ScorestreamError, match=complaint):
        read(content)


@pytest.mark.parametrize(
    ("returned", "fields"),
    [
        ({"status": "shipped"}, {"output": {"status": "shipped"}}),
        ({"status": "success", "order": 7}, {"output": {"status": "success", "order": 7}}),
        ({"output": "a", "history": [1], "retry_of": "t"}, {"output": "a", "data": {"history": [1]}}),
        (0, {"output": 0}),
        ({"error": "No credit."}, {"status": "failure", "error": "No credit."}),
    ],
)
def test_an_object_is_an_outcome_only_if_it_looks_like_one(returned, fields):
    assert answered(returned) == fields
