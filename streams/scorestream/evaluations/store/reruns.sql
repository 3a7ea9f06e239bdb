-- name: failed
-- A retired definition's results are left out: nothing runs them.
SELECT e.tenant_id, e.trace_urn, e.name
FROM scorestream.results e JOIN scorestream.definitions d ON d.name = e.name AND d.state = 'current'
WHERE e.status = 'failed' AND NOT e.outside AND e.name = coalesce(%s, e.name) AND e.tenant_id = coalesce(%s, e.tenant_id)
ORDER BY 1, 2, 3

-- name: retry
-- The results keep their successful calls.
UPDATE scorestream.results e
SET status = 'none', error = NULL, failures = 0, takeovers = 0, last_ts = %(now)s, owed_at = %(now)s, due_at = %(now)s,
    calls = coalesce(e.calls, '[]'),
    history = e.history OR EXISTS (SELECT FROM scorestream.rewards r
                                   WHERE r.trace_urn = e.trace_urn AND r.tenant_id = e.tenant_id)
FROM unnest(%(tenants)b::text[], %(urns)b::text[], %(names)b::text[]) AS w(tenant_id, trace_urn, name)
WHERE e.trace_urn = w.trace_urn AND e.tenant_id = w.tenant_id AND NOT e.outside AND e.record_id = w.name
  AND e.status = 'failed'
  AND NOT EXISTS (SELECT FROM scorestream.standing_outcomes o
                  WHERE o.trace_urn = e.trace_urn AND o.tenant_id = e.tenant_id AND o.text_expired)
  AND EXISTS (SELECT FROM scorestream.definitions d WHERE d.name = e.name AND d.state = 'current')
RETURNING e.*

-- name: page_end
-- The last key of the next page of outcomes.
SELECT * FROM (
    SELECT trace_urn, tenant_id FROM scorestream.standing_outcomes WHERE (trace_urn, tenant_id) > (%s, %s)
    ORDER BY trace_urn, tenant_id LIMIT %s
) page ORDER BY trace_urn DESC, tenant_id DESC LIMIT 1

-- name: unevaluated
-- The outcomes of a page that have no result of this definition, or an overdue one. The lock keeps them standing until
-- they are owed one.
SELECT o.tenant_id, o.trace_urn, o.version, least(o."timestamp", o.arrived_at),
       o.reward_due_at IS NULL OR (SELECT true FROM scorestream.rewards r
                                   WHERE r.trace_urn = o.trace_urn AND r.tenant_id = o.tenant_id) IS NOT NULL
FROM scorestream.standing_outcomes o
WHERE (o.trace_urn, o.tenant_id) > (%(after_urn)s, %(after_tenant)s)
  AND (o.trace_urn, o.tenant_id) <= (%(last_urn)s, %(last_tenant)s)
  AND o.tenant_id = coalesce(%(tenant_id)s, o.tenant_id) AND o.agent = coalesce(%(agent)s, o.agent)
  AND o."timestamp" >= coalesce(%(since)s::timestamptz, '-infinity') AND o.text_expired IS NOT true
  AND (SELECT e.feedback_definition_id FROM scorestream.results e
       WHERE e.trace_urn = o.trace_urn AND e.tenant_id = o.tenant_id AND NOT e.outside AND e.record_id = %(name)s
         AND e.status IS NOT NULL AND (e.status <> 'skipped' OR e.waiting_since IS NULL)) IS DISTINCT FROM %(id)s
