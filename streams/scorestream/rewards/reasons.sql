-- name: results
-- OFFSET 0 keeps every lookup by key, even in a plan that was cached while the tables were tiny.
SELECT w.tenant_id, w.trace_urn, e.name, e.status, CASE WHEN e.due_at IS NULL THEN split_part(e.error, E'\n', 1) END
FROM unnest(%s::text[], %s::text[]) AS w(tenant_id, trace_urn),
     LATERAL (SELECT name, status, due_at, error FROM scorestream.results
              WHERE trace_urn = w.trace_urn AND tenant_id = w.tenant_id AND NOT outside OFFSET 0) e
WHERE e.status IS NOT NULL

-- name: feedbacks
SELECT name FROM scorestream.definitions WHERE state = 'current'
