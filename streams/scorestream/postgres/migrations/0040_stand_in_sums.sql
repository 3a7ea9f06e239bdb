-- This marks the stored traces that are stand-ins, as `_judged` in scores/figures.py does.
WITH rules AS MATERIALIZED (
    SELECT rules::jsonb -> 'metrics' AS metrics, rules::jsonb -> 'rubrics' AS rubrics FROM scorestream.current_rules
), marked AS (
    SELECT t.tenant_id, t.trace_urn, judged.correctness,
           CASE WHEN gate IS NULL OR t.grades IS NULL THEN judged.correctness
                ELSE gate NOT IN ('OUTCOME', 'PATH', 'BUDGET', 'COMPLAINTS') AND t.grades ->> gate IS NOT NULL END AS composite
    FROM scorestream.traces t, rules,
         LATERAL (SELECT coalesce(rubrics -> t.task_type, rubrics -> '*') ->> 'gate' AS gate) rubric,
         LATERAL (SELECT t.correctness IS NOT NULL AND (
             EXISTS (SELECT FROM json_array_elements(t.kept) WHERE value ->> 4 IN ('EVALUATOR', 'USER_RATING'))
             OR EXISTS (SELECT FROM scorestream.records r
                        WHERE r.trace_urn = t.trace_urn AND r.tenant_id = t.tenant_id AND r.score IS NOT NULL
                          AND r.confidence > 0 AND r.feedback_source IN ('EVALUATOR', 'USER_RATING')
                          AND coalesce((SELECT value ->> 'dimension' FROM jsonb_each(rules.metrics)
                                        WHERE lower(btrim(key)) = lower(btrim(r.metric COLLATE "default"))
                                        ORDER BY key <> r.metric, key COLLATE "C" DESC LIMIT 1), 'correctness') = 'correctness')
         ) AS correctness OFFSET 0) judged
    WHERE t.status = 'unknown' AND (t.composite IS NOT NULL OR t.correctness IS NOT NULL)
)
UPDATE scorestream.traces t
SET composite_judged = nullif(m.composite AND t.composite IS NOT NULL, false), correctness_judged = nullif(m.correctness, false)
FROM marked m WHERE t.trace_urn = m.trace_urn AND t.tenant_id = m.tenant_id AND (m.composite OR m.correctness);

-- These are the new sums of the stored traces, by era and by hour. Traces that were pruned stay as they were counted.
-- A worker will take each trace out again when its score changes, so the weights must have the very bits of `weigh` in
-- scores/weights.py, whose steps these are. A trace that a `rescore` has yet to weigh counts at the middle of its hour.
CREATE TEMPORARY TABLE new_sums ON COMMIT DROP AS
WITH RECURSIVE powers(halvings, step, power, root) AS (
    SELECT 0, 0, 1::float8, 2::float8
    UNION ALL
    SELECT halvings + 1, 2 * step + half, CASE half WHEN 0 THEN power ELSE power * sqrt(root) END, sqrt(root)
    FROM powers, generate_series(0, 1) half WHERE halvings < 12
), lookup AS MATERIALIZED (
    SELECT (SELECT array_agg(power ORDER BY step) FROM powers WHERE halvings = 12) AS powers,
           (SELECT round(half_life_seconds * 1e6)::bigint FROM scorestream.current_rules) AS span,
           (SELECT reweighed_version FROM scorestream.rescoring WHERE walk IS NOT NULL) AS reweighed_version
), weighed AS (
    SELECT t.tenant_id, t.agent, t.variant, t.pattern_id, t.status, hour::integer, (exponent >> 5)::integer AS era,
           (factor * 2::float8 ^ (52 - carry))::bigint::numeric * (1::bigint << (exponent & 31)::int) AS weight,
           t.composite IS NOT NULL AS has_composite, t.correctness IS NOT NULL AS has_correctness,
           CASE WHEN t.composite_judged THEN t.composite * 4294967296 END AS composite,
           CASE WHEN t.correctness_judged THEN t.correctness * 4294967296 END AS correctness
    FROM scorestream.traces t, lookup,
         LATERAL (SELECT floor(extract(epoch FROM t."timestamp") / 3600) AS hour) hourly,
         LATERAL (SELECT trunc(CASE WHEN coalesce(t.config_version, 0) < reweighed_version THEN hour * 3600 + 1800
                                    ELSE extract(epoch FROM t."timestamp") END * 1000000) * 4096 AS ticks OFFSET 0) ticked,
         LATERAL (SELECT mod(mod(ticks, span) + span, span) AS rest OFFSET 0) divided,
         LATERAL (SELECT coalesce(div(ticks - rest, span), 0)::bigint AS steps,
                         coalesce(rest::float8 / span::float8 * (0.6931471805599453::float8 / 4096), 0) AS x
                  OFFSET 0) stepped,
         LATERAL (SELECT powers[(steps & 4095) + 1] * (1 + x * (1 + x * (0.5::float8 + x / 6))) AS factor OFFSET 0) grown,
         LATERAL (SELECT (factor >= 2)::int AS carry, (factor >= 2)::int + 1 + (steps >> 12) AS exponent) split
    WHERE t."timestamp" IS NOT NULL
    OFFSET 0
), whole AS (
    -- A cast to numeric would keep only 15 digits of `figure * 2^64`, and so the number is made of two halves.
    SELECT *, trunc(composite)::bigint::numeric AS root,
           trunc(composite)::bigint::numeric * 4294967296 + trunc((composite - trunc(composite)) * 4294967296)::bigint AS composite_whole,
           trunc(correctness)::bigint::numeric * 4294967296
               + trunc((correctness - trunc(correctness)) * 4294967296)::bigint AS correctness_whole
    FROM weighed
)
SELECT t.tenant_id, cell.*, step.is_hour, step.period, count(*) AS traces,
       coalesce(sum(w) FILTER (WHERE status IS NOT NULL), 0) AS error_weight,
       coalesce(sum(w) FILTER (WHERE status = 'failure'), 0) * 18446744073709551616 AS error_total,
       coalesce(sum(w) FILTER (WHERE status = 'partial'), 0) AS partial_weight,
       coalesce(sum(w) FILTER (WHERE composite IS NOT NULL), 0) AS composite_judged_weight,
       coalesce(sum(w * composite_whole), 0) AS composite_judged_total,
       coalesce(sum(w * root * root), 0) AS composite_judged_square_total,
       coalesce(sum(w * w) FILTER (WHERE composite IS NOT NULL), 0) AS composite_judged_square_weight,
       coalesce(sum(w) FILTER (WHERE status = 'unknown' AND NOT has_composite), 0) AS composite_unscored_weight,
       coalesce(sum(w) FILTER (WHERE correctness IS NOT NULL), 0) AS correctness_judged_weight,
       coalesce(sum(w * correctness_whole), 0) AS correctness_judged_total,
       coalesce(sum(w) FILTER (WHERE status = 'unknown' AND NOT has_correctness), 0) AS correctness_unscored_weight,
       count(*) FILTER (WHERE has_composite) AS composite_traces,
       count(*) FILTER (WHERE status = 'unknown' AND NOT has_composite) AS composite_unscored_traces,
       count(*) FILTER (WHERE has_correctness) AS correctness_traces,
       count(*) FILTER (WHERE status = 'unknown' AND NOT has_correctness) AS correctness_unscored_traces,
       count(*) FILTER (WHERE status = 'success') AS successes
