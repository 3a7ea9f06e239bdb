-- name: rewards
-- A reward belongs to the run that its trace is in now, which a later outcome may have changed.
-- As a join, this would read every offline trace for each reward while the statistics know of no run.
SELECT * FROM scorestream.rewards r
WHERE EXISTS (SELECT FROM scorestream.traces t
              WHERE t.trace_urn = r.trace_urn AND t.tenant_id = r.tenant_id AND NOT ({counted})) IS false

-- name: rewards_with_runs
SELECT r.*, t.offline_run FROM scorestream.rewards r JOIN scorestream.traces t USING (trace_urn, tenant_id) WHERE {counted}

-- name: frozen
-- The traces of both sides, each with the score that counts, or else the reason that it is left out.
-- A reward that a failed evaluation made null counts at the live composite, or a side would gain by crashing its
-- judge. An evaluation that was run again after the freeze no longer shows its failure, so that one counts too.
-- A reward is no stand-in's if the trace's first verdict came after the freeze.
SELECT tenant_id, trace_urn, agent, $BY AS name, defaulted, reward IS NULL AS unfrozen, 'null' AS reason,
       coalesce(reward, (
           SELECT t.composite FROM scorestream.traces t
           WHERE t.trace_urn = r.trace_urn AND t.tenant_id = r.tenant_id
             AND EXISTS (SELECT FROM scorestream.results e
                         WHERE e.trace_urn = r.trace_urn AND e.tenant_id = r.tenant_id AND NOT e.outside
                           AND (e.status = 'failed' OR e.due_at IS NOT NULL OR e.last_ts > r.closed_at)))) AS score,
       status, CASE WHEN status = 'unknown' AND NOT defaulted THEN (
           SELECT t.composite = r.reward OR EXISTS (
               SELECT FROM scorestream.feedback_records f
               WHERE f.trace_urn = r.trace_urn AND f.tenant_id = r.tenant_id AND f."timestamp" <= r.closed_at
                 AND f.feedback_source IN ('EVALUATOR', 'USER_RATING') OFFSET 0)
           FROM scorestream.traces t
           WHERE t.trace_urn = r.trace_urn AND t.tenant_id = r.tenant_id AND t.composite_judged) END AS is_judged
FROM ($REWARDS) r
WHERE $BY = ANY($NAMES) AND $REWARD_MATCHES
UNION ALL
SELECT t.tenant_id, t.trace_urn, t.agent, t.$BY, false, false,
       CASE WHEN p.trace_urn IS NULL THEN 'backfill' ELSE 'pending' END, NULL, NULL, NULL
FROM (SELECT * FROM scorestream.traces t WHERE $BY = ANY($NAMES) AND $WHERE) t
LEFT JOIN scorestream.pending_rewards p ON p.trace_urn = t.trace_urn AND p.tenant_id = t.tenant_id
WHERE NOT EXISTS (SELECT FROM scorestream.rewards r WHERE r.trace_urn = t.trace_urn AND r.tenant_id = t.tenant_id)

-- name: live
-- The same columns as `frozen`, from current composites.
SELECT tenant_id, trace_urn, agent, $BY AS name, false AS defaulted, false AS unfrozen, 'null' AS reason,
       composite AS score, status, composite_judged AS is_judged
FROM scorestream.traces t
WHERE $BY = ANY($NAMES) AND $WHERE

-- name: sides
-- For each tenant and agent that has one of the names: its scores, and its traces that have none.
SELECT tenant_id, agent, name, $SCORE_SUMS,
       (var_pop(round(score::numeric, 15)) * count(score))::float8 AS spread,
       count(*) FILTER (WHERE defaulted) AS defaulted, count(score) FILTER (WHERE unfrozen) AS failed_evaluations,
       count(*) FILTER (WHERE score IS NULL AND reason = 'null') AS "null",
       count(*) FILTER (WHERE reason = 'pending') AS pending, count(*) FILTER (WHERE reason = 'backfill') AS backfill
FROM ($TRACES) counted
GROUP BY 1, 2, 3

-- name: tasks
-- One side's scores for each task.
SELECT o.task_id, $SCORE_SUMS, count(*) FILTER (WHERE defaulted) AS defaulted,
       count(score) FILTER (WHERE unfrozen) AS failed_evaluations
FROM ($TRACES) counted
JOIN (SELECT tenant_id, trace_urn, task_id FROM scorestream.standing_outcomes) o USING (trace_urn, tenant_id)
WHERE o.task_id IS NOT NULL
GROUP BY 1 HAVING count(score) > 0

-- name: shared_tasks
-- How many sides have a task_id among their newest traces, and whether one task is on both. Scores play no part.
WITH tried AS (
    SELECT DISTINCT side.name, o.task_id
    FROM unnest($NAMES::text[], $AGENTS::text[]) side(name, agent), LATERAL (
        SELECT t.tenant_id, t.trace_urn FROM scorestream.traces t
        WHERE t.$BY = side.name AND t.agent = side.agent AND $WHERE ORDER BY t."timestamp" DESC LIMIT $LIMIT
    ) newest, LATERAL (
        SELECT task_id FROM scorestream.standing_outcomes o
        WHERE o.trace_urn = newest.trace_urn AND o.tenant_id = newest.tenant_id OFFSET 0
    ) o
    WHERE o.task_id IS NOT NULL
)
SELECT count(DISTINCT name), count(*) > count(DISTINCT task_id) FROM tried

-- name: names
-- For each agent, the names that its traces have, the most recently used first.
SELECT agent, (array_agg(name ORDER BY used_at DESC, name))[:$LIMIT]
FROM (
    SELECT agent, $BY AS name, max("timestamp") AS used_at FROM scorestream.traces t
    WHERE $BY IS NOT NULL AND $WHERE GROUP BY 1, 2
) used
GROUP BY 1 ORDER BY 1
