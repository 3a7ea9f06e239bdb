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
    SELECT tenant_id, pattern_id, coalesce(traces, 0) AS counted, n, $LOWER_BOUND AS lower_bound
    FROM ($COMPOSITES) scored
    FULL JOIN (SELECT tenant_id, id AS pattern_id FROM scorestream.paths
               WHERE kind = 'mined' AND traces >= $SUPPORT AND NOT starts_with(pool, '$OFFLINE_POOL')
                 AND $OF_TENANT) mined USING (tenant_id, pattern_id)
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

-- name: ranked_in_run
-- An offline run has no roll-ups, so these are plain means of its traces. A given pattern's steps are not kept.
SELECT s.tenant_id, s.task_type, s.pattern_id, coalesce(mined.kind, 'given') AS origin, mined.steps::jsonb,
       $LOWER_BOUND AS lower_bound, composite, success_rate, success_traces, successes, completeness, efficiency,
       s.traces, scored::float8 AS effective_traces, evidence
FROM (
    SELECT tenant_id, pattern_id, min(task_type) AS task_type, $COMPOSITE AS composite, $SUCCESS_RATE AS success_rate,
           count(nullif(status, 'unknown')) AS success_traces, count(*) FILTER (WHERE status = 'success') AS successes,
           avg(completeness) AS completeness, avg(efficiency) AS efficiency, count(*) AS traces,
           count(composite) AS scored, sum(evidence) AS evidence
    FROM scorestream.traces t
    WHERE offline_run = %(run)s AND pattern_id IS NOT NULL AND task_type = coalesce(%(task_type)s, task_type) AND $OF_TENANT
    GROUP BY 1, 2
) s
LEFT JOIN scorestream.paths mined ON mined.id = s.pattern_id AND mined.tenant_id = s.tenant_id,
LATERAL (SELECT (1 + composite) / 2 AS p, 1.959964::float8 AS z, nullif(scored, 0)::float8 AS n) wilson
ORDER BY lower_bound DESC NULLS LAST, s.traces DESC, s.tenant_id, s.pattern_id
LIMIT %(limit)s
