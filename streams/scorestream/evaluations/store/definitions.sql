-- name: latest
-- The current definitions, and the retired ones, whose results a replaced outcome must still withdraw.
SELECT feedback_definition_id, name, higher_is_better, confidence, sample, "when", definition -> 'categories',
       state = 'current'
FROM scorestream.definitions WHERE state <> 'replaced' ORDER BY name

-- name: all
SELECT feedback_definition_id, state, tunings FROM scorestream.definitions

-- name: replace
UPDATE scorestream.definitions SET state = 'replaced'
WHERE name = %s AND feedback_definition_id <> %s AND state <> 'replaced'
RETURNING feedback_definition_id

-- name: store
INSERT INTO scorestream.definitions AS d
VALUES (%(id)s, %(name)s, 'current', %(higher_is_better)s, %(confidence)s, %(sample)s, %(description)s::jsonb,
        ARRAY[%(tuning)s], %(now)s, %(when)s::jsonb)
ON CONFLICT (feedback_definition_id) DO UPDATE SET
    state = 'current', confidence = excluded.confidence, sample = excluded.sample, stored_at = excluded.stored_at,
    "when" = excluded."when", tunings = array_remove(d.tunings, %(tuning)s) || excluded.tunings

-- name: set_state
UPDATE scorestream.definitions SET state = %s WHERE name = %s AND state = %s RETURNING feedback_definition_id

-- name: unfinished
SELECT tenant_id, trace_urn, version, history FROM scorestream.results
WHERE feedback_definition_id = %s AND due_at IS NOT NULL LIMIT %s

-- name: all_unfinished
SELECT tenant_id, trace_urn FROM scorestream.results WHERE feedback_definition_id = %s AND due_at IS NOT NULL

-- name: when_fields
-- The environment has no column, so a body is parsed only for a definition that asks for it.
SELECT o.tenant_id, o.trace_urn, o.agent, o.task_type, CASE WHEN %s THEN o.body ->> 'environment' END AS environment
FROM unnest(%b::text[], %b::text[]) AS w(tenant_id, trace_urn)
JOIN scorestream.standing_outcomes o ON o.trace_urn = w.trace_urn AND o.tenant_id = w.tenant_id

-- name: listing
SELECT d.*, counts.*,
       (SELECT count(*) FROM scorestream.results e
        WHERE e.name = d.name AND e.status = 'failed' AND e.due_at IS NULL
          AND e.feedback_definition_id = d.feedback_definition_id) AS failed
FROM scorestream.feedback_definitions d,
     LATERAL (SELECT count(*) FILTER (WHERE status <> 'running') AS waiting,
                     count(*) FILTER (WHERE status = 'running') AS running
              FROM scorestream.results e
              WHERE e.feedback_definition_id = d.feedback_definition_id AND e.due_at IS NOT NULL) counts
ORDER BY d.name, d.retired, d.stored_at DESC
