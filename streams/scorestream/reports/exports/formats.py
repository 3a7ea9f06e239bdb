"""Rows written as JSON Lines, CSV or Parquet, a few at a time."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from io import TextIOWrapper
from typing import Any, BinaryIO

import orjson

from scorestream.reports.exports.kinds import Columns
from scorestream_client.errors import ScorestreamError
from scorestream_client.json_bytes import dumps
from scorestream_client.trimming import size
from scorestream_schemas import RewardReason

Row = dict[str, Any]
Writer = Callable[[BinaryIO, Columns, Iterable[Row]], None]

# Where a spreadsheet could see a formula start. One that splits on semicolons or tabs starts cells inside ours.
_FORMULA = re.compile(r"""(^|[;\t\r\n])(?=[\s"]*[-=+@\uff0d\uff1d\uff0b\uff20])""")
_GUARDED = re.compile(_FORMULA.pattern.replace(")(?=", ")'(?="))
_ROW_GROUP_BYTES = 8_000_000
_BATCH_BYTES = 1_000_000
_JSON_DEPTHS = {"json": 0, "json_list": 1, "json_lists": 2}


def write_jsonl(file: BinaryIO, columns: Columns, rows: Iterable[Row]) -> None:
    for row in rows:
        wanted = {name: row[name] for name in columns}
        file.write(dumps(wanted, option=orjson.OPT_UTC_Z | orjson.OPT_APPEND_NEWLINE))


def write_csv(file: BinaryIO, columns: Columns, rows: Iterable[Row]) -> None:
    # Excel reads a CSV as UTF-8 only if it starts with a byte-order mark.
    text = TextIOWrapper(file, encoding="utf-8-sig", newline="")
    writer = csv.writer(text)
    writer.writerow(columns)
    writer.writerows([_cell(row[name]) for name in columns] for row in rows)
    text.detach()


def _cell(value: object) -> object:
    if isinstance(value, dict | list):
        value = dumps(value).decode()
    if isinstance(value, str):
        return _FORMULA.sub(r"\1'", value) if _FORMULA.search(value) else value
    if isinstance(value, datetime):
        return value.isoformat(timespec="microseconds").replace("+00:00", "Z")
    return str(value).lower() if isinstance(value, bool) else value


def unguarded(cell: str) -> str:
    """The text of a cell that `write_csv` has kept from being a formula."""
    return _GUARDED.sub(r"\1", cell)


def write_parquet(file: BinaryIO, columns: Columns, rows: Iterable[Row]) -> None:
    try:
        import pyarrow as pa
        from pyarrow.parquet import ParquetWriter
    except ImportError:
        raise ScorestreamError("Parquet needs pyarrow: run `pip install pyarrow`, or write .jsonl.") from None

    pa.set_memory_pool(pa.system_memory_pool())  # Arrow's own pool holds on to what is freed.
    messages = pa.list_(pa.struct([("role", pa.string()), ("content", pa.string())]))
    types = {
        "text": pa.string(),
        "number": pa.float64(),
        "count": pa.int64(),
        "flag": pa.bool_(),
        "time": pa.timestamp("us", tz="UTC"),
        "texts": pa.list_(pa.string()),
        "numbers": pa.list_(pa.float64()),
        "messages": messages,
        "conversations": pa.list_(messages),
        "reasons": pa.list_(pa.struct([(name, pa.string()) for name in RewardReason.model_fields])),
    }

    def schema_with(json: Any) -> Any:
        nested = {"json": json, "json_list": pa.list_(json), "json_lists": pa.list_(pa.list_(json))}
        return pa.schema([(name, (types | nested)[kind]) for name, kind in columns.items()])

    # Arrow builds nested JSON values only as strings, which are then cast.
    schema, as_strings = schema_with(pa.json_()), schema_with(pa.string())
    depths = {name: _JSON_DEPTHS[kind] for name, kind in columns.items() if kind in _JSON_DEPTHS}
    rows = (row | {name: _json_text(row[name], depth) for name, depth in depths.items()} for row in rows)
    batches = (pa.RecordBatch.from_pylist(some, as_strings).cast(schema) for some in _filled(rows, size, _BATCH_BYTES))
    with ParquetWriter(file, schema) as writer:
        for group in _filled(batches, lambda batch: batch.nbytes, _ROW_GROUP_BYTES):
            writer.write_table(pa.Table.from_batches(group))


def _json_text(value: Any, depth: int) -> Any:
    """The values that lie inside `depth` levels of lists, each as JSON text."""
    if value is None:
        return None
    return [_json_text(item, depth - 1) for item in value] if depth else dumps(value).decode()


def _filled(items: Iterable[Any], size_of: Callable[[Any], int], limit_bytes: int) -> Iterator[list[Any]]:
    """Lists cut by size, since one row may be a thousand times another. Each is emptied when the next is asked for."""
    some, size_bytes = [], 0
    for item in items:
        some.append(item)
        size_bytes += size_of(item)
        if size_bytes >= limit_bytes:
            yield some
            some.clear()
            size_bytes = 0
    if some:
        yield some


WRITERS: dict[str, Writer] = {".jsonl": write_jsonl, ".parquet": write_parquet, ".csv": write_csv}
