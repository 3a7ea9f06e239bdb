-- name: valued
-- The metrics that have been sent as values, which `[metrics]` reads.
SELECT DISTINCT metric FROM scorestream.metric_scales WHERE low < high ORDER BY 1

-- name: read_upwards
-- Those of these metrics with a stored value that no Feedback has turned. A thumb never is turned.
SELECT DISTINCT metric FROM scorestream.records
WHERE metric = ANY(%s) AND score IS NOT NULL AND details -> 'falling' IS NULL
  AND lower(details ->> 'value') NOT IN ('up', 'down')
ORDER BY 1
