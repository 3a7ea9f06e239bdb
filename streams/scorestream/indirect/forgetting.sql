-- name: any_on
SELECT EXISTS (
    SELECT FROM unnest(%b::text[], %b::text[]) AS w(tenant_id, trace_urn),
         LATERAL (SELECT FROM scorestream.placed_signals WHERE trace_urn = w.trace_urn AND tenant_id = w.tenant_id OFFSET 0) p)

-- name: expire
-- A session's signal goes with the trace that it counts on, since the roll-ups keep it there.
DELETE FROM scorestream.placed_signals p USING unnest(%b::text[], %b::text[]) AS w(tenant_id, trace_urn)
WHERE p.trace_urn = w.trace_urn AND p.tenant_id = w.tenant_id

-- name: erase
-- The row stays, with its version and its hashed id, so that no replayed amendment brings a comment back. It returns
-- whether each had no record, since the others are counted among the records.
WITH theirs AS (
    SELECT p.id, p.tenant_id, p.counted_as FROM unnest(%(tenants)b::text[], %(urns)b::text[]) AS w(tenant_id, trace_urn)
    JOIN scorestream.placed_signals p ON p.trace_urn = w.trace_urn AND p.tenant_id = w.tenant_id AND p.session_id IS NULL
    UNION
    (SELECT id, tenant_id, counted_as FROM scorestream.placed_signals
     WHERE actor_urn = %(actor)s AND tenant_id IS NOT DISTINCT FROM coalesce(%(tenant)s, tenant_id) LIMIT %(most)s)
), erased AS (
    UPDATE scorestream.placed_signals p
    SET fields = '{"erased":true}', versions = json_build_object('*', versions -> '*'), session_id = NULL,
        "timestamp" = NULL, metric = NULL, actor_urn = NULL, value = NULL, reason = NULL, trace_urn = NULL,
        counted_as = NULL, record_version = NULL
    FROM theirs t WHERE p.id = t.id AND p.tenant_id = t.tenant_id
)
SELECT counted_as IS NULL FROM theirs

-- name: strip_calls
-- Calls quote their trace's payloads.
UPDATE scorestream.placed_signals p
SET fields = (SELECT json_object_agg(key, value) FROM json_each(p.fields) WHERE key <> 'calls')
FROM unnest(%b::text[], %b::text[]) AS w(tenant_id, trace_urn)
WHERE p.trace_urn = w.trace_urn AND p.tenant_id = w.tenant_id AND p.fields -> 'calls' IS NOT NULL

-- name: lift
-- Takes sessions' signals off these traces, whose records are about to be deleted and so need no retraction.
UPDATE scorestream.placed_signals p SET trace_urn = NULL, counted_as = NULL
FROM unnest(%b::text[], %b::text[]) AS w(tenant_id, trace_urn)
WHERE p.trace_urn = w.trace_urn AND p.tenant_id = w.tenant_id
RETURNING p.tenant_id, p.id
