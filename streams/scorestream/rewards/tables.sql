-- name: delete_pending
-- A pending reward is due at its window's end, or is held, or was due already and has been put off or woken.
WITH gone AS MATERIALIZED (SELECT * FROM unnest(%b::text[], %b::text[]) AS w(tenant_id, trace_urn))
DELETE FROM scorestream.pending_rewards WHERE ctid = ANY(ARRAY(
    SELECT place FROM gone w, LATERAL (
        SELECT ctid AS place FROM scorestream.pending_rewards
        WHERE trace_urn = w.trace_urn AND tenant_id = w.tenant_id AND due_at = ANY(ARRAY[$HELD, (
            SELECT reward_due_at FROM scorestream.standing_outcomes
            WHERE trace_urn = w.trace_urn AND tenant_id = w.tenant_id)]) OFFSET 0) waiting
    UNION ALL
    SELECT ctid FROM scorestream.pending_rewards
    WHERE due_at <= statement_timestamp() AND ((tenant_id, trace_urn) IN (TABLE gone)) IS true))

-- name: drop_metrics
UPDATE scorestream.rewards r SET metrics = nullif(r.metrics - theirs.names, '{}')
FROM (SELECT tenant_id, trace_urn, array_agg(metric) AS names
      FROM unnest(%b::text[], %b::text[], %b::text[]) AS w(tenant_id, trace_urn, metric) GROUP BY 1, 2) theirs
WHERE r.trace_urn = theirs.trace_urn AND r.tenant_id = theirs.tenant_id AND r.metrics ?| theirs.names
