"""What a judge said in its calls. A call's `meta` may be any JSON."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from scorestream.decimals import decimals

_KEYS = ("reasoning", "reason", "explanation", "rationale", "comment", "reasons")


def reasonings(calls: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    """Each text in which a call gives its reasons. A groundedness result has one for each statement."""
    for call in calls:
        meta = call.get("meta")
        for said in map(meta.get, _KEYS) if isinstance(meta, dict) else [meta]:
            for each in said if isinstance(said, list) else [said]:
                if isinstance(each, dict) and "criteria" in each:
                    evidence = each.get("supporting_evidence") or "none"
                    score = each.get("score")
                    shown = decimals(score, 3) if isinstance(score, float) else "-" if score is None else score
                    yield f"{shown} {each['criteria']} Evidence: {evidence}"
                elif each and isinstance(each, str):
                    yield each
