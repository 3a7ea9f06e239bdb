-- name: standing
SELECT r.tenant_id, r.trace_urn, r.kind, r.id, r.version
FROM unnest(%s::text[], %s::text[], %s::text[], %s::text[]) AS w(tenant_id, trace_urn, kind, id)
JOIN scorestream.records r ON r.trace_urn = w.trace_urn AND r.tenant_id = w.tenant_id AND r.kind = w.kind AND r.id = w.id
