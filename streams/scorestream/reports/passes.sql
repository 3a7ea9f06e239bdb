-- name: task_types
SELECT DISTINCT task_type FROM scorestream.traces t WHERE $WHERE

-- name: tasks
-- How many of a tenant's tasks have each number of trials and of passes. Traces without a task_id make one task.
-- `passed` is null for a trial without a verdict. That is no pass, and it still counts as a trial, or an agent would
-- gain by keeping its failures from being judged.
WITH trials AS (
    SELECT t.tenant_id, o.task_id, $PASSED AS passed
    FROM (SELECT * FROM scorestream.traces t WHERE $WHERE) t
    JOIN scorestream.standing_outcomes o USING (trace_urn, tenant_id), $GATE
)
SELECT tenant_id, named, trials, passes, undecided, count(*) AS tasks
FROM (
    SELECT tenant_id, task_id IS NOT NULL AS named, count(*) AS trials, count(*) FILTER (WHERE passed) AS passes,
           count(*) - count(passed) AS undecided
    FROM trials GROUP BY tenant_id, task_id
) tasks
GROUP BY 1, 2, 3, 4, 5 ORDER BY 1, 2, 3, 4, 5
