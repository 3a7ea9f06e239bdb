-- Each row says that a step of an offline run has changed since it was last summed. Writers only add rows, so they never
-- wait for each other. The empty step holds the traces without a `policy_version`.
CREATE TABLE scorestream.run_changes (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    tenant_id text COLLATE "C" NOT NULL,
    run text COLLATE "C" NOT NULL,
    step text COLLATE "C" NOT NULL
);

-- What each step's traces add up to. It is current unless `run_changes` names the step.
CREATE TABLE scorestream.run_steps (
    tenant_id text COLLATE "C",
    run text COLLATE "C",
    step text COLLATE "C",
    sums json NOT NULL,
    task_ids text[] NOT NULL,
    trials integer[] NOT NULL,  -- of each task
    solved integer[] NOT NULL,
    PRIMARY KEY (tenant_id, run, step)
);

-- Each run's line in `scorestream runs`, with its warnings. It is worked out from the run's steps.
CREATE TABLE scorestream.offline_runs (
    tenant_id text COLLATE "C",
    run text COLLATE "C",
    last_at timestamptz NOT NULL,
    listed json NOT NULL,
    PRIMARY KEY (tenant_id, run)
);

CREATE VIEW scorestream.run_names AS
SELECT tenant_id, run FROM scorestream.offline_runs UNION SELECT tenant_id, run FROM scorestream.run_changes;

CREATE VIEW scorestream.run_warnings AS
SELECT tenant_id, run, w.kind, w.metric, w.step, w.text
FROM scorestream.offline_runs, json_to_recordset(listed -> 'warnings') AS w(kind text, metric text, step text, text text);

INSERT INTO scorestream.run_changes (tenant_id, run, step)
SELECT DISTINCT tenant_id, offline_run, coalesce(policy_version, '') FROM scorestream.traces WHERE offline_run IS NOT NULL;
