-- name: task_types
SELECT DISTINCT task_type FROM scorestream.traces t WHERE $OF_STEP

-- name: rollouts
-- A step's traces. The reward is the frozen one, which the trainer learned from, or until then the live composite.
-- A record without weight leaves its metric null in the trace's row, so that score is read from its result.
-- A rollout with no gate and an unknown status has only its reward to tell whether it solved its task.
SELECT t.trace_urn, t."timestamp", t.agent, t.task_type, t.group_id, t.status, t.output_tokens, t.grades, paid.reward,
       (SELECT o.task_id FROM scorestream.standing_outcomes o
        WHERE o.trace_urn = t.trace_urn AND o.tenant_id = t.tenant_id) AS task_id,
       jsonb_strip_nulls(t.metrics::jsonb || coalesce(judged.weightless, '{}')) AS metrics, judged.failed,
       coalesce($PASSED, CASE WHEN gate IS NULL THEN paid.reward >= 0.5 WHEN paid.reward IS NOT NULL THEN false END) AS passed
FROM scorestream.traces t, $GATE,
     LATERAL (SELECT CASE WHEN count(*) = 0 THEN t.composite ELSE min(r.reward) END AS reward FROM scorestream.rewards r
              WHERE r.trace_urn = t.trace_urn AND r.tenant_id = t.tenant_id) paid,
     LATERAL (SELECT array_agg(e.name) FILTER (WHERE e.status = 'failed' AND e.due_at IS NULL) AS failed,
                     jsonb_object_agg(e.name, CASE WHEN e.higher_is_better THEN 2 * e.result - 1 ELSE 1 - 2 * e.result END)
                         FILTER (WHERE e.status = 'done' AND t.metrics::jsonb -> e.name = 'null') AS weightless
              FROM scorestream.results e WHERE e.trace_urn = t.trace_urn AND e.tenant_id = t.tenant_id) judged
WHERE $OF_STEP

-- name: sums
-- The fields of StepSums, and three arrays with an item for each task. It has no row for a step without traces.
WITH rollouts AS MATERIALIZED (
{ROLLOUTS}
), figures AS (
    SELECT kind, key, json_build_array(count(*), sum(value::float8), sum(value::float8 ^ 2)) AS moments
    FROM (SELECT 'grade' AS kind, key, value FROM rollouts, jsonb_each_text(grades::jsonb)
          UNION ALL SELECT 'metric', key, value FROM rollouts, jsonb_each_text(metrics)) named
    WHERE value IS NOT NULL GROUP BY 1, 2
)
SELECT whole.*, grouped.*, tasks.*,
       (SELECT coalesce(json_object_agg(key, moments ORDER BY key), '{}') FROM figures WHERE kind = 'grade') AS grades,
       (SELECT coalesce(json_object_agg(key, moments ORDER BY key), '{}') FROM figures WHERE kind = 'metric') AS metrics,
       (SELECT coalesce(json_object_agg(name, failures), '{}')
        FROM (SELECT name, count(*) AS failures FROM rollouts, unnest(failed) AS name GROUP BY 1) judges) AS failures
FROM (SELECT count(*) AS rollouts, min("timestamp") AS first_at, max("timestamp") AS last_at,
             array_agg(DISTINCT agent) AS agents, array_agg(DISTINCT task_type) AS task_types,
             json_build_array(count(reward), coalesce(sum(reward), 0), coalesce(sum(reward ^ 2), 0)) AS reward,
             json_build_array(count(output_tokens), coalesce(sum(output_tokens), 0),
                              coalesce(sum(output_tokens::float8 ^ 2), 0)) AS output_tokens,
             count(failed) AS misjudged, count(*) - count(task_id) AS without_task
      FROM rollouts) whole,
     (SELECT count(*) AS groups, count(*) FILTER (WHERE spread <= $EQUAL) AS flat_groups
      FROM (SELECT max(reward) - min(reward) AS spread FROM rollouts WHERE group_id IS NOT NULL
            GROUP BY group_id HAVING count(reward) > 1) each) grouped,
     (SELECT coalesce(array_agg(task_id), '{}') AS task_ids, coalesce(array_agg(trials), '{}') AS trials,
             coalesce(array_agg(solved), '{}') AS solved
      FROM (SELECT task_id, count(*) AS trials, count(*) FILTER (WHERE passed) AS solved FROM rollouts
            WHERE task_id IS NOT NULL AND passed IS NOT NULL GROUP BY 1) each) tasks
WHERE whole.rollouts > 0

-- name: examples
-- The rollouts that show a warning best, of different groups where it can be.
-- `sign` is 1 where answers grew, and -1 where they shrank.
SELECT trace_urn, group_id, reward FROM (
    SELECT *, CASE %(kind)s::text
        WHEN 'holdout_fell' THEN reward - (metrics ->> %(metric)s::text)::float8
        WHEN 'length_drift' THEN %(sign)s::float8 * output_tokens
        WHEN 'judge_errors' THEN CASE WHEN %(metric)s::text = ANY(failed) THEN 1 END
        WHEN 'no_signal' THEN CASE WHEN group_id IS NOT NULL AND count(reward) OVER own > 1
                                    AND max(reward) OVER own - min(reward) OVER own <= $EQUAL
                                   THEN 1 END
    END AS telling
    FROM (
{ROLLOUTS}
    ) rollouts WINDOW own AS (PARTITION BY group_id)
) ranked WHERE telling IS NOT NULL
ORDER BY telling DESC, row_number() OVER (PARTITION BY group_id ORDER BY telling DESC, trace_urn), trace_urn LIMIT %(limit)s

-- name: groups
-- Those that teach most come first, after the one that was asked for. Rollouts without a group are listed as one.
SELECT group_id, min(task_id) AS task_id, count(*) AS rollouts, avg(reward) AS reward,
       CASE WHEN group_id IS NOT NULL AND count(reward) > 1 THEN max(reward) - min(reward) <= $EQUAL END AS is_flat,
       count(*) OVER () AS groups
FROM (
{ROLLOUTS}
) rollouts
GROUP BY group_id
ORDER BY group_id = %(group_id)s DESC NULLS LAST, round(var_pop(reward::numeric), 9) DESC NULLS LAST, group_id
LIMIT %(limit)s

-- name: members
SELECT m.trace_urn, m.status, m.reward, coalesce(m.grades::jsonb, '{}') AS grades, coalesce(m.metrics, '{}') AS metrics,
       coalesce(m.failed, '{}') AS failed, m.output_tokens, o.body -> 'input' AS input, o.body -> 'output' AS output,
       o.body -> 'data' -> 'messages' AS messages, o.body -> 'step_details' AS step_details,
       o.text_expired IS true AS text_expired
FROM (SELECT * FROM (
{ROLLOUTS}
      ) rollouts WHERE group_id IS NOT DISTINCT FROM %(group_id)s::text
      ORDER BY reward DESC NULLS LAST, trace_urn LIMIT %(limit)s) m,
     LATERAL (SELECT body, text_expired FROM scorestream.standing_outcomes
              WHERE trace_urn = m.trace_urn AND tenant_id = %(tenant_id)s OFFSET 0) o
ORDER BY m.reward DESC NULLS LAST, m.trace_urn
