-- name: with_other_events
-- Those of the traces that have events beside their outcome.
SELECT w.tenant_id, w.trace_urn FROM unnest(%b::text[], %b::text[]) AS w(tenant_id, trace_urn)
WHERE EXISTS (SELECT FROM scorestream.traces t
              WHERE t.trace_urn = w.trace_urn AND t.tenant_id = w.tenant_id AND t.kept IS NOT NULL OFFSET 0)
   OR EXISTS (SELECT FROM scorestream.records r
              WHERE r.trace_urn = w.trace_urn AND r.tenant_id = w.tenant_id AND r.kind <> 'evaluation' OFFSET 0)
   OR EXISTS (SELECT FROM scorestream.span_traces s WHERE s.trace_urn = w.trace_urn AND s.tenant_id = w.tenant_id OFFSET 0)
ORDER BY 1, 2
