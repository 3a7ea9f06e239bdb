-- name: unsealed
SELECT state = 'open' AND has_ai, t.tenant_id, t.trace_urn, spans, size, outcome_digest
FROM unnest(%b::text[], %b::text[]) AS w(tenant_id, trace_urn)
JOIN scorestream.span_traces t ON t.trace_urn = w.trace_urn AND t.tenant_id = w.tenant_id AND t.state <> 'sealed'
FOR UPDATE OF t

-- name: naming
SELECT DISTINCT t.* FROM unnest(%b::text[], %b::text[]) AS w(tenant_id, hashed), LATERAL (
    SELECT tenant_id, trace_urn FROM scorestream.span_traces
    WHERE actors <> '{}' AND actors @> ARRAY[w.hashed] AND tenant_id IS NOT DISTINCT FROM w.tenant_id OFFSET 0) t
