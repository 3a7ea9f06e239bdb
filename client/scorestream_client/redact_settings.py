"""The section `[redact]`."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from scorestream_client.rules import Section

SecretKind = Literal["email", "api_key", "card", "phone"]


def _usable(pattern: str) -> str:
    try:
        matches_nothing = re.fullmatch(pattern, "") is not None
    except (re.error, OverflowError) as error:
        raise ValueError(f"is not a regular expression ({error})") from None
    if matches_nothing:
        raise ValueError("matches empty text: use + in place of *")
    return pattern


class Redact(Section):
    kinds: tuple[SecretKind, ...] = ()
    patterns: Annotated[tuple[Annotated[str, AfterValidator(_usable)], ...], Field(max_length=100)] = ()
    """Regular expressions, as Python's `re` reads them."""
