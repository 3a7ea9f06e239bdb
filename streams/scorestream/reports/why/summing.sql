-- name: by_hash
-- The planner cannot know how few the groups are, and would sort the traces to find them.
SET LOCAL enable_sort = off

-- name: id_fields
-- The fields and tags, such as a request's id, that would make a group of each trace and give no slice that is large enough.
-- In a large sample of both periods, hardly a trace lacks such a field, and even its commonest value is rare.
-- An earlier period without any trace needs no sample.
WITH sample AS MATERIALIZED (
    SELECT $COLUMNS, t.tags, t."timestamp" >= $SINCE AS later FROM scorestream.traces t
    WHERE $WHERE AND t.status IS NOT NULL
      AND CASE WHEN hashtext(t.trace_urn) %% 16 = 0 THEN (SELECT $COUNTS FROM (SELECT $SCORE AS score) own) END
), sizes AS (
    SELECT later, count(*) AS size FROM sample GROUP BY later HAVING count(*) >= 2000
), counts AS (
    SELECT 'tag:' || key AS field, later, count(*) AS n FROM sample, jsonb_each_text(tags) GROUP BY key, value, later
    UNION ALL
    SELECT field, later, count(*) FROM sample t, LATERAL (VALUES $PAIRS) pairs(field, value)
    WHERE value IS NOT NULL GROUP BY field, value, later
)
SELECT field FROM (
    SELECT field FROM counts JOIN sizes USING (later) GROUP BY field, later, size
    HAVING max(n) <= $RARE * size AND size - sum(n) <= $RARE * size) rare
GROUP BY field
HAVING count(*) = 2 OR NOT EXISTS (SELECT FROM scorestream.traces t WHERE $WHERE AND t."timestamp" < $SINCE)

-- name: split
-- The sums of each slice. A row with the field '' has all traces, and a tag's row without a value all that have the tag.
-- Categories are summed as tags are.
-- A run that used several models is in the slice of each.
-- Traces that agree in every column are summed first, and so are those with the same tags, since both are usually few.
WITH counted AS MATERIALIZED (
    SELECT * FROM (
        SELECT $COLUMNS, t.tags - $ID_TAGS::text[] AS tags, $CATEGORIES AS categories,
               t.model_usage - coalesce(t.model, '') AS other_models, t."timestamp" >= $SINCE AS later, $SCORED
        FROM scorestream.traces t WHERE $WHERE AND t.status IS NOT NULL OFFSET 0) t
    WHERE $COUNTS
), parts AS (
    SELECT field, value, later, $NAMES
    FROM (SELECT $COLUMNS, later, $SCORE_SUMS FROM counted t GROUP BY $COLUMNS, later) t,
         LATERAL (VALUES ('', NULL), $PAIRS) pairs(field, value)
    UNION ALL
    SELECT 'model', nullif(other, '') COLLATE "C", later, $SCORE_SUMS
    FROM counted, jsonb_object_keys(other_models) AS other WHERE $BY_MODEL AND other_models IS NOT NULL GROUP BY other, later
    UNION ALL
    SELECT 'tag:' || key, value COLLATE "C", later, $ADDED
    FROM (SELECT tags, later, $SCORE_SUMS FROM counted WHERE tags IS NOT NULL GROUP BY tags, later) t,
         jsonb_each_text(tags)
    GROUP BY key, later, ROLLUP (value)
    UNION ALL
    SELECT 'category:' || key, value COLLATE "C", later, $ADDED
    FROM (SELECT categories, later, $SCORE_SUMS FROM counted WHERE categories IS NOT NULL GROUP BY categories, later) t,
         jsonb_each_text(categories)
    GROUP BY key, later, ROLLUP (value)
)
SELECT field, value, $ADDED_BEFORE, $ADDED_AFTER
FROM parts GROUP BY field, value HAVING field = '' OR $KEPT

-- name: categories
(SELECT jsonb_object_agg(c.name, c.category) FROM scorestream.trace_categories c
 WHERE c.trace_urn = t.trace_urn AND c.tenant_id = t.tenant_id)

-- name: is_large
sum(scored) >= {least} AND (
    sum(scored) FILTER (WHERE later) >= (SELECT {share} * count(score) FROM counted WHERE later)
    OR sum(scored) FILTER (WHERE NOT later) >= (SELECT {share} * count(score) FROM counted WHERE NOT later))

-- name: is_known
field = ANY({fields}::text[]) AND (value IS NULL OR value = ANY({values}::text[]))

-- name: series
-- The weighted sums of several numbers for each step of time. Step 0 is the first of the later period.
SELECT step, min("timestamp"), $SUMS
FROM (SELECT floor(date_part('epoch', t."timestamp" - $SINCE) / $SECONDS)::bigint AS step, t."timestamp", $NUMBERS
      FROM scorestream.traces t WHERE $WHERE AND t.status IS NOT NULL OFFSET 0) t
GROUP BY step

-- name: worst
SELECT trace_urn, "timestamp", status, $SCORE AS score
FROM scorestream.traces t WHERE $WHERE AND t.status IS NOT NULL AND $SCORE IS NOT NULL
ORDER BY score, "timestamp" DESC, trace_urn LIMIT $LIMIT
