-- name: reported
SELECT w.tenant_id, w.trace_urn, o.matched_steps, json_array_length(sent.steps), json_array_length(sent.expected_steps),
       sent.step_count, sent.cost_usd, sent.duration_ms, sent.input_tokens, sent.output_tokens
FROM unnest(%s::text[], %s::text[]) AS w(tenant_id, trace_urn)
JOIN scorestream.standing_outcomes o ON o.trace_urn = w.trace_urn AND o.tenant_id = w.tenant_id,
     json_to_record(o.body) AS sent(steps json, expected_steps json, step_count integer, cost_usd float8,
                                    duration_ms float8, input_tokens integer, output_tokens integer)

-- name: unjudged
-- A failure sorts last, so that it stands where two evaluations' names differ only in case. After a restore,
-- `records` may bring back the verdict of a retry that `results` has lost, and that verdict stands.
SELECT w.tenant_id, w.trace_urn, e.name,
       CASE WHEN e.status = 'skipped' AND e.waiting_since IS NOT NULL THEN 'overdue' ELSE e.status END
FROM unnest(%s::text[], %s::text[]) AS w(tenant_id, trace_urn),
     LATERAL (SELECT name, status, due_at, waiting_since, record_id, record_version FROM scorestream.results
              WHERE trace_urn = w.trace_urn AND tenant_id = w.tenant_id AND NOT outside OFFSET 0) e
WHERE e.status IN ('failed', 'skipped') AND e.due_at IS NULL
  AND NOT EXISTS (SELECT FROM scorestream.records r
                  WHERE r.trace_urn = w.trace_urn AND r.tenant_id = w.tenant_id AND r.kind = 'evaluation'
                    AND r.id = e.record_id AND r.score IS NOT NULL AND r.version > coalesce(e.record_version, '') OFFSET 0)
ORDER BY e.status DESC

-- name: bad_calls
-- An outside result counts only while its signal's record stands. That record may have no row if it names no actor.
SELECT w.tenant_id, w.trace_urn, e.name
FROM unnest(%s::text[], %s::text[]) AS w(tenant_id, trace_urn)
JOIN scorestream.results e ON e.trace_urn = w.trace_urn AND e.tenant_id = w.tenant_id
WHERE e.status = 'done' AND coalesce(e.bad_call, scorestream.has_bad_call(e.calls, e.higher_is_better, e.outside))
  AND (NOT e.outside OR coalesce((
      SELECT r.version <= e.version FROM scorestream.records r
      WHERE r.trace_urn = w.trace_urn AND r.tenant_id = w.tenant_id AND r.kind = 'signal' AND r.id = e.record_id
  ), e.actor_urn IS NULL))

-- name: retries
-- Any `retry_of` takes the record of an inferred retry away. A sibling's is no complaint itself, so the last column
-- says whether the trace was repeated from outside its group, or naming a sibling would shield it.
SELECT w.tenant_id, w.trace_urn, (
    SELECT count(*) FROM (
        SELECT FROM scorestream.standing_outcomes retry
        WHERE retry.retry_of = w.trace_urn AND retry.tenant_id = w.tenant_id AND retry.trace_urn <> w.trace_urn
          AND (retry.group_id = w.group_id) IS NOT true AND (retry.offline_run IS NULL OR own.offline_run IS NOT NULL)
        LIMIT $ENOUGH_RETRIES) found) + coalesce(own.expired_retries, 0), own.was_repeated OR EXISTS (
    SELECT FROM scorestream.standing_outcomes o,
           LATERAL (SELECT FROM scorestream.standing_outcomes again
                    WHERE again.repeat_key = o.repeat_key AND (again.group_id = o.group_id) IS NOT true
                      AND again."timestamp" > o."timestamp" AND again."timestamp" <= o."timestamp" + %(span)s::interval
                    LIMIT 1) repeated
    WHERE o.trace_urn = w.trace_urn AND o.tenant_id = w.tenant_id AND (o.group_id IS NOT NULL) IS true OFFSET 0)
FROM unnest(%(tenants)s::text[], %(urns)s::text[], %(groups)s::text[]) AS w(tenant_id, trace_urn, group_id),
     LATERAL (SELECT expired_retries, offline_run,
                     (group_id IS NOT NULL AND expired_repeat_at <= "timestamp" + %(span)s::interval) IS true AS was_repeated
              FROM scorestream.standing_outcomes WHERE trace_urn = w.trace_urn AND tenant_id = w.tenant_id OFFSET 0) own
