-- name: from_cells
SELECT metric, $CELL_STEP AS "time", sum(weight)::bigint AS traces, scorestream.figure(sum(weight), sum(total)) AS mean
FROM scorestream.metric_trend_cells c
WHERE $CELL_MATCHES AND $CELL_IN_PERIOD AND weight > 0 AND (%(metrics)s::text[] IS NULL OR metric = ANY(%(metrics)s))
GROUP BY 1, 2
ORDER BY 1, 2
LIMIT %(limit)s

-- name: from_traces
-- The same, for filters that the cells cannot answer.
SELECT metric COLLATE "C", $TRACE_STEP AS "time", count(*) AS traces, avg(score::float8) AS mean
FROM scorestream.traces t, json_each_text(t.metrics::json) AS scores(metric, score)
WHERE $WHERE AND $TRACE_IN_PERIOD AND score IS NOT NULL AND (%(metrics)s::text[] IS NULL OR metric = ANY(%(metrics)s))
GROUP BY 1, 2
ORDER BY 1, 2
LIMIT %(limit)s
