-- name: keeping_actor
SELECT tenant_id, trace_urn FROM scorestream.traces
WHERE kept IS NOT NULL AND jsonb_path_query_array(kept::jsonb, '$[*][2] ? (@ != null)') @> jsonb_build_array(%(actor)s::text)
  AND tenant_id IS NOT DISTINCT FROM coalesce(%(tenant)s, tenant_id) LIMIT %(most)s

-- name: delete_empty_cells
-- A name that nothing has any longer has an empty cell for an era, and those are few. They lead to its hours.
-- It waits for no row: a batch that holds one is counting a trace in it.
WITH rollups AS (
    DELETE FROM scorestream.rollup_cells
    WHERE ctid = ANY(ARRAY(SELECT ctid FROM scorestream.rollup_cells WHERE traces = 0 FOR UPDATE SKIP LOCKED))
    RETURNING tenant_id, pattern_id, agent, variant
), metrics AS (
    DELETE FROM scorestream.metric_cells
    WHERE ctid = ANY(ARRAY(SELECT ctid FROM scorestream.metric_cells WHERE traces = 0 FOR UPDATE SKIP LOCKED))
    RETURNING tenant_id, metric, agent, variant
), trends AS (
    DELETE FROM scorestream.trend_cells WHERE ctid = ANY(ARRAY(
        SELECT place FROM (SELECT DISTINCT * FROM rollups) e, LATERAL (
            SELECT ctid AS place FROM scorestream.trend_cells
            WHERE (tenant_id, pattern_id, agent, variant) = (e.tenant_id, e.pattern_id, e.agent, e.variant) AND traces = 0
            FOR UPDATE SKIP LOCKED) hours))
)
DELETE FROM scorestream.metric_trend_cells WHERE ctid = ANY(ARRAY(
    SELECT place FROM (SELECT DISTINCT * FROM metrics) e, LATERAL (
        SELECT ctid AS place FROM scorestream.metric_trend_cells
        WHERE (tenant_id, metric, agent, variant) = (e.tenant_id, e.metric, e.agent, e.variant) AND traces = 0
        FOR UPDATE SKIP LOCKED) hours))

-- name: unused_scales
-- Offline traces have no cells, so their metrics are looked for in their rows.
SELECT tenant_id, metric
FROM (SELECT tenant_id, metric FROM scorestream.metric_scales EXCEPT SELECT tenant_id, metric FROM scorestream.metric_cells) s
WHERE NOT EXISTS (SELECT FROM scorestream.traces t
                  WHERE t.tenant_id = s.tenant_id AND t.offline_run IS NOT NULL AND t.metrics::jsonb ? s.metric OFFSET 0)

-- name: delete_unused_scales
DELETE FROM scorestream.metric_scales s USING unnest(%b::text[], %b::text[]) AS w(tenant_id, metric)
WHERE s.metric = w.metric AND s.tenant_id = w.tenant_id
  AND NOT EXISTS (SELECT FROM scorestream.metric_cells c WHERE c.tenant_id = s.tenant_id AND c.metric = s.metric)
  AND NOT EXISTS (SELECT FROM scorestream.traces t
                  WHERE t.tenant_id = s.tenant_id AND t.offline_run IS NOT NULL
                    AND strpos(t.metrics COLLATE "C", to_json(s.metric)::text || ':') > 0 OFFSET 0)
