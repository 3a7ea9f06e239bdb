-- name: count
SELECT count(*) FROM scorestream.traces

-- name: about_rows
SELECT reltuples::bigint FROM pg_class WHERE relnamespace = 'scorestream'::regnamespace AND relname = %s

-- name: begin
INSERT INTO scorestream.rescoring (from_version, to_version, reweighed_version, walk, total) VALUES (%s, %s, %s, %s, %s)
ON CONFLICT (latest) DO UPDATE SET
    from_version = excluded.from_version, to_version = excluded.to_version, reweighed_version = excluded.reweighed_version,
    walk = excluded.walk, after = NULL, traces = 0, composites_moved = 0, total = excluded.total, stepped_at = now()

-- name: place
-- The lock makes two commands take the steps in turn.
SELECT to_version, walk, after, traces, composites_moved, total FROM scorestream.rescoring FOR UPDATE

-- name: advance
UPDATE scorestream.rescoring SET walk = %s, after = %s, traces = %s, composites_moved = %s, stepped_at = clock_timestamp()

-- name: end_results
UPDATE scorestream.rescoring SET walk = 'traces', after = NULL WHERE walk = 'results' AND to_version = %s

-- name: unfinished
SELECT to_version, least(traces, total), total, clock_timestamp() - stepped_at < interval '1 minute'
FROM scorestream.rescoring WHERE walk IS NOT NULL

-- name: page
SELECT tenant_id, trace_urn, composite, composite_judged, "timestamp", agent, status, config_version
FROM scorestream.traces
WHERE (trace_urn, tenant_id) > (%s, %s) ORDER BY trace_urn, tenant_id LIMIT 2000
