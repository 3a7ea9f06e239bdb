"""The tables of records, scores, roll-ups, rules and tombstones."""

from scorestream.postgres.lifecycle import BY_ACTOR, BY_URN, Edit, Expiry, Table
from scorestream.scores.store import forgetting

_IS_CORRECTED = "kind = 'placed' AND details -> 'metadata' -> 'correction' IS NOT NULL"
_HAS_JUDGES_METADATA = """(kind = 'placed' OR kind = 'signal' AND feedback_source = 'EVALUATOR')
    AND details -> 'metadata' IS NOT NULL"""
_ERASED = f"""comment = NULL,
    details = CASE WHEN {_HAS_JUDGES_METADATA} THEN (details::jsonb - 'metadata')::json ELSE details END"""
_EXPIRED = f"""comment = NULL, details = (
    SELECT (CASE WHEN is_corrected THEN was #- '{{metadata,correction}}' ELSE was END || jsonb_build_object(
        'expired', coalesce(was -> 'expired', '[]') || to_jsonb(array_remove(ARRAY[
            CASE WHEN comment IS NOT NULL THEN 'comment' END, CASE WHEN is_corrected THEN 'correction' END], NULL))
    ))::json FROM (SELECT coalesce(details::jsonb, '{{}}') AS was, {_IS_CORRECTED} AS is_corrected) d)"""
_NAMES = "the names of agents, variants, patterns and metrics, and the hours"

TABLES = (
    Table(
        name="records",
        trace=BY_URN,
        actor=BY_ACTOR,
        mentions=Edit("origin_urn = ANY(%(urns)s::text[])"),
        time='"timestamp"',
        # The records of evaluations and of indirect signals are not events: we wrote them, some at the time of writing.
        keeps_trace="""kind NOT IN ('evaluation', 'placed') AND "timestamp" >= h.at""",
        text=("actor_urn", "comment", "details"),
        plain="kind id version feedback_type feedback_source metric origin_urn signal_id",
        erased_text=Edit(f"comment IS NOT NULL OR {_HAS_JUDGES_METADATA}", _ERASED),
        expired_text=Expiry("comments", Edit(f"comment IS NOT NULL OR {_IS_CORRECTED}", _EXPIRED)),
        counted_as="records",
        returning="tenant_id, trace_urn, metric",
        after=forgetting.note_lost_records,
    ),
    Table(
        name="traces",
        trace=BY_URN,
        keeps_trace="last_feedback_at >= h.at",
        # Scoring a trace again copies its outcome's tags, and drops an erased actor's kept records.
        text=("tags", "kept"),
        plain="agent variant task_type group_id policy_version pattern_id status metrics tally grades model "
        "environment offline_run error_type model_usage",
        goes_after=("records", "standing_outcomes", "results"),
        counted_as="traces",
        spared="true",
        returning="tenant_id, trace_urn, revision, coalesce(json_array_length(kept), 0)",
        after=forgetting.score_again,
        after_tenant=forgetting.post_erased,
    ),
    Table(name="rollup_cells", bounded_by=_NAMES, plain="agent variant pattern_id"),
    Table(name="trend_cells", bounded_by=_NAMES, plain="agent variant pattern_id"),
    Table(name="metric_cells", bounded_by=_NAMES, plain="agent variant metric"),
    Table(name="metric_trend_cells", bounded_by=_NAMES, plain="agent variant metric"),
    Table(name="run_changes", is_queue=True, bounded_by="the loop that sums runs", plain="run step"),
    Table(name="metric_scales", bounded_by="the names of metrics", plain="metric feedback_source"),
    Table(name="config_versions", tenant=None, bounded_by="the changes of rules", plain="rules"),
    Table(name="erasures", bounded_by="what is erased", plain="urn_hash"),
)
