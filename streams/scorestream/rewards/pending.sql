-- name: poll
SELECT pg_stat_get_xact_tuples_returned('scorestream.pending_rewards_pkey'::regclass),
       (SELECT min(due_at) FROM scorestream.pending_rewards WHERE due_at >= q.start),
       pg_stat_get_xact_tuples_returned('scorestream.pending_rewards_pkey'::regclass), now()
FROM unnest(%b::timestamptz[]) AS q(start)

-- name: all_being_judged
-- Only judges with a weight are counted, since `take_due` waits for those whatever the rubrics name.
SELECT NOT EXISTS (
    SELECT FROM scorestream.pending_rewards p
    WHERE p.due_at BETWEEN %(start)s AND %(through)s
      AND (p.due_at < %(through)s - %(patience)s::interval OR NOT EXISTS (
          SELECT FROM scorestream.results e
          WHERE e.trace_urn = p.trace_urn AND e.tenant_id = p.tenant_id AND NOT e.outside
            AND (e.due_at IS NOT NULL AND NOT e.history) IS true
            AND (e.feedback_definition_id = ANY(ARRAY(
                SELECT feedback_definition_id FROM scorestream.definitions
                WHERE confidence > 0 AND NOT definition ? 'categories'))) IS true OFFSET 0)))

-- name: lock
SELECT pg_try_advisory_xact_lock(hashtext('scorestream'), 4)

-- name: wake
INSERT INTO scorestream.reward_wakes (tenant_id, trace_urn) SELECT * FROM unnest(%b::text[], %b::text[])

-- name: any_wakes
SELECT min(id) IS NOT NULL FROM scorestream.reward_wakes WHERE id >= $FLOOR

-- name: take_wakes
WITH woken AS (
    DELETE FROM scorestream.reward_wakes
    WHERE id = ANY(ARRAY(SELECT id FROM scorestream.reward_wakes WHERE id >= $FLOOR ORDER BY id LIMIT %s))
    RETURNING id, tenant_id, trace_urn
), released AS (
    UPDATE scorestream.pending_rewards p
    SET due_at = greatest(now(), (SELECT o.reward_due_at FROM scorestream.standing_outcomes o
                                  WHERE o.trace_urn = p.trace_urn AND o.tenant_id = p.tenant_id))
    WHERE p.ctid = ANY(ARRAY(
        SELECT held.ctid FROM woken w,
             LATERAL (SELECT ctid FROM scorestream.pending_rewards
                      WHERE due_at = $HELD AND trace_urn = w.trace_urn AND tenant_id = w.tenant_id OFFSET 0) held))
)
SELECT count(*), max(id) FROM woken

-- name: move
UPDATE scorestream.pending_rewards p SET due_at = m.due_at
FROM unnest(%s::text[], %s::text[], %s::timestamptz[], %s::timestamptz[], %s::timestamptz[])
    AS m(tenant_id, trace_urn, was_due_at, opened_at, due_at)
WHERE p.due_at = m.was_due_at AND p.trace_urn = m.trace_urn AND p.tenant_id = m.tenant_id
