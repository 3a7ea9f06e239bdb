-- name: take_due
-- A reward is ready once its evaluations have finished and the sink has stored their records. An unfinished
-- evaluation holds the reward until a wake, and an unstored record puts it off until the next round. A record that is
-- still missing after ten minutes and a barrier was lost to retention, and counts as a failure. Under a rubric the
-- composite has already counted each failed evaluation, so there only `lost` matters. A result that the reward no
-- longer waits for, because no process has its judge, is `given_up`. A `weightless` judge cannot move a reward, so no
-- reward waits for it.
-- An overdue result counts as `lost` too, since its missing verdict is not the agent's doing.
-- A trace that has had spans since its provisional outcome holds its reward too, until the joiner's wake. The reward is
-- then put off until the new outcome is stored, and until the window that this outcome began has ended.
WITH due AS MATERIALIZED (
    SELECT p.ctid AS place, p.tenant_id, p.trace_urn FROM scorestream.pending_rewards p
    WHERE p.due_at BETWEEN %(start)s AND %(through)s
      AND (p.due_at >= (%(since)s::timestamptz[])[array_position(%(tenants)s::text[], p.tenant_id)]) IS NOT TRUE
      AND EXISTS (SELECT FROM scorestream.traces t
                  WHERE t.trace_urn = p.trace_urn AND t.tenant_id = p.tenant_id AND t.status IS NOT NULL OFFSET 0)
    ORDER BY p.due_at LIMIT %(most)s
), looked AS MATERIALIZED (
    SELECT due.*, (e.unfinished OR s.running) IS true AS unfinished,
           (e.unfinished OR e.on_its_way OR s.running OR s.not_before > %(through)s) IS NOT true AS ready,
           e.failed IS true AS failed, e.lost, e.given_up
    FROM due LEFT JOIN LATERAL (
        SELECT s.provisional AND s.state = 'open' AS running,
               greatest(s.renewed_at, (SELECT o.reward_due_at FROM scorestream.standing_outcomes o
                                       WHERE o.trace_urn = s.trace_urn AND o.tenant_id = s.tenant_id)) AS not_before
        FROM scorestream.span_traces s
        WHERE s.trace_urn = due.trace_urn AND s.tenant_id = due.tenant_id
          AND (s.provisional OR s.renewed_at IS NOT NULL) OFFSET 0) s ON true, LATERAL (
        SELECT bool_or(due_at IS NOT NULL AND NOT history) AS unfinished,
               array_agg(name) FILTER (WHERE due_at IS NOT NULL AND history) AS given_up,
               bool_or(unstored AND NOT long_ago) AS on_its_way,
               bool_or((status = 'failed' OR unstored) AND name <> ALL(%(unscored)s::text[])
                       AND (SELECT d.confidence > 0 FROM scorestream.definitions d
                            WHERE d.feedback_definition_id = own.feedback_definition_id)) AS failed,
               array_agg(name) FILTER (WHERE unstored OR overdue) AS lost
        FROM (
            SELECT e.name, e.feedback_definition_id, e.status, e.due_at, e.history,
                   e.status = 'skipped' AND e.waiting_since IS NOT NULL AS overdue,
                   e.last_ts < %(through)s - interval '10 minutes' AS long_ago,
                   e.record_version > coalesce((
                       SELECT r.version FROM scorestream.records r
                       WHERE r.trace_urn = e.trace_urn AND r.tenant_id = e.tenant_id AND r.kind = 'evaluation'
                         AND r.id = e.record_id), '') AS unstored
            FROM scorestream.results e
            WHERE e.trace_urn = due.trace_urn AND e.tenant_id = due.tenant_id AND NOT e.outside
              AND (e.feedback_definition_id = ANY(%(weightless)s::text[])) IS NOT true OFFSET 0) own) e
), taken AS (
    DELETE FROM scorestream.pending_rewards WHERE ctid = ANY(ARRAY(SELECT place FROM looked WHERE ready))
), held AS (
    UPDATE scorestream.pending_rewards SET due_at = $HELD
    WHERE ctid = ANY(ARRAY(SELECT place FROM looked WHERE unfinished))
), put_off AS (
    UPDATE scorestream.pending_rewards p
    SET due_at = greatest(clock_timestamp(), (SELECT o.reward_due_at FROM scorestream.standing_outcomes o
                                              WHERE o.trace_urn = p.trace_urn AND o.tenant_id = p.tenant_id))
    WHERE ctid = ANY(ARRAY(SELECT place FROM looked WHERE NOT ready AND NOT unfinished))
)
SELECT t.tenant_id, t.trace_urn, l.failed, l.lost, l.given_up, t.task_type, t.grades, t.metrics, t.composite,
       t.correctness, t.completeness, t.efficiency, t.evidence, t.status,
       t."timestamp", t.agent, t.variant, t.task_type, t.group_id, t.policy_version, t.offline_run
FROM looked l JOIN scorestream.traces t ON t.trace_urn = l.trace_urn AND t.tenant_id = l.tenant_id
WHERE l.ready
  AND NOT EXISTS (SELECT FROM scorestream.rewards r WHERE r.trace_urn = l.trace_urn AND r.tenant_id = l.tenant_id)

-- name: run_warnings
SELECT tenant_id, run, kind, metric, text FROM scorestream.run_warnings
WHERE (tenant_id, run) IN (SELECT * FROM unnest(%b::text[], %b::text[]))

-- name: judges
-- A judge that gives categories weighs nothing in a score.
SELECT feedback_definition_id, name, CASE WHEN definition ? 'categories' THEN 0 ELSE confidence END
FROM scorestream.definitions

-- name: any_ready
SELECT EXISTS (
    SELECT FROM scorestream.pending_rewards p
    WHERE p.due_at BETWEEN %(start)s AND %(through)s
      AND (p.due_at >= (%(since)s::timestamptz[])[array_position(%(tenants)s::text[], p.tenant_id)]) IS NOT TRUE
      AND EXISTS (SELECT FROM scorestream.traces t
                  WHERE t.trace_urn = p.trace_urn AND t.tenant_id = p.tenant_id AND t.status IS NOT NULL OFFSET 0))

-- name: adopt
INSERT INTO scorestream.rewards SELECT * FROM json_populate_recordset(NULL::scorestream.rewards, %s::json)
ON CONFLICT DO NOTHING