FROM whole t,
     LATERAL (VALUES (coalesce(t.agent, ''), coalesce(t.variant, ''), ''), ('', '', nullif(t.pattern_id, ''))
     ) AS cell(agent, variant, pattern_id),
     LATERAL (VALUES (false, t.era, t.weight), (true, t.hour, 1)) AS step(is_hour, period, w)
WHERE cell.pattern_id IS NOT NULL
GROUP BY 1, 2, 3, 4, 5, 6;

UPDATE scorestream.trend_cells c
SET (error_weight, error_total, partial_weight, composite_judged_weight, composite_judged_total, composite_judged_square_total,
     composite_unscored_weight, correctness_judged_weight, correctness_judged_total, correctness_unscored_weight)
  = (s.error_weight, s.error_total, s.partial_weight, s.composite_judged_weight, s.composite_judged_total,
     s.composite_judged_square_total, s.composite_unscored_weight, s.correctness_judged_weight, s.correctness_judged_total,
     s.correctness_unscored_weight)
FROM new_sums s
WHERE s.is_hour
  AND (c.tenant_id, c.pattern_id, c.agent, c.variant, c.hour) = (s.tenant_id, s.pattern_id, s.agent, s.variant, s.period);

UPDATE scorestream.rollup_cells c
SET (error_weight, error_total, partial_weight, composite_judged_weight, composite_judged_total, composite_judged_square_total,
     composite_unscored_weight, correctness_judged_weight, correctness_judged_total, correctness_unscored_weight,
     composite_judged_square_weight, composite_traces, composite_unscored_traces, correctness_traces,
     correctness_unscored_traces, successes)
  = (s.error_weight, s.error_total, s.partial_weight, s.composite_judged_weight, s.composite_judged_total,
     s.composite_judged_square_total, s.composite_unscored_weight, s.correctness_judged_weight, s.correctness_judged_total,
     s.correctness_unscored_weight, s.composite_judged_square_weight, s.composite_traces, s.composite_unscored_traces,
     s.correctness_traces, s.correctness_unscored_traces, s.successes)
FROM new_sums s
WHERE NOT s.is_hour
  AND (c.tenant_id, c.pattern_id, c.agent, c.variant, c.era) = (s.tenant_id, s.pattern_id, s.agent, s.variant, s.period);

-- The hourly cells still count the pruned traces that had a score, or succeeded. These counts go into an era that has
-- pruned traces, since such a cell is never emptied.
WITH pruned AS (
    SELECT tenant_id, agent, variant, pattern_id,
           min(c.era) FILTER (WHERE c.traces > coalesce(s.traces, 0)) AS era, sum(c.composite_traces) AS composite_traces,
           sum(c.correctness_traces) AS correctness_traces, sum(c.successes) AS successes
    FROM scorestream.rollup_cells c
    LEFT JOIN (SELECT tenant_id, agent, variant, pattern_id, period AS era, traces FROM new_sums WHERE NOT is_hour) s
        USING (tenant_id, agent, variant, pattern_id, era)
    GROUP BY 1, 2, 3, 4
), hours AS (
    SELECT tenant_id, agent, variant, pattern_id, sum(composite_weight) AS composite_traces,
           sum(correctness_weight) AS correctness_traces, div(sum(success_total), 18446744073709551616) AS successes
    FROM scorestream.trend_cells GROUP BY 1, 2, 3, 4
)
UPDATE scorestream.rollup_cells c
SET composite_traces = c.composite_traces + h.composite_traces - p.composite_traces,
    correctness_traces = c.correctness_traces + h.correctness_traces - p.correctness_traces,
    successes = c.successes + h.successes - p.successes
FROM pruned p JOIN hours h USING (tenant_id, agent, variant, pattern_id)
WHERE (c.tenant_id, c.pattern_id, c.agent, c.variant, c.era) = (p.tenant_id, p.pattern_id, p.agent, p.variant, p.era);
