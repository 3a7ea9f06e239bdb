-- An offline trace is in no roll-up, and reports of production leave it out.
ALTER TABLE scorestream.traces ADD offline_run text COLLATE "C";

-- A run is read a step at a time. The empty text stands for the traces without a step.
CREATE INDEX traces_by_run ON scorestream.traces (tenant_id, offline_run, coalesce(policy_version, ''))
    WHERE offline_run IS NOT NULL;

-- Each run mines in pools of its own, whose names start with this prefix. They are no patterns of production.
CREATE OR REPLACE VIEW scorestream.pattern_steps AS
SELECT tenant_id, id AS pattern_id, task_type, kind AS origin, steps::jsonb FROM scorestream.paths
WHERE kind = 'mined' AND NOT starts_with(pool, E'run\x1f')
UNION ALL
SELECT tenant_id, pool, task_type, kind,
       coalesce(steps, (SELECT c.steps FROM scorestream.paths c
                        WHERE c.tenant_id = g.tenant_id AND c.kind = 'carried' AND c.pool = E'pattern\x1f' || g.pool
                        ORDER BY c.traces DESC, c.id LIMIT 1))::jsonb
FROM scorestream.paths g
WHERE kind = 'given'
  AND NOT EXISTS (SELECT FROM scorestream.paths m
                  WHERE m.id = g.pool AND m.tenant_id = g.tenant_id AND m.kind = 'mined' AND NOT starts_with(m.pool, E'run\x1f'));
