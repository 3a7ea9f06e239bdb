-- name: records
SELECT * FROM scorestream.feedback_records
WHERE trace_urn = %(urn)s AND tenant_id = %(tenant)s AND (%(ids)s::text[] IS NULL OR id = ANY(%(ids)s))
ORDER BY "timestamp", kind <> 'outcome', id DESC, kind

-- name: weights
-- Only what a record's share depends on, in the same order.
SELECT kind, id, "timestamp", feedback_source, metric, score, confidence FROM scorestream.feedback_records
WHERE trace_urn = %(urn)s AND tenant_id = %(tenant)s
ORDER BY "timestamp", kind <> 'outcome', id DESC, kind

-- name: results
SELECT * FROM (
    SELECT * FROM scorestream.feedback_results WHERE trace_urn = %(urn)s AND tenant_id = %(tenant)s
    ORDER BY outside AND %(own_first)s, name, feedback_result_id OFFSET %(offset)s LIMIT %(limit)s) page
ORDER BY name, feedback_result_id

-- name: raw_feedback
SELECT * FROM scorestream.raw_feedback WHERE trace_urn = %(urn)s AND tenant_id = %(tenant)s
ORDER BY "timestamp", signal_id OFFSET %(offset)s LIMIT %(limit)s

-- name: record_count
SELECT count(*) FROM scorestream.feedback_records WHERE trace_urn = %(urn)s AND tenant_id = %(tenant)s

-- name: counts
SELECT (SELECT count(*) FROM scorestream.feedback_results WHERE trace_urn = %(urn)s AND tenant_id = %(tenant)s) AS results,
       (SELECT count(*) FROM scorestream.raw_feedback WHERE trace_urn = %(urn)s AND tenant_id = %(tenant)s) AS raw_feedback

-- name: own_results
SELECT name, status, retry_at,
       (SELECT d.confidence = 0 OR d.definition ? 'categories' FROM scorestream.definitions d
        WHERE d.feedback_definition_id = e.feedback_definition_id) AS is_weightless
FROM scorestream.feedback_results e
WHERE trace_urn = %(urn)s AND tenant_id = %(tenant)s AND NOT outside ORDER BY name, feedback_result_id
