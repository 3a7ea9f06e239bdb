-- name: tries
-- A run's name may be used again, so each task has only the tries of the newest execution that tried it.
-- A result is `unstored` until the sink has its record, and so until the composite counts it.
WITH tried AS (
    SELECT t.tenant_id, t.trace_urn, t."timestamp", t.status, t.task_type, t.composite, t.tags, t.cost_usd, t.duration_ms,
           o.task_id, o.reward_due_at, t.tags ->> %(tag)s::text AS execution,
           max(t."timestamp") OVER (PARTITION BY o.task_id, t.tags ->> %(tag)s::text) AS ended_at
    FROM scorestream.traces t,
         LATERAL (SELECT task_id, reward_due_at FROM scorestream.standing_outcomes
                  WHERE trace_urn = t.trace_urn AND tenant_id = t.tenant_id OFFSET 0) o
    WHERE t.tenant_id = %(tenant_id)s AND t.offline_run = %(run)s AND o.task_id IS NOT NULL
      AND (%(execution)s::text IS NULL OR t.tags ->> %(tag)s::text = %(execution)s)
)
SELECT t.task_id, t.trace_urn, t.status, t.task_type, t.composite, t.tags, t.cost_usd, t.duration_ms,
       t.execution IS NOT NULL AND t.reward_due_at IS NOT NULL AND NOT EXISTS (
           SELECT FROM scorestream.rewards WHERE trace_urn = t.trace_urn AND tenant_id = t.tenant_id OFFSET 0) AS is_held,
       EXISTS (SELECT FROM scorestream.outcome_layers
               WHERE trace_urn = t.trace_urn AND tenant_id = t.tenant_id OFFSET 0) AS is_traced,
       (SELECT coalesce(json_agg(own ORDER BY name), '[]') FROM (
            SELECT e.name, e.feedback_definition_id, e.status, e.result, e.higher_is_better, d.confidence,
                   split_part(e.error, E'\n', 1) AS error, e.due_at IS NOT NULL AS unfinished,
                   e.status = 'skipped' AND e.waiting_since IS NOT NULL AS overdue,
                   e.record_version > coalesce((
                       SELECT r.version FROM scorestream.records r
                       WHERE r.trace_urn = e.trace_urn AND r.tenant_id = e.tenant_id AND r.kind = 'evaluation'
                         AND r.id = e.record_id), '') AS unstored
            FROM scorestream.results e JOIN scorestream.definitions d USING (feedback_definition_id)
            WHERE e.trace_urn = t.trace_urn AND e.tenant_id = t.tenant_id AND NOT e.outside AND e.status IS NOT NULL
              AND NOT d.definition ? 'categories' OFFSET 0) own) AS results
FROM (SELECT *, dense_rank() OVER (PARTITION BY task_id ORDER BY execution IS NULL, ended_at DESC, execution) AS age
      FROM tried) t
WHERE age = 1
ORDER BY t.task_id, t."timestamp", t.trace_urn

-- name: texts
SELECT w.urn, o.body -> 'input', o.body -> 'output', o.body -> 'error',
       (SELECT json_object_agg(name, jsonb_path_query_array(calls, '$[*].meta')) FROM scorestream.results
        WHERE trace_urn = w.urn AND tenant_id = %(tenant_id)s AND NOT outside AND status = 'done')
FROM unnest(%(urns)s::text[]) AS w(urn),
     LATERAL (SELECT body FROM scorestream.standing_outcomes
              WHERE trace_urn = w.urn AND tenant_id = %(tenant_id)s OFFSET 0) o
