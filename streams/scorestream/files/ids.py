"""The marks that spreadsheets and pandas leave on the ids that they change."""

import re

LINKING = frozenset(
    ("trace_urn", "tenant_id", "id", "actor_urn", "session_id", "group_id", "task_id", "pattern_id", "retry_of")
)
"""The ids that must match those of other events to the letter."""
NAMING = frozenset(("agent", "variant", "task_type", "policy_version", "metric", "model", "environment", "offline_run"))
"""The ids that people choose, where a short number such as 1e+05 may be meant."""

_SCIENTIFIC = re.compile(r"-?\d([.,]\d+)?[eE]\+(?P<exponent>\d{2,3})")
_FIRST_ROUNDED_EXPONENT = 11
_FLOAT = re.compile(r"\d+[.,]0")
_AS_TEXT = "import the column as text, and save it again from the original"
_MONTH = "(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_DOUBTS = {
    "float": (_FLOAT.pattern, "looks like a whole number that pandas made a float: read the column with dtype=str"),
    "missing": (
        r"nan|NaN|None|<NA>|NaT|NA|null|undefined",
        "looks like a missing value, but counts as an id: empty the cell",
    ),
    "zeros": (r"[1-9]\d{14}0{3,5}", f"may have lost its last digits in a spreadsheet: if all end in zeros, {_AS_TEXT}"),
    "date": (rf"\d\d?-{_MONTH}(-\d\d)?|{_MONTH}-\d\d", f"looks like an id that a spreadsheet made a date: {_AS_TEXT}"),
    "groups": (r"\d{1,3}(,\d{3})+", f"looks like a number that a spreadsheet formatted: {_AS_TEXT}"),
    "guard": (
        r"=\".*\"|'[\d=+@-].*",
        "has a mark that protects it from spreadsheets, and counts with it: take that off",
    ),
}
_DOUBTFUL = re.compile("|".join(f"(?P<{name}>{pattern})" for name, (pattern, _) in _DOUBTS.items()))


def check_not_rounded(field: str, text: str) -> None:
    """Raises ValueError for an id in scientific notation, in which many ids have become one."""
    found = _SCIENTIFIC.fullmatch(text)
    if found and (field not in NAMING or int(found["exponent"]) >= _FIRST_ROUNDED_EXPONENT):
        raise ValueError(f"is an id that a spreadsheet or pandas has rounded: {_AS_TEXT}")


def check_not_float(text: str) -> None:
    """Raises ValueError for an id such as 12.0. It may be the 12 of another file, and would count apart from it."""
    if _FLOAT.fullmatch(text):
        raise ValueError(
            "is a whole number that pandas made a float: read the column with dtype=str. If it is meant, use JSON"
        )


def doubt_about(text: str) -> str | None:
    """Why a linking id may have been changed. It may also be meant, so it is sent as it is."""
    found = _DOUBTFUL.fullmatch(text)
    return _DOUBTS[str(found.lastgroup)][1] if found else None
