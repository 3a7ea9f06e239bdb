-- name: first_hour
SELECT to_timestamp(min(hour) * 3600::bigint) FROM scorestream.trend_cells
WHERE tenant_id = ANY(%(tenants)s::text[]) AND variant = %(variant)s AND agent = coalesce(%(agent)s, agent)

-- name: sums
-- A row for each agent and each side of `Canary`. The other variant's traces since the first are in two of them.
WITH sides AS (
    SELECT t.tenant_id, t.agent, t.variant, t."timestamp", $SCORED,
           min(t."timestamp") FILTER (WHERE t.variant = $VARIANT) OVER (PARTITION BY t.tenant_id, t.agent) AS first
    FROM scorestream.traces t
    WHERE $WHERE AND t.tenant_id = ANY($TENANTS::text[]) AND t.status IS NOT NULL AND t.variant IN ($VARIANT, $AGAINST)
)
SELECT tenant_id, agent, first, part, $SCORE_SUMS
FROM sides, LATERAL (VALUES ('own', variant = $VARIANT),
                            ('beside', variant = $AGAINST AND "timestamp" >= first),
                            ('with_earlier', variant = $AGAINST AND "timestamp" >= first - $WINDOW)) parts(part, holds)
WHERE holds AND $COUNTS
GROUP BY 1, 2, 3, 4
