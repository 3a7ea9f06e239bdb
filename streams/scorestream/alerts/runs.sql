-- name: runs
-- The runs that have traces in the window, and those that had at the last check, with the number of warnings told.
SELECT tenant_id, run, listed, state, since, coalesce(value, 0)::integer
FROM (SELECT tenant_id, run, listed FROM scorestream.offline_runs
      WHERE last_at >= %(since)s AND tenant_id = coalesce(%(tenant)s, tenant_id)
        AND (%(agent)s::text IS NULL OR (listed -> 'agents')::jsonb ? %(agent)s)) active
FULL JOIN (SELECT tenant_id, agent AS run, state, since, value FROM scorestream.alert_states WHERE alert = %(alert)s) told
    USING (tenant_id, run)
ORDER BY 1, 2
