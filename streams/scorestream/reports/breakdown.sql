-- name: slices
-- The durations are gathered in arrays, since a percentile among the aggregates would make Postgres sort whole rows.
-- Before Postgres 16, array_agg does not run in parallel. An aggregate of array_append would, but its time grows with
-- the square of the number of slices. The subquery leaves all but the summing to the other processes.
SELECT tenant_id, value, traces, scored_traces, composite, correctness, completeness, efficiency, satisfaction,
       success_rate, success_traces, failures::float8 / traces AS error_rate, failures,
       cost_usd, priced_traces, cost_usd / nullif(priced_traces, 0) AS mean_cost_usd, input_tokens, output_tokens,
       spread[1] AS median_duration_ms, spread[2] AS p95_duration_ms,
       metric[2] / nullif(metric[1], 0) AS metric_score, metric[1]::bigint AS metric_traces, slices
FROM (
    SELECT tenant_id, value, count(*) AS traces, count(composite) AS scored_traces,
           $COMPOSITE AS composite, $CORRECTNESS AS correctness, avg(completeness) AS completeness,
           avg(efficiency) AS efficiency, avg(satisfaction) AS satisfaction,
           $SUCCESS_RATE AS success_rate,
           count(*) FILTER (WHERE status <> 'unknown') AS success_traces,
           count(*) FILTER (WHERE status = 'failure') AS failures,
           sum(spent_cost_usd) AS cost_usd, count(spent_cost_usd) AS priced_traces,
           sum(spent_input_tokens) AS input_tokens, sum(spent_output_tokens) AS output_tokens,
           array_agg(duration_ms) AS durations, scorestream.count_and_sum(metric_score) AS metric,
           count(*) OVER () AS slices
    FROM (SELECT t.*, $FIELD AS value, $METRIC AS metric_score, $SPENT.cost_usd AS spent_cost_usd,
                 $SPENT.input_tokens AS spent_input_tokens, $SPENT.output_tokens AS spent_output_tokens
          FROM scorestream.traces t $JOINED WHERE $WHERE OFFSET '0') t
    GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT $LIMIT
) slice,
LATERAL (SELECT percentile_cont(ARRAY[0.5, 0.95]) WITHIN GROUP (ORDER BY ms) AS spread
         FROM (SELECT unnest(durations) AS ms) each) timed
ORDER BY traces DESC, tenant_id, value

-- name: each_model
-- A row `spent` for each model that the trace `t` used. Without `model_usage`, its one model spent all that it spent.
-- With a UNION of the two cases, only one process could make this join.
LEFT JOIN LATERAL jsonb_each(t.model_usage) used(model, usage) ON true
JOIN LATERAL (
    SELECT CASE WHEN usage IS NULL THEN t.model ELSE nullif(used.model, '') END COLLATE "C" AS model,
           CASE WHEN usage IS NULL THEN t.cost_usd ELSE (usage -> 'cost_usd')::float8 END AS cost_usd,
           CASE WHEN usage IS NULL THEN t.input_tokens ELSE (usage -> 'input_tokens')::integer END AS input_tokens,
           CASE WHEN usage IS NULL THEN t.output_tokens ELSE (usage -> 'output_tokens')::integer END AS output_tokens
) spent ON {kept}

-- name: tag_keys
SELECT DISTINCT jsonb_object_keys(tags) COLLATE "C"
FROM (SELECT tags FROM scorestream.traces t WHERE $SPAN ORDER BY "timestamp" DESC LIMIT $NEWEST) newest
ORDER BY 1 LIMIT $LIMIT
