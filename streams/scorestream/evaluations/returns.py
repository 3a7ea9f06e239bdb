"""From what a feedback function returns to scores, and from the scores of its calls to one result."""

from collections.abc import Callable, Mapping, Sequence
from statistics import fmean
from typing import Any

from scorestream.evaluations.errors import SkipEval, Unscorable
from scorestream_client.trimming import cut_text, plain_text, size
from scorestream_schemas.categories import declared_category
from scorestream_schemas.fields import clamped
from scorestream_schemas.limits import SCORES_BYTES

Ret = float | list[float] | dict[str, float]
Aggregator = Callable[[list[float]], Any]
Aggregated = tuple[float | None, dict[str, float] | None]
"""A result's `result` and `multi_result`."""


def read_return(returned: object, categories: Sequence[str] | None = None) -> tuple[Ret | str, object]:
    """The scores or the category, and the meta. None is no score, in a list or a dict too.

    Raises SkipEval or Unscorable.
    """
    value, meta = returned if isinstance(returned, tuple) and len(returned) == 2 else (returned, None)
    value = value.tolist() if hasattr(value, "tolist") else value
    if value is None:
        raise SkipEval("The function returned None.")
    ret: Ret | str
    if categories:
        ret = _category(value, categories)
    elif isinstance(value, Mapping):
        ret = {plain_text(key): _score(item, "The function") for key, item in value.items() if item is not None}
    elif isinstance(value, list | tuple):
        ret = [_score(item, "The function") for item in value if item is not None]
    else:
        ret = _score(value, "The function")
    if ret in ([], {}) and value:
        raise SkipEval("The function returned None for every score.")
    if size(ret) > SCORES_BYTES:
        raise Unscorable(f"The function returned more than {SCORES_BYTES:,} bytes of scores.")
    return ret, {} if meta is None else meta


def _category(value: object, categories: Sequence[str]) -> str:
    if (category := declared_category(value, categories)) is None:
        shown = cut_text(plain_text(value), 200)
        raise Unscorable(f"The function returned {shown!r}, which is none of its categories: {', '.join(categories)}.")
    return category


def _score(value: Any, who: str) -> float:
    try:
        score = float(value) if hasattr(type(value), "__float__") and not isinstance(value, str | bytes) else None
    except (TypeError, ValueError, OverflowError):
        score = None
    if score is None:
        shown = cut_text(plain_text(value), 200)
        hint = " If it is a category, give the Feedback categories=[...]." if isinstance(value, str) else ""
        raise Unscorable(f"{who} returned {shown!r} ({type(value).__name__}), which is not a number.{hint}")
    if score != score:
        raise Unscorable(f"{who} returned NaN, which is not a score.")
    score = clamped(score, 0.0, 1.0)
    if not 0 <= score <= 1:
        raise Unscorable(f"{who} returned {score!r}, which is off the scale 0 to 1.")
    return score


def aggregate(rets: Sequence[Ret], agg: Aggregator) -> Aggregated:
    """Both parts are None where there is no score. Raises Unscorable, or what `agg` raises."""
    plain: list[float] = []
    keyed: dict[str, list[float]] = {}
    for ret in rets:
        if isinstance(ret, dict):
            for key, score in ret.items():
                keyed.setdefault(key, []).append(score)
        else:
            plain += ret if isinstance(ret, list) else [ret]
    if plain and keyed:
        raise Unscorable("The function returned a dict from some calls and numbers from others.")
    if not keyed:
        return _score(agg(plain), "agg") if plain else None, None
    multi_result = {key: _score(agg(scores), "agg") for key, scores in keyed.items()}
    if size(multi_result) > SCORES_BYTES:
        raise Unscorable(f"The calls returned more than {SCORES_BYTES:,} bytes of different keys.")
    return fmean(multi_result.values()), multi_result
