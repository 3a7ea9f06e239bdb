-- OFFSET 0 keeps every lookup by key, even in a plan that was cached while the tables were tiny.

-- name: has_expired
-- No event of the trace `x` may be newer than the horizon, or a replay would bring that one back. `last_feedback_at`
-- leaves out retractions and metrics in no dimension, which are events too, and always rows of `records`. The records
-- of evaluations and of indirect signals are not events: we wrote them, some with the time of writing.
(x.last_feedback_at >= h.at) IS NOT true
AND NOT EXISTS (SELECT FROM scorestream.records r
                WHERE r.trace_urn = x.trace_urn AND r.tenant_id = x.tenant_id AND r."timestamp" >= h.at
                  AND r.kind NOT IN ('evaluation', 'placed') OFFSET 0)
AND NOT EXISTS (
    SELECT FROM scorestream.standing_outcomes o
    WHERE o.trace_urn = x.trace_urn AND o.tenant_id = x.tenant_id
      AND (greatest(o."timestamp", o.retried_at) >= h.at OR o.reward_due_at IS NOT NULL AND (
          NOT EXISTS (SELECT FROM scorestream.rewards r
                      WHERE r.trace_urn = o.trace_urn AND r.tenant_id = o.tenant_id OFFSET 0)
          OR EXISTS (SELECT FROM scorestream.pending_rewards p
                     WHERE p.due_at = o.reward_due_at AND p.trace_urn = o.trace_urn AND p.tenant_id = o.tenant_id OFFSET 0)))
    OFFSET 0)
AND NOT EXISTS (SELECT FROM scorestream.outcome_layers l
                WHERE l.trace_urn = x.trace_urn AND l.tenant_id = x.tenant_id AND l.version >= h.version OFFSET 0)
AND NOT EXISTS (SELECT FROM scorestream.span_traces s
                WHERE s.trace_urn = x.trace_urn AND s.tenant_id = x.tenant_id AND (s.ended_at >= h.at OR s.state = 'open')
                OFFSET 0)
AND NOT EXISTS (SELECT FROM scorestream.results e
                WHERE e.trace_urn = x.trace_urn AND e.tenant_id = x.tenant_id AND e.outside AND e.status IS NOT NULL
                  AND e.last_ts >= h.at OFFSET 0)
AND NOT EXISTS (
    SELECT FROM scorestream.placed_signals p
    WHERE p.trace_urn = x.trace_urn AND p.tenant_id = x.tenant_id
      AND (p."timestamp" >= h.at OR EXISTS (SELECT FROM json_each_text(p.versions) WHERE value COLLATE "C" >= h.version))
    OFFSET 0)

-- name: finished
NOT EXISTS (SELECT FROM scorestream.results e
            WHERE e.trace_urn = x.trace_urn AND e.tenant_id = x.tenant_id AND e.due_at IS NOT NULL OFFSET 0)

-- name: no_trace
NOT EXISTS (SELECT FROM scorestream.traces t WHERE t.trace_urn = x.trace_urn AND t.tenant_id = x.tenant_id OFFSET 0)
AND NOT EXISTS (SELECT FROM scorestream.standing_outcomes o
                WHERE o.trace_urn = x.trace_urn AND o.tenant_id = x.tenant_id OFFSET 0)

-- name: unchanged
NOT EXISTS (SELECT FROM json_each_text(x.versions) WHERE value COLLATE "C" >= h.version)

-- name: delete_results
DELETE FROM scorestream.results e USING unnest(%b::text[], %b::text[], %b::timestamptz[]) AS w(tenant_id, trace_urn, at)
WHERE e.trace_urn = w.trace_urn AND e.tenant_id = w.tenant_id AND e.outside AND e.last_ts < w.at

-- name: delete_signals
DELETE FROM scorestream.placed_signals p USING unnest(%b::text[], %b::text[], %b::timestamptz[]) AS w(tenant_id, id, at)
WHERE p.id = w.id AND p.tenant_id = w.tenant_id

-- name: strip_outcomes
-- The calls and errors of our own results quote the payloads, so they go with them, however lately they were made.
WITH w AS MATERIALIZED (
    SELECT * FROM unnest(%b::text[], %b::text[], %b::timestamptz[]) AS w(tenant_id, trace_urn, at)
), layers AS (
    UPDATE scorestream.outcome_layers l SET body = $BODY_WITHOUT_TEXT
    FROM w WHERE l.trace_urn = w.trace_urn AND l.tenant_id = w.tenant_id
), results AS (
    UPDATE scorestream.results e
    SET calls = CASE WHEN calls = '[]' THEN calls END, error = CASE WHEN error IS NOT NULL THEN '$EXPIRED_ERROR' END
    FROM w WHERE e.trace_urn = w.trace_urn AND e.tenant_id = w.tenant_id AND NOT e.outside
)
UPDATE scorestream.standing_outcomes o
SET body = $BODY_WITHOUT_TEXT, text_expired = EXISTS (SELECT FROM json_object_keys(body) key WHERE key = ANY($PAYLOADS))
FROM w WHERE o.trace_urn = w.trace_urn AND o.tenant_id = w.tenant_id

-- name: strip_records
UPDATE scorestream.records r
SET comment = NULL, details = (
    SELECT (CASE WHEN is_corrected THEN old #- '{metadata,correction}' ELSE old END || jsonb_build_object(
        'expired', coalesce(old -> 'expired', '[]') || to_jsonb(array_remove(ARRAY[
            CASE WHEN r.comment IS NOT NULL THEN 'comment' END, CASE WHEN is_corrected THEN 'correction' END], NULL))))::json
    FROM (SELECT coalesce(r.details::jsonb, '{}') AS old,
                 r.kind = 'placed' AND r.details -> 'metadata' -> 'correction' IS NOT NULL AS is_corrected) d)
FROM unnest(%b::text[], %b::text[], %b::timestamptz[]) AS w(tenant_id, trace_urn, at)
WHERE r.trace_urn = w.trace_urn AND r.tenant_id = w.tenant_id AND r."timestamp" < w.at
  AND (r.comment IS NOT NULL OR r.kind = 'placed' AND r.details -> 'metadata' -> 'correction' IS NOT NULL)

-- name: strip_results
UPDATE scorestream.results e
SET calls = CASE WHEN calls = '[]' THEN calls END, error = CASE WHEN error IS NOT NULL THEN '$EXPIRED_ERROR' END
FROM unnest(%b::text[], %b::text[], %b::timestamptz[]) AS w(tenant_id, trace_urn, at)
WHERE e.trace_urn = w.trace_urn AND e.tenant_id = w.tenant_id AND e.last_ts < w.at AND e.due_at IS NULL
  AND (e.calls <> '[]' OR e.error <> '$EXPIRED_ERROR')

-- name: strip_signals
-- As `expire_text` in indirect/signal.py does.
UPDATE scorestream.placed_signals p
SET fields = (
    SELECT p.fields::jsonb || jsonb_object_agg(name, NULL) || jsonb_build_object('expired', jsonb_agg(name))
    FROM unnest($TEXTS) AS name WHERE p.fields ->> name IS NOT NULL OR p.fields::jsonb -> 'expired' ? name)::json
FROM unnest(%b::text[], %b::text[], %b::timestamptz[]) AS w(tenant_id, id, at)
WHERE p.id = w.id AND p.tenant_id = w.tenant_id
