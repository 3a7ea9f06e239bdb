-- name: take
-- The longest due trace of the tenant that follows the given one, or else of the first tenant.
WITH turn AS (
    (SELECT tenant_id FROM scorestream.span_traces WHERE $DUE AND tenant_id > %s ORDER BY 1 LIMIT 1)
    UNION ALL
    (SELECT tenant_id FROM scorestream.span_traces WHERE $DUE ORDER BY 1 LIMIT 1)
    LIMIT 1
)
UPDATE scorestream.span_traces SET taken_until = now() + interval '20 seconds'
WHERE ctid = ANY(ARRAY(
    SELECT ctid FROM scorestream.span_traces WHERE $DUE AND tenant_id = (TABLE turn)
    ORDER BY due_at LIMIT 1 FOR UPDATE SKIP LOCKED))
RETURNING due_at, tenant_id, trace_urn, spans, size, outcome_digest

-- name: still_due
-- A frozen worker must not keep its snapshot.
SELECT has_ai, arrived_at, provisional, tenant_id, trace_urn, spans, size, outcome_digest
FROM scorestream.span_traces, set_config('idle_in_transaction_session_timeout', '1min', true)
WHERE tenant_id = %s AND trace_urn = %s AND (state = 'open' AND due_at <= %s) IS true

-- name: release
UPDATE scorestream.span_traces SET taken_until = NULL WHERE tenant_id = %s AND trace_urn = %s AND taken_until IS NOT NULL
RETURNING state, spans, outcome_digest

-- name: open_again
UPDATE scorestream.span_traces SET state = 'open', has_root = true, awaited = NULL, due_at = arrived_at + %s
WHERE tenant_id = %s AND trace_urn = %s
