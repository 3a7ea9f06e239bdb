-- name: runs
-- A trace every so often over 10 days, up to now. Its fields are drawn by hashes, so every fill is the same.
CREATE TEMPORARY TABLE runs AS
SELECT n, 'urn:bench:trace:acme:' || md5(n::text) AS urn, now() - ($TRACES - n) * interval '10 days' / $TRACES AS at,
       'agent-' || d[1] % 4 AS agent, 'v' || d[2] % 3 AS variant, 'task-' || d[3] % 12 AS task_type,
       (ARRAY['large-1', 'small-2', 'medium-3'])[1 + d[4] % 3] AS model,
       CASE WHEN d[5] % 10 = 0 THEN 'staging' ELSE 'prod' END AS environment,
       'step-' || n * 50::bigint / $TRACES AS policy_version, 'group-' || n / 8 AS group_id,
       'p-' || left(md5((d[3] % 48)::text), 16) AS pattern_id, 'session-' || n / 5 AS session_id,
       'user-' || n / 5 % 20000 AS actor_urn,
       jsonb_build_object('plan', (ARRAY['free', 'pro', 'team'])[1 + d[6] % 3], 'shop', 'shop-' || d[7] % 500) AS tags,
       CASE WHEN quality < 0.15 THEN 'failure' WHEN d[8] % 20 = 0 THEN 'unknown' ELSE 'success' END AS status,
       (200 + d[9] % 9000 + d[9] % 997 / 997.0)::float8 AS duration_ms, (d[10] % 500 / 1e4)::float8 AS cost_usd,
       d[10] % 4000 AS input_tokens, d[9] % 600 AS output_tokens, 2 * quality - 1 AS score,
       quality * (1 + d[11] % 1000 / 1001.0::float8) - 1 AS groundedness,
       quality + d[12] % 1000 / 1001.0::float8 - 1 AS relevance,
       CASE WHEN d[13] % 5 = 0 THEN round(4 * quality) / 2 - 1 END AS stars,
       CASE WHEN d[13] % 20 = 0 THEN
           (ARRAY['The answer was slow to come', 'It gave the wrong refund', 'Clear and quick, thanks'])[1 + d[12] % 3]
           || ', on order ' || n END AS comment
FROM generate_series(1, $TRACES) n,
     LATERAL (SELECT ARRAY(SELECT hashint8(n * 16::bigint + k) & 1073741823 FROM generate_series(1, 14) k) AS d OFFSET 0) drawn,
     -- The model small-2 gets worse for the last 16 hours, so that why has a cause to follow up.
     LATERAL (SELECT sqrt(d[14] % 10000 / 10000.0::float8)
                     * CASE WHEN d[4] % 3 = 1 AND n > $TRACES * 14.0 / 15 THEN 0.7 ELSE 1 END AS quality) judged;

-- name: tables
INSERT INTO standing_outcomes (
    tenant_id, trace_urn, "timestamp", arrived_at, version, agent, variant, task_type, group_id, policy_version, status,
    pattern_id, session_id, actor_urn, model, environment, tags, duration_ms, cost_usd, input_tokens, output_tokens, body)
SELECT 'acme', urn, at, at, md5(urn), agent, variant, task_type, group_id, policy_version, status, pattern_id, session_id,
       actor_urn, model, environment, tags, duration_ms, cost_usd, input_tokens, output_tokens,
       json_build_object('tenant_id', 'acme', 'trace_urn', urn, 'status', status, 'agent', agent, 'variant', variant,
                         'task_type', task_type, 'session_id', session_id, 'model', model, 'tags', tags, 'backfill', true,
                         'input', 'Where is order ' || n || '?', 'output', repeat('It is on its way. ', 10))
FROM runs;

-- The tally is only of a real one's size, since no worker reads it.
INSERT INTO traces (
    tenant_id, trace_urn, "timestamp", agent, variant, task_type, group_id, policy_version, pattern_id, status,
    aggregate_score, correctness, completeness, efficiency, composite, feedback_count, evidence, last_feedback_at, revision,
    correctness_evidence, satisfaction, metrics, tally, first_record_at, last_record_at, model, environment, tags,
    duration_ms, cost_usd, input_tokens, output_tokens)
