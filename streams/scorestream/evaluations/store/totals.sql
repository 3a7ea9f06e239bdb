-- name: finished
SELECT feedback_definition_id, count(*) FILTER (WHERE status = 'done'), count(*) FILTER (WHERE status = 'skipped'),
       count(*) FILTER (WHERE status = 'skipped' AND waiting_since IS NOT NULL)
FROM scorestream.results WHERE NOT outside GROUP BY 1

-- name: function
SELECT definition ->> 'function' FROM scorestream.definitions WHERE feedback_definition_id = %s

-- name: body
SELECT body::text FROM scorestream.standing_outcomes WHERE tenant_id = %s AND trace_urn = %s
