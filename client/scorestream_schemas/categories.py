"""Categories: verdicts that are a word from a declared list, and move no score."""

from collections.abc import Sequence

from scorestream_schemas import limits

MOST_CATEGORIES = 100
NO_FAILURE = "none"
"""The category which says that nothing went wrong, in any letter case. It is neither listed nor named as a cause."""


def _folded(category: str) -> str:
    return "_".join(category.replace("-", " ").casefold().split())


def declared_category(text: object, categories: Sequence[str]) -> str | None:
    """The category that `text` names, in its declared spelling. `Wrong tool` and `wrong-tool` name `wrong_tool`."""
    if not categories or not isinstance(text, str):
        return None
    wanted = _folded(text)
    return next((category for category in categories if _folded(category) == wanted), None)


def check_categories(categories: Sequence[str]) -> tuple[str, ...]:
    """Raises ValueError unless they are a list of different names."""
    if not isinstance(categories, list | tuple) or not 0 < len(categories) <= MOST_CATEGORIES:
        raise ValueError(f"must be a list of 1 to {MOST_CATEGORIES} names")
    for name in categories:
        if not (
            isinstance(name, str) and name.isprintable() and name.strip() and len(name.encode()) <= limits.ID_BYTES
        ):
            raise ValueError(f"must each be printable text of 1 to {limits.ID_BYTES} bytes")
    if len(set(map(_folded, categories))) < len(categories):
        raise ValueError("must differ by more than letter case, spaces, hyphens and underscores")
    return tuple(categories)
