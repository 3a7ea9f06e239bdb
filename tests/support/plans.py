"""Every statement that changes or feeds scores, and how its plan reads each table."""

import re
from importlib import import_module
from itertools import count
from pathlib import Path
from typing import NamedTuple

import scorestream
from scorestream.outcomes.store import retries
from scorestream.postgres.lifecycle import DELETE, Edit
from scorestream.postgres.plans import WITH_GIN
from scorestream.upkeep.lifecycle import forgetting
from scorestream.upkeep.lifecycle.declared import TABLES
from scorestream.upkeep.retention import finding, parts

_ROOT = Path(scorestream.__file__).parent
_ONLY_READ = ("reports", "review", "web", "alerts")
"""The folders whose statements sum or search many rows, by the statistics."""
_IS_PLANNED = re.compile(rb"(\s*--.*\n)*\s*(SELECT|WITH|INSERT|UPDATE|DELETE)\b")
_FILLERS = {"text": "n::text", "bytea": "n::text::bytea", "boolean": "false", "timestamp with time zone": "now()"}
_FILLERS |= dict.fromkeys(("ARRAY", "json", "jsonb"), "'{}'")
# A tenant may have most of a table's rows, so `tenant_id` alone is no key.
_KEYS = b"""SELECT relname,
                   coalesce(nullif(pg_get_indexdef(oid, 1, false), 'tenant_id'), pg_get_indexdef(oid, 2, false))
            FROM pg_class WHERE relkind = 'i'"""


def all_statements():
    """Each statement by its name: those of the .sql files, and those that are put together from parts."""
    found = {}
    for file in sorted(_ROOT.rglob("*.sql")):
        path = file.relative_to(_ROOT).with_suffix("")
        if path.parts[0] not in _ONLY_READ and file.with_suffix(".py").exists():
            names = set(re.findall(r"^-- name: (\w+)", file.read_text(), re.MULTILINE))
            for value in vars(import_module(".".join(("scorestream", *path.parts)))).values():
                found |= {f"{path}:{name}": text for name, text in _named(value, names)}
    found = {name: text for name, text in found.items() if not name.startswith("outcomes/store/retries:")}
    for start in ("near", "these"):
        for ends in (("inferred", "update"), ("named_by_siblings",)):
            found[f"retries:{start} {ends[-1]}"] = b"".join(retries._SQL[name] for name in (start, *ends))
    found |= {f"{part.name}:{name}": finding.sql_of(part)[name] for part in parts.PARTS for name in ("oldest", "page")}
    for table in TABLES:
        found |= {f"{table.name}:{name}": text for name, text in _declared(table)}
    return {name: text for name, text in found.items() if _IS_PLANNED.match(text) and b";" not in _bare(text)}


def _named(value, names):
    """The statements in what `statements` returned, or in a dict of those."""
    for key, held in value.items() if isinstance(value, dict) else ():
        if isinstance(held, bytes) and key in names:
            yield key, held
        elif isinstance(held, dict) and held.keys() == names:
            yield from ((f"{name} {key}", text) for name, text in held.items())


def _declared(table):
    of_traces = {"erased_text": table.erased_text, "trace": table.trace and DELETE, **table.follows}
    yield from ((name, forgetting._of_traces(table, edit).encode()) for name, edit in of_traces.items() if edit)
    for name, edit in {"actor": table.actor and Edit(table.actor), "mentions": table.mentions}.items():
        if edit:
            yield name, forgetting._change_some(table, edit)
    if table.trace_of_actor:
        yield "trace_of_actor", forgetting._some(table, table.trace_of_actor, "trace_urn").encode()
    for expiry in (table.strays, table.expired_text):
        if expiry and not expiry.instead:
            yield f"expire {expiry.name}", parts.expiring(table, expiry)


def _bare(statement):
    return re.sub(rb"--.*", b"", statement)


def takes_a_batch(statement):
    return bool(re.search(rb"(unnest|recordset)\((NULL::[\w.]+, )?%", statement))


def fill(site, tables, rows):
    """Add rows that have only the columns that need a value, which leaves most partial indexes empty and so cheap."""
    needed = site.sql(
        """SELECT table_name, column_name, data_type FROM information_schema.columns
           WHERE table_schema = 'scorestream' AND is_nullable = 'NO'
             AND column_default IS NULL AND is_identity = 'NO'"""
    )
    checks = site.sql("SELECT conrelid::regclass AS name, conname FROM pg_constraint WHERE contype IN ('c', 'f')")
    inserts = [f"ALTER TABLE {row['name']} DROP CONSTRAINT {row['conname']}" for row in checks if row["name"] in tables]
    for table in tables:
        columns = {row["column_name"]: row["data_type"] for row in needed if row["table_name"] == table}
        names = ", ".join(f'"{name}"' for name in columns)
        values = ", ".join(_FILLERS.get(kind, "n") for kind in columns.values())
        numbers = f"generate_series({rows.start}, {rows.stop - 1})"
        inserts.append(f"INSERT INTO {table} ({names}) SELECT {values} FROM {numbers} n")
    site.sql(";".join(inserts))


class Read(NamedTuple):
    table: str
    index: str | None
    stops_early: bool
    """Whether a LIMIT ends it."""
    is_whole: bool
    is_whole_in_a_loop: bool


class Plans:
    """It asks for the plan that is cached for any values, so it needs none."""

    def __init__(self, connection):
        self._connection = connection
        self._keys = dict(connection.execute(_KEYS).fetchall())
        connection.rely_on({"plan_cache_mode": "force_generic_plan"})

    def reads(self, statement):
        numbers, unnamed = {}, count()

        def numbered(found):
            return "%" if found[0] == b"%%" else f"${numbers.setdefault(found[1] or next(unnamed), len(numbers) + 1)}"

        text = re.sub(rb"%%|%(\([\w.]+\))?[sbt]", lambda found: numbered(found).encode(), _bare(statement))
        values = f"({', '.join(['NULL'] * len(numbers))})" if numbers else ""
        with self._connection.transaction(force_rollback=True):
            self._connection.rely_on(WITH_GIN if re.search(rb" (@>|\?\|?) ", text) else {})
            self._connection.execute(b"PREPARE tried AS " + text)
            [explained] = self._connection.value(f"EXPLAIN (FORMAT JSON) EXECUTE tried{values}".encode())
            self._connection.execute(b"DEALLOCATE tried")
        return set(self._walk(explained["Plan"]))

    def _walk(self, node, is_repeated=False, stops_early=False, table=None):
        kind, table, index = node["Node Type"], node.get("Relation Name", table), node.get("Index Name")
        if kind == "Seq Scan" or index:
            has_key = bool(index) and self._has_key(index, node.get("Index Cond", ""))
            is_whole = not has_key and not (index and stops_early and "Filter" not in node)
            yield Read(table, index, stops_early, is_whole, is_whole and is_repeated)
        for child in node.get("Plans", ()):
            role = child["Parent Relationship"]
            in_loop = (kind == "Nested Loop" and (role == "Inner" or "Join Filter" in node)) or (
                role == "SubPlan" and f"hashed {child['Subplan Name']}" not in str(node)
            )
            is_limited = role == "Outer" and (kind == "Limit" or (stops_early and kind in ("LockRows", "Result")))
            yield from self._walk(child, role != "InitPlan" and (is_repeated or in_loop), is_limited, table)

    def _has_key(self, index, condition):
        word = re.findall(r"[a-z_]+", re.sub(r"::\w+", "", self._keys[index]))[-1]
        return bool(re.search(rf"""(?<![\w.]){word}\b""", condition))
