-- Advisory locks under hashtext('scorestream'): 1 migrations, 2 scoring, 3 the outbox, 4 rewards, 5 erased calls,
-- 6 pruning.
-- A statement_timeout holds only from the next statement on, so it is lock_timeout that ends the wait for the lock.

-- name: begin_shared
SELECT set_config('statement_timeout', '30s', true), set_config('idle_in_transaction_session_timeout', '20s', true),
       set_config('lock_timeout', %s, true),
       pg_advisory_xact_lock_shared(hashtext('scorestream'), 2), set_config('lock_timeout', '0', true)

-- name: begin_exclusive
SELECT set_config('idle_in_transaction_session_timeout', '5min', true), set_config('lock_timeout', %s, true),
       pg_advisory_xact_lock(hashtext('scorestream'), 2), set_config('lock_timeout', '0', true)

-- name: sharers
SELECT virtualtransaction FROM pg_locks
WHERE locktype = 'advisory' AND granted AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
  AND (classid, objid, objsubid) = (hashtext('scorestream')::oid, 2, 2)

-- name: holder
-- Where batches share the lock and a command queues for it, it is the oldest batch that holds everyone up.
SELECT l.pid, a.application_name, a.usename::text, host(a.client_addr),
       extract(epoch FROM clock_timestamp() - a.xact_start)::integer
FROM pg_locks l JOIN pg_stat_activity a USING (pid)
WHERE l.locktype = 'advisory' AND l.granted AND l.database = a.datid AND a.datname = current_database()
  AND (l.classid, l.objid, l.objsubid) = (hashtext('scorestream')::oid, 2, 2)
ORDER BY a.xact_start NULLS FIRST LIMIT 1

-- name: abandoned
SELECT a.pid FROM pg_stat_activity a
WHERE a.datname = current_database() AND a.usename = session_user AND a.state = 'active'
  AND a.wait_event IN ('ClientRead', 'ClientWrite') AND a.query_start < clock_timestamp() - %s * interval '1 second'
  AND EXISTS (SELECT FROM pg_locks l
              WHERE l.pid = a.pid AND l.locktype = 'advisory' AND l.granted AND l.objsubid = 2
                AND l.classid = hashtext('scorestream')::oid AND (l.objid = 2 AND l.mode = 'ShareLock' OR l.objid = 3))

-- name: end
SELECT pg_terminate_backend(%s)
