"""One export, from one snapshot to a file that is written whole or not at all."""

import os
import secrets
import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from scorestream.postgres.connection import Connection, Row
from scorestream.postgres.database import snapshot
from scorestream.reports.exports.formats import WRITERS
from scorestream.reports.exports.kinds import MIN_SCORE, NOISE, Form, columns_of
from scorestream.reports.exports.loading import WATCHERS
from scorestream.reports.exports.preferences import Chooser
from scorestream.reports.exports.selection import ExportQuery, rules_by_version, streamed
from scorestream.scores.store.transactions import current
from scorestream_client.errors import ScorestreamError

_REPORT_EVERY_ROWS = 1_000

OnRows = Callable[[str, int], None]
"""Is called with the activity and the number of rows read so far."""


@dataclass
class Written:
    rows: int = 0
    form: Form | None = None
    labels: Counter[bool] = field(default_factory=Counter)
    waiting_groups: int = 0
    """How many written groups have a member whose reward or evaluation is still to come."""
    left_out: Counter[str] = field(default_factory=Counter)
    doubted: set[str] = field(default_factory=set)
    """The columns that `datasets` may not load from this format."""


def export(connection: Connection, tenant_id: str | None, query: ExportQuery, path: Path, report: OnRows) -> Written:
    """Blocks. A kind with payloads is first scanned for its layout. Raises ScorestreamError."""
    written, layout, suffix = Written(), None, path.suffix.lower()
    kind, min_score = query.kind, MIN_SCORE if query.min_score is None else query.min_score
    with replacing(path) as file, snapshot(connection):
        margin, horizons = NOISE if query.margin is None else query.margin, current(connection).horizons
        chooser = Chooser(kind, rules_by_version(connection), min_score, margin, written.left_out, horizons)
        if kind.has_payloads:
            with streamed(connection, tenant_id, query) as rows:
                layout = chooser.layout(_reported(rows, "Looking at", report), query.form)
        columns = columns_of(kind, layout)
        with streamed(connection, tenant_id, query) as rows:
            rows = _reported(rows, "Exporting", report)
            if layout is not None:
                rows, written.form = chooser.rows(rows, layout.form), layout.form
            if suffix in WATCHERS:
                rows = WATCHERS[suffix](rows, columns, file.tell, written.doubted)
            WRITERS[suffix](file, columns, _counted(rows, written))
    return written


def _reported(rows: Iterable[Row], doing: str, report: OnRows) -> Iterator[Row]:
    for done, row in enumerate(rows):
        if done % _REPORT_EVERY_ROWS == 0:
            report(doing, done)
        yield row


def _counted(rows: Iterable[Row], written: Written) -> Iterator[Row]:
    for row in rows:
        written.rows += 1
        written.waiting_groups += row.get("waiting", False)
        if "label" in row:
            written.labels[row["label"]] += 1
        yield row


@contextmanager
def replacing(path: Path, option: str = "--out") -> Iterator[BinaryIO]:
    """A file beside `path` that takes its place, and its permissions, once it is whole and on disk."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".scorestream-{secrets.token_hex(6)}.part")
    try:
        if target.exists() and not target.is_file():
            raise ScorestreamError(f"{path} is not a plain file: give {option} a file's name.")
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise ScorestreamError(f"Cannot write {path} ({error.strerror or error}): choose another {option}.") from None
    finally:
        with suppress(OSError):
            draft.unlink()
