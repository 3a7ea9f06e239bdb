-- name: newest
SELECT metric, reason, value, count(*) FROM (
    SELECT metric, reason, value FROM scorestream.placed_signals
    WHERE tenant_id = %s AND reason <> 'comment' AND metric IS NOT NULL ORDER BY "timestamp" DESC LIMIT %s) newest
GROUP BY 1, 2, 3 ORDER BY 1, 3

-- name: means
SELECT metric, t.agent, count(*) AS count,
       avg(CASE jsonb_typeof(value) WHEN 'number' THEN value::numeric ELSE value::boolean::integer END)::float8 AS mean
FROM (SELECT tenant_id, trace_urn, metric, value FROM scorestream.placed_signals
      WHERE tenant_id = %s AND reason <> 'comment' AND metric IS NOT NULL ORDER BY "timestamp" DESC LIMIT %s) newest
JOIN scorestream.traces t ON t.trace_urn = newest.trace_urn AND t.tenant_id = newest.tenant_id
WHERE jsonb_typeof(value) <> 'string' AND t.agent IS NOT NULL
GROUP BY 1, 2 ORDER BY 1, 3 DESC, 2

-- name: all
-- Of numbers it gives only the least and the greatest, since there may be millions of different ones.
WITH raw AS (
    SELECT metric, reason, value, jsonb_typeof(value) = 'number' AS is_number FROM scorestream.placed_signals
    WHERE reason <> 'comment' AND reason = %s AND metric IS NOT NULL
), numbers AS (
    SELECT metric, reason, min(value::numeric) AS low, max(value::numeric) AS high, count(*) AS count
    FROM raw WHERE is_number GROUP BY 1, 2
)
SELECT metric, reason, to_jsonb(high), count FROM numbers
UNION ALL
SELECT metric, reason, to_jsonb(low), 0 FROM numbers
UNION ALL
SELECT metric, reason, value, count(*) FROM raw WHERE NOT is_number GROUP BY 1, 2, 3
ORDER BY 1, 4 DESC
