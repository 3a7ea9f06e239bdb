-- name: add
INSERT INTO scorestream.alert_deliveries (alert, tenant_id, agent, message, cause) VALUES (%s, %s, %s, %s::json, %s)

-- name: lease
-- One agent's messages go in order, so that `resolved` never overtakes `firing`. If the worker dies, the lease runs out.
UPDATE scorestream.alert_deliveries SET due_at = now() + %(lease)s, attempts = attempts + 1
WHERE id = ANY(ARRAY(
    SELECT id FROM scorestream.alert_deliveries d
    WHERE alert = %(alert)s AND due_at <= now() AND NOT EXISTS (
        SELECT FROM scorestream.alert_deliveries e
        WHERE (e.alert, e.tenant_id, e.agent) = (d.alert, d.tenant_id, d.agent) AND e.id < d.id)
    ORDER BY due_at LIMIT %(limit)s FOR UPDATE SKIP LOCKED))
RETURNING id, alert, message, cause, attempts, now() - created_at

-- name: postpone
UPDATE scorestream.alert_deliveries SET due_at = now() + %s WHERE id = %s

-- name: remove
DELETE FROM scorestream.alert_deliveries WHERE id = %s

-- name: note_problem
INSERT INTO scorestream.alert_problems (alert, tenant_id, agent, problem)
SELECT alert, tenant_id, agent, %s FROM scorestream.alert_states WHERE (alert, tenant_id, agent) = (%s, %s, %s)
FOR KEY SHARE
ON CONFLICT (alert, tenant_id, agent) DO UPDATE SET problem = excluded.problem

-- name: clear_problem
DELETE FROM scorestream.alert_problems WHERE (alert, tenant_id, agent) = (%s, %s, %s)

-- name: wait_seconds
-- An alert that has not been checked for an hour has been taken out of the settings, and nobody will send its messages.
SELECT coalesce(extract(epoch FROM now() - min(d.created_at)), 0)
FROM scorestream.alert_deliveries d JOIN scorestream.alerts a USING (alert) WHERE a.checked_at > now() - interval '1 hour'
