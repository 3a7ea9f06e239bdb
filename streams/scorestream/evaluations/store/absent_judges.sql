-- name: queues
-- A result that is due later is leased, or waits for a retry: either way, some process has its judge.
SELECT d.feedback_definition_id, d.name,
       (SELECT max(e.due_at) FROM scorestream.results e
        WHERE e.feedback_definition_id = d.feedback_definition_id AND NOT e.history AND e.due_at <= now()) IS NOT NULL,
       EXISTS (SELECT FROM scorestream.results e
               WHERE e.feedback_definition_id = d.feedback_definition_id AND e.history IN (false, true)
                 AND e.due_at > now())
FROM scorestream.definitions d WHERE d.state = 'current'

-- name: give_up
-- No reward waits for a result that is history.
UPDATE scorestream.results SET history = true WHERE ctid = ANY(ARRAY(
    SELECT e.ctid FROM scorestream.results e
    WHERE e.feedback_definition_id = %s AND NOT e.history AND e.due_at <= now()
      AND EXISTS (SELECT FROM scorestream.standing_outcomes o
                  WHERE o.trace_urn = e.trace_urn AND o.tenant_id = e.tenant_id
                    AND CASE WHEN o.reward_due_at = o.window_opened_at AND o.offline_run IS NOT NULL
                             THEN (o.body ->> 'reward_window_seconds')::float8 = 0 END)
    FOR UPDATE OF e SKIP LOCKED))
RETURNING tenant_id, trace_urn
