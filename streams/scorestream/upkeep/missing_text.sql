-- name: agents
-- It reads the newest traces that still have their spans, so their text was neither erased nor pruned.
-- A run that failed or was cancelled has no output to lack.
SELECT o.tenant_id, o.agent, count(*), count(*) FILTER (WHERE no_input), count(*) FILTER (WHERE no_output)
FROM (SELECT tenant_id, trace_urn FROM scorestream.span_traces WHERE state = 'joined' ORDER BY due_at DESC LIMIT $NEWEST) t,
     LATERAL (SELECT tenant_id, agent, body -> 'input' IS NULL AS no_input,
                     body -> 'output' IS NULL AND status NOT IN ('failure', 'cancelled') AS no_output
              FROM scorestream.standing_outcomes
              WHERE trace_urn = t.trace_urn AND tenant_id = t.tenant_id AND text_expired IS NOT true OFFSET 0) o
GROUP BY 1, 2
HAVING 2 * greatest(count(*) FILTER (WHERE no_input), count(*) FILTER (WHERE no_output)) > count(*)
ORDER BY 3 DESC, 1, 2 LIMIT $AGENTS
