-- What each process's requests to a judge's model have used on each day (UTC).
CREATE TABLE scorestream.judge_spending (
    day date NOT NULL,
    process text COLLATE "C" NOT NULL,  -- a random id for each run of a process
    feedback_definition_id text COLLATE "C" NOT NULL,
    requests bigint NOT NULL,
    input_tokens bigint NOT NULL,
    output_tokens bigint NOT NULL,
    dollars float8 NOT NULL,
    held_usd float8 NOT NULL,  -- the most that its requests in flight can cost
    written_at timestamptz NOT NULL,
    PRIMARY KEY (day, process, feedback_definition_id)
) WITH (fillfactor = 50);

-- When an unfinished result began to wait for its provider or for the budget. A finished result keeps it only if it was
-- skipped because it had waited too long, and is then called overdue.
ALTER TABLE scorestream.results ADD waiting_since timestamptz;
