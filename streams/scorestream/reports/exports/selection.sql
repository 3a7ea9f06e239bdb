-- name: read_all
-- Postgres would otherwise plan a cursor for its first rows alone.
SET LOCAL cursor_tuple_fraction = 1

-- name: scores
SELECT * FROM scorestream.trace_scores r WHERE $ROW_MATCHES
ORDER BY "timestamp", tenant_id, trace_urn

-- name: rewards
SELECT * FROM scorestream.rewards r WHERE $ROW_MATCHES
ORDER BY "timestamp", tenant_id, trace_urn

-- name: current_groups
-- The members of each group together. A group's time is its first member's, so that no time limit cuts one in two.
-- Each outcome is looked up, since the planner cannot tell how few groups began in the period, and would read all.
SELECT t.tenant_id, t.group_id, began_at, t.trace_urn, t.composite AS reward, t.task_type, t.grades, $PAYLOADS,
       $UNFINISHED AS unfinished, $FAILED AS failed, t.offline_run IS NOT NULL AS is_offline
FROM (
    SELECT *, min("timestamp") OVER (PARTITION BY tenant_id, group_id) AS began_at FROM scorestream.traces t
    WHERE group_id IS NOT NULL AND $WHERE
) t
JOIN LATERAL (SELECT * FROM scorestream.standing_outcomes
              WHERE trace_urn = t.trace_urn AND tenant_id = t.tenant_id OFFSET 0) o ON true
WHERE $BEGAN_IN_PERIOD
ORDER BY $SHUFFLED_GROUP, began_at, t.tenant_id, t.group_id, CASE WHEN %(best_first)s THEN t.composite END DESC, t.trace_urn

-- name: frozen_groups
-- Likewise, from the rewards.
WITH waiting AS (
    SELECT DISTINCT t.tenant_id, t.group_id FROM scorestream.pending_rewards p
    JOIN scorestream.traces t ON t.trace_urn = p.trace_urn AND t.tenant_id = p.tenant_id
    WHERE $WHERE
)
SELECT r.tenant_id, r.group_id, began_at, r.trace_urn, r.reward, waiting.group_id IS NOT NULL AS waiting,
       r.task_type, r.grades, r.config_version, $REPLACED AS replaced, $PAYLOADS, o.offline_run IS NOT NULL AS is_offline
FROM (
    SELECT *, min("timestamp") OVER (PARTITION BY tenant_id, group_id) AS began_at FROM scorestream.rewards r
    WHERE group_id IS NOT NULL AND $ROW_MATCHES
) r
LEFT JOIN waiting ON waiting.tenant_id = r.tenant_id AND waiting.group_id = r.group_id
LEFT JOIN LATERAL (SELECT * FROM scorestream.standing_outcomes
                   WHERE trace_urn = r.trace_urn AND tenant_id = r.tenant_id OFFSET 0) o ON true
WHERE $BEGAN_IN_PERIOD
ORDER BY $SHUFFLED_FROZEN_GROUP, began_at, r.tenant_id, r.group_id, CASE WHEN %(best_first)s THEN r.reward END DESC,
         r.trace_urn

-- name: kto
-- Only a trace under a rubric has grades.
SELECT t.trace_urn, CASE WHEN t.grades IS NULL THEN t.correctness ELSE t.composite END AS score, $PAYLOADS,
       t.grades IS NOT NULL AND $UNFINISHED AS unfinished, $FAILED AS failed
FROM (SELECT * FROM scorestream.traces t WHERE $WHERE) t
JOIN scorestream.standing_outcomes o ON o.trace_urn = t.trace_urn AND o.tenant_id = t.tenant_id
ORDER BY $SHUFFLED_TRACE, t."timestamp", t.tenant_id, t.trace_urn

-- name: sft
SELECT t.trace_urn, t.composite AS score, t.task_type, t.grades, $PAYLOADS, $UNFINISHED AS unfinished, $FAILED AS failed
FROM (SELECT * FROM scorestream.traces t WHERE $WHERE) t
JOIN scorestream.standing_outcomes o ON o.trace_urn = t.trace_urn AND o.tenant_id = t.tenant_id
ORDER BY $SHUFFLED_TRACE, t."timestamp", t.tenant_id, t.trace_urn

-- name: rules
SELECT config_version, rules::text FROM scorestream.config_versions
