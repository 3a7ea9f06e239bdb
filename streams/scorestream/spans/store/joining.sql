-- name: poll_open
SELECT pg_stat_get_xact_tuples_returned('scorestream.span_traces_open'::regclass),
       (SELECT min(due_at) FROM scorestream.span_traces WHERE $SMALL AND due_at BETWEEN q.start AND now()),
       pg_stat_get_xact_tuples_returned('scorestream.span_traces_open'::regclass), now()
FROM unnest(%b::timestamptz[]) AS q(start)

-- name: poll_joined
SELECT pg_stat_get_xact_tuples_returned('scorestream.span_traces_joined'::regclass),
       (SELECT min(due_at) FROM scorestream.span_traces WHERE state = 'joined' AND due_at BETWEEN q.start AND now()),
       pg_stat_get_xact_tuples_returned('scorestream.span_traces_joined'::regclass), now()
FROM unnest(%b::timestamptz[]) AS q(start)

-- name: next_due
SELECT max(due_at) FROM (
    SELECT due_at FROM scorestream.span_traces WHERE $SMALL AND due_at BETWEEN %s AND now() ORDER BY due_at LIMIT %s
) due

-- name: next_expired
SELECT max(due_at) FROM (
    (SELECT due_at FROM scorestream.span_traces WHERE state = 'joined' AND due_at BETWEEN %(start)s AND now()
     ORDER BY due_at LIMIT %(count)s)
    UNION ALL
    (SELECT due_at FROM scorestream.span_aliases WHERE due_at <= now() ORDER BY due_at LIMIT %(count)s)
) expired

-- name: take
SELECT has_ai, arrived_at, provisional, tenant_id, trace_urn, spans, size, outcome_digest FROM (
    SELECT *, sum(size) OVER (ORDER BY due_at ROWS UNBOUNDED PRECEDING) - size AS ahead FROM (
        SELECT * FROM scorestream.span_traces WHERE $SMALL AND due_at BETWEEN %s AND %s
        ORDER BY due_at LIMIT %s FOR UPDATE SKIP LOCKED
    ) due
) sized WHERE ahead < %s

-- name: facts
SELECT t.tenant_id, t.trace_urn, coalesce(t.began_at, t.arrived_at), t.ended_at, t.arrived_at, t.actors
FROM unnest(%s::text[], %s::text[]) AS w(tenant_id, trace_urn)
JOIN scorestream.span_traces t ON t.trace_urn = w.trace_urn AND t.tenant_id = w.tenant_id

-- name: joined
-- It returns whether each trace's last outcome was provisional.
UPDATE scorestream.span_traces t
SET state = 'joined', due_at = t.arrived_at + %s, outcome_digest = w.outcome_digest,
    awaited = nullif(w.awaited, ''), has_root = w.awaited = '', provisional = w.awaited <> '',
    renewed_at = CASE WHEN t.provisional THEN now() ELSE t.renewed_at END
FROM unnest(%s::text[], %s::text[], %s::text[], %s::text[]) AS w(tenant_id, trace_urn, outcome_digest, awaited)
WHERE t.trace_urn = w.trace_urn AND t.tenant_id = w.tenant_id
RETURNING t.tenant_id, t.trace_urn, t.renewed_at = now()

-- name: still_running
-- If the trace has an outcome already, its later spans have shown that outcome to be provisional.
UPDATE scorestream.span_traces t
SET due_at = t.arrived_at + %s, awaited = w.awaited, has_root = false, provisional = t.outcome_digest IS NOT NULL
FROM unnest(%s::text[], %s::text[], %s::text[]) AS w(tenant_id, trace_urn, awaited)
WHERE t.trace_urn = w.trace_urn AND t.tenant_id = w.tenant_id

-- name: expired
SELECT tenant_id, trace_urn FROM scorestream.span_traces WHERE state = 'joined' AND due_at BETWEEN %s AND %s
ORDER BY due_at LIMIT %s FOR UPDATE SKIP LOCKED

-- name: seal
WITH sealed AS (
    UPDATE scorestream.span_traces t SET state = 'sealed', actors = '{}', outcome_digest = NULL
    FROM unnest(%b::text[], %b::text[]) AS w(tenant_id, trace_urn)
    WHERE t.trace_urn = w.trace_urn AND t.tenant_id = w.tenant_id
    RETURNING t.tenant_id, t.trace_urn
), bundles AS (
    DELETE FROM scorestream.span_bundles b USING sealed
    WHERE b.trace_urn = sealed.trace_urn AND b.tenant_id = sealed.tenant_id
)
DELETE FROM scorestream.spans s USING sealed WHERE s.trace_urn = sealed.trace_urn AND s.tenant_id = sealed.tenant_id

-- name: delete
WITH deleted AS (
    DELETE FROM scorestream.span_traces t USING unnest(%s::text[], %s::text[]) AS w(tenant_id, trace_urn)
    WHERE t.trace_urn = w.trace_urn AND t.tenant_id = w.tenant_id
    RETURNING t.tenant_id, t.trace_urn
), bundles AS (
    DELETE FROM scorestream.span_bundles b USING deleted
    WHERE b.trace_urn = deleted.trace_urn AND b.tenant_id = deleted.tenant_id
)
DELETE FROM scorestream.spans s USING deleted WHERE s.trace_urn = deleted.trace_urn AND s.tenant_id = deleted.tenant_id
