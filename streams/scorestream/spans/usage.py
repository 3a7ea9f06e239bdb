"""An outcome's `model_calls`, and its tokens and cost as far as the spans state them. Prices are applied later."""

import math
from bisect import bisect_left
from typing import Any

from scorestream.outcomes.usage import TOTALS, spent_nothing, summed
from scorestream.spans.actions import Action, tokens, total_tokens
from scorestream.spans.convention import RUNS, Kind, Reading
from scorestream.spans.span import timing
from scorestream.spans.tree import Node, Tree, by_start
from scorestream.spans.values import as_amount, as_text
from scorestream_client.trimming import cut_text, plain_text

LISTED_CALLS = 1_000
"""Later calls are summed, in an entry for each model, so that the outcome fits a message and its cost stays whole."""
_COUNTS = ("input_tokens", "cached_tokens", "cache_write_tokens", "output_tokens")
_MOST_TOKENS = 2**31 - 1
_NAME_BYTES = _ERROR_BYTES = 200

Figures = dict[str, float]
"""Some of TOTALS. NaN stands for a sum of which a part is unknown."""


def usage(tree: Tree, calls: list[Action], run_start_ns: int) -> dict[str, Any]:
    calls = sorted(calls + _runs_as_calls(tree, calls), key=lambda call: by_start(call.node))
    if not calls:
        return {}
    named = _inherited_models(tree)
    entries = {call.node: _entry(call, named[call.node], run_start_ns) for call in calls}
    totals = {name: total for name, total in _totals(tree, entries).items() if not math.isnan(total)}
    # A count past 64 bits cannot be written as JSON. At the cap it does not fit, and is left out.
    fields = {
        name: round(total, 12) if name == "cost_usd" else round(min(total, 2**62)) for name, total in totals.items()
    }
    listed = list(entries.values())
    if len(billed := [entry for entry in listed if not spent_nothing(entry)]) == 1:
        billed[0] |= {name: total for name, total in fields.items() if total <= _MOST_TOKENS}
    return fields | {"model_calls": listed[:LISTED_CALLS] + _folded(listed[LISTED_CALLS:])}


def _runs_as_calls(tree: Tree, calls: list[Action]) -> list[Action]:
    """The runs that state their usage and have no span for the calls behind it. Each stands for one call."""
    starts, total = sorted(call.node.span.start_ns for call in calls), total_tokens(calls)
    found: list[Action] = []
    has_calls: set[Node | None] = set()
    for node in reversed(tree.nodes):
        if node.kind is Kind.MODEL or node in has_calls:
            has_calls.add(node.parent)
        elif node.kind in RUNS and any(_stated(node.reading).values()):
            # The calls that it sums up may lie on another branch.
            during = bisect_left(starts, node.span.end_ns) - bisect_left(starts, node.span.start_ns)
            if not during and tokens(node.reading) != total:
                found.append(Action([node], node.reading))
                has_calls.add(node.parent)
    return found


def _inherited_models(tree: Tree) -> dict[Node | None, Reading]:
    """For each span, the reading of the nearest one at or above it that names a model. A tool has its own."""
    named: dict[Node | None, Reading] = {None: Reading()}
    for node in tree.nodes:
        named[node] = node.reading if node.reading.model or node.kind is Kind.TOOL else named[node.parent]
    return named


def _stated(reading: Reading) -> Figures:
    """`input_tokens` includes the cached ones. Anthropic counts them apart, which shows where they are more."""
    amounts = {name: as_amount(getattr(reading, name)) for name in (*_COUNTS, "cost_usd")}
    stated = {name: min(amount, 1e290) for name, amount in amounts.items() if amount is not None}
    cached = stated.get("cached_tokens", 0) + stated.get("cache_write_tokens", 0)
    if cached > stated.get("input_tokens", math.inf):
        stated["input_tokens"] += cached
    return stated


def _entry(call: Action, inherited: Reading, run_start_ns: int) -> dict[str, Any]:
    entry: dict[str, Any] = {"id": call.node.span.span_id}
    for name in ("model", "provider"):
        if text := getattr(call.reading if call.reading.model else inherited, name):
            entry[name] = cut_text(plain_text(as_text(text)), _NAME_BYTES)
    stated = _stated(call.reading)
    entry |= {name: round(stated[name]) for name in _COUNTS if stated.get(name, math.inf) <= _MOST_TOKENS}
    if "cost_usd" in stated:
        entry["cost_usd"] = stated["cost_usd"]
    # A call that was cancelled has no error, and may have been billed.
    if (thrown := call.thrown) and thrown.status == "failure":
        entry["error"] = thrown.as_field(_ERROR_BYTES)
    return entry | timing(call.node.span, run_start_ns)


def _totals(tree: Tree, entries: dict[Node, dict[str, Any]]) -> Figures:
    """The sums over the calls. Where a call lacks a figure, a span above it that states the figure stands in."""
    sums: dict[Node | None, Figures] = {}
    for node in reversed(tree.nodes):
        own = sums.pop(node, {})
        if node in entries and not spent_nothing(entries[node]):
            own = {name: own.get(name, 0) + entries[node].get(name, math.nan) for name in TOTALS}
        elif own and node.kind in (*RUNS, Kind.MODEL):
            stated = _stated(node.reading)
            own = {name: (stated.get(name) or total) if math.isnan(total) else total for name, total in own.items()}
        if own:
            above = sums.get(node.parent, {})
            sums[node.parent] = {name: above.get(name, 0) + own[name] for name in TOTALS}
    return sums.get(None, {})


def _folded(entries: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Only calls that state the same figures are summed, so that no sum is partial."""
    alike: dict[object, list[dict[str, Any]]] = {}
    for entry in entries:
        if not spent_nothing(entry):
            key = entry.get("model"), entry.get("provider"), *(name in entry for name in TOTALS)
            alike.setdefault(key, []).append(entry)
    return [summed(some) for some in alike.values()]
