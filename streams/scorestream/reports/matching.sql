-- name: for_scans
-- The default memory would send a scan's groups and sorts to disk.
SELECT set_config('work_mem', '64MB', true)

-- name: in_parallel
-- The planner weighs the cost of more processes against the rows that it expects, and it expects too few of a period or a
-- tenant that is newer than the statistics. The table's size on disk is never stale.
-- A subquery of such a scan ends in OFFSET '0', with quotes. With a plain 0, only one process may run what is around it.
SELECT set_config(name, '0', true)
FROM unnest('{parallel_setup_cost, parallel_tuple_cost, min_parallel_table_scan_size, min_parallel_index_scan_size}'::text[]) name
WHERE pg_relation_size('scorestream.traces') > pg_size_bytes('32 MB')

-- name: is_in_statistics
SELECT %s = ANY(most_common_vals::text::text[]) FROM pg_stats
WHERE schemaname = 'scorestream' AND tablename = 'traces' AND attname = 'tenant_id'

-- name: select
SELECT $COLUMNS FROM scorestream.traces t WHERE $WHERE

-- name: metric
-- This cuts the number out of the JSON text, which is several times quicker than parsing it. It looks for `{"NAME":`
-- at the start, or else `,"NAME":`. A quote after a comma is not an escaped one, so it opens a name unless a colon
-- follows. A semicolon is the byte after a colon, so the bounds test how the text starts.
CASE WHEN starts_with({name}, ':') THEN t.metrics::json ->> {name}::text
     ELSE nullif(nullif(split_part(split_part(split_part(
              t.metrics COLLATE "C",
              CASE WHEN t.metrics COLLATE "C" BETWEEN '{{' || {key} || ':' AND '{{' || {key} || ';'
                   THEN '{{' || {key} || ':' ELSE ',' || {key} || ':' END,
              2), ',', 1), '}}', 1), ''), 'null') COLLATE "default"
END::float8

-- name: has_trace
EXISTS (SELECT FROM scorestream.traces t
        WHERE t.trace_urn = {table}.trace_urn AND t.tenant_id = {table}.tenant_id AND {conditions})

-- name: has_outcome
EXISTS (SELECT FROM scorestream.standing_outcomes o
        WHERE o.trace_urn = t.trace_urn AND o.tenant_id = t.tenant_id AND {conditions})

-- name: has_failed
-- Each half has a partial index: one is of the results that have failed for good, and one of those that are owed.
(t.tenant_id, t.trace_urn) IN (
    SELECT tenant_id, trace_urn FROM scorestream.results WHERE status = 'failed' AND due_at IS NULL
    UNION ALL
    SELECT tenant_id, trace_urn FROM scorestream.results WHERE status = 'failed' AND due_at IS NOT NULL)

-- name: has_comment
(t.tenant_id, t.trace_urn) IN (
    SELECT tenant_id, trace_urn FROM scorestream.records r WHERE r.score IS NOT NULL AND {words}
    UNION ALL
    SELECT tenant_id, trace_urn FROM scorestream.raw_feedback r WHERE {words})

-- name: category
(SELECT c.category FROM scorestream.trace_categories c
 WHERE c.trace_urn = t.trace_urn AND c.tenant_id = t.tenant_id AND c.name = {name})

-- name: has_category
-- An index finds the traces that were ever given the category. Another result may have overruled it.
((t.tenant_id, t.trace_urn) IN (SELECT tenant_id, trace_urn FROM scorestream.results WHERE name = {name} AND category = {value})
 AND {own} = {value})
