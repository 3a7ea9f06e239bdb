-- name: poll
SELECT pg_stat_get_xact_tuples_returned('scorestream.results_unfinished'::regclass),
       (SELECT min(e.due_at) FROM scorestream.results e
        WHERE e.feedback_definition_id = q.id AND e.history = q.history AND e.due_at >= q.start),
       pg_stat_get_xact_tuples_returned('scorestream.results_unfinished'::regclass), now()
FROM unnest(%b::text[], %b::boolean[], %b::timestamptz[]) AS q(id, history, start)

-- name: claim
-- Results that a reward may wait for come first, and among them the longest due. One that has waited keeps its reason.
UPDATE scorestream.results e
SET status = 'running', lease = %(lease)s, due_at = %(until)s, last_ts = %(now)s,
    error = CASE WHEN e.status <> 'failed' THEN e.error END,
    attempts = e.attempts + 1, takeovers = e.takeovers + (e.status = 'running')::int
WHERE e.ctid = ANY(ARRAY(
    SELECT picked.ctid
    FROM unnest(%(ids)b::text[], %(counts)b::int[], %(starts)b::timestamptz[], %(history_starts)b::timestamptz[])
             AS w(id, wanted, start, history_start),
         LATERAL (
             SELECT due.ctid
             FROM (VALUES (false, w.start), (true, w.history_start)) AS h(history, start),
                  LATERAL (SELECT ctid FROM scorestream.results
                           WHERE feedback_definition_id = w.id AND history = h.history
                             AND due_at BETWEEN h.start AND %(now)s
                           ORDER BY due_at LIMIT w.wanted FOR UPDATE SKIP LOCKED) due
             LIMIT w.wanted) picked))
RETURNING e.tenant_id, e.trace_urn, e.name, e.version, e.feedback_result_id, e.feedback_definition_id, e.status, e.calls,
          e.skipped_calls, e.attempts, e.failures, e.takeovers, e.last_ts, e.higher_is_better, e.record_version, e.lease,
          e.error, e.owed_at, e.waiting_since,
          NOT e.history AND EXISTS (
              SELECT FROM scorestream.standing_outcomes o
              WHERE o.trace_urn = e.trace_urn AND o.tenant_id = e.tenant_id
                AND o.reward_due_at <= o.window_opened_at + interval '1 minute') AS is_awaited,
          (SELECT o.body::text FROM scorestream.standing_outcomes o
           WHERE o.trace_urn = e.trace_urn AND o.tenant_id = e.tenant_id AND o.version = e.version) AS body

-- name: keeps_text
SELECT true FROM scorestream.results
WHERE tenant_id = %s AND trace_urn = %s AND NOT outside AND record_id = %s
  AND (lease = %s OR inputs_hash = %s AND calls <> '[]') IS true

-- name: take_up
-- A result that was put off is due when it would be overdue, so the one that is due last is the newest. It is made
-- due first: the two days ahead are turned round, into the last fraction of a second.
UPDATE scorestream.results SET due_at = now() - (due_at - now()) / 1e6
WHERE ctid = ANY(ARRAY(
    SELECT newest.ctid
    FROM (VALUES (false), (true)) AS h(history),
         LATERAL (SELECT ctid FROM scorestream.results
                  WHERE feedback_definition_id = %(id)s AND history = h.history AND due_at > now()
                    AND status = 'none' AND error = ANY(%(reasons)s::text[])
                  ORDER BY due_at DESC LIMIT %(most)s FOR UPDATE SKIP LOCKED) newest
    LIMIT %(most)s))

-- name: save
-- Changes only the rows whose lease and outcome still hold. Null `calls` leaves the stored ones.
UPDATE scorestream.results e
SET status = w.status, result = w.result, multi_result = w.multi_result, error = w.error, attempts = w.attempts,
    category = w.category, waiting_since = w.waiting_since,
    calls = coalesce(w.calls, e.calls), skipped_calls = w.skipped_calls, failures = w.failures, last_ts = w.last_ts,
    bad_call = CASE WHEN w.status = 'done'
                    THEN scorestream.has_bad_call(coalesce(w.calls, e.calls), e.higher_is_better, false) END,
    inputs_hash = coalesce(w.inputs_hash, e.inputs_hash),
    record_version = w.record_version, due_at = w.due_at, lease = CASE WHEN w.status = 'running' THEN e.lease END
FROM json_populate_recordset(NULL::scorestream.results, %s::json) w
JOIN scorestream.standing_outcomes o ON o.trace_urn = w.trace_urn AND o.tenant_id = w.tenant_id
WHERE e.trace_urn = w.trace_urn AND e.tenant_id = w.tenant_id AND NOT e.outside AND e.record_id = w.name
  AND e.lease = w.lease AND e.version = o.version
RETURNING e.tenant_id, e.trace_urn, e.name, w.lease, o."timestamp",
          (SELECT confidence FROM scorestream.definitions d WHERE d.feedback_definition_id = e.feedback_definition_id)
