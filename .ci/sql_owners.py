"""Checks that each folder's SQL names only the tables that .sql-owners.toml allows it."""

import re
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path

from scorestream.upkeep.lifecycle.declared import OWNED

ROOT = Path(__file__).parents[1]
OWNERS = {table.name: folder for folder, tables in OWNED.items() for table in tables}
# Python's own `scorestream.spans` and `scorestream.rewards` are followed by a dot or by `import`.
_NAMED = re.compile(
    r"(?P<write>(?:INSERT INTO|UPDATE|DELETE FROM|MERGE INTO|LOCK TABLE|TRUNCATE|COPY)\s+)?"
    r"scorestream\.(?P<table>\w+)\b(?!\.| import)"
    r"""|copy_in\(\s*"(?P<copied>\w+)\""""
)


def faults(sources: dict[str, str], config: dict) -> Iterator[str]:
    """`sources` has the text of each file, by its path within the package."""
    exceptions = [(one["files"], table) for one in config["exceptions"] if one["reason"] for table in one["tables"]]
    used = set()
    for path, text in sources.items():
        folder = path.partition("/")[0]
        for found in _NAMED.finditer(text):
            table = found["table"] or found["copied"]
            owner = OWNERS.get(table, folder)
            place = f"{path}:{text.count(chr(10), 0, found.start()) + 1}"
            if owner == folder:
                continue
            if found["write"] or found["copied"]:
                yield f"{place}: only {owner}/ may write {table}: call a function of that folder."
            elif excused := {one for one in exceptions if path.startswith(one[0]) and one[1] == table}:
                used |= excused
            elif owner not in config["reads"].get(folder, ()):
                yield f"{place}: {folder}/ may not read {table}: ask {owner}/, read a view, or see .sql-owners.toml."
    for files, table in exceptions:
        if (files, table) not in used:
            yield f".sql-owners.toml: {files} no longer names {table}, so delete that exception."


def main() -> int:
    package = ROOT / "streams" / "scorestream"
    files = (file for pattern in ("*.py", "*.sql") for file in package.rglob(pattern) if "migrations" not in file.parts)
    sources = {file.relative_to(package).as_posix(): file.read_text(encoding="utf-8") for file in sorted(files)}
    found = list(faults(sources, tomllib.loads((ROOT / ".sql-owners.toml").read_text(encoding="utf-8"))))
    print("\n".join(found) or "Each folder's SQL names only the tables that it may.")
    return bool(found)


if __name__ == "__main__":
    sys.exit(main())
