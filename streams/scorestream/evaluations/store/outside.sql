-- name: store
-- The rows come sorted, so that all workers lock them in one order.
INSERT INTO scorestream.results AS e (
    tenant_id, trace_urn, outside, record_id, version, feedback_result_id, name, status, result, multi_result, calls,
    attempts, last_ts, actor_urn, higher_is_better, reading, category, bad_call
)
SELECT tenant_id, trace_urn, true, record_id, version, feedback_result_id, name, status, result, multi_result, calls,
       attempts, last_ts, actor_urn, higher_is_better, reading, category,
       scorestream.has_bad_call(calls, higher_is_better, true)
FROM json_populate_recordset(NULL::scorestream.results, %s::json)
ON CONFLICT (trace_urn, tenant_id, outside, record_id) DO UPDATE SET
    version = excluded.version, name = excluded.name, status = excluded.status, result = excluded.result,
    multi_result = excluded.multi_result, calls = excluded.calls, last_ts = excluded.last_ts,
    actor_urn = excluded.actor_urn, higher_is_better = excluded.higher_is_better, reading = excluded.reading,
    category = excluded.category, bad_call = excluded.bad_call
WHERE e.version < excluded.version

-- name: note_names
INSERT INTO scorestream.outside_names SELECT * FROM unnest(%s::text[], %s::text[], %s::boolean[])
ON CONFLICT DO NOTHING

-- name: judges
-- The direction of each Feedback. Where two names differ only by case, the last row wins.
SELECT name, higher_is_better FROM scorestream.feedback_names WHERE NOT outside ORDER BY name

-- name: names
SELECT DISTINCT name FROM scorestream.outside_names

-- name: traces_with
SELECT DISTINCT tenant_id, trace_urn FROM scorestream.results WHERE outside AND reading IS NOT NULL AND name = ANY(%s)

-- name: readings
-- These traces' outside results of these names that were sent as a value.
SELECT e.trace_urn, e.tenant_id, record_id, name, reading, result, multi_result, higher_is_better
FROM unnest(%b::text[], %b::text[]) AS w(tenant_id, trace_urn)
JOIN scorestream.results e ON e.trace_urn = w.trace_urn AND e.tenant_id = w.tenant_id AND e.outside
WHERE reading IS NOT NULL AND name = ANY(%s)
FOR UPDATE OF e

-- name: set_figures
UPDATE scorestream.results e SET result = w.result, multi_result = w.multi_result, higher_is_better = w.higher_is_better
FROM json_populate_recordset(NULL::scorestream.results, %s::json) w
WHERE e.trace_urn = w.trace_urn AND e.tenant_id = w.tenant_id AND e.outside AND e.record_id = w.record_id
RETURNING e.*

-- name: note_names_again
-- A name whose results have all expired keeps its direction, in which their sums are shown.
WITH found AS MATERIALIZED (
    SELECT name, tenant_id, higher_is_better, least(now(), min(last_ts)) FROM scorestream.results
    WHERE outside AND status IS NOT NULL AND category IS NULL AND name = ANY(%(names)s)
    GROUP BY name, tenant_id, higher_is_better
), forgotten AS (
    DELETE FROM scorestream.outside_names
    WHERE name = ANY(%(names)s) AND (name, tenant_id) IN (SELECT name, tenant_id FROM found)
      AND (name, tenant_id, higher_is_better) NOT IN (SELECT name, tenant_id, higher_is_better FROM found)
)
INSERT INTO scorestream.outside_names TABLE found
ON CONFLICT (name, tenant_id, higher_is_better) DO UPDATE SET first_seen_at = excluded.first_seen_at
