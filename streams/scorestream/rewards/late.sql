-- name: closed
-- When the window opened, for each given trace whose reward is frozen.
SELECT o.tenant_id, o.trace_urn, o.window_opened_at
FROM unnest(%s::text[], %s::text[]) AS w(tenant_id, trace_urn)
JOIN scorestream.rewards r ON r.trace_urn = w.trace_urn AND r.tenant_id = w.tenant_id
JOIN scorestream.standing_outcomes o ON o.trace_urn = r.trace_urn AND o.tenant_id = r.tenant_id

-- name: add_late
INSERT INTO scorestream.late_feedback AS l SELECT * FROM unnest(%s::text[], %s::bigint[], %s::bigint[])
ON CONFLICT (tenant_id, window_seconds) DO UPDATE SET records = l.records + excluded.records
