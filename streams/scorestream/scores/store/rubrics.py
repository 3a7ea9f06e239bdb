"""Reading what rubrics need to know of traces. Nothing is read for a trace without a rubric."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from math import ceil

from scorestream.postgres.connection import Connection, columns, text_columns
from scorestream.postgres.statements import statements
from scorestream.scores.metrics import folded
from scorestream.scores.own_records import RETRY_SCORE, Summary
from scorestream.scores.records import Trace
from scorestream.scores.rubric import Facts, Reported
from scorestream.scores.store.records import count_again
from scorestream.scores.store.transactions import Transaction
from scorestream.scores.tally import Tally
from scorestream.scores.undecayed import RETRY_OF

# This many retries bring COMPLAINTS to 0, so no more are counted.
_SQL = statements(__file__, ENOUGH_RETRIES=ceil(-1 / RETRY_SCORE))


def rubric_facts(
    transaction: Transaction, outcomes: Mapping[Trace, Summary], tallies: dict[Trace, Tally]
) -> dict[Trace, Facts]:
    """The facts of each trace that has a rubric. Its tally is counted again if it is older than every rubric."""
    connection, rules = transaction.connection, transaction.rules
    if not rules.rubrics:
        return {}
    rubrics = {trace: rubric for trace, o in outcomes.items() if (rubric := rules.rubric_for(o.task_type))}
    if not rubrics:
        return {}
    if older := [trace for trace in rubrics if trace in tallies and tallies[trace].undecayed is None]:
        tallies |= count_again(transaction, older)

    measured = [trace for trace, rubric in rubrics.items() if {"PATH", "BUDGET"} & set(rubric.terms)]
    reported, retries = reported_by(connection, measured), {}
    if retried := [
        (*trace, outcomes[trace].group_id)
        for trace in rubrics
        if trace in tallies and RETRY_OF in (tallies[trace].undecayed or ())
    ]:
        listed = dict(zip(("tenants", "urns", "groups"), columns(retried, 3), strict=True))
        rows = connection.tuples(_SQL["retries"], listed | {"span": rules.scoring.infer_retries})
        retries = {row[:2]: row[2:] for row in rows}
    unjudged: defaultdict[Trace, dict[str, str]] = defaultdict(dict)
    for tenant, urn, name, status in connection.tuples(_SQL["unjudged"], text_columns(rubrics, 2)):
        unjudged[tenant, urn][folded(name)] = status
    bad_calls: defaultdict[Trace, frozenset[str]] = defaultdict(frozenset)
    if guarded := [trace for trace, rubric in rubrics.items() if rubric.vetoes]:
        for tenant, urn, name in connection.tuples(_SQL["bad_calls"], text_columns(guarded, 2)):
            bad_calls[tenant, urn] |= {folded(name)}
    return {t: Facts(reported.get(t, Reported()), unjudged[t], bad_calls[t], *retries.get(t, ())) for t in rubrics}


def reported_by(connection: Connection, traces: Collection[Trace]) -> dict[Trace, Reported]:
    """What these traces' standing outcomes say of their paths and of what they used."""
    rows = connection.tuples(_SQL["reported"], text_columns(traces, 2)) if traces else []
    return {row[:2]: Reported(*row[2:]) for row in rows}
