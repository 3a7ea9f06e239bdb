-- name: note_steps
INSERT INTO scorestream.run_changes (tenant_id, run, step) SELECT * FROM unnest(%b::text[], %b::text[], %b::text[])

-- name: note_steps_of
-- OFFSET 0 keeps every lookup by key, even in a plan that was cached while the tables were tiny.
INSERT INTO scorestream.run_changes (tenant_id, run, step)
SELECT DISTINCT w.tenant_id, o.offline_run, coalesce(o.policy_version, '')
FROM unnest(%b::text[], %b::text[]) AS w(tenant_id, trace_urn),
     LATERAL (SELECT offline_run, policy_version FROM scorestream.standing_outcomes
              WHERE trace_urn = w.trace_urn AND tenant_id = w.tenant_id OFFSET 0) o
WHERE o.offline_run IS NOT NULL

-- name: take
DELETE FROM scorestream.run_changes WHERE tenant_id = %s AND run = %s AND step = ANY(%s::text[])
