-- name: server
SELECT current_setting('server_version_num')::integer / 10000 AS version,
       current_setting('server_encoding') AS encoding,
       current_setting('transaction_read_only')::boolean AS read_only,
       -- Neon turns fsync off, since a commit is kept by its storage service and not by the server's disk.
       current_setting('fsync')::boolean OR coalesce(current_setting('neon.timeline_id', true), '') <> '' AS durable

-- name: clock
SELECT extract(epoch FROM clock_timestamp())::float8

-- name: forbidden_tables
-- Our tables on which this role lacks a right that a worker needs.
SELECT c.relname::text FROM pg_class c
WHERE c.relnamespace = 'scorestream'::regnamespace AND c.relkind = 'r'
  AND EXISTS (SELECT FROM unnest('{SELECT,INSERT,UPDATE,DELETE}'::text[]) AS needed
              WHERE NOT has_table_privilege(c.oid, needed))
ORDER BY 1
