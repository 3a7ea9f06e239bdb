-- name: newest
-- Run it unprepared, so that the planner sees which filters are set. The index on time starts with the tenant, so each
-- tenant's newest are taken, and then the newest of those.
WITH RECURSIVE tenants(tenant_id) AS (
    SELECT coalesce(%(tenant)s::text COLLATE "C", (SELECT min(tenant_id) FROM scorestream.trace_scores))
    UNION ALL
    SELECT (SELECT min(tenant_id) FROM scorestream.trace_scores WHERE tenant_id > tenants.tenant_id)
    FROM tenants WHERE tenant_id IS NOT NULL AND %(tenant)s::text IS NULL
), newest AS (
    SELECT s.* FROM tenants, LATERAL (
        SELECT * FROM scorestream.trace_scores
        WHERE tenant_id = tenants.tenant_id AND "timestamp" IS NOT NULL
          AND (%(agent)s::text IS NULL OR agent = %(agent)s) AND (%(variant)s::text IS NULL OR variant = %(variant)s)
        ORDER BY "timestamp" DESC, trace_urn DESC LIMIT %(limit)s
    ) s
    ORDER BY "timestamp" DESC, trace_urn DESC, tenant_id LIMIT %(limit)s
)
SELECT s.*, o.input, o.output, o.data, o.steps, o.duration_ms, o.cost_usd,
       (SELECT json_agg(json_build_object('name', name, 'status', status, 'result', result,
                                          'multi_result', multi_result, 'error', error, 'calls', calls)
                        ORDER BY last_ts, feedback_result_id)
        FROM scorestream.feedback_results
        WHERE trace_urn = s.trace_urn AND tenant_id = s.tenant_id AND category IS NULL) AS results
FROM newest s
LEFT JOIN LATERAL (
    SELECT * FROM scorestream.outcomes WHERE trace_urn = s.trace_urn AND tenant_id = s.tenant_id LIMIT 1
) o ON true
ORDER BY s."timestamp" DESC, s.trace_urn DESC, s.tenant_id

-- name: definitions
SELECT n.name, n.higher_is_better, n.outside, n.tenant_id, n.feedback_definition_id, d.version, d.confidence, d.sample,
       coalesce(d.retired, false) AS retired
FROM scorestream.feedback_names n
LEFT JOIN scorestream.feedback_definitions d USING (feedback_definition_id)
WHERE %(tenant)s::text IS NULL OR n.tenant_id IS NULL OR n.tenant_id = %(tenant)s
ORDER BY n.name, n.outside, n.tenant_id
