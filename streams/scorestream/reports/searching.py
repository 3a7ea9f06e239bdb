"""Finding words in any letter case, whatever the database's locale."""

import re
from collections.abc import Callable
from itertools import groupby

_ESCAPED_IN_JSON = re.compile(r'["\\\x00-\x1f]')
_TELLING_LETTERS = 3


def pattern_of(word: str) -> str:
    """A Postgres regular expression for the word in any case."""
    return "".join("[" + "".join(f"\\U{ord(each):08x}" for each in _cases(letter)) + "]" for letter in word)


def says(text: str, bind: Callable[[object], str]) -> str:
    """The condition that the input, output and error of the standing outcome `o` hold each word between them.

    No index serves it, since one would slow every write. Parsing a body is the slow part, so the function `says` first
    looks in the body's raw text: for a piece of each word in lower case, or more slowly for a pattern.
    """
    words = list(dict.fromkeys(text.split()))
    pieces, raw_patterns = [], []
    for word in words:
        part = max(_ESCAPED_IN_JSON.split(word), key=len)
        runs = ("".join(run) for is_plain, run in groupby(part, _folds_as_ascii) if is_plain)
        piece = max(runs, key=len, default="")
        if len(piece) >= min(_TELLING_LETTERS, len(part)):
            pieces.append(piece.encode().lower().decode())
        else:
            raw_patterns.append(pattern_of(part))
    arrays = (f"{bind(each)}::text[]" for each in (pieces, raw_patterns, list(map(pattern_of, words))))
    return f"scorestream.says(o.body, {', '.join(arrays)})"


def _cases(letter: str) -> list[str]:
    return sorted({each for each in (letter, letter.lower(), letter.upper(), letter.upper().lower()) if len(each) == 1})


def _folds_as_ascii(letter: str) -> bool:
    """Whether lowering only A to Z, which is quick, brings all its cases to one."""
    return letter.isascii() or len(_cases(letter)) == 1
