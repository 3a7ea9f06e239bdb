-- name: busiest
SELECT tenant_id FROM scorestream.rollup_cells WHERE pattern_id = '' AND traces > 0
GROUP BY tenant_id ORDER BY sum(traces) DESC, tenant_id LIMIT %s

-- name: first_run
SELECT min(offline_run) FROM scorestream.traces WHERE tenant_id = %s AND offline_run IS NOT NULL
