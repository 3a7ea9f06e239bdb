-- name: by_index
-- Even with stale statistics, the nearest traces are read from traces_by_time, and never by sorting a tenant's traces.
SET LOCAL enable_sort = off;

-- name: page
-- Only the places of rows are sorted, since they are small. The URN breaks ties, so a position lies between the same
-- two traces for ever.
SELECT tenant_id, trace_urn, "timestamp", agent, variant, task_type, group_id, policy_version, pattern_id, status,
       aggregate_score, correctness, completeness, efficiency, composite, feedback_count, evidence, last_feedback_at,
       revision, grades, satisfaction, coalesce(metrics, '{}')::json AS metrics,
       model, environment, offline_run, error_type, tags,
       duration_ms, cost_usd, input_tokens, output_tokens, $RANK AS rank
FROM scorestream.traces t
WHERE ctid = ANY(ARRAY($FOUND))
ORDER BY rank DESC, "timestamp" $DIRECTION, trace_urn $DIRECTION

-- name: near
SELECT t.place
FROM (SELECT ctid AS place, * FROM scorestream.traces t WHERE $SPAN AND $BEYOND
      ORDER BY "timestamp" $DIRECTION, trace_urn $DIRECTION LIMIT $NEAR) t
WHERE $WHERE
ORDER BY t."timestamp" $DIRECTION, t.trace_urn $DIRECTION LIMIT $LIMIT

-- name: anywhere
-- The subquery finds every match before any is sorted. Otherwise Postgres would hope for early matches, and try the
-- traces in order, one at a time in one process.
SELECT t.place FROM (SELECT ctid AS place, * FROM scorestream.traces t WHERE $WHERE AND $BEYOND OFFSET '0') t
ORDER BY $RANK DESC, t."timestamp" $DIRECTION, t.trace_urn $DIRECTION LIMIT $LIMIT

-- name: excerpts
-- The first place in each outcome's error, input or output that has the word, with the text around it.
SELECT o.trace_urn, concat(CASE WHEN NOT starts_with(said, around) THEN '…' END, around,
                           CASE WHEN right(said, length(around)) <> around THEN '…' END)
FROM scorestream.standing_outcomes o,
LATERAL (
    SELECT leaf #>> '{}' AS said
    FROM json_to_record(o.body) AS sent(input jsonb, output jsonb, error jsonb, error_type text),
         jsonb_path_query(jsonb_build_array(error, error_type, input, output), 'strict $.**') AS leaf
    WHERE jsonb_typeof(leaf) IN ('string', 'number') AND leaf #>> '{}' ~ %(word)s LIMIT 1) earliest,
LATERAL (SELECT substring(said FROM '.{0,30}' || %(word)s || '.{0,50}') AS around OFFSET 0) cut
WHERE o.tenant_id = %(tenant_id)s AND o.trace_urn = ANY(%(urns)s)
