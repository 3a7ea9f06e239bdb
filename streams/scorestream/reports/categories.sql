-- name: names
-- Each step leaps to the next name in the index, so this reads one entry for each name.
WITH RECURSIVE names(name) AS (
    SELECT min(name) FROM scorestream.results WHERE tenant_id = %(tenant)s AND category IS NOT NULL
    UNION ALL
    SELECT (SELECT min(e.name) FROM scorestream.results e
            WHERE e.tenant_id = %(tenant)s AND e.category IS NOT NULL AND e.name > names.name)
    FROM names WHERE name IS NOT NULL
)
SELECT name FROM names WHERE name IS NOT NULL LIMIT %(limit)s

-- name: start
SELECT greatest(min("timestamp"), max("timestamp") - $LONGEST::interval)
FROM (SELECT "timestamp" FROM scorestream.traces t WHERE $WHERE AND t.agent IS NOT NULL
      ORDER BY "timestamp" DESC LIMIT $NEWEST) newest

-- name: counts
SELECT t.agent, c.name, c.category, count(*)
FROM (SELECT tenant_id, trace_urn, agent FROM scorestream.traces t WHERE $WHERE AND t.agent IS NOT NULL
      ORDER BY "timestamp" DESC LIMIT $NEWEST) t,
     LATERAL (SELECT name, category FROM scorestream.trace_categories
              WHERE trace_urn = t.trace_urn AND tenant_id = t.tenant_id OFFSET 0) c
GROUP BY 1, 2, 3 ORDER BY 4 DESC, 1, 2, 3
