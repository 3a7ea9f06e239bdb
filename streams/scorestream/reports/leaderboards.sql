-- name: leaderboard
-- Run it unprepared, so that the planner sees whether there is a tenant.
SELECT * FROM scorestream.rollup_scores WHERE scope = %(scope)s AND $OF_TENANT
ORDER BY composite DESC NULLS LAST, tenant_id, agent, variant, pattern_id
OFFSET %(offset)s

-- name: steps
-- One row for each pattern, in the order asked.
SELECT p.task_type, p.steps FROM unnest(%s::text[], %s::text[]) WITH ORDINALITY AS r(tenant_id, pattern_id, place)
LEFT JOIN LATERAL (
    SELECT * FROM scorestream.pattern_steps WHERE pattern_id = r.pattern_id AND tenant_id = r.tenant_id LIMIT 1
) p ON true
ORDER BY place

-- name: metric
SELECT c.tenant_id, s.agent, s.variant, c.metric, sum(traces)::bigint AS traces,
       scorestream.decayed_mean(era, weight, total ORDER BY era DESC) AS mean
FROM scorestream.metric_cells c, scorestream.scopes(c.agent, c.variant, '') s
WHERE c.metric = %(metric)s AND s.scope = %(scope)s AND traces > 0 AND $OF_TENANT
GROUP BY c.tenant_id, s.agent, s.variant, c.metric
ORDER BY mean DESC NULLS LAST, c.tenant_id, s.agent, s.variant

-- name: metric_means
-- A null name stands for all of them. Each arm of the union can use the index.
WITH wanted AS (
    SELECT * FROM unnest(%(agent)s::text[], %(variant)s::text[]) AS w(of_agent, of_variant)
), cells AS NOT MATERIALIZED (
    SELECT * FROM scorestream.metric_cells WHERE tenant_id = %(tenant_id)s AND metric = ANY(%(metrics)s) AND traces > 0
)
SELECT of_agent AS agent, of_variant AS variant, metric, scorestream.decayed_mean(era, weight, total ORDER BY era DESC) AS mean
FROM wanted, LATERAL (
    SELECT metric, era, sum(weight) AS weight, sum(total) AS total
    FROM (SELECT * FROM cells WHERE of_agent IS NULL
          UNION ALL SELECT * FROM cells WHERE agent = of_agent AND of_variant IS NULL
          UNION ALL SELECT * FROM cells WHERE agent = of_agent AND variant = of_variant) own
    GROUP BY 1, 2
) eras
GROUP BY 1, 2, 3

-- name: metric_names
SELECT metric FROM (
    SELECT metric FROM scorestream.metric_cells WHERE traces > 0 AND $OF_TENANT
    GROUP BY 1 ORDER BY sum(traces) DESC, 1 LIMIT %(limit)s
) busiest ORDER BY 1

-- name: metric_count
SELECT count(DISTINCT metric) FROM scorestream.metric_cells WHERE traces > 0 AND tenant_id = %s

-- name: tenants_with
SELECT DISTINCT tenant_id FROM scorestream.rollup_cells WHERE pattern_id = '' AND agent <> '' AND traces > 0
  AND agent = coalesce(%(agent)s, agent)
ORDER BY 1 LIMIT %(limit)s

-- name: tenants_with_run
SELECT DISTINCT tenant_id FROM scorestream.traces WHERE offline_run = %(run)s AND agent = coalesce(%(agent)s, agent)
ORDER BY 1 LIMIT %(limit)s

-- name: sent_metric_names
SELECT DISTINCT metric FROM scorestream.metric_scales WHERE metric <> '' AND $OF_TENANT ORDER BY 1
