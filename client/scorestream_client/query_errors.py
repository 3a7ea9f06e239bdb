"""The errors of a report's query. They name a parameter as its user met it: a flag, a name or a form's label."""

from collections.abc import Callable
from typing import NamedTuple

from scorestream_client.errors import ScorestreamError


class Name(NamedTuple):
    """Stands for a parameter in a message."""

    parameter: str


class QueryError(ScorestreamError, ValueError):
    """Stop: the query cannot be answered as it is. Its message is text, with a `Name` for each parameter."""

    def __init__(self, *words: str | Name, at: str | None = None) -> None:
        self._words = words
        self.at = at or next((word.parameter for word in words if isinstance(word, Name)), None)
        """The parameter to change. By default it is the first that the message names."""
        super().__init__(self.worded(str))

    def worded(self, spell: Callable[[str], str]) -> str:
        """The message, in which `spell` turns each parameter's name into what this user sees."""
        return "".join(spell(word.parameter) if isinstance(word, Name) else word for word in self._words)


class NotFound(ScorestreamError):
    """Stop: the query names something that the tenant does not have."""
