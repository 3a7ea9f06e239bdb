-- name: results
SELECT w.tenant_id, w.trace_urn, e.name,
       CASE WHEN e.status = 'skipped' AND e.waiting_since IS NOT NULL THEN 'overdue' ELSE e.status END,
       CASE WHEN e.due_at IS NULL THEN split_part(e.error, E'\n', 1) END
FROM unnest(%s::text[], %s::text[]) AS w(tenant_id, trace_urn)
JOIN scorestream.results e ON e.trace_urn = w.trace_urn AND e.tenant_id = w.tenant_id AND NOT e.outside
WHERE e.status IS NOT NULL

-- name: feedbacks
SELECT name FROM scorestream.definitions WHERE state = 'current'
