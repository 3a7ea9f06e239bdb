-- name: from_cells
-- Plain means for each roll-up and step.
SELECT s.agent, s.variant, s.pattern_id, $POINT
FROM scorestream.trend_cells c, scorestream.scopes(c.agent, c.variant, c.pattern_id) s
WHERE $CELL_MATCHES AND s.scope = %(scope)s AND (c.pattern_id <> '') = (%(scope)s = 'pattern') AND traces > 0
  AND $CELL_IN_PERIOD
GROUP BY 1, 2, 3, 4
ORDER BY 1, 2, 3, 4
LIMIT %(limit)s;

-- name: from_traces
-- The same, for filters that the cells cannot answer.
SELECT s.agent, s.variant, s.pattern_id, $TRACE_STEP AS "time", count(*) AS traces,
       count(composite) AS scored_traces, $COMPOSITE AS composite, $CORRECTNESS AS correctness,
       avg(completeness) AS completeness, avg(efficiency) AS efficiency, $SUCCESS_RATE AS success_rate,
       count(nullif(status, 'unknown')) AS success_traces, count(*) FILTER (WHERE status = 'success') AS successes,
       avg((status = 'failure')::int::float8) AS error_rate, avg(satisfaction) AS satisfaction
FROM scorestream.traces t,
     scorestream.scopes(coalesce(t.agent, ''), coalesce(t.variant, ''),
                        CASE WHEN %(scope)s = 'pattern' THEN t.pattern_id ELSE '' END) s
WHERE $WHERE AND $TRACE_IN_PERIOD AND s.scope = %(scope)s
GROUP BY 1, 2, 3, 4
ORDER BY 1, 2, 3, 4
LIMIT %(limit)s;

-- name: busiest_trends
-- The same for the agents or variants that have most traces in the period. `rollups` counts them all.
WITH cells AS NOT MATERIALIZED (
    SELECT * FROM scorestream.trend_cells
    WHERE tenant_id = %(tenant_id)s AND pattern_id = '' AND agent <> '' AND traces > 0 AND hour >= %(first)s
), counted AS (
    SELECT agent, CASE WHEN %(scope)s = 'variant' THEN variant END AS variant, sum(traces) AS traces FROM cells GROUP BY 1, 2
)
SELECT b.agent, b.variant, (SELECT count(*) FROM counted) AS rollups, points.*
FROM (SELECT * FROM counted ORDER BY traces DESC, agent, variant LIMIT %(most)s) b,
     LATERAL (SELECT $POINT
              FROM (SELECT * FROM cells WHERE agent = b.agent AND b.variant IS NULL
                    UNION ALL SELECT * FROM cells WHERE agent = b.agent AND variant = b.variant) c
              GROUP BY 1) points
ORDER BY 1, 2, 4;

-- name: active_hours
-- The starts of the first and the last hour in which a tenant has traces.
SELECT to_timestamp(min(hour) * 3600::float8), to_timestamp(max(hour) * 3600::float8)
FROM scorestream.trend_cells WHERE tenant_id = %s AND pattern_id = '' AND traces > 0;
