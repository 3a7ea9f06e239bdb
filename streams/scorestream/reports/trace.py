"""One trace, with all that explains its score."""

from typing import cast

from scorestream.postgres.connection import Connection, Row, text_columns
from scorestream.postgres.database import snapshot
from scorestream.postgres.statements import statements
from scorestream.reports.browsing import traces_meant_by
from scorestream.reports.expired import mark_expired, may_have_expired
from scorestream.reports.reward_reasons import why_no_reward
from scorestream.reports.scales import metric_scales
from scorestream.reports.trace_lists import Page, check_lengths, own_results, page_of_lists, whole_lists
from scorestream.reports.trace_query import TraceQuery, TraceReply
from scorestream.scores.explain import explain_composite, explain_rubric
from scorestream.scores.figures import grade_trace
from scorestream.scores.kept import with_kept
from scorestream.scores.records import Trace
from scorestream.scores.scales import MetricScale
from scorestream.scores.store.rubrics import rubric_facts
from scorestream.scores.store.traces import kept_records, summaries
from scorestream.scores.store.transactions import Transaction, current
from scorestream.scores.tally import Tally
from scorestream_client.errors import ScorestreamError
from scorestream_client.query_errors import NotFound
from scorestream_client.rules import write_duration

_IS_VACATED = """(t.status IS NULL AND t.feedback_count = 0 AND (
    SELECT bool_and(kind = 'placed') IS TRUE FROM scorestream.records r
    WHERE r.trace_urn = t.trace_urn AND r.tenant_id = t.tenant_id))"""
"""A score that moved to its true trace leaves its retraction behind, in a row that stands for no run."""
_SQL = statements(__file__, IS_VACATED=_IS_VACATED)


def trace_meant_by(connection: Connection, typed: str, tenant_id: str | None) -> Trace | None:
    """The trace with this URN, or else with this short id. Raises ScorestreamError where several are meant."""
    found = [tenant for (tenant,) in connection.tuples(_SQL["tenants_of"], {"urn": typed})]
    if tenant := only_tenant([tenant for tenant in found if tenant_id in (None, tenant)]):
        return tenant, typed
    meant = traces_meant_by(connection, tenant_id, typed.strip())
    if len(meant) > 1:
        raise ScorestreamError(f"Several traces have this id ({', '.join(urn for _, urn in meant[:5])}): give the URN.")
    return meant[0] if meant else None


def only_tenant(found: list[str]) -> str | None:
    """The only one of the tenants that have a trace. Raises ScorestreamError for several."""
    if len(found) > 1:
        raise ScorestreamError(f"Several tenants have this trace ({', '.join(found[:5])}): choose one with --tenant.")
    return found[0] if found else None


def _rubric(transaction: Transaction, trace: Trace) -> Row | None:
    """The trace's rubric, applied as the sink applies it. It may see an outcome or a result before the sink does."""
    connection, rules = transaction.connection, transaction.rules
    outcomes = summaries(connection, text_columns([trace], 2))
    stored = connection.value(_SQL["tally"], trace)
    tallies = {trace: Tally(stored)} if stored else {}
    facts = rubric_facts(transaction, outcomes, tallies).get(trace)
    if kept := kept_records(connection, text_columns([trace], 2)):
        tallies[trace] = with_kept(tallies.get(trace), kept[trace], rules)
    graded = facts and grade_trace(outcomes[trace], tallies.get(trace), rules, facts)
    return graded and explain_rubric(rules.rubric_name(outcomes[trace].task_type), graded)


def explain_trace(
    connection: Connection, tenant_id: str, trace_urn: str, page: Page | None = None
) -> TraceReply | None:
    """Its `current_scores` columns, `records`, `composite_terms`, `rubric`, `outcome`, `reward` and `results`.

    `raw_feedback` is what moves no score. `reward_reason` says why the reward is missing or null. With a `page`,
    the lists are as `page_of_lists` gives them.
    """
    trace = {"tenant": tenant_id, "urn": trace_urn}
    with snapshot(connection):
        scores = connection.dicts(_SQL["score"], trace)
        if not scores:
            return None
        transaction = current(connection)
        rules = transaction.rules
        rubric = None if scores[0]["grades"] is None else _rubric(transaction, (tenant_id, trace_urn))
        outcomes, rewards = (connection.dicts(_SQL[name], trace) for name in ("outcome", "reward"))
        lists = whole_lists(connection, trace, rules) if page is None else page_of_lists(connection, trace, rules, page)
        own = own_results(connection, trace)
        expired = mark_expired(connection, trace, outcomes, lists) if transaction.horizons else {}
    found = scores[0] | {
        "half_life": write_duration(rules.scoring.half_life),
        "composite_terms": explain_composite(scores[0], rules),
        "rubric": rubric,
        **lists,
        **expired,
        "outcome": outcomes[0] if outcomes else None,
        "reward": rewards[0] if rewards else None,
    }
    return cast(TraceReply, found | {"reward_reason": why_no_reward(found, own, rules)})


def scales_of(connection: Connection, trace: TraceReply) -> dict[str, MetricScale]:
    """The scale of each metric that the trace's results and records name."""
    names = {result["name"] for result in trace["results"]} | {record["metric"] for record in trace["records"]}
    return metric_scales(connection, trace["tenant_id"], [name for name in names if name])


def served_trace(connection: Connection, tenant_id: str, query: TraceQuery) -> TraceReply:
    """The trace as `serve` gives it. Raises NotFound, and QueryError where it is too long to give without a limit."""
    with snapshot(connection):
        if not query.is_paged:
            check_lengths(connection, tenant_id, query.urn)
        trace = explain_trace(connection, tenant_id, query.urn, query.page() if query.is_paged else None)
        if trace is None:
            raise NotFound(f"This tenant has no such trace.{may_have_expired(connection, tenant_id)}")
    return trace
