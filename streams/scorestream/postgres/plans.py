"""Finding rows by key, whatever the statistics say.

After a mass deletion, statistics say that a table is empty however it has grown since. Reading all of it for each row
of a batch then looks cheapest. No cost setting changes that, so the planner is left no way to read a table whole:

- `BY_KEY` turns off sequential scans, index-only scans, and the joins that read both of their sides whole.
- The planner would still read a whole index for its order, if a join compares its first column with `=`. So `keyed`
  turns `t.id = w.id` into `t.id = ANY(ARRAY[w.id])`, which means the same and which only a look-up can serve.

So a batch's statement is a plain join that compares the key's columns in the index's order. What is left is a partial
index, which the planner may read whole if the statement implies its condition. tests/postgres/test_plans.py finds such
statements. To keep the planner from that index, write the condition as `(...) IS true`. To look rows up in it, use a
subquery with OFFSET 0, which is planned apart, for one row of the batch.
"""

import re
from functools import lru_cache

BY_KEY = {
    **dict.fromkeys(("enable_seqscan", "enable_indexonlyscan", "enable_hashjoin", "enable_mergejoin"), "off"),
    "enable_bitmapscan": "off",  # It would read all of a queue's due rows to find the first few.
    **dict.fromkeys(("enable_indexscan", "enable_tidscan", "enable_nestloop"), "on"),
    # Of two indexes that seem as good, the one that fewer entries must be read from wins, however small the other is.
    **dict.fromkeys(("random_page_cost", "seq_page_cost", "cpu_operator_cost"), "0"),
    "max_parallel_workers_per_gather": "0",
}
WITH_GIN = {"enable_bitmapscan": "on"}
"""For a transaction that searches inside arrays or JSON, since only a bitmap scan can use such an index."""

_COMMENT_OR_TEXT = re.compile(r"--[^\n]*|'[^']*'")
_INNERMOST_BRACKETS = re.compile(r"\([^()]*\)")
_TABLE_ALIAS = re.compile(r"\bscorestream\.\w+\s+(?:AS\s+)?(\w+)")
_EQUAL_COLUMNS = re.compile(
    r"""\b(?:ON|WHERE|AND)\s+
        (?P<left>(?:(?P<left_alias>\w+)\.)?[\w"]+)\ =\ (?P<right>(?P<right_alias>[a-z_]\w*)\.[\w"]+)
        (?:\s+AND\ (?P<negated>NOT\ )?(?P<flag>(?P=left_alias)\.\w+))?
        (?=\s*(?:[),;]|(?:AND|OR|WHERE|JOIN|LEFT|CROSS|GROUP|ORDER|LIMIT|OFFSET|FOR|UNION|RETURNING|ON)\b))""",
    re.VERBOSE,
)
_PLANNED_APART = re.compile(r"\b(?:LIMIT|OFFSET|min|max)\b")


@lru_cache(maxsize=1_024)
def keyed(statement: bytes) -> bytes:
    """The statement with each join's `column = alias.column` as a look-up of the column that is a table's."""
    text = statement.decode()
    rest = f"({_COMMENT_OR_TEXT.sub(_blank, text)})"
    tables = set(_TABLE_ALIAS.findall(rest))
    changes = []
    # Each pair of brackets is read without those inside it, which have been blanked, so positions stay the same.
    while brackets := _INNERMOST_BRACKETS.search(rest):
        ended = 0
        for found in _EQUAL_COLUMNS.finditer(rest, *brackets.span()):
            if _is_a_join(brackets[0], found["right_alias"]):
                is_first = not (found[0].startswith("AND") and rest[ended : found.start()].isspace())
                changes.append((found.start("left") - 1, found.end() - 1, _look_up(found, tables, is_first)))
                ended = found.end()
        rest = rest[: brackets.start()] + _blank(brackets) + rest[brackets.end() :]
    for start, end, look_up in sorted(changes, reverse=True):
        text = text[:start] + look_up + text[end:]
    return text.encode()


def _look_up(found: re.Match[str], tables: set[str], is_first: bool) -> str:
    """Only a key's first column gets `= ANY`, since the planner may leave later ones out of the look-up.

    A flag that follows, as in `AND NOT t.outside`, may be in the key too, and by itself would allow reading all of the
    index. So it is compared with a constant that the planner takes for a value of the batch's row.
    """
    column, value = found["left"], found["right"]
    if found["left_alias"] and found["left_alias"] not in tables and found["right_alias"] in tables:
        column, value = value, column
    look_up = f"{column} = ANY(ARRAY[{value}])" if is_first else f"{column} = {value}"
    if found["flag"]:
        look_up += f" AND {found['flag']} = (num_nulls({value}) {'<' if found['negated'] else '>='} 0)"
    return look_up


def _is_a_join(query: str, alias: str) -> bool:
    """To a subquery that is planned apart, an outer column is a constant. There `=` lets an index give the order."""
    return not _PLANNED_APART.search(query) or bool(re.search(rf"\b{alias}\b(?!\.)", query))


def _blank(found: re.Match[str]) -> str:
    """A comment becomes spaces. Anything else becomes a mark that still parts the words around it."""
    return (" " if found[0].startswith("--") else "~") * len(found[0])
