-- name: standing
-- The version with which each signal counts on the trace, if it does, and whether a record of it is stored there.
SELECT w.tenant_id, w.trace_urn, w.id,
       (SELECT CASE WHEN p.trace_urn = w.trace_urn AND p.counted_as IS NOT NULL THEN p.record_version END
        FROM scorestream.placed_signals p WHERE p.id = w.id AND p.tenant_id = w.tenant_id),
       EXISTS (SELECT FROM scorestream.records r
               WHERE r.trace_urn = w.trace_urn AND r.tenant_id = w.tenant_id AND r.kind = 'placed' AND r.id = w.id)
FROM unnest(%s::text[], %s::text[], %s::text[]) AS w(tenant_id, trace_urn, id)
