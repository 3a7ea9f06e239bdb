-- name: ranked
-- `effective_traces` is Kish's sample size of the decayed mean, from hourly counts: (sum of weights)^2 / sum of squares.
-- Stand-ins weigh more than other traces, which makes that number smaller again, by `evenness`.
-- `lower_bound` is Wilson's bound (z = 1.96) on that many traces, which takes the widest spread that the mean allows.
-- Traces count under their expected steps whichever way they went, so `expected` finds how many took those steps.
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
), given AS MATERIALIZED (
    SELECT tenant_id, pool AS pattern_id, task_type,
           (SELECT jsonb_agg(step ORDER BY place)
            FROM (SELECT step, place, lag(step) OVER (ORDER BY place) AS before
                  FROM jsonb_array_elements(steps::jsonb) WITH ORDINALITY AS each(step, place)) pairs
            WHERE step IS DISTINCT FROM before) AS collapsed
    FROM scorestream.paths WHERE kind = 'given' AND steps IS NOT NULL AND $OF_TENANT
), expected AS (
    SELECT * FROM (
        SELECT tenant_id, pattern_id, sum(traces) OVER (PARTITION BY tenant_id, task_type, path)::bigint AS as_expected
        FROM (SELECT tenant_id, pattern_id, task_type, jsonb_hash_extended(collapsed, 0) AS path, 0 AS traces FROM given
              UNION ALL
              SELECT tenant_id, NULL, task_type, jsonb_hash_extended(steps::jsonb, 0), traces FROM scorestream.paths
              WHERE kind = 'mined' AND NOT starts_with(pool, '$OFFLINE_POOL') AND $OF_TENANT
                AND EXISTS (SELECT FROM given)) paths) summed
    WHERE pattern_id IS NOT NULL
), listed AS (
    SELECT tenant_id, pattern_id, coalesce(traces, 0) AS counted, n, $LOWER_BOUND AS lower_bound,
           coalesce(as_mined, as_expected) AS took
    FROM ($COMPOSITES) scored
    FULL JOIN (SELECT tenant_id, id AS pattern_id, traces AS as_mined FROM scorestream.paths
               WHERE kind = 'mined' AND traces >= $SUPPORT AND NOT starts_with(pool, '$OFFLINE_POOL')
                 AND $OF_TENANT) mined USING (tenant_id, pattern_id)
    LEFT JOIN expected USING (tenant_id, pattern_id)
    LEFT JOIN sizes USING (tenant_id, pattern_id),
         LATERAL (SELECT (1 + composite) / 2 AS p, 1.959964::float8 AS z OFFSET 0) wilson
    WHERE %(task_type)s::text IS NULL OR (tenant_id, pattern_id) IN (
        SELECT tenant_id, pattern_id FROM scorestream.pattern_steps WHERE task_type = %(task_type)s AND $OF_TENANT)
)
SELECT l.tenant_id, task_type, l.pattern_id, origin, steps, lower_bound,
       composite, success_rate, coalesce(success_traces, 0) AS success_traces, coalesce(successes, 0) AS successes,
       completeness, efficiency, coalesce(traces, 0) AS traces,
       coalesce(n, 0) AS effective_traces, coalesce(evidence, 0) AS evidence,
       coalesce(took, (SELECT max(c.traces) FROM scorestream.paths c
                       WHERE c.tenant_id = l.tenant_id AND c.kind = 'carried'
                         AND c.pool = E'pattern\x1f' || l.pattern_id)) AS taken
FROM (SELECT *, (took = 0) IS true AS is_untaken, round(1e12::float8 * lower_bound) AS rounded FROM listed
      ORDER BY is_untaken, rounded DESC NULLS LAST, counted DESC, tenant_id, pattern_id OFFSET 0) l
CROSS JOIN LATERAL (SELECT * FROM scorestream.pattern_steps
                    WHERE tenant_id = l.tenant_id AND pattern_id = l.pattern_id
                      AND (%(task_type)s::text IS NULL OR task_type = %(task_type)s) OFFSET 0) patterns
LEFT JOIN LATERAL (SELECT * FROM scorestream.rollup_scores
                   WHERE scope = 'pattern' AND tenant_id = l.tenant_id AND pattern_id COLLATE "C" = l.pattern_id
                   OFFSET 0) figures ON true
ORDER BY is_untaken, rounded DESC NULLS LAST, counted DESC, l.tenant_id, l.pattern_id
LIMIT %(limit)s

-- name: ranked_in_run
-- An offline run has no roll-ups, so these are plain means of its traces. A given pattern's steps are not kept.
SELECT s.tenant_id, s.task_type, s.pattern_id, coalesce(mined.kind, 'given') AS origin, mined.steps::jsonb,
       $LOWER_BOUND AS lower_bound, composite, success_rate, success_traces, successes, completeness, efficiency,
       s.traces, scored::float8 AS effective_traces, evidence, mined.traces AS taken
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
