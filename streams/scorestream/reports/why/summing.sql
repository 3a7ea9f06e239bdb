-- name: by_hash
-- The planner cannot know how few the groups are, and would sort the traces to find them.
SET LOCAL enable_sort = off

-- name: fields
-- The fields and tags of a sample of the traces, the commonest first, and whether each is an id.
-- An id, such as a request's, would make a group of each trace and give no slice that is large enough. In a large sample of
-- both periods, hardly a trace lacks it, and even its commonest value is rare. An earlier period without any trace needs no sample.
WITH sample AS MATERIALIZED (
    SELECT $COLUMNS, t.tags, t."timestamp" >= $SINCE AS later FROM scorestream.traces t
    WHERE $WHERE AND t.status IS NOT NULL
      AND CASE WHEN hashtext(t.trace_urn) %% 16 = 0 THEN (SELECT $COUNTS FROM (SELECT $SCORE AS score) own) END
), sizes AS (
    SELECT later, count(*) AS size FROM sample GROUP BY later
), counts AS (
    SELECT 'tag:' || key AS field, later, count(*) AS n FROM sample, jsonb_each_text(tags) GROUP BY key, value, later
    UNION ALL
    SELECT CASE $GROUPED_FIELD END, later, count(*) FROM sample t
    GROUP BY later, GROUPING SETS ($COLUMNS) HAVING coalesce($COLUMNS) IS NOT NULL
)
SELECT field, CASE count(*) FILTER (WHERE is_rare)
              WHEN 1 THEN NOT EXISTS (SELECT FROM scorestream.traces t WHERE $WHERE AND t."timestamp" < $SINCE)
              ELSE count(*) FILTER (WHERE is_rare) = 2 END
FROM (SELECT field, sum(n) AS traces, size >= 2000 AND max(n) <= $RARE * size AND size - sum(n) <= $RARE * size AS is_rare
      FROM counts JOIN sizes USING (later) GROUP BY field, later, size) periods
GROUP BY field ORDER BY sum(traces) DESC, field

-- name: split
-- The sums of each slice. A row with the field '' has all traces, and a tag's row without a value all that have the tag.
-- Categories are summed as tags are. A run that used several models is in the slice of each.
-- One pass sums the traces by each searched field, and by each set of the other tags, categories and models, since those
-- sets are usually few.
WITH grouped AS MATERIALIZED (
    SELECT later, CASE $GROUPED_FIELD END AS field, coalesce($NAMED) AS value, tags, categories, other_models, $SCORE_SUMS
    FROM (SELECT t."timestamp" >= $SINCE AS later, $FIELDS, $OTHER_TAGS AS tags, $CATEGORIES AS categories,
                 t.model_usage - coalesce(t.model, '') AS other_models, $SCORED
          FROM scorestream.traces t WHERE $WHERE AND t.status IS NOT NULL OFFSET '0') t
    WHERE $COUNTS GROUP BY later, GROUPING SETS ($NAMED, (tags, categories, other_models))
), parts AS MATERIALIZED (
    SELECT field, value, later, $NAMES FROM grouped WHERE field IS NOT NULL AND NOT (field ^@ 'tag:' AND value IS NULL)
    UNION ALL
    SELECT rest.field, rest.value COLLATE "C", later, $NAMES
    FROM grouped, LATERAL (
        SELECT '', NULL
        UNION ALL SELECT 'model', nullif(jsonb_object_keys(other_models), '') WHERE $BY_MODEL
        UNION ALL SELECT 'tag:' || key, value FROM jsonb_each_text(tags)
        UNION ALL SELECT 'category:' || key, value FROM jsonb_each_text(categories)) rest(field, value)
    WHERE grouped.field IS NULL
)
SELECT field, value, $ADDED_BEFORE, $ADDED_AFTER
FROM (SELECT * FROM parts
      UNION ALL SELECT field, NULL, later, $NAMES FROM parts WHERE field ^@ 'tag:' OR field ^@ 'category:') parts
GROUP BY field, value HAVING field = '' OR $KEPT

-- name: categories
(SELECT jsonb_object_agg(c.name, c.category) FROM scorestream.trace_categories c
 WHERE c.trace_urn = t.trace_urn AND c.tenant_id = t.tenant_id)

-- name: is_large
sum(scored) >= {least} AND (
    sum(scored) FILTER (WHERE later) >= (SELECT {share} * sum(scored) FROM parts WHERE field = '' AND later)
    OR sum(scored) FILTER (WHERE NOT later) >= (SELECT {share} * sum(scored) FROM parts WHERE field = '' AND NOT later))

-- name: is_known
field = ANY({fields}::text[]) AND (value IS NULL OR value = ANY({values}::text[]))

-- name: series
-- The weighted sums of several numbers for each step of time. Step 0 is the first of the later period.
SELECT step, min("timestamp"), $SUMS
FROM (SELECT floor(date_part('epoch', t."timestamp" - $SINCE) / $SECONDS)::bigint AS step, t."timestamp", $NUMBERS
      FROM scorestream.traces t WHERE $WHERE AND t.status IS NOT NULL OFFSET '0') t
GROUP BY step

-- name: worst
SELECT trace_urn, "timestamp", status, $SCORE AS score
FROM scorestream.traces t WHERE $WHERE AND t.status IS NOT NULL AND $SCORE IS NOT NULL
ORDER BY score, "timestamp" DESC, trace_urn LIMIT $LIMIT
