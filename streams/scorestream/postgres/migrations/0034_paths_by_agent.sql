-- Outcomes without a task type are mined for each agent. This moves the counts of the stored ones to their agents' pools,
-- where a worker will take them out again when an outcome is replaced or erased. outcomes/paths.py describes the ids.
CREATE TEMPORARY TABLE moved_paths ON COMMIT DROP AS
WITH successes AS (
    SELECT tenant_id, agent, step_count,
           ARRAY(SELECT step
                 FROM (SELECT step, place, lag(step) OVER (ORDER BY place) AS earlier
                       FROM json_array_elements_text(CASE json_typeof(sent.steps) WHEN 'array' THEN sent.steps END)
                           WITH ORDINALITY AS taken(step, place)) taken
                 WHERE step IS DISTINCT FROM earlier ORDER BY place) AS steps
    FROM scorestream.standing_outcomes, LATERAL (SELECT body -> 'steps' AS steps OFFSET 0) sent
    WHERE task_type = 'default' AND agent <> 'default' AND status = 'success' AND step_count IS NOT NULL
), counted AS (
    SELECT tenant_id, agent, steps, count(*) AS traces, sum(step_count) AS step_total
    FROM successes GROUP BY tenant_id, agent, ROLLUP (steps)
)
SELECT tenant_id, pool, array_to_json(steps)::text AS steps,
       CASE WHEN steps IS NULL THEN pool ELSE 'p-' || left(encode(sha256(convert_to(
           concat('[', to_json(pool), ',', array_to_json(steps), ']'), 'UTF8')), 'hex'), 16) END AS id,
       coalesce(length(array_to_string(steps, '')) + 3 * cardinality(steps), 0) AS size,
       sign * traces AS traces, sign * step_total AS step_total
FROM counted, LATERAL (VALUES (E'task\x1f' || 'default', -1), (E'agent\x1f' || agent, 1)) AS move(pool, sign)
WHERE steps IS NULL OR steps <> '{}';

INSERT INTO scorestream.paths (tenant_id, id, kind, pool, task_type, steps, size, traces, step_total)
SELECT tenant_id, id, CASE WHEN steps IS NULL THEN 'total' ELSE 'mined' END, pool, 'default', steps::json, size, traces, step_total
FROM moved_paths WHERE traces > 0;

UPDATE scorestream.paths p SET traces = p.traces + m.traces, step_total = p.step_total + m.step_total
FROM (SELECT tenant_id, id, sum(traces) AS traces, sum(step_total) AS step_total
      FROM moved_paths WHERE traces < 0 GROUP BY 1, 2) m
WHERE p.id = m.id AND p.tenant_id = m.tenant_id;

-- A pattern that stored traces were measured against stays, so that its steps can still be shown.
DELETE FROM scorestream.paths p
WHERE pool = E'task\x1f' || 'default' AND traces = 0
  AND NOT EXISTS (SELECT FROM scorestream.rollup_cells c WHERE c.tenant_id = p.tenant_id AND c.pattern_id = p.id);
