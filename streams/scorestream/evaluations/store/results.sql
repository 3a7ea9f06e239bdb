-- name: lock_own
SELECT e.tenant_id, e.trace_urn, e.name, e.feedback_result_id, e.feedback_definition_id, e.higher_is_better, e.status,
       e.attempts, e.record_version, e.inputs_hash, e.result, e.last_ts
FROM unnest(%b::text[], %b::text[]) AS w(tenant_id, trace_urn)
JOIN scorestream.results e ON e.trace_urn = w.trace_urn AND e.tenant_id = w.tenant_id AND NOT e.outside
FOR UPDATE OF e

-- name: reset
-- Makes each row a result that is owed afresh or, with a null status, one that is withdrawn. It ends any lease.
INSERT INTO scorestream.results AS e (
    tenant_id, trace_urn, outside, record_id, version, feedback_result_id, feedback_definition_id, name, status,
    higher_is_better, record_version, history, last_ts, owed_at, due_at
)
SELECT tenant_id, trace_urn, false, name, version, feedback_result_id, feedback_definition_id, name, status,
       higher_is_better, record_version, history, last_ts, last_ts, CASE WHEN status IS NOT NULL THEN last_ts END
FROM json_populate_recordset(NULL::scorestream.results, %s::json)
ON CONFLICT (trace_urn, tenant_id, outside, record_id) DO UPDATE SET
    version = excluded.version, feedback_result_id = excluded.feedback_result_id,
    feedback_definition_id = excluded.feedback_definition_id, status = excluded.status,
    higher_is_better = excluded.higher_is_better, record_version = greatest(e.record_version, excluded.record_version),
    history = excluded.history, last_ts = excluded.last_ts, owed_at = excluded.owed_at, due_at = excluded.due_at,
    result = NULL, multi_result = NULL, error = NULL, calls = '[]', skipped_calls = '{}', attempts = 0, failures = 0,
    takeovers = 0, lease = NULL, inputs_hash = NULL, category = NULL, waiting_since = NULL

-- name: selectors
SELECT feedback_definition_id, definition FROM scorestream.definitions WHERE feedback_definition_id = ANY(%s::text[])

-- name: keep
-- Passes each result to its trace's new outcome. A lease on it still holds.
UPDATE scorestream.results e
SET version = w.version, record_version = w.record_version, last_ts = w.last_ts, history = false
FROM json_populate_recordset(NULL::scorestream.results, %s::json) w
WHERE e.trace_urn = w.trace_urn AND e.tenant_id = w.tenant_id AND NOT e.outside AND e.record_id = w.name

-- name: set_record_versions
UPDATE scorestream.results e SET record_version = w.record_version
FROM unnest(%b::text[], %b::text[], %b::text[], %b::text[]) AS w(tenant_id, trace_urn, name, record_version)
WHERE e.trace_urn = w.trace_urn AND e.tenant_id = w.tenant_id AND NOT e.outside AND e.record_id = w.name

-- name: backlog
SELECT count(*) FILTER (WHERE status <> 'running'), count(*) FILTER (WHERE status = 'running'),
       (SELECT count(*) FROM scorestream.results WHERE status = 'failed' AND due_at IS NULL),
       extract(epoch FROM clock_timestamp() - min(owed_at))::float8
FROM scorestream.results WHERE due_at IS NOT NULL

-- name: postponed
-- An unfinished result that has not failed has an error only to say why it waits. It keeps that while it is tried again.
SELECT name, error, count(*), round(extract(epoch FROM clock_timestamp() - min(owed_at)), 3)::float8
FROM scorestream.results WHERE due_at IS NOT NULL AND status <> 'failed' AND error IS NOT NULL
  AND (tenant_id = %s) IS NOT false
GROUP BY name, error ORDER BY 3 DESC, name, error LIMIT 20

-- name: end_unfinished
UPDATE scorestream.results e SET status = 'skipped', error = %s, last_ts = %s, due_at = NULL, lease = NULL,
    waiting_since = NULL
FROM unnest(%b::text[], %b::text[]) AS w(tenant_id, trace_urn)
WHERE e.trace_urn = w.trace_urn AND e.tenant_id = w.tenant_id AND (e.due_at IS NOT NULL) IS true
  AND e.name = coalesce(%s, e.name)
RETURNING e.*
