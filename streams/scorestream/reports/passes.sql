-- name: task_types
SELECT DISTINCT task_type FROM scorestream.traces t WHERE $WHERE

-- name: tasks
-- How many of a tenant's tasks have each number of trials and of passes. Traces without a task_id make one task.
-- `GATES` maps each task type to its gate. `passed` is null for a trial without a verdict. That is no pass, and it
-- still counts as a trial, or an agent would gain by keeping its failures from being judged.
-- Under a rubric, a tripped veto alone gives a composite of -1.
WITH trials AS (
    SELECT t.tenant_id, o.task_id,
           CASE WHEN $GATES::jsonb ? t.task_type AND t.composite = -1 THEN false
                WHEN gate IS NULL THEN nullif(t.status, 'unknown') = 'success'
                WHEN t.grades ->> gate IS NOT NULL THEN (t.grades ->> gate)::float8 >= least_grade
                WHEN t.status IN ('failure', 'cancelled') THEN false END AS passed
    FROM (SELECT * FROM scorestream.traces t WHERE $WHERE) t
    JOIN scorestream.standing_outcomes o USING (trace_urn, tenant_id),
         LATERAL (SELECT $GATES::jsonb -> t.task_type ->> 'gate', ($GATES::jsonb -> t.task_type ->> 'least')::float8
         ) AS rubric(gate, least_grade)
)
SELECT tenant_id, named, trials, passes, undecided, count(*) AS tasks
FROM (
    SELECT tenant_id, task_id IS NOT NULL AS named, count(*) AS trials, count(*) FILTER (WHERE passed) AS passes,
           count(*) - count(passed) AS undecided
    FROM trials GROUP BY tenant_id, task_id
) tasks
GROUP BY 1, 2, 3, 4, 5 ORDER BY 1, 2, 3, 4, 5
