-- name: ranked
-- `effective_traces` is Kish's sample size of the decayed mean, from hourly counts: (sum of weights)^2 / sum of squares.
-- Stand-ins weigh more than other traces, which makes that number smaller again, by `evenness`.
-- `lower_bound` is Wilson's bound (z = 1.96) on that many traces, which takes the widest spread that the mean allows.
-- The patterns are put in order by rough figures first, so that the rest is worked out only until the limit is reached.
WITH counts AS (
    SELECT tenant_id, pattern_id, sum(composite_weight) AS scored, sum(composite_judged_weight) AS judged,
           sum(composite_unscored_weight) AS unscored, sum(success_total) + sum(partial_weight) AS succeeded,
           CASE WHEN min(hour) = max(hour) OR sum(composite_weight) = 0 THEN sum(composite_weight::float8) ELSE (
               SELECT sum(traces * weight) ^ 2 / sum(traces * weight ^ 2)
               FROM (SELECT composite_weight::float8 AS traces,
                            scorestream.halved(1, least(100, coalesce((max(hour) OVER () - hour) * 3600::float8
                                / (SELECT half_life_seconds FROM scorestream.current_rules), 0))) AS weight
                     FROM scorestream.trend_cells
                     WHERE tenant_id = c.tenant_id AND pattern_id = c.pattern_id AND composite_weight > 0) hours)
           END AS n
    FROM scorestream.trend_cells c WHERE pattern_id > '' AND traces > 0 AND $OF_TENANT
    GROUP BY 1, 2
), sizes AS (
    SELECT tenant_id, pattern_id, n * evenness::float8 AS n
    FROM counts,
         LATERAL (SELECT scorestream.growth(judged, unscored, scored, unscored, succeeded) AS growth) grown,
         LATERAL (SELECT CASE WHEN growth = 1 THEN 1 ELSE (scored + (growth - 1) * judged) ^ 2
                                  / (scored + (growth * growth - 1) * judged) / scored END AS evenness) kish
    WHERE scored > 0
), listed AS (
    SELECT tenant_id, pattern_id, coalesce(traces, 0) AS counted, n,
           2 * (p + z * z / (2 * n) - z * sqrt(greatest(0, p * (1 - p)) / n + z * z / (4 * n * n))) / (1 + z * z / n) - 1
               AS lower_bound
    FROM ($COMPOSITES) scored
    FULL JOIN (SELECT tenant_id, id AS pattern_id FROM scorestream.paths
               WHERE kind = 'mined' AND traces >= $SUPPORT AND $OF_TENANT) mined USING (tenant_id, pattern_id)
    LEFT JOIN sizes USING (tenant_id, pattern_id),
         LATERAL (SELECT (1 + composite) / 2 AS p, 1.959964::float8 AS z OFFSET 0) wilson
    WHERE %(task_type)s::text IS NULL OR (tenant_id, pattern_id) IN (
        SELECT tenant_id, pattern_id FROM scorestream.pattern_steps WHERE task_type = %(task_type)s AND $OF_TENANT)
)
SELECT l.tenant_id, task_type, l.pattern_id, origin, steps, lower_bound,
       composite, success_rate, coalesce(success_traces, 0) AS success_traces, coalesce(successes, 0) AS successes,
       completeness, efficiency, coalesce(traces, 0) AS traces,
       coalesce(n, 0) AS effective_traces, coalesce(evidence, 0) AS evidence
FROM (SELECT *, round(1e12::float8 * lower_bound) AS rounded FROM listed
      ORDER BY rounded DESC NULLS LAST, counted DESC, tenant_id, pattern_id OFFSET 0) l
CROSS JOIN LATERAL (SELECT * FROM scorestream.pattern_steps
                    WHERE tenant_id = l.tenant_id AND pattern_id = l.pattern_id
                      AND (%(task_type)s::text IS NULL OR task_type = %(task_type)s) OFFSET 0) patterns
LEFT JOIN LATERAL (SELECT * FROM scorestream.rollup_scores
                   WHERE scope = 'pattern' AND tenant_id = l.tenant_id AND pattern_id COLLATE "C" = l.pattern_id
                   OFFSET 0) figures ON true
ORDER BY rounded DESC NULLS LAST, counted DESC, l.tenant_id, l.pattern_id
LIMIT %(limit)s
