-- name: metrics
SELECT DISTINCT metric FROM scorestream.placed_signals WHERE metric IS NOT NULL

-- name: scored
SELECT t.tenant_id, t.trace_urn FROM unnest(%b::text[], %b::text[]) AS w(tenant_id, trace_urn)
JOIN scorestream.traces t ON t.trace_urn = w.trace_urn AND t.tenant_id = w.tenant_id

-- name: on_traces
SELECT p.tenant_id, p.id, p.metric FROM unnest(%b::text[], %b::text[]) AS w(tenant_id, trace_urn)
JOIN scorestream.placed_signals p ON p.trace_urn = w.trace_urn AND p.tenant_id = w.tenant_id
