-- name: in_production
SELECT EXISTS (SELECT FROM scorestream.standing_outcomes
               WHERE session_id = %(session_id)s AND tenant_id = %(tenant_id)s AND offline_run IS NULL)

-- name: totals
SELECT count(*) AS traces, min(o."timestamp") AS first_at, max(o."timestamp") AS last_at, $COMPOSITE AS composite,
       count(*) FILTER (WHERE o.status = 'failure') AS failures, sum(o.cost_usd) AS cost_usd,
       count(o.cost_usd) AS priced_traces, sum(o.input_tokens) AS input_tokens, sum(o.output_tokens) AS output_tokens
FROM scorestream.standing_outcomes o
LEFT JOIN scorestream.traces t ON t.trace_urn = o.trace_urn AND t.tenant_id = o.tenant_id
WHERE $IN_SESSION

-- name: turns
-- A list of chat messages repeats the earlier turns, so only its last message is shown.
SELECT o.trace_urn, o."timestamp", o.agent, o.status, o.actor_urn, o.model, o.duration_ms, o.cost_usd, t.composite,
       sent.error_type, coalesce(t.metrics, '{}')::json AS metrics,
       left(asked, $LETTERS) AS input, left(answered, $LETTERS) AS output,
       coalesce(greatest(length(asked), length(answered)) > $LETTERS, false) AS is_cut,
       o.text_expired IS true AS text_expired
FROM (
    SELECT * FROM scorestream.standing_outcomes o WHERE $IN_SESSION
    ORDER BY "timestamp", trace_urn OFFSET %(offset)s LIMIT %(limit)s
) o
LEFT JOIN scorestream.traces t ON t.trace_urn = o.trace_urn AND t.tenant_id = o.tenant_id,
     json_to_record(o.body) AS sent(input json, output json, error_type text),
     LATERAL (SELECT coalesce(input -> -1 ->> 'content', input #>> '{}') AS asked,
                     coalesce(output -> -1 ->> 'content', output #>> '{}') AS answered OFFSET 0) shown
ORDER BY o."timestamp", o.trace_urn

-- name: turn_ratings
SELECT * FROM (
    SELECT *, count(*) OVER (PARTITION BY trace_urn),
           row_number() OVER (PARTITION BY trace_urn ORDER BY comment <> '' IS NOT true, "timestamp", id) AS place
    FROM $FEEDBACK WHERE trace_urn = ANY(%(urns)s) AND tenant_id = %(tenant_id)s AND session_id IS NULL) ranked
WHERE place <= %(limit)s ORDER BY "timestamp", comment, id

-- name: session_ratings
-- A session's feedback counts on one of its traces, which may be on another page of turns.
SELECT * FROM (
    SELECT *, count(*) OVER () FROM $FEEDBACK
    WHERE tenant_id = %(tenant_id)s AND session_id IS NOT NULL AND trace_urn = ANY(ARRAY(
        SELECT trace_urn FROM scorestream.standing_outcomes o WHERE $IN_SESSION))
    ORDER BY comment <> '' IS NOT true, "timestamp", id LIMIT %(limit)s) chosen
ORDER BY "timestamp", comment, id

-- name: first_outcomes
SELECT body::text FROM (
    SELECT place, body, sum(bytes) OVER (ORDER BY place) - bytes AS bytes_before
    FROM unnest(%(urns)s::text[]) WITH ORDINALITY AS asked(urn, place),
         LATERAL (SELECT body, octet_length(body::text) AS bytes FROM scorestream.standing_outcomes
                  WHERE trace_urn = urn AND tenant_id = %(tenant_id)s OFFSET 0) o) sized
WHERE bytes_before < %(bytes)s ORDER BY place

-- name: expired_comments
SELECT trace_urn, count(*) FROM (
    SELECT trace_urn, details -> 'expired' AS expired FROM scorestream.records
    WHERE trace_urn = ANY(%(urns)s) AND tenant_id = %(tenant_id)s AND score IS NOT NULL
    UNION ALL
    SELECT trace_urn, fields -> 'expired' FROM scorestream.placed_signals
    WHERE trace_urn = ANY(%(urns)s) AND tenant_id = %(tenant_id)s AND reason IS NOT NULL
) said
WHERE expired::jsonb ? 'comment' GROUP BY trace_urn
