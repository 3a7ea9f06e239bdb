"""What the gate's verdicts mean for outcomes."""

import logging
from collections.abc import Collection

from scorestream.outcomes.arrival import Arrived, Fields, without_text
from scorestream.outcomes.derived import named_traces
from scorestream.outcomes.overlay import is_assembled, own_arrival, stripped
from scorestream.scores.store.gate import Facts, verdicts
from scorestream.scores.store.transactions import Transaction
from scorestream_client.json_bytes import canonical, loads

log = logging.getLogger("scorestream")


def facts_of(outcome: Arrived) -> Facts:
    is_of_spans = is_assembled(outcome.version)
    return Facts(
        outcome.trace[0],
        outcome.timestamp,
        min(outcome.timestamp, outcome.arrived_at),
        own_arrival(outcome),
        outcome.trace[1],
        outcome.fields.get("actor_urn"),
        named=[urn for _, urn in named_traces(outcome.fields)],
        has_text=is_of_spans,
        is_of_spans=is_of_spans,
        is_offline="offline_run" in outcome.fields,
    )


def admitted_outcomes(transaction: Transaction, outcomes: list[Arrived]) -> list[Arrived]:
    """Those that may be stored, without what is erased or has expired. Each keeps its version."""
    if not transaction.is_gated:
        return outcomes
    kept, too_old = [], 0
    for outcome, verdict in zip(outcomes, verdicts(transaction, list(map(facts_of, outcomes))), strict=True):
        too_old += verdict.is_too_old
        if verdict.trace_erased or verdict.is_too_old:
            continue
        if verdict.actor_erased or verdict.text_erased:
            outcome = stripped(outcome)
        if gone := verdict.erased_names:
            body = canonical(_without_traces(loads(outcome.body), gone))
            outcome = outcome._replace(fields=_without_traces(outcome.fields, gone), body=body)
        kept.append(without_text(outcome) if verdict.text_expired else outcome)
    if too_old:  # The others became dead letters as they were read.
        log.warning("Dropped %d heavy outcomes, which the traces' horizon passed while they waited.", too_old)
    return kept


def _without_traces(fields: Fields, urns: Collection[str]) -> Fields:
    kept = dict(fields)
    if kept.get("retry_of") in urns:
        del kept["retry_of"]
    if "used_traces" in kept:
        kept["used_traces"] = [urn for urn in kept["used_traces"] if urn not in urns]
    return kept
