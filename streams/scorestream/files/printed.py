"""Lists and objects in a cell: as JSON, or as Python, pandas and NumPy print them."""

import ast
import json
import math
import re
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from scorestream_client.mending import without_half_pairs
from scorestream_schemas import limits

Structure = list[object] | dict[object, object]

_LONGEST = limits.MESSAGE_BYTES // 10  # Syntax trees take memory.
_TOKEN = re.compile(
    r"""(?P<value>[bur]?'(?:[^'\\]++|\\.)*+'|[bur]?"(?:[^"\\]++|\\.)*+"|<NA>|[-+]?[\w.]++(?:(?<=[\d.][eE])[-+]\d++)?)"""
    r"""(?P<call>\()?|(?P<opener>[\[{(])|(?P<closer>[\]})])|(?P<unclosed>['"].*)|\S""",
    re.DOTALL,
)
_NAMES = {"nan": math.nan, "inf": math.inf, "NaT": None, "np.True_": True, "np.False_": False}
_WRAPPER = re.compile(r"array|np\.(str_|bool_|u?int\d+|float\d+)")


class Shortened(ValueError):
    """NumPy or pandas printed `...` in place of some items."""


def structure(text: str, unquoted: bool = False) -> Structure | None:
    """None for any other text. Without `unquoted`, so is text such as `[1 2]`, which may be prose. Raises Shortened."""
    may_be_printed = unquoted or "'" in text
    return _read(text, may_be_printed, lambda text: _value(ast.parse(_with_commas(text), mode="eval").body))


def structure_in_0_1(text: str) -> Structure | None:
    """How release 0.1 read the cell, which joined NumPy's strings into one. The ids that it gave depend on this."""
    return _read(text, "'" in text, ast.literal_eval)


def _read(text: str, may_be_printed: bool, evaluate: Callable[[str], object]) -> Structure | None:
    if text[0] + text[-1] not in ("[]", "{}"):
        return None
    found = None
    with suppress(ValueError, RecursionError):
        found = json.loads(without_half_pairs(text))
    if found is None and may_be_printed and len(text) <= _LONGEST:
        try:
            with warnings.catch_warnings(action="ignore"):
                found = evaluate(text)
        except Shortened:
            raise
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return None
    return found if isinstance(found, list | dict) else None


def _with_commas(text: str) -> str:
    """NumPy prints no commas between items, and Python would join two strings that have none."""
    after_value = False

    def mend(token: re.Match[str]) -> str:
        nonlocal after_value
        comma = "," if after_value and (token["value"] or token["opener"]) else ""
        after_value = bool(token["closer"] or (token["value"] and not token["call"]))
        return comma + ("None" if token[0] == "<NA>" else token[0])

    return _TOKEN.sub(mend, text)


def _value(node: ast.expr | None) -> Any:
    """As `ast.literal_eval`, and it knows NumPy's names. Nothing is run. Raises ValueError."""
    match node:
        case ast.Constant(value=value):
            if value is Ellipsis:
                raise Shortened("has ... in place of some items: write it with json.dumps")
            return value
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [_value(item) for item in items]
        case ast.Dict(keys=keys, values=values):
            return {_key(key): _value(value) for key, value in zip(keys, values, strict=True)}
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return -_value(operand)
        case ast.Name() | ast.Attribute() if ast.unparse(node) in _NAMES:
            return _NAMES[ast.unparse(node)]
        case ast.Call(func=function, args=[argument]) if _WRAPPER.fullmatch(ast.unparse(function)):
            return _value(argument)
    return ast.literal_eval(node or "")


def _key(node: ast.expr | None) -> Any:
    return ast.literal_eval(node) if isinstance(node, ast.Tuple) else _value(node)
