"""A file of tasks, as JSON Lines, JSON or CSV."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from scorestream.files.cells import Cells
from scorestream.files.csv_rows import Header, table_rows
from scorestream.files.reading import rows_in
from scorestream.files.rows import Pieces, Refusal, Row
from scorestream.files.spelling import Spelling
from scorestream.reports.exports.formats import unguarded
from scorestream.spans.values import as_dict, parsed
from scorestream_client.errors import InvalidEvent, ScorestreamError
from scorestream_client.json_bytes import canonical, digest
from scorestream_client.training.completions import as_id
from scorestream_client.training.rollouts import fill
from scorestream_client.trimming import as_payload
from scorestream_schemas import limits
from scorestream_schemas.spelling import field_meant, squashed

MOST_TASKS = 10_000
_FAULTS_NAMED = 5
_READ_BY_JUDGES = frozenset(("expected", "criteria", "contexts"))
_IN_DATA = re.compile(r"data\.(.+)", re.IGNORECASE | re.DOTALL)
_NOT_UTF_8 = re.compile("[\udc80-\udcff]")


class Task(NamedTuple):
    task_id: str
    input: Any
    agent: str | None = None
    task_type: str | None = None
    data: Any = None
    trace_urn: str | None = None
    """The trace that it came from."""

    @property
    def digest(self) -> str:
        """Changes with what is asked or expected. Other columns, such as notes, may be edited between two runs."""
        return input_key([input_key(self.input), [as_dict(self.data).get(key) for key in sorted(_READ_BY_JUDGES)]])

    @property
    def outcome_fields(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if value is not None and name != "trace_urn"}


_FIELDS = frozenset(Task._fields)
_HEADER = Header(
    is_header=lambda cells: "input" in map(squashed, cells),
    missing="an input column",
    advice="name the column that holds each task's question `input`",
    fields=dict.fromkeys(Task._fields, False),
)


def input_key(asked: Any) -> str:
    """Is the same for inputs that differ only in outer spaces, or in how accents, lines or JSON are written."""
    if isinstance(asked, str):
        asked = parsed(unicodedata.normalize("NFC", asked).strip().replace("\r\n", "\n"))
    return digest(canonical(asked))[:12]


def read_tasks(path: Path) -> list[Task]:
    """Raises ScorestreamError for any faulty row, since a task that is left out in silence could hide a regression."""
    tasks: dict[str, Task] = {}
    faults: list[Refusal] = []
    try:
        with path.open("rb") as stream:
            for row in rows_in(stream, path.name, _csv_rows, "experiment /dev/stdin"):
                try:
                    if isinstance(row, Refusal):
                        faults.append(row)
                    elif tasks.setdefault((task := _task_of(row.fields)).task_id, task)[:-1] != task[:-1]:
                        _refuse_clash(tasks[task.task_id], task)
                except InvalidEvent as error:
                    faults.append(Refusal(row.line, str(error), row.item))
                if len(faults) == _FAULTS_NAMED:
                    break
                if len(tasks) > MOST_TASKS:
                    raise ScorestreamError(f"{path} has over {MOST_TASKS:,} tasks: split it.")
    except OSError as error:
        raise ScorestreamError(f"Cannot read {path}: {error.strerror}.") from None
    if faults:
        raise ScorestreamError(f"Mend {path}: {'; '.join(map(str, faults))}.")
    return list(tasks.values())


def _refuse_clash(first: Task, second: Task) -> None:
    if input_key(first.input) != input_key(second.input):
        raise InvalidEvent(f"task_id: {second.task_id!r} is also that of an earlier row, which has another input")
    if first[2:-1] != second[2:-1]:
        raise InvalidEvent(
            "input: an earlier row has it too, with another agent, task_type or data: give each its own task_id"
        )


def _csv_rows(pieces: Pieces) -> Iterator[Row | Refusal]:
    return table_rows(pieces, _HEADER, Spelling(), _csv_row)


def _csv_row(line: int, cells: dict[str, str], reader: Cells) -> Row:
    """A column that is no field is a key of `data`, and is read as that is."""
    read = {name: reader.read(name if name in _FIELDS else "data", unguarded(cell)) for name, cell in cells.items()}
    return Row(line, read)


def _task_of(sent: Mapping[str, Any]) -> Task:
    """Raises InvalidEvent."""
    if _NOT_UTF_8.search(_text_of(sent)):
        raise InvalidEvent("message: holds text that is not UTF-8: save the file as UTF-8")
    fields, more = dict[str, Any](), dict[str, Any]()
    for name, value in sent.items():
        if value is None:
            continue
        if field := field_meant(name.strip(), _FIELDS):
            fields[field] = as_payload(value)
        else:
            key = inner[1] if (inner := _IN_DATA.fullmatch(name)) else name
            more[field_meant(key, _READ_BY_JUDGES) or key] = as_payload(value)
    asked = fields.get("input")
    if asked in (None, [], {}) or (isinstance(asked, str) and not asked.strip()):
        raise InvalidEvent("input: is required")
    if more and not isinstance(fields.setdefault("data", {}), dict):
        raise InvalidEvent(f"data: must be an object, to hold {min(more)!r} too")
    if more:
        fields["data"] |= more
    named = {
        name: as_id(fields[name]) for name in ("task_id", "agent", "task_type") if fields.get(name) not in (None, "")
    }
    task = Task(
        **{"task_id": input_key(asked), "input": asked, **named},
        data=fields.get("data"),
        trace_urn=fields.get("trace_urn"),
    )
    if fill([task.outcome_fields], {})[0].left_out:
        raise InvalidEvent(f"message: is larger than {limits.MESSAGE_BYTES:,} bytes")
    return task


def _text_of(value: Any) -> str:
    """Every string in a value, joined."""
    texts, left = [], [value]
    while left:
        if isinstance(one := left.pop(), str):
            texts.append(one)
        elif isinstance(one, dict | list):
            left += [*one, *one.values()] if isinstance(one, dict) else one
    return "".join(texts)
