-- name: busiest
-- Tenants that have only offline traces come last.
SELECT tenant_id FROM (SELECT tenant_id, traces FROM scorestream.rollup_cells WHERE pattern_id = '' AND traces > 0
                       UNION ALL SELECT tenant_id, 0 FROM scorestream.run_names) counted
GROUP BY tenant_id ORDER BY sum(traces) DESC, tenant_id LIMIT %s

-- name: first_run
SELECT min(offline_run) FROM scorestream.traces WHERE tenant_id = %s AND offline_run IS NOT NULL
