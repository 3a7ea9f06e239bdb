-- name: any_changes
SELECT min(id) IS NOT NULL FROM scorestream.run_changes

-- name: take_turn
-- A frozen worker must not keep its turn for ever.
SELECT pg_try_advisory_xact_lock(hashtext('scorestream.runs'), 1), set_config('idle_in_transaction_session_timeout', '20s', true)

-- name: oldest
-- The steps that have waited longest, gathered by run.
SELECT tenant_id, run, array_agg(step)
FROM (SELECT tenant_id, run, step FROM scorestream.run_changes GROUP BY 1, 2, 3 ORDER BY min(id) LIMIT %s) waiting
GROUP BY 1, 2
