-- name: settled
-- The lines of the newest runs in which nothing has changed since they were summed.
SELECT listed::text FROM scorestream.offline_runs
WHERE $OF_TENANT AND (tenant_id, run) NOT IN (SELECT tenant_id, run FROM scorestream.run_changes)
ORDER BY last_at DESC, tenant_id, run LIMIT %(limit)s

-- name: changed
SELECT DISTINCT tenant_id, run FROM scorestream.run_changes WHERE $OF_TENANT

-- name: names
SELECT run FROM scorestream.run_names LEFT JOIN scorestream.offline_runs USING (tenant_id, run)
WHERE $OF_TENANT ORDER BY last_at DESC, run LIMIT %(limit)s

-- name: tenants
SELECT tenant_id FROM scorestream.run_names WHERE run = %(run)s AND $OF_TENANT ORDER BY 1 LIMIT 11
