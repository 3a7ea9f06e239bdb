-- name: near
-- The traces that some outcomes could be a retry of. `inferred` and then `update` complete the statement.
WITH touched AS (
    SELECT * FROM unnest(%(tenant_id)s::text[], %(repeat_key)s::text[], %(timestamp)s::timestamptz[], %(retry_of)s::text[])
        AS t(tenant_id, repeat_key, at, retry_of)
), candidates AS (
    SELECT o.tenant_id, o.trace_urn, o.repeat_key, o."timestamp", o.group_id
    FROM (SELECT repeat_key, min(at) AS earliest, max(at) AS latest FROM touched GROUP BY repeat_key) t,
         LATERAL (SELECT * FROM scorestream.standing_outcomes
                  WHERE repeat_key = t.repeat_key
                    AND "timestamp" BETWEEN t.earliest - %(span)s::interval AND t.latest OFFSET 0) o
    UNION
    SELECT o.tenant_id, o.trace_urn, o.repeat_key, o."timestamp", o.group_id
    FROM touched t JOIN scorestream.standing_outcomes o ON o.trace_urn = t.retry_of AND o.tenant_id = t.tenant_id
)

-- name: these
WITH candidates AS (
    SELECT o.tenant_id, o.trace_urn, o.repeat_key, o."timestamp", o.group_id
    FROM unnest(%(tenant_id)b::text[], %(trace_urn)b::text[]) AS w(tenant_id, trace_urn)
    JOIN scorestream.standing_outcomes o ON o.trace_urn = w.trace_urn AND o.tenant_id = w.tenant_id
    WHERE o.repeat_key IS NOT NULL OR o.retried_at IS NOT NULL
)

-- name: all
WITH candidates AS (
    SELECT tenant_id, trace_urn, repeat_key, "timestamp", group_id FROM scorestream.standing_outcomes
    WHERE repeat_key IS NOT NULL OR retried_at IS NOT NULL
)

-- name: inferred
-- A candidate was retried at the first later time at which a trace outside its group repeated it. Sorting finds that
-- for all at once, where a search from each would walk over the rest of a large group.
-- A null span, which is "off", matches no later trace.
, repeats AS (
    SELECT tenant_id, trace_urn, repeat_key, "timestamp" AS at, group_id FROM candidates
    UNION ALL
    SELECT NULL, NULL, o.*
    FROM (SELECT repeat_key, min("timestamp") AS earliest, max("timestamp") AS latest FROM candidates GROUP BY 1) k,
         LATERAL (SELECT repeat_key, "timestamp", group_id FROM scorestream.standing_outcomes
                  WHERE repeat_key = k.repeat_key
                    AND "timestamp" > k.earliest AND "timestamp" <= k.latest + %(span)s::interval OFFSET 0) o
), moments AS (
    -- `sole` is the group of all the repeats at one time, if they have one.
    SELECT *, CASE WHEN bool_and(group_id IS NOT NULL) OVER w AND min(group_id) OVER w = max(group_id) OVER w
                   THEN group_id END AS sole
    FROM repeats WINDOW w AS (PARTITION BY repeat_key, at)
), runs AS (
    SELECT *, (sole = lag(sole) OVER (PARTITION BY repeat_key ORDER BY at)) IS NOT TRUE AS starts_run FROM moments
), run_ends AS (
    SELECT *, min(at) FILTER (WHERE starts_run) OVER (
        PARTITION BY repeat_key ORDER BY at DESC GROUPS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS next_run_at
    FROM runs
), repeated AS (
    SELECT tenant_id, trace_urn, repeat_key, at,
           CASE WHEN last_value(sole) OVER w = group_id THEN last_value(next_run_at) OVER w
                ELSE last_value(at) OVER w END AS again_at
    FROM run_ends
    WINDOW w AS (PARTITION BY repeat_key ORDER BY at DESC GROUPS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
), inferred AS MATERIALIZED (
    SELECT c.tenant_id, c.trace_urn,
           CASE WHEN c.repeat_key IS NOT NULL AND least(c.again_at, own.expired_repeat_at) <= c.at + %(span)s::interval
                 AND own.expired_retries IS NULL
                 AND NOT EXISTS (SELECT FROM scorestream.standing_outcomes named
                                 WHERE named.retry_of = c.trace_urn AND named.tenant_id = c.tenant_id
                                   AND named.trace_urn <> c.trace_urn
                                   AND (named.offline_run IS NULL OR own.offline_run IS NOT NULL))
                THEN least(c.again_at, own.expired_repeat_at) END AS retried_at
    FROM repeated c, LATERAL (SELECT expired_repeat_at, expired_retries, offline_run FROM scorestream.standing_outcomes
                              WHERE trace_urn = c.trace_urn AND tenant_id = c.tenant_id OFFSET 0) own
    WHERE c.trace_urn IS NOT NULL
)

-- name: named_by_siblings
-- It completes `near` or `these`. These traces get no record of an inferred retry, but one still counts in their COMPLAINTS.
SELECT c.tenant_id, c.trace_urn FROM candidates c
WHERE (c.repeat_key IS NOT NULL) IS true
  AND EXISTS (SELECT FROM scorestream.standing_outcomes named
              WHERE named.retry_of = c.trace_urn AND named.tenant_id = c.tenant_id
                AND named.trace_urn <> c.trace_urn AND (named.group_id = c.group_id) IS true OFFSET 0)

-- name: preview
SELECT tenant_id, trace_urn, retried_at FROM inferred WHERE retried_at IS NOT NULL

-- name: update
UPDATE scorestream.standing_outcomes o SET retried_at = i.retried_at FROM inferred i
WHERE o.trace_urn = i.trace_urn AND o.tenant_id = i.tenant_id
  AND o.retried_at IS DISTINCT FROM i.retried_at
RETURNING o.tenant_id, o.trace_urn, o.retried_at
