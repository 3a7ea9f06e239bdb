"""`export tasks`: writing a file of tasks, or adding to one."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from scorestream.experiments.tasks import MOST_TASKS, Task, input_key, read_tasks
from scorestream.postgres.connection import Connection, Row
from scorestream.postgres.database import snapshot
from scorestream.reports.exports.export import replacing
from scorestream.reports.exports.formats import WRITERS
from scorestream.reports.exports.kinds import Kind, columns_of
from scorestream.reports.exports.selection import ExportQuery
from scorestream.reports.exports.tasks import task_rows
from scorestream.runs.report import find_run
from scorestream_client.errors import ScorestreamError
from scorestream_client.trimming import cut_text

_ID_START_BYTES = 200


class Exported(NamedTuple):
    rows: int
    """The tasks that are new in the file."""
    kept: int
    left_out: Counter[str]


def export_tasks(
    connection: Connection, tenant_id: str | None, query: ExportQuery, path: Path, append: bool
) -> Exported:
    """The file is written whole or not at all. Raises ScorestreamError.

    `worst` counts the tasks that the file has already, so a command that is repeated adds nothing.
    """
    kept, left_out = read_tasks(path) if append and path.exists() else [], Counter[str]()
    with snapshot(connection):
        task_ids = None
        if query.solved and query.run:
            by_kind, _ = find_run(connection, tenant_id, query.run).tasks()
            task_ids = [task["task_id"] for task in by_kind[query.solved]]
        with closing(task_rows(connection, tenant_id, query, task_ids, left_out)) as rows:
            new = list(_new_tasks(islice(_distinct(rows, left_out, task_ids is not None), query.worst), kept, left_out))
    suffix = path.suffix.lower()
    with replacing(path) as file:
        # Lines of JSON stay as they were written. A table is written anew, since its columns may not be ours.
        old = path.read_bytes() if kept and suffix == ".jsonl" else b""
        has_lines = old.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"{") and old.rstrip().endswith(b"}")
        if has_lines:
            file.write(old if old.endswith(b"\n") else old + b"\n")
        tasks = new if has_lines else kept + new
        WRITERS[suffix](file, columns_of(Kind.TASKS, None), (task._asdict() for task in tasks))
    return Exported(len(new), len(kept), left_out)


def _distinct(rows: Iterable[Row], left_out: Counter[str], once_for_an_id: bool) -> Iterator[tuple[str, Row]]:
    """The first row with each input, after its key."""
    keys, task_ids = set(), set()
    for row in rows:
        if (key := input_key(row["input"])) in keys or (once_for_an_id and row["task_id"] in task_ids):
            left_out["repeated"] += 1
        else:
            keys.add(key)
            task_ids.add(row["task_id"])
            yield key, row


def _new_tasks(rows: Iterable[tuple[str, Row]], kept: list[Task], left_out: Counter[str]) -> Iterator[Task]:
    """A task keeps its trace's `task_id`, unless another input has that."""
    keys, task_ids = {input_key(task.input) for task in kept}, {task.task_id for task in kept}
    for key, row in rows:
        if key in keys:
            left_out["in_file"] += 1
            continue
        task_id = row["task_id"] or key
        while task_id in task_ids:
            task_id = f"{cut_text(task_id, _ID_START_BYTES)}-{input_key([key, task_id])}"
        task_ids.add(task_id)
        if len(task_ids) > MOST_TASKS:
            raise ScorestreamError(f"A file holds up to {MOST_TASKS:,} tasks: narrow the filters, or give --worst.")
        yield Task(**row | {"task_id": task_id})
