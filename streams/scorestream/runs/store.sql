-- name: begin
-- Compiling a step's statement takes longer than running it, and the default memory would send the tasks to disk.
SELECT set_config('jit', 'off', true), set_config('work_mem', '64MB', true)

-- name: changed_steps
SELECT step FROM scorestream.run_changes WHERE tenant_id = %(tenant_id)s AND run = %(run)s
EXCEPT
SELECT step FROM scorestream.run_steps
WHERE tenant_id = %(tenant_id)s AND run = %(run)s AND (sums ->> 'rollouts')::bigint > %(most)s

-- name: steps
SELECT sums::text FROM scorestream.run_steps WHERE tenant_id = %(tenant_id)s AND run = %(run)s AND step <> ALL(%(fresh)s::text[])

-- name: tasks
WITH tasks AS MATERIALIZED (
    SELECT task_id, sum(trials) AS trials, sum(solved) AS solved,
           CASE sum(solved) WHEN 0 THEN 'never' WHEN sum(trials) THEN 'always' ELSE 'sometimes' END AS kind
    FROM (SELECT unnest(task_ids) COLLATE "C", unnest(trials), unnest(solved) FROM scorestream.run_steps
          WHERE tenant_id = %(tenant_id)s AND run = %(run)s AND step <> ALL(%(fresh)s::text[])
          UNION ALL
          SELECT * FROM unnest(%(task_ids)b::text[], %(trials)b::integer[], %(solved)b::integer[])) tried(task_id, trials, solved)
    GROUP BY 1
)
SELECT kinds.kind, kinds.count, first.*
FROM (SELECT kind, count(*) FROM tasks GROUP BY 1) kinds,
     LATERAL (SELECT task_id, trials, solved FROM tasks WHERE kind = kinds.kind ORDER BY trials DESC, task_id LIMIT %(limit)s) first
ORDER BY trials DESC, task_id

-- name: drop_steps
DELETE FROM scorestream.run_steps WHERE tenant_id = %(tenant_id)s AND run = %(run)s AND step = ANY(%(steps)s::text[])

-- name: store_step
INSERT INTO scorestream.run_steps (tenant_id, run, step, sums, task_ids, trials, solved)
VALUES (%(tenant_id)s, %(run)s, %(step)s, %(sums)s::json, %(task_ids)b::text[], %(trials)b::integer[], %(solved)b::integer[])

-- name: store_run
INSERT INTO scorestream.offline_runs (tenant_id, run, last_at, listed) VALUES (%(tenant_id)s, %(run)s, %(last_at)s, %(listed)s::json)
ON CONFLICT (tenant_id, run) DO UPDATE SET last_at = excluded.last_at, listed = excluded.listed

-- name: drop_run
DELETE FROM scorestream.offline_runs WHERE tenant_id = %(tenant_id)s AND run = %(run)s
