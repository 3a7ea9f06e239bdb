-- name: last_sent
SELECT (SELECT max(voted_at) FROM scorestream.review_draws
        WHERE trace = hashtextextended(%(urn)s, 0) AND tenant_id = %(tenant)s
          AND reviewer = hashtextextended(%(reviewer)s, 0)),
       (SELECT max("timestamp") FROM scorestream.records
        WHERE trace_urn = %(urn)s AND tenant_id = %(tenant)s AND kind = 'vote' AND actor_urn = %(reviewer)s)

-- name: stored
SELECT trace_urn, max("timestamp") AS "timestamp", json_object_agg(metric, details -> 'value') AS answers,
       max(comment) AS comment
FROM scorestream.records
WHERE actor_urn = %(reviewer)s AND tenant_id = %(tenant)s AND kind = 'vote' AND score IS NOT NULL
  AND metric = ANY(%(metrics)s::text[])
GROUP BY trace_urn ORDER BY 2 DESC, 1 LIMIT %(limit)s OFFSET %(offset)s

-- name: pending
-- These are the traces whose newest time is that of an assignment, and of no stored vote.
SELECT count(*) FROM (
    SELECT FROM (SELECT trace, voted_at AS sent_at, NULL::timestamptz AS stored_at FROM scorestream.review_draws
                 WHERE tenant_id = %(tenant)s AND reviewer = hashtextextended(%(reviewer)s, 0)
                 UNION ALL
                 SELECT hashtextextended(trace_urn, 0), NULL, "timestamp" FROM scorestream.records
                 WHERE actor_urn = %(reviewer)s AND tenant_id = %(tenant)s AND kind = 'vote') times
    GROUP BY trace HAVING max(sent_at) > coalesce(max(stored_at), '-infinity')) traces
