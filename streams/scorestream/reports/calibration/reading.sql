-- name: labelled
-- The labels of the first labelled traces in the random order. Only those traces' records are read.
SELECT t.trace_urn, t."timestamp", t.agent, t.task_type, t.status, t.metrics,
       (r.score + 1) / 2 AS grade, r.feedback_source = 'USER_RATING' AS is_rating,
       r.details -> 'metadata' ->> $QUEUE_KEY::text AS origin,
       CASE json_typeof(r.details -> 'value') WHEN 'string' THEN r.details ->> 'value' END AS word
FROM (SELECT t.tenant_id, t.trace_urn, t."timestamp", t.agent, t.task_type, t.status, t.metrics, $SHUFFLED AS place
      FROM scorestream.traces t WHERE $WHERE AND $LABEL IS NOT NULL ORDER BY place LIMIT $MOST) t,
     LATERAL (SELECT * FROM scorestream.records r
              WHERE r.trace_urn = t.trace_urn AND r.tenant_id = t.tenant_id AND r.metric = ANY($SPELLINGS::text[])
                AND r.score IS NOT NULL AND r.confidence > 0 OFFSET 0) r
ORDER BY t.place, t.trace_urn, r.kind, r.id

-- name: totals
-- One pass over all the traces. The subquery hides that `part` comes from the time, or the planner would expect a group
-- for each trace.
SELECT agent, task_type, status, part, count(*) AS traces $TOTALS
FROM (SELECT agent, task_type, status, width_bucket(t."timestamp", $CUTS::timestamptz[]) AS part $GRADES
      FROM scorestream.traces t WHERE $WHERE OFFSET '0') t
GROUP BY 1, 2, 3, 4

-- name: ungraded
SELECT agent FROM scorestream.rollup_cells WHERE tenant_id = %(tenant_id)s AND pattern_id = '' AND agent <> '' AND traces > 0
EXCEPT
SELECT agent FROM scorestream.metric_cells WHERE tenant_id = %(tenant_id)s AND metric = ANY(%(metrics)s::text[]) AND traces > 0

-- name: task_types
SELECT task_type, min(agent) FROM scorestream.traces t WHERE $WHERE AND agent = ANY($AGENTS::text[]) GROUP BY 1
