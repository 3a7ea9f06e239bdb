-- name: insert
INSERT INTO scorestream.spans (tenant_id, trace_urn, digest, end_microseconds, size, bundle, body)
SELECT * FROM unnest(%s::text[], %s::text[], %b::bytea[], %b::bigint[], %b::integer[], %b::bigint[], %b::bytea[])
ON CONFLICT DO NOTHING
RETURNING digest

-- name: note
-- A trace without an AI span waits as long as one without a root, since its AI spans may still come.
-- A trace that awaits a span is not complete without it, whatever other roots come.
INSERT INTO scorestream.span_traces AS t (tenant_id, trace_urn, spans, size, has_root, has_ai, actors, arrived_at,
                                          began_at, ended_at, due_at)
SELECT *, arrived_at + CASE WHEN has_root AND has_ai THEN %(settle)s::interval ELSE %(give_up)s END
FROM json_to_recordset(%(rows)s::json) AS n(tenant_id text, trace_urn text, spans integer, size bigint, has_root boolean,
                                            has_ai boolean, actors text[], arrived_at timestamptz, began_at timestamptz,
                                            ended_at timestamptz)
ORDER BY trace_urn, tenant_id
ON CONFLICT (trace_urn, tenant_id) DO UPDATE SET
    spans = t.spans + excluded.spans, size = t.size + excluded.size,
    has_root = t.has_root OR (excluded.has_root AND t.awaited IS NULL), has_ai = t.has_ai OR excluded.has_ai,
    actors = CASE WHEN t.actors @> excluded.actors OR t.state = 'sealed' THEN t.actors ELSE t.actors || excluded.actors END,
    arrived_at = greatest(t.arrived_at, excluded.arrived_at), ended_at = greatest(t.ended_at, excluded.ended_at),
    began_at = least(t.began_at, excluded.began_at),
    state = CASE WHEN t.state = 'sealed' THEN 'sealed' ELSE 'open' END,
    due_at = greatest(t.arrived_at, excluded.arrived_at) + CASE
        WHEN (t.has_root OR (excluded.has_root AND t.awaited IS NULL)) AND (t.has_ai OR excluded.has_ai) THEN %(settle)s
        ELSE %(give_up)s END
RETURNING tenant_id, trace_urn, spans, state = 'sealed', awaited

-- name: look_again
UPDATE scorestream.span_traces t SET has_root = true, awaited = NULL, due_at = t.arrived_at + %s
FROM unnest(%s::text[], %s::text[]) AS w(tenant_id, trace_urn)
WHERE t.trace_urn = w.trace_urn AND t.tenant_id = w.tenant_id

-- name: drop
WITH late AS (
    SELECT * FROM unnest(%b::text[], %b::text[]) AS w(tenant_id, trace_urn)
), bundles AS (
    DELETE FROM scorestream.span_bundles b USING late WHERE b.trace_urn = late.trace_urn AND b.tenant_id = late.tenant_id
)
DELETE FROM scorestream.spans s USING late WHERE s.trace_urn = late.trace_urn AND s.tenant_id = late.tenant_id
