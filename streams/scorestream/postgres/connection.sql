-- name: configure
-- The driver reads times by the last two, which are among the few settings that a pooler keeps for each of its clients.
SELECT pg_catalog.pg_backend_pid(),
       pg_catalog.current_setting('synchronous_commit'), pg_catalog.current_setting('session_replication_role'),
       pg_catalog.set_config('TimeZone', 'UTC', false), pg_catalog.set_config('DateStyle', 'ISO, MDY', false)

-- name: incarnation
SELECT pg_postmaster_start_time(), oid FROM pg_database WHERE datname = current_database()
