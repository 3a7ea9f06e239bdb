-- name: oldest_writer
-- Whatever this snapshot does not see is written by this transaction or a later one.
SELECT pg_snapshot_xmin(pg_current_snapshot())::xid::text

-- name: hours
SELECT hour, count(*) FROM scorestream.$CELLS GROUP BY hour

-- name: weigh_all
SELECT c.tenant_id, c.agent, c.variant, c.$SUBJECT, w.era, sum(c.traces), $SUMS
FROM scorestream.$CELLS c JOIN unnest(%s::integer[], %s::integer[], %s::numeric[]) AS w(hour, era, factor) USING (hour)
GROUP BY 1, 2, 3, 4, 5

-- name: changed
-- The number of cells, and the keys of those written since. It reads no sum, which makes it far quicker than weighing.
WITH written AS (
    SELECT tenant_id, agent, variant, $SUBJECT AS subject, hour FROM scorestream.$CELLS
    WHERE age(xmin) BETWEEN -1000000 AND (SELECT age(%(since)s::text::xid))
)
SELECT (SELECT count(*) FROM scorestream.$CELLS), coalesce(array_agg(tenant_id), '{}'), coalesce(array_agg(agent), '{}'),
       coalesce(array_agg(variant), '{}'), coalesce(array_agg(subject), '{}'), coalesce(array_agg(hour), '{}')
FROM written

-- name: count_some
SELECT count(*)
FROM unnest(%s::text[], %s::text[], %s::text[], %s::text[], %s::integer[]) AS k(tenant_id, agent, variant, $SUBJECT, hour)
JOIN scorestream.$CELLS c ON c.tenant_id = k.tenant_id AND c.$SUBJECT = k.$SUBJECT AND c.agent = k.agent
                         AND c.variant = k.variant AND c.hour = k.hour

-- name: weigh_some
SELECT k.tenant_id, k.agent, k.variant, k.$SUBJECT, w.era, sum(c.traces), $SUMS
FROM unnest(%s::text[], %s::text[], %s::text[], %s::text[], %s::integer[]) AS k(tenant_id, agent, variant, $SUBJECT, hour)
JOIN scorestream.$CELLS c ON c.tenant_id = k.tenant_id AND c.$SUBJECT = k.$SUBJECT AND c.agent = k.agent
                         AND c.variant = k.variant AND c.hour = k.hour
JOIN unnest(%s::integer[], %s::integer[], %s::numeric[]) AS w(hour, era, factor) ON w.hour = k.hour
GROUP BY 1, 2, 3, 4, 5

-- name: clear
DELETE FROM scorestream.rollup_cells;
DELETE FROM scorestream.metric_cells
