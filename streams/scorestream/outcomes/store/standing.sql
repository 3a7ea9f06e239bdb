-- name: lock
SELECT o.tenant_id, o.trace_urn, o.version, o.window_opened_at, o.reward_due_at, o.retried_at,
       o.pattern_id, o.matched_steps, o.pattern_steps, o.step_count, o.baseline
FROM unnest(%s::text[], %s::text[]) AS w(tenant_id, trace_urn)
JOIN scorestream.standing_outcomes o ON o.trace_urn = w.trace_urn AND o.tenant_id = w.tenant_id
FOR UPDATE OF o

-- name: delete
DELETE FROM scorestream.standing_outcomes o USING unnest(%s::text[], %s::text[]) AS w(tenant_id, trace_urn)
WHERE o.trace_urn = w.trace_urn AND o.tenant_id = w.tenant_id
RETURNING o.tenant_id, o.trace_urn, o.repeat_key, o."timestamp", o.body::jsonb - $PAYLOADS,
          o.rewritten_at, sha256(convert_to(concat('[', coalesce(o.body -> 'input', 'null'), ',',
                                                        coalesce(o.body -> 'output', 'null'), ']'), 'UTF8'))

-- name: move_windows
-- For traces whose first outcome to reach Kafka was not the first to be stored.
UPDATE scorestream.standing_outcomes o SET window_opened_at = m.opened_at, reward_due_at = m.due_at
FROM unnest(%s::text[], %s::text[], %s::timestamptz[], %s::timestamptz[], %s::timestamptz[])
    AS m(tenant_id, trace_urn, was_due_at, opened_at, due_at)
WHERE o.trace_urn = m.trace_urn AND o.tenant_id = m.tenant_id
