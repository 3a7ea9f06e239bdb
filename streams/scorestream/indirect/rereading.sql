-- name: metrics
SELECT DISTINCT metric FROM scorestream.placed_signals WHERE metric IS NOT NULL

-- name: scored
SELECT t.tenant_id, t.trace_urn FROM unnest(%b::text[], %b::text[]) AS w(tenant_id, trace_urn)
JOIN scorestream.traces t ON t.trace_urn = w.trace_urn AND t.tenant_id = w.tenant_id

-- name: on_traces
SELECT p.* FROM unnest(%b::text[], %b::text[]) AS w(tenant_id, trace_urn), LATERAL (
    SELECT tenant_id, id, metric FROM scorestream.placed_signals
    WHERE trace_urn = w.trace_urn AND tenant_id = w.tenant_id OFFSET 0) p
