-- name: tasks
-- The traces are sorted without their bodies, which are read only for the rows that are fetched.
SELECT o.task_id, t.agent, t.task_type, t.trace_urn, o.body
FROM (SELECT t.tenant_id, t.trace_urn, t.agent, t.task_type FROM scorestream.traces t
      WHERE $WHERE AND t.status IS NOT NULL AND (t.composite IS NOT NULL OR NOT %(by_score)s)
      ORDER BY CASE WHEN %(by_score)s THEN t.composite END, t."timestamp", t.tenant_id, t.trace_urn OFFSET 0) t,
     LATERAL (SELECT task_id, body FROM scorestream.standing_outcomes
              WHERE trace_urn = t.trace_urn AND tenant_id = t.tenant_id
                AND (%(task_ids)s::text[] IS NULL OR task_id = ANY(%(task_ids)s::text[])) OFFSET 0) o