SELECT 'acme', urn, at, agent, variant, task_type, group_id, policy_version, pattern_id, status,
       score, score, 0.8, 0.7, score, 4, 4, at, n, 3, stars,
       '{"groundedness":' || groundedness || ',"relevance":' || relevance || coalesce(',"stars":' || stars, '') || '}',
       '[]' || repeat(' ', CASE WHEN stars IS NULL THEN 170 ELSE 250 END), at, at, model, environment, tags,
       duration_ms, cost_usd, input_tokens, output_tokens
FROM runs;

INSERT INTO records (tenant_id, trace_urn, kind, id, "timestamp", score, confidence, version, feedback_type,
                     feedback_source, metric, comment)
SELECT 'acme', urn, 'signal', metric, at, r.score, 1, md5(urn), type, source, metric, said
FROM runs, LATERAL (VALUES ('groundedness', groundedness, 'AUTOMATED', 'EVALUATOR', NULL),
                           ('relevance', relevance, 'AUTOMATED', 'EVALUATOR', NULL),
                           ('stars', stars, 'EXPLICIT', 'USER_RATING', comment)) r(metric, score, type, source, said)
WHERE r.score IS NOT NULL;

INSERT INTO rewards (id, trace_urn, tenant_id, reward, correctness, completeness, efficiency, evidence, status, "timestamp",
                     agent, variant, task_type, group_id, policy_version, defaulted, config_version, closed_at)
SELECT md5(trace_urn), trace_urn, tenant_id, composite, correctness, completeness, efficiency, evidence, status, "timestamp",
       agent, variant, task_type, group_id, policy_version, false, 1, "timestamp"
FROM traces;

INSERT INTO metric_scales VALUES
    ('groundedness', 'acme', 'EVALUATOR', 0, 1), ('relevance', 'acme', 'EVALUATOR', 0, 1), ('stars', 'acme', 'USER_RATING', 1, 5);

-- name: cells
-- Every trace weighs 1, in one era, and the other means borrow the composite's sums.
INSERT INTO trend_cells
SELECT 'acme', cell.*, hour, n, n, n, total, n, total, n, total, n, total, known, good * 2::numeric ^ 64, n, total
FROM (
    SELECT agent, variant, pattern_id, floor(extract(epoch FROM at) / 3600) AS hour, count(*) AS n,
           round(sum(score)::numeric * 2::numeric ^ 64) AS total, count(*) FILTER (WHERE status <> 'unknown') AS known,
           count(*) FILTER (WHERE status = 'success') AS good
    FROM runs GROUP BY 4, GROUPING SETS ((1, 2), (3))
) sums, LATERAL (SELECT coalesce(agent, ''), coalesce(variant, ''), coalesce(pattern_id, '')) cell;

INSERT INTO rollup_cells
SELECT tenant_id, agent, variant, pattern_id, 0, sum(traces), sum(weight), sum(weight), sum(composite_total), sum(weight),
       sum(composite_total), sum(weight), sum(composite_total), sum(weight), sum(composite_total), sum(success_weight),
       sum(success_total), sum(weight), sum(composite_total), sum(weight), sum(weight) * 2::numeric ^ 62, sum(success_weight)
FROM trend_cells GROUP BY 1, 2, 3, 4;
UPDATE rollup_cells SET composite_traces = traces, correctness_traces = traces, successes = success_total / 2::numeric ^ 64;

INSERT INTO metric_trend_cells
SELECT 'acme', agent, variant, metric, floor(extract(epoch FROM at) / 3600), count(*), count(*),
       round(sum(m.score)::numeric * 2::numeric ^ 64)
FROM runs, LATERAL (VALUES ('groundedness', groundedness), ('relevance', relevance), ('stars', stars)) m(metric, score)
WHERE m.score IS NOT NULL GROUP BY 2, 3, 4, 5;

INSERT INTO metric_cells
SELECT tenant_id, agent, variant, metric, 0, sum(traces), sum(weight), sum(total) FROM metric_trend_cells GROUP BY 1, 2, 3, 4;
