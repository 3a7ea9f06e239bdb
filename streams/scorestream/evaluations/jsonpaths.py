"""Compiling RFC 9535 JSONPaths whose `match()` and `search()` take linear time.

Selectors run in the worker, on text that an agent wrote. Python's `re` backtracks while it holds the interpreter, so
one unlucky text could freeze scoring. pydantic-core's engine cannot backtrack. Its time also grows with the regex,
so that cannot come from the outcome.
"""

from functools import lru_cache
from typing import Any

import jsonpath
from jsonpath.filter import StringLiteral
from jsonpath.function_extensions import ExpressionType, FilterFunction
from jsonpath.token import Token
from pydantic_core import SchemaError, SchemaValidator, core_schema


@lru_cache(maxsize=64)
def _finder(pattern: str) -> SchemaValidator | None:
    """A validator of the texts in which the pattern is found, or None for a pattern that the engine refuses."""
    try:
        return SchemaValidator(core_schema.str_schema(pattern=pattern, regex_engine="rust-regex"))
    except SchemaError:
        return None


class _Regex(FilterFunction):
    arg_types = (ExpressionType.VALUE, ExpressionType.VALUE)
    return_type = ExpressionType.LOGICAL

    def __init__(self, frame: str) -> None:
        self._frame = frame

    def __call__(self, text: object, pattern: str) -> bool:
        finder = _finder(self._frame.format(pattern))
        return isinstance(text, str) and finder is not None and finder.isinstance_python(text)


class _Environment(jsonpath.JSONPathEnvironment):
    def setup_function_extensions(self) -> None:
        super().setup_function_extensions()
        self.function_extensions |= {"match": _Regex(r"\A(?:{})\z"), "search": _Regex("{}")}

    def validate_function_extension_signature(self, token: Token, args: list[Any]) -> list[Any]:
        args = super().validate_function_extension_signature(token, args)
        if token.value not in ("match", "search"):
            return args
        if not isinstance(args[1], StringLiteral):
            raise jsonpath.JSONPathSyntaxError("its regex must be written in the selector, in quotes", token=token)
        if not _finder(args[1].value):
            why = "its regex is malformed or too large, or has a look-around or a back-reference"
            raise jsonpath.JSONPathSyntaxError(why, token=token)
        return args


compile_jsonpath = _Environment(strict=True).compile
"""Raises JSONPathError."""
