-- name: any
SELECT EXISTS (SELECT FROM scorestream.config_versions)

-- name: between
SELECT rules::text FROM scorestream.config_versions WHERE config_version >= %s AND config_version < %s

-- name: store
INSERT INTO scorestream.config_versions (rules, half_life_seconds) VALUES (%s::json, %s) RETURNING config_version

-- name: any_trace
-- The cells also hold the traces that have expired.
SELECT EXISTS (SELECT FROM scorestream.traces) OR EXISTS (SELECT FROM scorestream.rollup_cells)

-- name: any_session
SELECT EXISTS (SELECT FROM scorestream.standing_outcomes WHERE repeat_key IS NOT NULL)

-- name: task_types
SELECT DISTINCT task_type FROM scorestream.traces WHERE task_type IS NOT NULL

-- name: metric_names
SELECT DISTINCT metric FROM scorestream.metric_scales

-- name: readings
SELECT DISTINCT metric, feedback_source, (details -> 'value')::jsonb, (details -> 'scale')::jsonb
FROM scorestream.records
WHERE metric = ANY(%s) AND score IS NOT NULL AND kind <> 'placed'

-- name: bare_numbers
-- The readings of the numbers that were sent without a scale, on sessions too.
SELECT DISTINCT metric, feedback_source, (details -> 'value')::jsonb, NULL
FROM scorestream.records
WHERE score IS NOT NULL AND json_typeof(details -> 'value') = 'number' AND details -> 'scale' IS NULL
