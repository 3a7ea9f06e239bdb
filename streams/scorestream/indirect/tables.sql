-- name: any_on
SELECT EXISTS (
    SELECT FROM unnest(%b::text[], %b::text[]) AS w(tenant_id, trace_urn),
         LATERAL (SELECT FROM scorestream.placed_signals WHERE trace_urn = w.trace_urn AND tenant_id = w.tenant_id OFFSET 0) p)

-- name: lift
-- Takes sessions' signals off these traces, whose records are about to be deleted and so need no retraction.
-- Their calls quote the trace's payloads, so those do not move with them.
UPDATE scorestream.placed_signals p
SET trace_urn = NULL, counted_as = NULL,
    fields = (SELECT json_object_agg(key, value) FROM json_each(p.fields) WHERE key <> 'calls')
FROM unnest(%b::text[], %b::text[]) AS w(tenant_id, trace_urn), LATERAL (
    SELECT id, tenant_id FROM scorestream.placed_signals
    WHERE trace_urn = w.trace_urn AND tenant_id = w.tenant_id OFFSET 0) placed
WHERE p.id = placed.id AND p.tenant_id = placed.tenant_id AND (p.trace_urn = w.trace_urn) IS true
RETURNING p.tenant_id, p.id
