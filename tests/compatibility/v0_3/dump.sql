SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

CREATE SCHEMA scorestream;


CREATE SCHEMA scorestream_trulens;


CREATE FUNCTION scorestream.add_cell(state numeric[], period integer, weight numeric, total numeric) RETURNS numeric[]
    LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
    AS $$
DECLARE
    newest numeric := coalesce(state[1], period);
    factor numeric;
BEGIN
    IF weight = 0 OR period < newest - 4 THEN
        RETURN state;
    END IF;
    factor := trunc(4294967296::numeric ^ (period - newest + 4));
    RETURN ARRAY[newest, state[2] + weight * factor, state[3] + total * factor];
END $$;


CREATE FUNCTION scorestream.add_scores(state numeric[], era integer, weight numeric, total numeric, square_weight numeric, square_total numeric, judged_weight numeric, judged_total numeric, judged_square_weight numeric, judged_square_total numeric, unscored_weight numeric, scored_traces numeric, unscored_traces numeric, succeeded numeric) RETURNS numeric[]
    LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
    AS $$
DECLARE
    newest numeric := coalesce(state[1], era);
    factor numeric := CASE WHEN era < newest - 4 THEN 0 ELSE trunc(4294967296::numeric ^ least(9, era - newest + 4)) END;
BEGIN
    RETURN ARRAY[newest, state[2] + weight * factor, state[3] + total * factor,
                 state[4] + square_weight * factor * factor, state[5] + square_total * factor,
                 state[6] + judged_weight * factor, state[7] + judged_total * factor,
                 state[8] + judged_square_weight * factor * factor, state[9] + judged_square_total * factor,
                 state[10] + unscored_weight * factor,
                 state[11] + scored_traces, state[12] + unscored_traces, state[13] + succeeded];
END $$;


CREATE FUNCTION scorestream.figure(weight numeric, total numeric) RETURNS double precision
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN ((round(total, 30) / NULLIF((weight * '18446744073709551616'::numeric), (0)::numeric)))::double precision;


CREATE FUNCTION scorestream.grown(state numeric[], growth numeric) RETURNS numeric[]
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN ARRAY[(state)[1], ((state)[2] + ((growth - (1)::numeric) * (state)[6])), ((state)[3] + ((growth - (1)::numeric) * (state)[7])), ((state)[4] + (((growth * growth) - (1)::numeric) * (state)[8])), ((state)[5] + ((growth - (1)::numeric) * (state)[9]))];


CREATE FUNCTION scorestream.too_little_known(unknown_traces numeric, known_traces numeric, succeeded numeric) RETURNS boolean
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN ((unknown_traces > known_traces) AND (succeeded = (0)::numeric));


CREATE FUNCTION scorestream.growth(judged_weight numeric, unscored_weight numeric, scored_traces numeric, unscored_traces numeric, succeeded numeric) RETURNS numeric
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN CASE WHEN (judged_weight > (0)::numeric) THEN trim_scale(LEAST((20)::numeric, ((1)::numeric + (unscored_weight / NULLIF(judged_weight, (0)::numeric))))) WHEN (NOT scorestream.too_little_known(unscored_traces, scored_traces, succeeded)) THEN (1)::numeric ELSE NULL::numeric END;


CREATE FUNCTION scorestream.halved(amount double precision, times double precision) RETURNS double precision
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN CASE WHEN ((times > (600)::double precision) OR (abs(amount) < (0.0000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000001)::double precision)) THEN ((0)::double precision * amount) ELSE (amount * ((2)::double precision ^ (- times))) END;


CREATE FUNCTION scorestream.has_bad_call(calls jsonb, higher_is_better boolean, outside boolean) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $_$
    SELECT CASE WHEN outside THEN calls @? '$[*].ret.** ? (@ < 0.5)' AND calls @? '$[*].ret.** ? (@ > 0.5)'
                                  AND NOT calls @? '$[*].ret.** ? (@ < 0 || @ > 1)'
                WHEN higher_is_better THEN calls @? '$[*].ret.** ? (@ < 0.5)'
                ELSE calls @? '$[*].ret.** ? (@ > 0.5)' END
$_$;


CREATE FUNCTION scorestream.interval_of_cells(state numeric[]) RETURNS double precision[]
    LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE
    AS $$
DECLARE
    z CONSTANT float8 := 1.959964;
    mean float8 := scorestream.figure(state[2], state[3]);
    variance float8 := greatest(0, scorestream.figure(state[2], state[5]) - mean * mean);
    n float8 := state[2] * state[2] / nullif(state[4], 0);
    reach float8 := z * sqrt(n * variance + z * z) + 1;
BEGIN
    IF mean IS NULL OR n IS NULL THEN
        RETURN NULL;
    END IF;
    RETURN ARRAY[greatest(-1, (n * mean - reach) / (n + z * z)), least(1, (n * mean + reach) / (n + z * z))];
END $$;


CREATE FUNCTION scorestream.interval_of_scores(state numeric[]) RETURNS double precision[]
    LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE
    AS $$
DECLARE
    growth numeric := scorestream.growth(state[6], state[10], state[11], state[12], state[13]);
    unlimited numeric := 1 + state[10] / nullif(state[6], 0);
    own float8[] := scorestream.interval_of_cells(scorestream.grown(state, growth));
    other float8[];
BEGIN
    IF unlimited > growth THEN
        other := scorestream.interval_of_cells(scorestream.grown(state, unlimited));
        RETURN ARRAY[least(own[1], other[1]), greatest(own[2], other[2])];
    END IF;
    RETURN own;
END $$;


CREATE FUNCTION scorestream.mean_of_cells(state numeric[]) RETURNS double precision
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN scorestream.figure((state)[2], (state)[3]);


CREATE FUNCTION scorestream.mean_of_scores(state numeric[]) RETURNS double precision
    LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE
    AS $$
DECLARE
    growth numeric := scorestream.growth(state[6], state[10], state[11], state[12], state[13]);
    sums numeric[] := scorestream.grown(state, growth);
BEGIN
    RETURN scorestream.mean_of_cells(sums);
END $$;


CREATE FUNCTION scorestream.says(body json, pieces text[], raw_patterns text[], patterns text[]) RETURNS boolean
    LANGUAGE plpgsql IMMUTABLE STRICT COST 2000 PARALLEL SAFE
    AS $_$
DECLARE
    bytes bytea := convert_to(body::text, 'UTF8');
    said text COLLATE "C" := lower(convert_from(substr(bytes, least(
        nullif(position('"error' IN bytes), 0), nullif(position('"input"' IN bytes), 0),
        nullif(position('"output"' IN bytes), 0))), 'UTF8') COLLATE "C");
    piece text COLLATE "C";
BEGIN
    FOREACH piece IN ARRAY pieces LOOP
        IF strpos(said, piece) = 0 THEN
            RETURN false;
        END IF;
    END LOOP;
    IF said IS NULL OR NOT said ~ ALL(raw_patterns) THEN
        RETURN false;
    END IF;
    SELECT string_agg(leaf #>> '{}', ' ') INTO said
    FROM json_to_record(body) AS sent(input jsonb, output jsonb, error jsonb, error_type text),
         jsonb_path_query(jsonb_build_array(input, output, error, error_type), 'strict $.**') AS leaf
    WHERE jsonb_typeof(leaf) IN ('string', 'number');
    RETURN coalesce(said, '') ~ ALL(patterns);
END $_$;


CREATE FUNCTION scorestream.scopes(agent text, variant text, pattern_id text) RETURNS TABLE(scope text, agent text, variant text, pattern_id text)
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    AS $_$
    SELECT s.scope, s.agent, s.variant, s.pattern_id
    FROM (VALUES ('tenant', NULL, NULL, NULL, $3 = ''), ('agent', $1, NULL, NULL, $1 <> ''),
                 ('variant', $1, $2, NULL, $1 <> ''), ('pattern', NULL, NULL, $3, $3 <> '')
         ) AS s(scope, agent, variant, pattern_id, counts)
    WHERE s.counts
$_$;


SET default_tablespace = '';

SET default_table_access_method = heap;

CREATE TABLE scorestream.standing_outcomes (
    tenant_id text NOT NULL COLLATE pg_catalog."C",
    trace_urn text NOT NULL COLLATE pg_catalog."C",
    "timestamp" timestamp with time zone NOT NULL,
    arrived_at timestamp with time zone NOT NULL,
    version text NOT NULL COLLATE pg_catalog."C",
    agent text NOT NULL COLLATE pg_catalog."C",
    variant text NOT NULL COLLATE pg_catalog."C",
    task_type text NOT NULL COLLATE pg_catalog."C",
    group_id text COLLATE pg_catalog."C",
    policy_version text COLLATE pg_catalog."C",
    status text NOT NULL,
    retry_of text COLLATE pg_catalog."C",
    repeat_key text COLLATE pg_catalog."C",
    pattern_id text COLLATE pg_catalog."C",
    matched_steps integer,
    pattern_steps integer,
    step_count integer,
    baseline double precision,
    pattern_score double precision,
    efficiency_score double precision,
    retried_at timestamp with time zone,
    window_opened_at timestamp with time zone,
    reward_due_at timestamp with time zone,
    rewritten_at timestamp with time zone,
    body json NOT NULL,
    task_id text,
    used_trace_count smallint,
    session_id text,
    actor_urn text,
    model text,
    environment text,
    tags jsonb,
    duration_ms double precision,
    cost_usd double precision,
    input_tokens integer,
    output_tokens integer,
    text_expired boolean,
    expired_repeat_at timestamp with time zone,
    expired_retries integer,
    offline_run text,
    error_type text,
    model_usage jsonb
);
ALTER TABLE ONLY scorestream.standing_outcomes ALTER COLUMN body SET COMPRESSION lz4;
ALTER TABLE ONLY scorestream.standing_outcomes ALTER COLUMN actor_urn SET STATISTICS 0;
ALTER TABLE ONLY scorestream.standing_outcomes ALTER COLUMN tags SET STATISTICS 0;


CREATE FUNCTION scorestream.session_trace(tenant text, session text, at timestamp with time zone) RETURNS text
    LANGUAGE sql STABLE PARALLEL SAFE
    RETURN COALESCE((SELECT standing_outcomes.trace_urn FROM scorestream.standing_outcomes WHERE ((standing_outcomes.session_id = (session_trace.session COLLATE "default")) AND (standing_outcomes.tenant_id = session_trace.tenant) AND (standing_outcomes."timestamp" <= session_trace.at)) ORDER BY standing_outcomes."timestamp" DESC, standing_outcomes.trace_urn DESC LIMIT 1), (SELECT standing_outcomes.trace_urn FROM scorestream.standing_outcomes WHERE ((standing_outcomes.session_id = (session_trace.session COLLATE "default")) AND (standing_outcomes.tenant_id = session_trace.tenant)) ORDER BY standing_outcomes."timestamp", standing_outcomes.trace_urn LIMIT 1));


CREATE FUNCTION scorestream.trulens_calls(lists jsonb[], key text, result double precision) RETURNS jsonb
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    BEGIN ATOMIC
 SELECT COALESCE(jsonb_agg(jsonb_build_object('args',
         CASE
             WHEN (jsonb_typeof(c.args) = 'object'::text) THEN c.args
             ELSE jsonb_strip_nulls(jsonb_build_object('args', c.args))
         END, 'meta',
         CASE
             WHEN (jsonb_typeof(c.meta) = 'object'::text) THEN c.meta
             ELSE jsonb_strip_nulls(jsonb_build_object('reason', c.meta))
         END, 'ret', COALESCE(
         CASE
             WHEN (trulens_calls.key IS NOT NULL) THEN (c.ret -> trulens_calls.key)
             WHEN (jsonb_typeof(c.ret) = 'number'::text) THEN c.ret
             ELSE ( SELECT to_jsonb(avg((n.n)::numeric)) AS to_jsonb
                FROM jsonb_path_query(c.ret, 'strict $.**?(@.type() == "number")'::jsonpath) n(n))
         END, to_jsonb(trulens_calls.result)))), '[]'::jsonb) AS "coalesce"
    FROM unnest(trulens_calls.lists) list(list),
     LATERAL jsonb_to_recordset(list.list) c(args jsonb, ret jsonb, meta jsonb)
   WHERE ((trulens_calls.key IS NULL) OR ((c.ret -> trulens_calls.key) IS NOT NULL));
END;


CREATE FUNCTION scorestream.trulens_name(name text) RETURNS text
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN CASE name WHEN 'composite'::text THEN 'composite (feedback)'::text ELSE name END;


CREATE FUNCTION scorestream.with_stand_ins(mean double precision, scored numeric, judged_mean double precision, judged numeric, unscored numeric, succeeded numeric) RETURNS double precision
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN CASE WHEN (unscored = (0)::numeric) THEN mean ELSE (mean + (COALESCE((judged_mean - mean), (0)::double precision) * (((1)::numeric - (scored / NULLIF((scored + ((scorestream.growth(judged, unscored, scored, unscored, succeeded) - (1)::numeric) * judged)), (0)::numeric))))::double precision)) END;


CREATE FUNCTION scorestream_trulens.json_extract_path_text(document text, key character varying) RETURNS text
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN ((document)::json ->> (key)::text);


CREATE AGGREGATE scorestream.count_and_sum(double precision) (
    SFUNC = float8_accum,
    STYPE = double precision[],
    INITCOND = '{0,0,0}',
    COMBINEFUNC = float8_combine,
    PARALLEL = safe
);


CREATE AGGREGATE scorestream.decayed_mean(integer, numeric, numeric) (
    SFUNC = scorestream.add_cell,
    STYPE = numeric[],
    INITCOND = '{NULL,0,0}',
    FINALFUNC = scorestream.mean_of_cells
);


CREATE AGGREGATE scorestream.decayed_score(integer, numeric, numeric, numeric, numeric, numeric, numeric, numeric, numeric, numeric, numeric, numeric, numeric) (
    SFUNC = scorestream.add_scores,
    STYPE = numeric[],
    INITCOND = '{NULL,0,0,0,0,0,0,0,0,0,0,0,0}',
    FINALFUNC = scorestream.mean_of_scores
);


CREATE AGGREGATE scorestream.decayed_score_interval(integer, numeric, numeric, numeric, numeric, numeric, numeric, numeric, numeric, numeric, numeric, numeric, numeric) (
    SFUNC = scorestream.add_scores,
    STYPE = numeric[],
    INITCOND = '{NULL,0,0,0,0,0,0,0,0,0,0,0,0}',
    FINALFUNC = scorestream.interval_of_scores
);


CREATE TABLE scorestream.alert_deliveries (
    id bigint NOT NULL,
    alert text NOT NULL COLLATE pg_catalog."C",
    tenant_id text NOT NULL COLLATE pg_catalog."C",
    agent text NOT NULL COLLATE pg_catalog."C",
    message json NOT NULL,
    cause text,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    due_at timestamp with time zone DEFAULT now() NOT NULL,
    attempts integer DEFAULT 0 NOT NULL
);
ALTER TABLE ONLY scorestream.alert_deliveries ALTER COLUMN cause SET STATISTICS 0;


ALTER TABLE scorestream.alert_deliveries ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME scorestream.alert_deliveries_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


CREATE TABLE scorestream.alert_problems (
    alert text NOT NULL COLLATE pg_catalog."C",
    problem text NOT NULL,
    tenant_id text NOT NULL COLLATE pg_catalog."C",
    agent text NOT NULL COLLATE pg_catalog."C"
);


CREATE TABLE scorestream.alert_states (
    alert text NOT NULL COLLATE pg_catalog."C",
    tenant_id text NOT NULL COLLATE pg_catalog."C",
    agent text NOT NULL COLLATE pg_catalog."C",
    state text NOT NULL,
    since timestamp with time zone NOT NULL,
    judged_at timestamp with time zone NOT NULL,
    breached_at timestamp with time zone,
    value double precision,
    traces integer NOT NULL,
    baseline double precision,
    counted_from timestamp with time zone
)
WITH (fillfactor='50');


CREATE TABLE scorestream.alerts (
    alert text NOT NULL COLLATE pg_catalog."C",
    condition text NOT NULL,
    figure text,
    "window" text,
    tenant_id text COLLATE pg_catalog."C",
    is_known boolean DEFAULT true NOT NULL,
    checked_at timestamp with time zone,
    filters jsonb DEFAULT '{}'::jsonb NOT NULL,
    against text
);


CREATE TABLE scorestream.api_keys (
    id integer NOT NULL,
    token_hash bytea NOT NULL,
    name text,
    role text NOT NULL,
    tenant_id text COLLATE pg_catalog."C",
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    revoked_at timestamp with time zone,
    CONSTRAINT api_keys_check CHECK (((role = 'admin'::text) = (tenant_id IS NULL))),
    CONSTRAINT api_keys_role_check CHECK ((role = ANY (ARRAY['read'::text, 'write'::text, 'review'::text, 'admin'::text]))),
    CONSTRAINT reviewers_have_names CHECK (((role <> 'review'::text) OR (name IS NOT NULL)))
);
ALTER TABLE ONLY scorestream.api_keys ALTER COLUMN name SET STATISTICS 0;


ALTER TABLE scorestream.api_keys ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME scorestream.api_keys_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


CREATE TABLE scorestream.config_versions (
    config_version integer NOT NULL,
    rules json NOT NULL,
    half_life_seconds double precision,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);


ALTER TABLE scorestream.config_versions ALTER COLUMN config_version ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME scorestream.config_versions_config_version_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


CREATE VIEW scorestream.current_rules AS
 SELECT config_versions.config_version,
    config_versions.rules,
    config_versions.half_life_seconds,
    config_versions.created_at
   FROM scorestream.config_versions
  ORDER BY config_versions.config_version DESC
 LIMIT 1;


CREATE TABLE scorestream.traces (
    tenant_id text NOT NULL COLLATE pg_catalog."C",
    trace_urn text NOT NULL COLLATE pg_catalog."C",
    "timestamp" timestamp with time zone,
    agent text COLLATE pg_catalog."C",
    variant text COLLATE pg_catalog."C",
    task_type text COLLATE pg_catalog."C",
    group_id text COLLATE pg_catalog."C",
    policy_version text COLLATE pg_catalog."C",
    pattern_id text COLLATE pg_catalog."C",
    status text,
    aggregate_score double precision,
    correctness double precision,
    completeness double precision,
    efficiency double precision,
    composite double precision,
    feedback_count integer NOT NULL,
    evidence double precision NOT NULL,
    last_feedback_at timestamp with time zone,
    revision bigint NOT NULL,
    correctness_evidence double precision NOT NULL,
    satisfaction double precision,
    metrics text,
    tally text,
    first_record_at timestamp with time zone,
    last_record_at timestamp with time zone,
    grades json,
    duration_ms double precision,
    cost_usd double precision,
    input_tokens integer,
    output_tokens integer,
    model text COLLATE pg_catalog."C",
    environment text COLLATE pg_catalog."C",
    tags jsonb,
    config_version integer,
    kept json,
    composite_judged boolean,
    correctness_judged boolean,
    offline_run text COLLATE pg_catalog."C",
    error_type text COLLATE pg_catalog."C",
    model_usage jsonb
);
ALTER TABLE ONLY scorestream.traces ALTER COLUMN tags SET STATISTICS 0;


CREATE VIEW scorestream.current_scores AS
 SELECT traces.tenant_id,
    traces.trace_urn,
    traces."timestamp",
    traces.agent,
    traces.variant,
    traces.task_type,
    traces.group_id,
    traces.policy_version,
    traces.pattern_id,
    traces.status,
    traces.aggregate_score,
    traces.correctness,
    traces.completeness,
    traces.efficiency,
    traces.composite,
    traces.feedback_count,
    traces.evidence,
    traces.last_feedback_at,
    traces.revision,
    scorestream.halved(traces.composite, age.halvings) AS decayed_composite,
    (((1)::double precision + ((aged.evidence_now * ((1)::double precision + COALESCE(traces.correctness, (0)::double precision))) / (2)::double precision)) / ((2)::double precision + aged.evidence_now)) AS outcome_confidence,
    (traces.grades)::jsonb AS grades,
    (traces.metrics)::jsonb AS metrics
   FROM scorestream.traces,
    LATERAL ( SELECT GREATEST((0)::double precision, ((EXTRACT(epoch FROM (now() - traces.last_feedback_at)))::double precision / ( SELECT current_rules.half_life_seconds
                   FROM scorestream.current_rules))) AS halvings) age,
    LATERAL ( SELECT scorestream.halved(traces.correctness_evidence, age.halvings) AS evidence_now) aged;


CREATE TABLE scorestream.dashboard_sessions (
    token_hash bytea NOT NULL,
    key_id integer NOT NULL,
    expires_at timestamp with time zone NOT NULL
);


CREATE TABLE scorestream.deferred (
    id bigint NOT NULL,
    tenant_id text NOT NULL COLLATE pg_catalog."C",
    arrived_at timestamp with time zone NOT NULL,
    work_seconds double precision NOT NULL,
    taken_until timestamp with time zone DEFAULT '1970-01-01 00:00:00+00'::timestamp with time zone NOT NULL,
    payload bytea NOT NULL,
    topic text DEFAULT 'outcomes'::text NOT NULL COLLATE pg_catalog."C"
);
ALTER TABLE ONLY scorestream.deferred ALTER COLUMN payload SET STATISTICS 0;


ALTER TABLE scorestream.deferred ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME scorestream.deferred_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


CREATE TABLE scorestream.definitions (
    feedback_definition_id text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    state text NOT NULL,
    higher_is_better boolean NOT NULL,
    confidence double precision NOT NULL,
    sample double precision NOT NULL,
    definition jsonb NOT NULL,
    tunings text[] NOT NULL,
    stored_at timestamp with time zone NOT NULL,
    "when" jsonb,
    CONSTRAINT definitions_state_check CHECK ((state = ANY (ARRAY['current'::text, 'replaced'::text, 'retired'::text])))
);


CREATE TABLE scorestream.erasing (
    subject text NOT NULL,
    urn text NOT NULL COLLATE pg_catalog."C",
    tenant_id text NOT NULL COLLATE pg_catalog."C",
    asked_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT erasing_subject_check CHECK ((subject = ANY (ARRAY['actor'::text, 'trace'::text, 'tenant'::text])))
);
ALTER TABLE ONLY scorestream.erasing ALTER COLUMN urn SET STATISTICS 0;


CREATE TABLE scorestream.erasures (
    urn_hash text NOT NULL COLLATE pg_catalog."C",
    tenant_id text NOT NULL COLLATE pg_catalog."C",
    erased_at timestamp with time zone NOT NULL
);


CREATE VIEW scorestream.feedback_definitions AS
 SELECT definitions.feedback_definition_id,
    definitions.name,
    definitions.higher_is_better,
    (definitions.state <> 'current'::text) AS retired,
    definitions.state,
    (definitions.definition ->> 'version'::text) AS version,
    definitions.confidence,
    definitions.sample,
    definitions.definition,
    definitions.stored_at,
    definitions."when"
   FROM scorestream.definitions;


CREATE TABLE scorestream.outside_names (
    name text NOT NULL COLLATE pg_catalog."C",
    tenant_id text NOT NULL COLLATE pg_catalog."C",
    higher_is_better boolean NOT NULL,
    first_seen_at timestamp with time zone DEFAULT now() NOT NULL
);


CREATE VIEW scorestream.feedback_names AS
 WITH judges AS (
         SELECT DISTINCT ON (definitions.name) definitions.name,
            definitions.higher_is_better,
            definitions.feedback_definition_id
           FROM scorestream.definitions
          ORDER BY definitions.name, (definitions.state = 'current'::text) DESC, definitions.stored_at DESC
        )
 SELECT judges.name,
    (NULL::text COLLATE "C") AS tenant_id,
    judges.higher_is_better,
    judges.feedback_definition_id,
    false AS outside
   FROM judges
UNION ALL
( SELECT DISTINCT ON (n.name, n.tenant_id) n.name,
    n.tenant_id,
    COALESCE(j.higher_is_better, n.higher_is_better) AS higher_is_better,
    (NULL::text COLLATE "C") AS feedback_definition_id,
    true AS outside
   FROM (scorestream.outside_names n
     LEFT JOIN judges j USING (name))
  ORDER BY n.name, n.tenant_id, n.first_seen_at DESC);


CREATE TABLE scorestream.records (
    tenant_id text NOT NULL COLLATE pg_catalog."C",
    trace_urn text NOT NULL COLLATE pg_catalog."C",
    kind text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    "timestamp" timestamp with time zone NOT NULL,
    score double precision,
    confidence double precision NOT NULL,
    version text NOT NULL COLLATE pg_catalog."C",
    feedback_type text NOT NULL,
    feedback_source text NOT NULL,
    metric text COLLATE pg_catalog."C",
    actor_urn text COLLATE pg_catalog."C",
    origin_urn text COLLATE pg_catalog."C",
    signal_id text,
    comment text,
    details json
);
ALTER TABLE ONLY scorestream.records ALTER COLUMN actor_urn SET STATISTICS 0;
ALTER TABLE ONLY scorestream.records ALTER COLUMN comment SET STATISTICS 0;


CREATE VIEW scorestream.feedback_records AS
 SELECT records.id,
    records.trace_urn,
    records.tenant_id,
    records.feedback_type,
    records.feedback_source,
    records.score,
    records.confidence,
    records.actor_urn,
    records.comment,
    records.metric,
    records."timestamp",
    ((records.details -> 'metadata'::text))::jsonb AS metadata,
    false AS retracted,
    ((records.details -> 'value'::text))::jsonb AS value,
    ((records.details -> 'scale'::text))::jsonb AS scale,
    records.signal_id,
    records.origin_urn,
    records.kind,
    (records.details ->> 'session_id'::text) AS session_id,
    (records.details ->> 'step_id'::text) AS step_id,
    ((records.details -> 'falling'::text) IS NOT NULL) AS falling
   FROM scorestream.records
  WHERE (records.score IS NOT NULL)
UNION ALL
 SELECT (
        CASE
            WHEN kept.is_vote THEN "left"(encode(sha256(convert_to((('[null,'::text || ((k.value -> 2))::text) || ']'::text), 'UTF8'::name)), 'hex'::text), 32)
            ELSE (k.value ->> 3)
        END COLLATE "C") AS id,
    t.trace_urn,
    t.tenant_id,
        CASE (k.value ->> 4)
            WHEN 'USER_RATING'::text THEN 'EXPLICIT'::text
            WHEN 'USER_CORRECTION'::text THEN 'EXPLICIT'::text
            WHEN 'USER_RETRY'::text THEN 'IMPLICIT'::text
            WHEN 'USER_ABANDON'::text THEN 'IMPLICIT'::text
            WHEN 'DOWNSTREAM_USE'::text THEN 'IMPLICIT'::text
            WHEN 'OUTCOME_SUCCESS'::text THEN 'AUTOMATED'::text
            WHEN 'OUTCOME_FAILURE'::text THEN 'AUTOMATED'::text
            WHEN 'PATTERN_MATCH'::text THEN 'AUTOMATED'::text
            WHEN 'EFFICIENCY'::text THEN 'COMPUTED'::text
            WHEN 'EVALUATOR'::text THEN 'AUTOMATED'::text
            ELSE NULL::text
        END AS feedback_type,
    (k.value ->> 4) AS feedback_source,
    ((k.value ->> 1))::double precision AS score,
    (1)::double precision AS confidence,
    ((k.value ->> 2) COLLATE "C") AS actor_urn,
    NULL::text AS comment,
    (NULL::text COLLATE "C") AS metric,
    ((('0001-01-01 00:00:00'::timestamp without time zone + (((kept.micros / '86400000000'::bigint))::double precision * '1 day'::interval)) + (((kept.micros % '86400000000'::bigint))::double precision * '00:00:00.000001'::interval)) AT TIME ZONE 'UTC'::text) AS "timestamp",
    NULL::jsonb AS metadata,
    false AS retracted,
    NULL::jsonb AS value,
    NULL::jsonb AS scale,
        CASE
            WHEN kept.is_vote THEN (k.value ->> 3)
            ELSE NULL::text
        END AS signal_id,
    (NULL::text COLLATE "C") AS origin_urn,
    (
        CASE
            WHEN kept.is_vote THEN 'vote'::text
            ELSE 'signal'::text
        END COLLATE "C") AS kind,
    NULL::text AS session_id,
    NULL::text AS step_id,
    false AS falling
   FROM scorestream.traces t,
    LATERAL json_array_elements(t.kept) k(value),
    LATERAL ( SELECT (((k.value ->> 4) = 'USER_RATING'::text) AND ((k.value ->> 2) IS NOT NULL)) AS is_vote,
            ((('x0'::text || "left"((k.value ->> 0), 15)))::bit(64))::bigint AS micros) kept
UNION ALL
 SELECT (own.id COLLATE "C") AS id,
    o.trace_urn,
    o.tenant_id,
    own.feedback_type,
    own.feedback_source,
    own.score,
    own.confidence,
    (NULL::text COLLATE "C") AS actor_urn,
    NULL::text AS comment,
    (NULL::text COLLATE "C") AS metric,
    own.at AS "timestamp",
    own.metadata,
    false AS retracted,
    NULL::jsonb AS value,
    NULL::jsonb AS scale,
    NULL::text AS signal_id,
    (NULL::text COLLATE "C") AS origin_urn,
    ('outcome' COLLATE "C") AS kind,
    NULL::text AS session_id,
    NULL::text AS step_id,
    false AS falling
   FROM scorestream.standing_outcomes o,
    LATERAL ( VALUES ('outcome:status'::text,'AUTOMATED'::text,'OUTCOME_SUCCESS'::text,
                CASE o.status
                    WHEN 'success'::text THEN (1.0)::double precision
                    ELSE NULL::double precision
                END,(1)::double precision,o."timestamp",NULL::jsonb), ('outcome:status'::text,'AUTOMATED'::text,'OUTCOME_SUCCESS'::text,
                CASE o.status
                    WHEN 'partial'::text THEN (0.5)::double precision
                    ELSE NULL::double precision
                END,(1)::double precision,o."timestamp",NULL::jsonb), ('outcome:status'::text,'AUTOMATED'::text,'OUTCOME_FAILURE'::text,
                CASE o.status
                    WHEN 'failure'::text THEN (- (1.0)::double precision)
                    ELSE NULL::double precision
                END,(1)::double precision,o."timestamp",NULL::jsonb), ('outcome:status'::text,'IMPLICIT'::text,'USER_ABANDON'::text,
                CASE o.status
                    WHEN 'cancelled'::text THEN (- (0.5)::double precision)
                    ELSE NULL::double precision
                END,(1)::double precision,o."timestamp",NULL::jsonb), ('outcome:pattern'::text,'AUTOMATED'::text,'PATTERN_MATCH'::text,o.pattern_score,1,o."timestamp",jsonb_build_object('matched_steps', o.matched_steps, 'pattern_steps', o.pattern_steps)), ('outcome:efficiency'::text,'COMPUTED'::text,'EFFICIENCY'::text,o.efficiency_score,1,o."timestamp",jsonb_build_object('baseline', o.baseline, 'step_count', o.step_count)), ('outcome:retry'::text,'IMPLICIT'::text,'USER_RETRY'::text,
                CASE
                    WHEN (o.retried_at IS NOT NULL) THEN '-0.3'::numeric
                    ELSE NULL::numeric
                END,0.5,o.retried_at,NULL::jsonb)) own(id, feedback_type, feedback_source, score, confidence, at, metadata)
  WHERE (own.score IS NOT NULL);


CREATE TABLE scorestream.results (
    tenant_id text NOT NULL COLLATE pg_catalog."C",
    trace_urn text NOT NULL COLLATE pg_catalog."C",
    outside boolean NOT NULL,
    record_id text NOT NULL COLLATE pg_catalog."C",
    version text NOT NULL COLLATE pg_catalog."C",
    feedback_result_id text NOT NULL COLLATE pg_catalog."C",
    feedback_definition_id text COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    status text,
    result double precision,
    multi_result jsonb,
    error text,
    calls jsonb DEFAULT '[]'::jsonb,
    attempts integer DEFAULT 0 NOT NULL,
    last_ts timestamp with time zone NOT NULL,
    actor_urn text COLLATE pg_catalog."C",
    higher_is_better boolean NOT NULL,
    record_version text COLLATE pg_catalog."C",
    owed_at timestamp with time zone,
    due_at timestamp with time zone,
    history boolean DEFAULT false NOT NULL,
    lease text,
    failures integer DEFAULT 0 NOT NULL,
    takeovers integer DEFAULT 0 NOT NULL,
    skipped_calls integer[] DEFAULT '{}'::integer[] NOT NULL,
    reading jsonb,
    bad_call boolean,
    inputs_hash text COLLATE pg_catalog."C",
    category text COLLATE pg_catalog."C",
    waiting_since timestamp with time zone
);
ALTER TABLE ONLY scorestream.results ALTER COLUMN error SET STATISTICS 0;
ALTER TABLE ONLY scorestream.results ALTER COLUMN calls SET STATISTICS 0;
ALTER TABLE ONLY scorestream.results ALTER COLUMN actor_urn SET STATISTICS 0;


CREATE VIEW scorestream.feedback_results AS
 SELECT e.feedback_result_id,
    e.tenant_id,
    e.trace_urn,
    e.feedback_definition_id,
    e.name,
    e.status,
    e.result,
    e.multi_result,
    e.error,
    e.calls,
    e.attempts,
    e.last_ts,
    e.actor_urn,
    e.higher_is_better,
    e.outside,
        CASE
            WHEN (e.status = 'failed'::text) THEN e.due_at
            ELSE NULL::timestamp with time zone
        END AS retry_at,
    e.category
   FROM scorestream.results e
  WHERE ((e.status IS NOT NULL) AND (NOT (e.outside AND COALESCE((e.version < ( SELECT max(r.version) AS max
           FROM scorestream.records r
          WHERE ((r.trace_urn = e.trace_urn) AND (r.tenant_id = e.tenant_id) AND (r.id = e.record_id) AND (r.kind = ANY (ARRAY['signal'::text, 'vote'::text, 'placed'::text])) AND ((r.kind = 'signal'::text) OR (e.category IS NOT NULL))))), false))));


CREATE TABLE scorestream.group_baselines (
    tenant_id text NOT NULL COLLATE pg_catalog."C",
    group_id text NOT NULL COLLATE pg_catalog."C",
    pool text NOT NULL COLLATE pg_catalog."C",
    baselines json NOT NULL,
    fallback double precision
);


CREATE TABLE scorestream.judge_spending (
    day date NOT NULL,
    process text NOT NULL COLLATE pg_catalog."C",
    feedback_definition_id text NOT NULL COLLATE pg_catalog."C",
    requests bigint NOT NULL,
    input_tokens bigint NOT NULL,
    output_tokens bigint NOT NULL,
    dollars double precision NOT NULL,
    held_usd double precision NOT NULL,
    written_at timestamp with time zone NOT NULL
)
WITH (fillfactor='50');


CREATE TABLE scorestream.late_feedback (
    tenant_id text NOT NULL COLLATE pg_catalog."C",
    window_seconds bigint NOT NULL,
    records bigint NOT NULL
);


CREATE TABLE scorestream.link_secret (
    secret bytea NOT NULL
);


CREATE TABLE scorestream.metric_cells (
    tenant_id text NOT NULL COLLATE pg_catalog."C",
    agent text NOT NULL COLLATE pg_catalog."C",
    variant text NOT NULL COLLATE pg_catalog."C",
    metric text NOT NULL COLLATE pg_catalog."C",
    era integer NOT NULL,
    traces bigint NOT NULL,
    weight numeric NOT NULL,
    total numeric NOT NULL
)
WITH (fillfactor='70');


CREATE TABLE scorestream.metric_scales (
    metric text NOT NULL COLLATE pg_catalog."C",
    tenant_id text NOT NULL COLLATE pg_catalog."C",
    feedback_source text NOT NULL,
    low double precision NOT NULL,
    high double precision NOT NULL
);


CREATE VIEW scorestream.metric_scores AS
 SELECT c.tenant_id,
    NULLIF(c.agent, ''::text) AS agent,
    NULLIF(c.variant, ''::text) AS variant,
    c.metric,
    (sum(c.traces))::bigint AS traces,
    scorestream.decayed_mean(c.era, c.weight, c.total ORDER BY c.era DESC) AS mean
   FROM scorestream.metric_cells c
  WHERE (c.traces > 0)
  GROUP BY c.tenant_id, c.agent, c.variant, c.metric;


CREATE TABLE scorestream.metric_trend_cells (
    tenant_id text NOT NULL COLLATE pg_catalog."C",
    agent text NOT NULL COLLATE pg_catalog."C",
    variant text NOT NULL COLLATE pg_catalog."C",
    metric text NOT NULL COLLATE pg_catalog."C",
    hour integer NOT NULL,
    traces bigint NOT NULL,
    weight numeric NOT NULL,
    total numeric NOT NULL
)
WITH (fillfactor='70');


CREATE TABLE scorestream.migrations (
    version integer NOT NULL,
    applied_at timestamp with time zone DEFAULT now() NOT NULL
);


CREATE TABLE scorestream.offline_runs (
    tenant_id text NOT NULL COLLATE pg_catalog."C",
    run text NOT NULL COLLATE pg_catalog."C",
    last_at timestamp with time zone NOT NULL,
    listed json NOT NULL
);


CREATE TABLE scorestream.offsets (
    topic text NOT NULL COLLATE pg_catalog."C",
    partition integer NOT NULL,
    next_offset bigint NOT NULL,
    topic_id text,
    moved_at timestamp with time zone
);


CREATE TABLE scorestream.outbox (
    id bigint NOT NULL,
    topic text NOT NULL,
    keys bytea[],
    payloads bytea[],
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    size integer,
    bundle bytea
);
ALTER TABLE ONLY scorestream.outbox ALTER COLUMN keys SET STATISTICS 0;
ALTER TABLE ONLY scorestream.outbox ALTER COLUMN keys SET STORAGE EXTERNAL;
ALTER TABLE ONLY scorestream.outbox ALTER COLUMN payloads SET STATISTICS 0;
ALTER TABLE ONLY scorestream.outbox ALTER COLUMN payloads SET STORAGE EXTERNAL;
ALTER TABLE ONLY scorestream.outbox ALTER COLUMN bundle SET STATISTICS 0;
ALTER TABLE ONLY scorestream.outbox ALTER COLUMN bundle SET STORAGE EXTERNAL;


ALTER TABLE scorestream.outbox ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME scorestream.outbox_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


CREATE TABLE scorestream.outcome_layers (
    trace_urn text NOT NULL COLLATE pg_catalog."C",
    tenant_id text NOT NULL COLLATE pg_catalog."C",
    is_assembled boolean NOT NULL,
    version text NOT NULL COLLATE pg_catalog."C",
    arrived_at timestamp with time zone NOT NULL,
    body json NOT NULL
);
ALTER TABLE ONLY scorestream.outcome_layers ALTER COLUMN body SET COMPRESSION lz4;


CREATE VIEW scorestream.outcomes AS
 SELECT o.tenant_id,
    o.trace_urn,
    o.status,
    o."timestamp",
    o.agent,
    o.variant,
    o.task_type,
    sent.steps,
    sent.step_count,
    sent.expected_steps,
    sent.pattern_id,
    o.group_id,
    o.policy_version,
    o.actor_urn,
    o.session_id,
    o.retry_of,
    sent.used_traces,
    sent.input,
    sent.output,
    sent.data,
    sent.reward_window_seconds,
    sent.backfill,
    o.duration_ms,
    o.cost_usd,
    o.task_id,
    o.input_tokens,
    o.output_tokens,
    sent.tools,
    o.model,
    o.environment,
    o.tags,
    sent.step_details,
    sent.model_calls,
    sent.usage_by_model,
    sent.error,
    o.error_type,
    sent.incomplete_text,
    o.offline_run
   FROM scorestream.standing_outcomes o,
    LATERAL json_to_record(o.body) sent(steps text[], step_count integer, expected_steps text[], pattern_id text, used_traces text[], input jsonb, output jsonb, data jsonb, reward_window_seconds double precision, backfill boolean, tools jsonb, step_details jsonb, model_calls jsonb, usage_by_model jsonb, error jsonb, incomplete_text jsonb);


CREATE TABLE scorestream.paths (
    tenant_id text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    kind text NOT NULL,
    pool text NOT NULL COLLATE pg_catalog."C",
    task_type text NOT NULL COLLATE pg_catalog."C",
    steps json,
    size integer NOT NULL,
    traces bigint NOT NULL,
    step_total bigint NOT NULL
);


CREATE VIEW scorestream.pattern_steps AS
 SELECT paths.tenant_id,
    paths.id AS pattern_id,
    paths.task_type,
    paths.kind AS origin,
    (paths.steps)::jsonb AS steps
   FROM scorestream.paths
  WHERE ((paths.kind = 'mined'::text) AND (NOT starts_with(paths.pool, 'run'::text)))
UNION ALL
 SELECT g.tenant_id,
    g.pool AS pattern_id,
    g.task_type,
    g.kind AS origin,
    (COALESCE(g.steps, ( SELECT c.steps
           FROM scorestream.paths c
          WHERE ((c.tenant_id = g.tenant_id) AND (c.kind = 'carried'::text) AND (c.pool = ('pattern'::text || g.pool)))
          ORDER BY c.traces DESC, c.id
         LIMIT 1)))::jsonb AS steps
   FROM scorestream.paths g
  WHERE ((g.kind = 'given'::text) AND (NOT (EXISTS ( SELECT
           FROM scorestream.paths m
          WHERE ((m.id = g.pool) AND (m.tenant_id = g.tenant_id) AND (m.kind = 'mined'::text) AND (NOT starts_with(m.pool, 'run'::text)))))));


CREATE TABLE scorestream.pending_rewards (
    tenant_id text NOT NULL COLLATE pg_catalog."C",
    trace_urn text NOT NULL COLLATE pg_catalog."C",
    due_at timestamp with time zone NOT NULL
);


CREATE TABLE scorestream.placed_signals (
    id text NOT NULL COLLATE pg_catalog."C",
    tenant_id text NOT NULL COLLATE pg_catalog."C",
    fields json NOT NULL,
    versions json NOT NULL,
    session_id text COLLATE pg_catalog."C",
    "timestamp" timestamp with time zone,
    metric text COLLATE pg_catalog."C",
    actor_urn text COLLATE pg_catalog."C",
    value jsonb,
    reason text,
    trace_urn text COLLATE pg_catalog."C",
    counted_as text,
    placed_at timestamp with time zone NOT NULL,
    record_version text COLLATE pg_catalog."C"
);
ALTER TABLE ONLY scorestream.placed_signals ALTER COLUMN actor_urn SET STATISTICS 0;
ALTER TABLE ONLY scorestream.placed_signals ALTER COLUMN value SET STATISTICS 0;


CREATE UNLOGGED TABLE scorestream.queue_floors (
    queue text NOT NULL COLLATE pg_catalog."C",
    floor bigint NOT NULL
);


CREATE VIEW scorestream.raw_feedback AS
 SELECT placed_signals.tenant_id,
    placed_signals.trace_urn,
    placed_signals.session_id,
    (placed_signals.fields ->> 'step_id'::text) AS step_id,
    (placed_signals.fields ->> 'id'::text) AS signal_id,
    placed_signals.metric,
    placed_signals.value,
    (placed_signals.fields ->> 'comment'::text) AS comment,
    ((placed_signals.fields -> 'correction'::text))::jsonb AS correction,
    placed_signals.actor_urn,
    placed_signals."timestamp",
    placed_signals.reason
   FROM scorestream.placed_signals
  WHERE (placed_signals.reason IS NOT NULL);


CREATE TABLE scorestream.replayed_dead_letters (
    topic text NOT NULL COLLATE pg_catalog."C",
    partition integer NOT NULL,
    "offset" bigint NOT NULL,
    arrived_at timestamp with time zone NOT NULL
);


CREATE TABLE scorestream.rescoring (
    latest boolean DEFAULT true NOT NULL,
    from_version integer NOT NULL,
    to_version integer NOT NULL,
    reweighed_version integer NOT NULL,
    walk text,
    after text[],
    traces bigint DEFAULT 0 NOT NULL,
    composites_moved bigint DEFAULT 0 NOT NULL,
    total bigint NOT NULL,
    stepped_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT rescoring_latest_check CHECK (latest)
);


CREATE TABLE scorestream.retention (
    latest boolean DEFAULT true NOT NULL,
    horizons json NOT NULL,
    changed_at timestamp with time zone NOT NULL,
    pruned_at timestamp with time zone,
    CONSTRAINT retention_latest_check CHECK (latest)
);


CREATE TABLE scorestream.review_draws (
    trace bigint NOT NULL,
    tenant_id text NOT NULL COLLATE pg_catalog."C",
    reviewer bigint NOT NULL,
    queue text NOT NULL,
    state text NOT NULL,
    at timestamp with time zone NOT NULL,
    voted_at timestamp with time zone
);


CREATE TABLE scorestream.reward_requests (
    trace_urn text NOT NULL COLLATE pg_catalog."C",
    tenant_id text NOT NULL COLLATE pg_catalog."C",
    content_hash text NOT NULL COLLATE pg_catalog."C",
    "timestamp" timestamp with time zone NOT NULL
);


CREATE TABLE scorestream.reward_wakes (
    id bigint NOT NULL,
    tenant_id text NOT NULL COLLATE pg_catalog."C",
    trace_urn text NOT NULL COLLATE pg_catalog."C"
);


ALTER TABLE scorestream.reward_wakes ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME scorestream.reward_wakes_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


CREATE TABLE scorestream.rewards (
    id text NOT NULL COLLATE pg_catalog."C",
    trace_urn text NOT NULL COLLATE pg_catalog."C",
    tenant_id text NOT NULL COLLATE pg_catalog."C",
    reward double precision,
    correctness double precision,
    completeness double precision,
    efficiency double precision,
    evidence double precision,
    status text,
    "timestamp" timestamp with time zone,
    agent text COLLATE pg_catalog."C",
    variant text COLLATE pg_catalog."C",
    task_type text COLLATE pg_catalog."C",
    group_id text COLLATE pg_catalog."C",
    policy_version text COLLATE pg_catalog."C",
    defaulted boolean NOT NULL,
    config_version integer NOT NULL,
    closed_at timestamp with time zone NOT NULL,
    grades jsonb,
    metrics jsonb,
    reasons jsonb
);


CREATE TABLE scorestream.rewinds (
    found_at timestamp with time zone NOT NULL
);


CREATE TABLE scorestream.rollup_cells (
    tenant_id text NOT NULL COLLATE pg_catalog."C",
    agent text NOT NULL COLLATE pg_catalog."C",
    variant text NOT NULL COLLATE pg_catalog."C",
    pattern_id text NOT NULL COLLATE pg_catalog."C",
    era integer NOT NULL,
    traces bigint NOT NULL,
    weight numeric NOT NULL,
    composite_weight numeric NOT NULL,
    composite_total numeric NOT NULL,
    correctness_weight numeric NOT NULL,
    correctness_total numeric NOT NULL,
    completeness_weight numeric NOT NULL,
    completeness_total numeric NOT NULL,
    efficiency_weight numeric NOT NULL,
    efficiency_total numeric NOT NULL,
    success_weight numeric NOT NULL,
    success_total numeric NOT NULL,
    satisfaction_weight numeric NOT NULL,
    satisfaction_total numeric NOT NULL,
    composite_square_weight numeric DEFAULT 0 NOT NULL,
    composite_square_total numeric DEFAULT 0 NOT NULL,
    success_traces bigint DEFAULT 0 NOT NULL,
    error_weight numeric DEFAULT 0 NOT NULL,
    error_total numeric DEFAULT 0 NOT NULL,
    partial_weight numeric DEFAULT 0 NOT NULL,
    composite_judged_weight numeric DEFAULT 0 NOT NULL,
    composite_judged_total numeric DEFAULT 0 NOT NULL,
    composite_judged_square_total numeric DEFAULT 0 NOT NULL,
    composite_unscored_weight numeric DEFAULT 0 NOT NULL,
    correctness_judged_weight numeric DEFAULT 0 NOT NULL,
    correctness_judged_total numeric DEFAULT 0 NOT NULL,
    correctness_unscored_weight numeric DEFAULT 0 NOT NULL,
    composite_judged_square_weight numeric DEFAULT 0 NOT NULL,
    composite_traces bigint DEFAULT 0 NOT NULL,
    composite_unscored_traces bigint DEFAULT 0 NOT NULL,
    correctness_traces bigint DEFAULT 0 NOT NULL,
    correctness_unscored_traces bigint DEFAULT 0 NOT NULL,
    successes bigint DEFAULT 0 NOT NULL
)
WITH (fillfactor='70');


CREATE VIEW scorestream.scoped_cells AS
 SELECT 'tenant'::text AS scope,
    (NULL::text COLLATE "C") AS of_agent,
    (NULL::text COLLATE "C") AS of_variant,
    (NULL::text COLLATE "C") AS of_pattern,
    rollup_cells.tenant_id,
    rollup_cells.agent,
    rollup_cells.variant,
    rollup_cells.pattern_id,
    rollup_cells.era,
    rollup_cells.traces,
    rollup_cells.weight,
    rollup_cells.composite_weight,
    rollup_cells.composite_total,
    rollup_cells.correctness_weight,
    rollup_cells.correctness_total,
    rollup_cells.completeness_weight,
    rollup_cells.completeness_total,
    rollup_cells.efficiency_weight,
    rollup_cells.efficiency_total,
    rollup_cells.success_weight,
    rollup_cells.success_total,
    rollup_cells.satisfaction_weight,
    rollup_cells.satisfaction_total,
    rollup_cells.composite_square_weight,
    rollup_cells.composite_square_total,
    rollup_cells.success_traces,
    rollup_cells.error_weight,
    rollup_cells.error_total,
    rollup_cells.partial_weight,
    rollup_cells.composite_judged_weight,
    rollup_cells.composite_judged_total,
    rollup_cells.composite_judged_square_total,
    rollup_cells.composite_unscored_weight,
    rollup_cells.correctness_judged_weight,
    rollup_cells.correctness_judged_total,
    rollup_cells.correctness_unscored_weight,
    rollup_cells.composite_judged_square_weight,
    rollup_cells.composite_traces,
    rollup_cells.composite_unscored_traces,
    rollup_cells.correctness_traces,
    rollup_cells.correctness_unscored_traces,
    rollup_cells.successes
   FROM scorestream.rollup_cells
  WHERE (rollup_cells.pattern_id = ''::text)
UNION ALL
 SELECT 'agent'::text AS scope,
    rollup_cells.agent AS of_agent,
    NULL::text AS of_variant,
    NULL::text AS of_pattern,
    rollup_cells.tenant_id,
    rollup_cells.agent,
    rollup_cells.variant,
    rollup_cells.pattern_id,
    rollup_cells.era,
    rollup_cells.traces,
    rollup_cells.weight,
    rollup_cells.composite_weight,
    rollup_cells.composite_total,
    rollup_cells.correctness_weight,
    rollup_cells.correctness_total,
    rollup_cells.completeness_weight,
    rollup_cells.completeness_total,
    rollup_cells.efficiency_weight,
    rollup_cells.efficiency_total,
    rollup_cells.success_weight,
    rollup_cells.success_total,
    rollup_cells.satisfaction_weight,
    rollup_cells.satisfaction_total,
    rollup_cells.composite_square_weight,
    rollup_cells.composite_square_total,
    rollup_cells.success_traces,
    rollup_cells.error_weight,
    rollup_cells.error_total,
    rollup_cells.partial_weight,
    rollup_cells.composite_judged_weight,
    rollup_cells.composite_judged_total,
    rollup_cells.composite_judged_square_total,
    rollup_cells.composite_unscored_weight,
    rollup_cells.correctness_judged_weight,
    rollup_cells.correctness_judged_total,
    rollup_cells.correctness_unscored_weight,
    rollup_cells.composite_judged_square_weight,
    rollup_cells.composite_traces,
    rollup_cells.composite_unscored_traces,
    rollup_cells.correctness_traces,
    rollup_cells.correctness_unscored_traces,
    rollup_cells.successes
   FROM scorestream.rollup_cells
  WHERE ((rollup_cells.pattern_id = ''::text) AND (rollup_cells.agent <> ''::text))
UNION ALL
 SELECT 'variant'::text AS scope,
    rollup_cells.agent AS of_agent,
    rollup_cells.variant AS of_variant,
    NULL::text AS of_pattern,
    rollup_cells.tenant_id,
    rollup_cells.agent,
    rollup_cells.variant,
    rollup_cells.pattern_id,
    rollup_cells.era,
    rollup_cells.traces,
    rollup_cells.weight,
    rollup_cells.composite_weight,
    rollup_cells.composite_total,
    rollup_cells.correctness_weight,
    rollup_cells.correctness_total,
    rollup_cells.completeness_weight,
    rollup_cells.completeness_total,
    rollup_cells.efficiency_weight,
    rollup_cells.efficiency_total,
    rollup_cells.success_weight,
    rollup_cells.success_total,
    rollup_cells.satisfaction_weight,
    rollup_cells.satisfaction_total,
    rollup_cells.composite_square_weight,
    rollup_cells.composite_square_total,
    rollup_cells.success_traces,
    rollup_cells.error_weight,
    rollup_cells.error_total,
    rollup_cells.partial_weight,
    rollup_cells.composite_judged_weight,
    rollup_cells.composite_judged_total,
    rollup_cells.composite_judged_square_total,
    rollup_cells.composite_unscored_weight,
    rollup_cells.correctness_judged_weight,
    rollup_cells.correctness_judged_total,
    rollup_cells.correctness_unscored_weight,
    rollup_cells.composite_judged_square_weight,
    rollup_cells.composite_traces,
    rollup_cells.composite_unscored_traces,
    rollup_cells.correctness_traces,
    rollup_cells.correctness_unscored_traces,
    rollup_cells.successes
   FROM scorestream.rollup_cells
  WHERE ((rollup_cells.pattern_id = ''::text) AND (rollup_cells.agent <> ''::text))
UNION ALL
 SELECT 'pattern'::text AS scope,
    NULL::text AS of_agent,
    NULL::text AS of_variant,
    rollup_cells.pattern_id AS of_pattern,
    rollup_cells.tenant_id,
    rollup_cells.agent,
    rollup_cells.variant,
    rollup_cells.pattern_id,
    rollup_cells.era,
    rollup_cells.traces,
    rollup_cells.weight,
    rollup_cells.composite_weight,
    rollup_cells.composite_total,
    rollup_cells.correctness_weight,
    rollup_cells.correctness_total,
    rollup_cells.completeness_weight,
    rollup_cells.completeness_total,
    rollup_cells.efficiency_weight,
    rollup_cells.efficiency_total,
    rollup_cells.success_weight,
    rollup_cells.success_total,
    rollup_cells.satisfaction_weight,
    rollup_cells.satisfaction_total,
    rollup_cells.composite_square_weight,
    rollup_cells.composite_square_total,
    rollup_cells.success_traces,
    rollup_cells.error_weight,
    rollup_cells.error_total,
    rollup_cells.partial_weight,
    rollup_cells.composite_judged_weight,
    rollup_cells.composite_judged_total,
    rollup_cells.composite_judged_square_total,
    rollup_cells.composite_unscored_weight,
    rollup_cells.correctness_judged_weight,
    rollup_cells.correctness_judged_total,
    rollup_cells.correctness_unscored_weight,
    rollup_cells.composite_judged_square_weight,
    rollup_cells.composite_traces,
    rollup_cells.composite_unscored_traces,
    rollup_cells.correctness_traces,
    rollup_cells.correctness_unscored_traces,
    rollup_cells.successes
   FROM scorestream.rollup_cells
  WHERE (rollup_cells.pattern_id <> ''::text);


CREATE VIEW scorestream.rollup_scores AS
 SELECT eras.tenant_id,
    eras.scope,
    (eras.agent COLLATE "default") AS agent,
    (eras.variant COLLATE "default") AS variant,
    (eras.pattern_id COLLATE "default") AS pattern_id,
    (sum(eras.traces))::bigint AS traces,
    scorestream.decayed_score(eras.era, eras.composite_weight, eras.composite_total, eras.square_weight, eras.square_total, eras.judged_weight, eras.judged_total, eras.judged_square_weight, eras.judged_square_total, eras.unscored_weight, eras.scored_traces, eras.unscored_traces, eras.succeeded ORDER BY (eras.composite_weight = (0)::numeric), eras.era DESC) AS composite,
    scorestream.decayed_score(eras.era, eras.correctness_weight, eras.correctness_total, (0)::numeric, (0)::numeric, eras.correctness_judged_weight, eras.correctness_judged_total, (0)::numeric, (0)::numeric, eras.correctness_unscored_weight, eras.correctness_traces, eras.correctness_unscored_traces, eras.succeeded ORDER BY (eras.correctness_weight = (0)::numeric), eras.era DESC) AS correctness,
    scorestream.decayed_mean(eras.era, eras.completeness_weight, eras.completeness_total ORDER BY eras.era DESC) AS completeness,
    scorestream.decayed_mean(eras.era, eras.efficiency_weight, eras.efficiency_total ORDER BY eras.era DESC) AS efficiency,
        CASE
            WHEN (NOT scorestream.too_little_known(sum(eras.unknown_traces), sum(eras.success_traces), sum(eras.succeeded))) THEN scorestream.decayed_mean(eras.era, eras.success_weight, eras.success_total ORDER BY eras.era DESC)
            ELSE NULL::double precision
        END AS success_rate,
    scorestream.decayed_mean(eras.era, eras.satisfaction_weight, eras.satisfaction_total ORDER BY eras.era DESC) AS satisfaction,
    sum(scorestream.halved((eras.weight)::double precision, (((53)::double precision - ((32)::double precision * (eras.era)::double precision)) + COALESCE(((EXTRACT(epoch FROM now()))::double precision / ( SELECT current_rules.half_life_seconds
           FROM scorestream.current_rules)), (0)::double precision)))) AS evidence,
    (scorestream.decayed_score_interval(eras.era, eras.composite_weight, eras.composite_total, eras.square_weight, eras.square_total, eras.judged_weight, eras.judged_total, eras.judged_square_weight, eras.judged_square_total, eras.unscored_weight, eras.scored_traces, eras.unscored_traces, eras.succeeded ORDER BY (eras.composite_weight = (0)::numeric), eras.era DESC))[1] AS low,
    (scorestream.decayed_score_interval(eras.era, eras.composite_weight, eras.composite_total, eras.square_weight, eras.square_total, eras.judged_weight, eras.judged_total, eras.judged_square_weight, eras.judged_square_total, eras.unscored_weight, eras.scored_traces, eras.unscored_traces, eras.succeeded ORDER BY (eras.composite_weight = (0)::numeric), eras.era DESC))[2] AS high,
    (sum(eras.success_traces))::bigint AS success_traces,
    (sum(eras.successes))::bigint AS successes,
    (sum(eras.scored_traces))::bigint AS scored_traces,
    scorestream.decayed_mean(eras.era, eras.error_weight, eras.error_total ORDER BY eras.era DESC) AS error_rate
   FROM ( SELECT c.tenant_id,
            c.scope,
            c.of_agent AS agent,
            c.of_variant AS variant,
            c.of_pattern AS pattern_id,
            c.era,
            sum(c.composite_weight) AS composite_weight,
            sum(c.composite_total) AS composite_total,
            sum(c.composite_square_weight) AS square_weight,
            sum(c.composite_square_total) AS square_total,
            sum(c.composite_judged_weight) AS judged_weight,
            sum(c.composite_judged_total) AS judged_total,
            sum(c.composite_judged_square_weight) AS judged_square_weight,
            sum(c.composite_judged_square_total) AS judged_square_total,
            sum(c.composite_unscored_weight) AS unscored_weight,
            sum(c.composite_traces) AS scored_traces,
            sum(c.composite_unscored_traces) AS unscored_traces,
            sum(c.correctness_weight) AS correctness_weight,
            sum(c.correctness_total) AS correctness_total,
            sum(c.correctness_judged_weight) AS correctness_judged_weight,
            sum(c.correctness_judged_total) AS correctness_judged_total,
            sum(c.correctness_unscored_weight) AS correctness_unscored_weight,
            sum(c.correctness_traces) AS correctness_traces,
            sum(c.correctness_unscored_traces) AS correctness_unscored_traces,
            sum(c.completeness_weight) AS completeness_weight,
            sum(c.completeness_total) AS completeness_total,
            sum(c.efficiency_weight) AS efficiency_weight,
            sum(c.efficiency_total) AS efficiency_total,
            sum(c.success_weight) AS success_weight,
            sum(c.success_total) AS success_total,
            sum(c.error_weight) AS error_weight,
            sum(c.error_total) AS error_total,
            sum(c.satisfaction_weight) AS satisfaction_weight,
            sum(c.satisfaction_total) AS satisfaction_total,
            sum(c.traces) AS traces,
            sum(c.weight) AS weight,
            sum(c.success_traces) AS success_traces,
            sum(c.successes) AS successes,
            (sum(c.successes) + sum(c.partial_weight)) AS succeeded,
            sum(
                CASE
                    WHEN ((c.agent <> ''::text) OR (c.pattern_id <> ''::text)) THEN (c.traces - c.success_traces)
                    ELSE (0)::bigint
                END) AS unknown_traces
           FROM scorestream.scoped_cells c
          WHERE (c.traces > 0)
          GROUP BY c.tenant_id, c.scope, c.of_agent, c.of_variant, c.of_pattern, c.era) eras
  GROUP BY eras.tenant_id, eras.scope, eras.agent, eras.variant, eras.pattern_id;


CREATE TABLE scorestream.run_changes (
    id bigint NOT NULL,
    tenant_id text NOT NULL COLLATE pg_catalog."C",
    run text NOT NULL COLLATE pg_catalog."C",
    step text NOT NULL COLLATE pg_catalog."C"
);


ALTER TABLE scorestream.run_changes ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME scorestream.run_changes_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


CREATE VIEW scorestream.run_names AS
 SELECT offline_runs.tenant_id,
    offline_runs.run
   FROM scorestream.offline_runs
UNION
 SELECT run_changes.tenant_id,
    run_changes.run
   FROM scorestream.run_changes;


CREATE TABLE scorestream.run_steps (
    tenant_id text NOT NULL COLLATE pg_catalog."C",
    run text NOT NULL COLLATE pg_catalog."C",
    step text NOT NULL COLLATE pg_catalog."C",
    sums json NOT NULL,
    task_ids text[] NOT NULL,
    trials integer[] NOT NULL,
    solved integer[] NOT NULL
);


CREATE VIEW scorestream.run_warnings AS
 SELECT offline_runs.tenant_id,
    offline_runs.run,
    w.kind,
    w.metric,
    w.step,
    w.text
   FROM scorestream.offline_runs,
    LATERAL json_to_recordset((offline_runs.listed -> 'warnings'::text)) w(kind text, metric text, step text, text text);


CREATE TABLE scorestream.span_aliases (
    alias text NOT NULL COLLATE pg_catalog."C",
    tenant_id text NOT NULL COLLATE pg_catalog."C",
    trace_urn text COLLATE pg_catalog."C",
    waiting text[] NOT NULL,
    due_at timestamp with time zone,
    scored_at timestamp with time zone,
    has_text boolean DEFAULT false NOT NULL,
    step_id text COLLATE pg_catalog."C"
);
ALTER TABLE ONLY scorestream.span_aliases ALTER COLUMN waiting SET STATISTICS 0;


CREATE TABLE scorestream.span_bundles (
    trace_urn text NOT NULL COLLATE pg_catalog."C",
    tenant_id text NOT NULL COLLATE pg_catalog."C",
    id bigint NOT NULL,
    size integer NOT NULL,
    body bytea NOT NULL
);
ALTER TABLE ONLY scorestream.span_bundles ALTER COLUMN body SET STATISTICS 0;
ALTER TABLE ONLY scorestream.span_bundles ALTER COLUMN body SET STORAGE EXTERNAL;


CREATE TABLE scorestream.span_traces (
    trace_urn text NOT NULL COLLATE pg_catalog."C",
    tenant_id text NOT NULL COLLATE pg_catalog."C",
    state text DEFAULT 'open'::text NOT NULL,
    spans integer NOT NULL,
    size bigint NOT NULL,
    has_root boolean NOT NULL,
    has_ai boolean NOT NULL,
    actors text[] NOT NULL COLLATE pg_catalog."C",
    arrived_at timestamp with time zone NOT NULL,
    due_at timestamp with time zone NOT NULL,
    outcome_digest text,
    ended_at timestamp with time zone,
    awaited text COLLATE pg_catalog."C",
    provisional boolean DEFAULT false NOT NULL,
    renewed_at timestamp with time zone,
    began_at timestamp with time zone,
    taken_until timestamp with time zone
);


CREATE TABLE scorestream.spans (
    trace_urn text NOT NULL COLLATE pg_catalog."C",
    tenant_id text NOT NULL COLLATE pg_catalog."C",
    digest bytea NOT NULL,
    end_microseconds bigint NOT NULL,
    body bytea,
    short_body bytea,
    short_limit integer,
    bundle bigint,
    size integer
)
WITH (toast_tuple_target='8160');
ALTER TABLE ONLY scorestream.spans ALTER COLUMN body SET STATISTICS 0;
ALTER TABLE ONLY scorestream.spans ALTER COLUMN short_body SET STATISTICS 0;


CREATE TABLE scorestream.stopped_webhooks (
    alert text NOT NULL COLLATE pg_catalog."C",
    address_hash text NOT NULL
);


CREATE TABLE scorestream.stuck_parts (
    process text NOT NULL,
    part text NOT NULL,
    reason text NOT NULL,
    noted_at timestamp with time zone DEFAULT now() NOT NULL
);


CREATE VIEW scorestream.trace_categories AS
 SELECT DISTINCT ON (feedback_results.tenant_id, feedback_results.trace_urn, feedback_results.name) feedback_results.tenant_id,
    feedback_results.trace_urn,
    feedback_results.name,
    feedback_results.category
   FROM scorestream.feedback_results
  WHERE (feedback_results.category IS NOT NULL)
  ORDER BY feedback_results.tenant_id, feedback_results.trace_urn, feedback_results.name, feedback_results.outside DESC, (feedback_results.actor_urn IS NULL), feedback_results.last_ts DESC, feedback_results.feedback_result_id;


CREATE VIEW scorestream.trace_scores AS
 SELECT traces.tenant_id,
    traces.trace_urn,
    traces."timestamp",
    traces.agent,
    traces.variant,
    traces.task_type,
    traces.group_id,
    traces.policy_version,
    traces.pattern_id,
    traces.status,
    traces.aggregate_score,
    traces.correctness,
    traces.completeness,
    traces.efficiency,
    traces.composite,
    traces.feedback_count,
    traces.evidence,
    traces.last_feedback_at,
    traces.revision,
    (traces.grades)::jsonb AS grades,
    (traces.metrics)::jsonb AS metrics
   FROM scorestream.traces;


CREATE TABLE scorestream.trend_cells (
    tenant_id text NOT NULL COLLATE pg_catalog."C",
    agent text NOT NULL COLLATE pg_catalog."C",
    variant text NOT NULL COLLATE pg_catalog."C",
    pattern_id text NOT NULL COLLATE pg_catalog."C",
    hour integer NOT NULL,
    traces bigint NOT NULL,
    weight numeric NOT NULL,
    composite_weight numeric NOT NULL,
    composite_total numeric NOT NULL,
    correctness_weight numeric NOT NULL,
    correctness_total numeric NOT NULL,
    completeness_weight numeric NOT NULL,
    completeness_total numeric NOT NULL,
    efficiency_weight numeric NOT NULL,
    efficiency_total numeric NOT NULL,
    success_weight numeric NOT NULL,
    success_total numeric NOT NULL,
    satisfaction_weight numeric NOT NULL,
    satisfaction_total numeric NOT NULL,
    composite_square_total numeric DEFAULT 0 NOT NULL,
    error_weight numeric DEFAULT 0 NOT NULL,
    error_total numeric DEFAULT 0 NOT NULL,
    partial_weight numeric DEFAULT 0 NOT NULL,
    composite_judged_weight numeric DEFAULT 0 NOT NULL,
    composite_judged_total numeric DEFAULT 0 NOT NULL,
    composite_judged_square_total numeric DEFAULT 0 NOT NULL,
    composite_unscored_weight numeric DEFAULT 0 NOT NULL,
    correctness_judged_weight numeric DEFAULT 0 NOT NULL,
    correctness_judged_total numeric DEFAULT 0 NOT NULL,
    correctness_unscored_weight numeric DEFAULT 0 NOT NULL
)
WITH (fillfactor='70');


CREATE VIEW scorestream.trulens_traces AS
 SELECT shown.tenant_id,
    shown.trace_urn,
    shown."timestamp",
    shown.composite,
        CASE
            WHEN (((shown.tenant_id = 'default'::text) AND (NOT starts_with(shown.trace_urn, '['::text))) OR (shown.trace_urn ~ '^urn:[^:]+:trace:[^:]+:[^\n]'::text)) THEN shown.trace_urn
            ELSE (to_json(ARRAY[shown.tenant_id, shown.trace_urn]))::text
        END AS record_id,
    (to_json(ARRAY[shown.tenant_id, shown.agent, shown.variant]))::text AS app_id,
    (
        CASE
            WHEN ((shown.tenant_id = 'default'::text) AND (strpos(COALESCE(shown.agent, ''::text), '/'::text) = 0)) THEN ''::text
            ELSE (replace(replace(shown.tenant_id, '%'::text, '%25'::text), '/'::text, '%2F'::text) || '/'::text)
        END || COALESCE(shown.agent, '(no outcome)'::text)) AS app_name,
    COALESCE(shown.variant, '(no outcome)'::text) AS app_version
   FROM ( SELECT trace_scores.tenant_id,
            trace_scores.trace_urn,
            trace_scores."timestamp",
            trace_scores.composite,
            trace_scores.agent,
            trace_scores.variant
           FROM scorestream.trace_scores
          WHERE ((trace_scores."timestamp" IS NOT NULL) AND ((COALESCE(current_setting('scorestream.tenant'::text, true), ''::text) = ''::text) OR (trace_scores.tenant_id = current_setting('scorestream.tenant'::text, true))))
          ORDER BY trace_scores."timestamp" DESC, trace_scores.trace_urn DESC, trace_scores.tenant_id
         LIMIT (NULLIF(current_setting('scorestream.newest'::text, true), ''::text))::bigint) shown
 OFFSET 0;


CREATE VIEW scorestream.trulens_metrics AS
 SELECT t.record_id,
    t.app_id,
    t.app_name,
    t.app_version,
    m.name,
    m.definition_id,
    m.key,
    m.status,
    m.result,
    m.error,
    m.higher_is_better,
    m.last_ts,
    m.calls
   FROM scorestream.trulens_traces t,
    LATERAL ( SELECT 'composite'::text AS name,
            'composite'::text AS definition_id,
            NULL::text AS key,
            'done'::text AS status,
            ((t.composite + (1)::double precision) / (2)::double precision) AS result,
            NULL::text AS error,
            true AS higher_is_better,
            t."timestamp" AS last_ts,
            '{}'::jsonb[] AS calls
          WHERE (t.composite IS NOT NULL)
        UNION ALL
         SELECT (scorestream.trulens_name(r.name) || COALESCE((':::'::text || part.key), ''::text)),
            scorestream.trulens_name(r.name) AS trulens_name,
            part.key,
                CASE
                    WHEN (count(part.score) > 0) THEN 'done'::text
                    ELSE min(r.status)
                END AS min,
            avg(part.score) AS avg,
            min(r.error) AS min,
            bool_and(r.higher_is_better) AS bool_and,
            max(r.last_ts) AS max,
            array_agg(r.calls) AS array_agg
           FROM scorestream.feedback_results r,
            LATERAL ( SELECT NULL::text AS key,
                        CASE r.status
                            WHEN 'done'::text THEN r.result
                            ELSE NULL::double precision
                        END AS score
                UNION ALL
                 SELECT jsonb_each_text.key,
                    (jsonb_each_text.value)::double precision AS value
                   FROM jsonb_each_text(NULLIF(r.multi_result, 'null'::jsonb)) jsonb_each_text(key, value)
                  WHERE (r.status = 'done'::text)) part
          WHERE ((r.trace_urn = t.trace_urn) AND (r.tenant_id = t.tenant_id) AND (r.category IS NULL))
          GROUP BY r.name, part.key) m;


CREATE VIEW scorestream.trulens_runs AS
 SELECT t.tenant_id,
    t.trace_urn,
    t."timestamp",
    t.composite,
    t.record_id,
    t.app_id,
    t.app_name,
    t.app_version,
    o.input,
    o.output,
    o.cost_usd,
    o.status,
    o.task_type,
    o.session_id,
    (t."timestamp" AT TIME ZONE 'UTC'::text) AS start_time,
    ((t."timestamp" AT TIME ZONE 'UTC'::text) + (LEAST(COALESCE(o.duration_ms, (0)::double precision), ('1000000000000'::numeric)::double precision) * '00:00:00.001'::interval)) AS end_time
   FROM (scorestream.trulens_traces t
     LEFT JOIN LATERAL ( SELECT outcomes.input,
            outcomes.output,
            outcomes.cost_usd,
            outcomes.status,
            outcomes.task_type,
            outcomes.session_id,
            outcomes.duration_ms
           FROM scorestream.outcomes
          WHERE ((outcomes.trace_urn = t.trace_urn) AND (outcomes.tenant_id = t.tenant_id))
         OFFSET 0) o ON (true));


CREATE VIEW scorestream_trulens.trulens_alembic_version AS
 SELECT '13'::character varying(32) AS version_num;


CREATE VIEW scorestream_trulens.trulens_apps AS
 SELECT apps.app_id,
    apps.app_name,
    apps.app_version,
    (json_build_object('app_id', apps.app_id, 'app_name', apps.app_name, 'app_version', apps.app_version, 'tags', '', 'metadata', json_build_object('tenant_id', apps.tenant_id), 'app', json_build_object(), 'app_extra_json', json_build_object(), 'record_ingest_mode', 'immediate', 'root_class', json_build_object('name', 'ExecutionOutcome', 'module', json_build_object('module_name', 'scorestream'))))::text AS app_json
   FROM ( SELECT DISTINCT trulens_traces.tenant_id,
            trulens_traces.app_id,
            trulens_traces.app_name,
            trulens_traces.app_version
           FROM scorestream.trulens_traces) apps;


CREATE VIEW scorestream_trulens.trulens_events AS
 SELECT spans.span_id AS event_id,
    json_build_object('name', spans.span_type, 'parent_span_id', spans.parent_id, 'status', 'STATUS_CODE_UNSET') AS record,
    spans.attributes AS record_attributes,
    'SPAN'::text AS record_type,
    json_build_object('ai.observability.app_id', spans.app_id, 'ai.observability.app_name', spans.app_name, 'ai.observability.app_version', spans.app_version) AS resource_attributes,
    spans.start_time AS start_timestamp,
    spans.end_time AS "timestamp",
    json_build_object('trace_id', spans.record_id, 'parent_id', spans.parent_id, 'span_id', spans.span_id) AS trace
   FROM ( SELECT trulens_runs.record_id,
            trulens_runs.app_id,
            trulens_runs.app_name,
            trulens_runs.app_version,
            trulens_runs.start_time,
            trulens_runs.end_time,
            'record_root'::text AS span_type,
            (to_json(ARRAY[trulens_runs.record_id]))::text AS span_id,
            ''::text AS parent_id,
            json_build_object('ai.observability.span_type', 'record_root', 'ai.observability.record_id', trulens_runs.record_id, 'ai.observability.conversation_id', trulens_runs.session_id, 'ai.observability.record_root.input', COALESCE(trulens_runs.input, '""'::jsonb), 'ai.observability.record_root.output', COALESCE(trulens_runs.output, '""'::jsonb), 'ai.observability.cost.cost', COALESCE(trulens_runs.cost_usd, (0)::double precision), 'ai.observability.cost.cost_currency', 'USD') AS attributes
           FROM scorestream.trulens_runs
        UNION ALL
         SELECT m.record_id,
            m.app_id,
            m.app_name,
            m.app_version,
            (m.last_ts AT TIME ZONE 'UTC'::text) AS timezone,
            (m.last_ts AT TIME ZONE 'UTC'::text) AS timezone,
            span."?column?",
            span.root_id,
            span."?column?_1" AS "?column?",
            span.json_build_object
           FROM ( SELECT trulens_metrics.record_id,
                    trulens_metrics.app_id,
                    trulens_metrics.app_name,
                    trulens_metrics.app_version,
                    trulens_metrics.name,
                    trulens_metrics.definition_id,
                    trulens_metrics.key,
                    trulens_metrics.status,
                    trulens_metrics.result,
                    trulens_metrics.error,
                    trulens_metrics.higher_is_better,
                    trulens_metrics.last_ts,
                    trulens_metrics.calls,
                    (to_json(ARRAY[trulens_metrics.record_id, trulens_metrics.name]))::text AS root_id
                   FROM scorestream.trulens_metrics
                  WHERE (trulens_metrics.status = 'done'::text)
                 OFFSET 0) m,
            LATERAL ( SELECT 'eval_root'::text AS "?column?",
                    m.root_id,
                    ''::text AS "?column?",
                    json_build_object('ai.observability.span_type', 'eval_root', 'ai.observability.record_id', m.record_id, 'ai.observability.eval.eval_root_id', m.root_id, 'ai.observability.eval_root.metric_name', m.name, 'ai.observability.eval_root.score', m.result, 'ai.observability.eval_root.higher_is_better', m.higher_is_better) AS json_build_object
                UNION ALL
                 SELECT 'eval'::text,
                    (m.root_id || c.number),
                    m.root_id,
                    ( SELECT json_object_agg(attributes.attribute, attributes.value) AS json_object_agg
                           FROM ( VALUES ('ai.observability.span_type'::text,'"eval"'::jsonb), ('ai.observability.record_id'::text,to_jsonb(m.record_id)), ('ai.observability.eval.eval_root_id'::text,to_jsonb(m.root_id)), ('ai.observability.eval.metric_name'::text,to_jsonb(m.name)), ('ai.observability.eval.score'::text,(c.call -> 'ret'::text)), ('ai.observability.eval.explanation'::text,COALESCE((c.call #> '{meta,reasons}'::text[]), (c.call #> '{meta,reason}'::text[]), (c.call #> '{meta,explanation}'::text[])))
                                UNION ALL
                                 SELECT ('ai.observability.call.kwargs.'::text || e.key),
                                    e.value
                                   FROM jsonb_each((c.call -> 'args'::text)) e(key, value)
                                UNION ALL
                                 SELECT ('ai.observability.eval.metadata.'::text || e.key),
                                    e.value
                                   FROM jsonb_each((c.call -> 'meta'::text)) e(key, value)) attributes(attribute, value)) AS json_object_agg
                   FROM jsonb_array_elements(scorestream.trulens_calls(m.calls, m.key, m.result)) WITH ORDINALITY c(call, number)
                  WHERE (m.calls <> '{}'::jsonb[])) span("?column?", root_id, "?column?_1", json_build_object)
 OFFSET 0) spans;


CREATE VIEW scorestream_trulens.trulens_feedback_defs AS
 SELECT names.name AS feedback_definition_id,
    NULL::text AS run_location,
    (json_build_object('feedback_definition_id', names.name, 'supplied_name', names.name, 'higher_is_better', names.higher_is_better))::text AS feedback_json
   FROM ( SELECT 'composite'::text AS name,
            true AS higher_is_better
        UNION ALL
        ( SELECT DISTINCT ON (n.name) scorestream.trulens_name(n.name) AS trulens_name,
            n.higher_is_better
           FROM scorestream.feedback_names n
          WHERE ((n.tenant_id IS NULL) OR ((COALESCE(current_setting('scorestream.tenant'::text, true), ''::text) = ''::text) OR (COALESCE(current_setting('scorestream.tenant'::text, true), ''::text) = n.tenant_id)))
          ORDER BY n.name, n.outside, n.tenant_id)) names;


CREATE VIEW scorestream_trulens.trulens_feedbacks AS
 SELECT (to_json(ARRAY[trulens_metrics.record_id, trulens_metrics.name]))::text AS feedback_result_id,
    trulens_metrics.record_id,
    trulens_metrics.definition_id AS feedback_definition_id,
    (EXTRACT(epoch FROM trulens_metrics.last_ts))::double precision AS last_ts,
    trulens_metrics.status,
    trulens_metrics.error,
        CASE
            WHEN (trulens_metrics.calls = '{}'::jsonb[]) THEN '{"calls": []}'::text
            ELSE (json_build_object('calls', scorestream.trulens_calls(trulens_metrics.calls, trulens_metrics.key, trulens_metrics.result)))::text
        END AS calls_json,
    trulens_metrics.result,
    trulens_metrics.name,
    '{}'::text AS cost_json,
    NULL::text AS multi_result
   FROM scorestream.trulens_metrics;


CREATE VIEW scorestream_trulens.trulens_records AS
 SELECT trulens_runs.record_id,
    trulens_runs.app_id,
    (COALESCE(trulens_runs.input, 'null'::jsonb))::text AS input,
    (COALESCE(trulens_runs.output, 'null'::jsonb))::text AS output,
    (json_build_object('record_id', trulens_runs.record_id, 'app_id', trulens_runs.app_id, 'ts', trulens_runs.start_time, 'tags', '', 'main_input', trulens_runs.input, 'main_output', trulens_runs.output, 'calls', json_build_array(), 'perf', json_build_object('start_time', trulens_runs.start_time, 'end_time', trulens_runs.end_time), 'meta', json_build_object('tenant_id', trulens_runs.tenant_id, 'trace_urn', trulens_runs.trace_urn, 'status', trulens_runs.status, 'task_type', trulens_runs.task_type)))::text AS record_json,
    ''::text AS tags,
    (EXTRACT(epoch FROM trulens_runs."timestamp"))::double precision AS ts,
    (json_build_object('cost', COALESCE(trulens_runs.cost_usd, (0)::double precision), 'cost_currency', 'USD'))::text AS cost_json,
    (json_build_object('start_time', trulens_runs.start_time, 'end_time', trulens_runs.end_time))::text AS perf_json
   FROM scorestream.trulens_runs;


COPY scorestream.alert_deliveries (id, alert, tenant_id, agent, message, cause, created_at, due_at, attempts) FROM stdin;
\.


COPY scorestream.alert_problems (alert, problem, tenant_id, agent) FROM stdin;
\.


COPY scorestream.alert_states (alert, tenant_id, agent, state, since, judged_at, breached_at, value, traces, baseline, counted_from) FROM stdin;
\.


COPY scorestream.alerts (alert, condition, figure, "window", tenant_id, is_known, checked_at, filters, against) FROM stdin;
\.


COPY scorestream.api_keys (id, token_hash, name, role, tenant_id, created_at, revoked_at) FROM stdin;
1	\\xa600efbe1b0cc4e1a4997acf88f62c0ccb150a892e751cac0647d735486d355d	reviewer	review	extra	2027-01-02 05:31:01.408905+00	\N
2	\\xf5cc89d2a07d5e392454a6c71d84f147fb754918d3db60ad41b1d794bc79854c	\N	write	extra	2027-01-02 05:31:02.646804+00	\N
3	\\xf2d0bb5447f7d6d82b04efbd34156a96ec85a8f11cc8f76d9861b91ba37b41f2	\N	read	extra	2027-01-02 05:31:04.891159+00	\N
\.


COPY scorestream.config_versions (config_version, rules, half_life_seconds, created_at) FROM stdin;
1	{"scoring":{"half_life":"1d","weights":{"correctness":0.5,"completeness":0.3,"efficiency":0.2},"infer_retries":"5m","default_scale":null},"metrics":{"stars":{"scale":[1.0,5.0],"higher_is_better":true,"labels":{},"dimension":null,"source":null,"categories":[]},"toxicity":{"scale":null,"higher_is_better":false,"labels":{},"dimension":"none","source":null,"categories":[]},"verdict":{"scale":null,"higher_is_better":true,"labels":{"pass":1.0,"unsure":0.25,"fail":0.0},"dimension":null,"source":null,"categories":[]},"coverage":{"scale":null,"higher_is_better":true,"labels":{},"dimension":"completeness","source":null,"categories":[]},"latency":{"scale":[0.0,2000.0],"higher_is_better":false,"labels":{},"dimension":"efficiency","source":null,"categories":[]},"correct":{"scale":null,"higher_is_better":true,"labels":{},"dimension":"none","source":null,"categories":[]},"helpfulness":{"scale":[1.0,5.0],"higher_is_better":true,"labels":{},"dimension":null,"source":"USER_RATING","categories":[]},"kind":{"scale":null,"higher_is_better":true,"labels":{},"dimension":null,"source":null,"categories":["refusal","loop","none"]}},"rubrics":{"proof":{"gate":"graded","pass_at":1.0,"vetoes":["toxicity"],"shares":{"BUDGET":3.0,"stars":1.0},"missing":{"stars":0.5},"budget":{"cost_usd":null,"steps":null,"duration_ms":null,"input_tokens":null,"output_tokens":2.0}}}}	86400	2027-01-02 05:30:59.284025+00
\.


COPY scorestream.dashboard_sessions (token_hash, key_id, expires_at) FROM stdin;
\.


COPY scorestream.deferred (id, tenant_id, arrived_at, work_seconds, taken_until, payload, topic) FROM stdin;
\.


COPY scorestream.definitions (feedback_definition_id, name, state, higher_is_better, confidence, sample, definition, tunings, stored_at, "when") FROM stdin;
0e65e6669811b71d8d576bc8de28bace	matches_expected	current	t	1	1	{"agg": "mean", "name": "matches_expected", "version": "1", "function": "matches_expected", "if_exists": "$.data.expected", "selectors": {"answer": "@answer", "expected": "$.data.expected"}, "if_missing": "error", "combinations": "product", "higher_is_better": true}	{"1.0 1.0 {\\"agent\\":[\\"quiz\\"]}"}	2027-01-02 05:30:59.487302+00	{"agent": ["quiz"]}
3afe861c497ec274e0d6461976ceb116	graded	current	t	1	1	{"agg": "mean", "name": "graded", "version": "1", "function": "grade", "if_exists": null, "selectors": {"answer": "$.output"}, "if_missing": "skip", "combinations": "product", "higher_is_better": true}	{"1.0 1.0"}	2027-01-02 05:30:59.487302+00	\N
d40ff1cb57e23ed0b74d3b70f6ef1003	length	current	t	1	1	{"agg": "mean", "name": "length", "version": "1", "function": "length_of", "if_exists": null, "selectors": {"answer": "@answer"}, "categories": ["short", "long"], "if_missing": "error", "combinations": "product", "higher_is_better": true}	{"1.0 1.0 {\\"agent\\":[\\"quiz\\"]}"}	2027-01-02 05:30:59.487302+00	{"agent": ["quiz"]}
\.


COPY scorestream.erasing (subject, urn, tenant_id, asked_at) FROM stdin;
\.


COPY scorestream.erasures (urn_hash, tenant_id, erased_at) FROM stdin;
6b18b3e769705df78fc3fbd374cc5ca9808e05fb1545ad2f8b419d26ad9293ef	extra	2027-01-02 05:31:04.563406+00
\.


COPY scorestream.group_baselines (tenant_id, group_id, pool, baselines, fallback) FROM stdin;
extra	rollouts	taskdefault	{"p-0f0b5db54f76a93e":2.0}	2
\.


COPY scorestream.judge_spending (day, process, feedback_definition_id, requests, input_tokens, output_tokens, dollars, held_usd, written_at) FROM stdin;
\.


COPY scorestream.late_feedback (tenant_id, window_seconds, records) FROM stdin;
\.


COPY scorestream.link_secret (secret) FROM stdin;
\\x27c0c768be204a87ad85d7adff101e61ef4dc062f154474aa040126a1d786410
\.


COPY scorestream.metric_cells (tenant_id, agent, variant, metric, era, traces, weight, total) FROM stdin;
acme	coder	b	coverage	632	1	112713328438168649728	1048131411803245477562030930725219336192
acme	coder	b	toxicity	632	1	112713328438168649728	77764687426955773192081003333667520512
acme	coder	b	verdict	632	1	112713328438168649728	-256076665920361388993754701098397990912
acme	critic	b	stars	632	2	112976178898736660480	-964552832075248270074967882784130990080
acme	planner	b	latency	632	1	20934664050532458496	77235278001852009479954978707905445888
acme	planner	default	coverage	632	1	113213991885818871808	2010270090412252715155806075195626618880
archive	coder	a	coverage	549	1	382046042071820320899072	1761876390618135382851094635988957777625088
archive	coder	a	toxicity	549	1	382046042071820320899072	1922080539042150289470087942855668615086080
archive	coder	a	verdict	587	1	21821699478148427546624	271939041794056482210613897465023906709504
archive	critic	b	latency	587	1	21704052745191372619776	-63554780514313448362143654344017582227456
archive	critic	b	toxicity	587	1	21704052745191372619776	400369106352838477823687185259268214358016
archive	default	default	coverage	555	1	14373935719121226175610880	255282348643349306551721943113197437824532480
archive	default	default	verdict	555	1	14373935719121226175610880	127343754517714866717475615483461342509137920
archive	planner	a	coverage	549	2	762026693596848288956416	1159044214121332559384288139398979254222848
archive	planner	a	toxicity	549	1	381249075922129100210176	-7032804131873777886761940575501604320444416
archive	planner	default	graded	549	1	379809339063061650079744	-1339532456285991309199835940811152902062080
archive	planner	default	stars	549	1	379809339063061650079744	-6982952775051027108036248948831828689551360
zoë	coder	default	coverage	632	1	85517315607827169280	1577516034888235176809723467651329556480
zoë	coder	default	latency	632	1	85517315607827169280	-1577516034888235176809723467651329556480
zoë	coder	default	verdict	632	1	85517315607827169280	627705564737609905652559047142554992640
acme	coder	b	graded	632	2	225391329873147756544	657323534156045893449379266454244818944
acme	critic	b	graded	632	2	226090790465328463872	63404400027658309651839439526099419136
acme	planner	b	graded	632	1	20934664050532458496	-366075116455224450472604402802619318272
acme	planner	default	graded	632	1	113213991885818871808	-215323565555270532091181998331066843136
archive	coder	a	graded	549	1	382046042071820320899072	-684292331891728483151731463359512100995072
archive	coder	a	graded	587	1	21821699478148427546624	-385615731120272944349143733922365746184192
archive	critic	a	graded	555	1	14421192116331596707004416	-118499197089545753963373315186487739264532480
archive	critic	b	graded	555	1	14433926333420605399891968	-109008917443460654607670438919545971957301248
archive	critic	b	graded	587	1	21704052745191372619776	-242465775118585867706931479935212211666944
archive	critic	default	graded	555	2	28785150997805604561485824	-21482555490466262744170976834184620609110016
archive	default	b	graded	587	1	21764820588302404943872	56666767370940238296377012144754581831680
archive	default	default	graded	555	1	14373935719121226175610880	-166416917508707308991208608478592455420149760
archive	planner	a	graded	549	2	762026693596848288956416	-1322820338168821094519787408573757413916672
zoë	coder	default	graded	632	2	170699233663270273024	346936105055353735314672638371423059968
zoë	default	b	graded	632	1	85336933594158612480	-184364427591042220508624585007499837440
extra	solver	default	graded	632	1	590295810358705651712	10889035741470030830827987437816582766592
extra	quiz	default	matches_expected	632	1	590295810358705651712	10889035741470030830827987437816582766592
extra	solver	default	correct	632	1	590295810358705651712	10889035741470030830827987437816582766592
extra	support	7	helpfulness	632	1	590295810358705651712	5444517870735015415413993718908291383296
\.


COPY scorestream.metric_scales (metric, tenant_id, feedback_source, low, high) FROM stdin;
coverage	acme	USER_RATING	0	0
coverage	archive	EVALUATOR	0	0
coverage	archive	EVALUATOR	0	1
coverage	archive	PATTERN_MATCH	0	10
coverage	archive	USER_RATING	0	0
coverage	zoë	EVALUATOR	0	10
graded	archive	EVALUATOR	0	0
latency	acme	PATTERN_MATCH	0	10
latency	archive	EVALUATOR	0	1
latency	zoë	USER_RATING	0	1
stars	acme	USER_RATING	0	0
stars	acme	USER_RATING	0	10
stars	archive	EVALUATOR	0	1
toxicity	acme	USER_RATING	0	1
toxicity	archive	EVALUATOR	0	1
toxicity	archive	USER_RATING	0	1
verdict	acme	USER_RATING	0	1
verdict	archive	USER_RATING	0	0
verdict	archive	USER_RATING	0	1
verdict	archive	USER_RATING	0	10
verdict	zoë	EVALUATOR	0	0
verdict	zoë	EVALUATOR	0	1
graded	acme	EVALUATOR	0	0
graded	zoë	EVALUATOR	0	0
graded	extra	EVALUATOR	0	0
matches_expected	extra	EVALUATOR	0	0
correct	extra	USER_RATING	0	1
helpfulness	extra	USER_RATING	0	1
\.


COPY scorestream.metric_trend_cells (tenant_id, agent, variant, metric, hour, traces, weight, total) FROM stdin;
acme	coder	b	coverage	485702	1	1	9299090234729611264
acme	coder	b	toxicity	485702	1	1	689933377928904704
acme	coder	b	verdict	485702	1	1	-2271928878942101504
acme	critic	b	stars	485702	2	1	-8537665563461840896
acme	planner	b	latency	485644	1	1	3689348814741910528
acme	planner	default	coverage	485702	1	1	17756374957961871360
archive	coder	a	coverage	422240	1	1	4611686018427387904
archive	coder	a	toxicity	422240	1	1	5031018064259440640
archive	coder	a	verdict	451324	1	1	12461863571458666496
archive	critic	b	latency	451324	1	1	-2928244842585645056
archive	critic	b	toxicity	451324	1	1	18446744073709551616
archive	default	default	coverage	426973	1	1	17760086981866397696
archive	default	default	verdict	426973	1	1	8859351885671312384
archive	planner	a	coverage	422239	1	1	17759997503437975552
archive	planner	a	coverage	422240	1	1	-14697911887637676032
archive	planner	a	toxicity	422240	1	1	-18446744073709551616
archive	planner	default	graded	422239	1	1	-3526854973051576320
archive	planner	default	stars	422239	1	1	-18385416199288381440
zoë	coder	default	coverage	485693	1	1	18446744073709551616
zoë	coder	default	latency	485693	1	1	-18446744073709551616
zoë	coder	default	verdict	485693	1	1	7340099022941708288
acme	coder	b	graded	485702	2	2	5835006133425641472
acme	critic	b	graded	485702	2	2	553956278489776128
acme	planner	b	graded	485644	1	1	-17486553190993938432
acme	planner	default	graded	485702	1	1	-1901916556148232192
archive	coder	a	graded	422240	1	1	-1791125300450277376
archive	coder	a	graded	451324	1	1	-17671205283823863808
archive	critic	a	graded	426973	1	1	-8217018130931681280
archive	critic	b	graded	426973	1	1	-7552270596743950336
archive	critic	b	graded	451324	1	1	-11171451616210489344
archive	critic	default	graded	426973	2	2	-1477216742639400960
archive	default	b	graded	451324	1	1	2603594508901949440
archive	default	default	graded	426973	1	1	-11577686220436324352
archive	planner	a	graded	422239	1	1	-1421821114790426624
archive	planner	a	graded	422240	1	1	-2049638230412173312
zoë	coder	default	graded	485692	1	1	10802147430550638592
zoë	coder	default	graded	485693	1	1	-6702870969726294016
zoë	default	b	graded	485693	1	1	-2160429486110128128
extra	solver	default	graded	485760	1	1	18446744073709551616
extra	quiz	default	matches_expected	485760	1	1	18446744073709551616
extra	solver	default	correct	485760	1	1	18446744073709551616
extra	support	7	helpfulness	485760	1	1	9223372036854775808
\.


COPY scorestream.migrations (version, applied_at) FROM stdin;
1	2027-01-02 05:30:59.284025+00
2	2027-01-02 05:30:59.284025+00
3	2027-01-02 05:30:59.284025+00
4	2027-01-02 05:30:59.284025+00
5	2027-01-02 05:30:59.284025+00
6	2027-01-02 05:30:59.284025+00
7	2027-01-02 05:30:59.284025+00
8	2027-01-02 05:30:59.284025+00
9	2027-01-02 05:30:59.284025+00
10	2027-01-02 05:30:59.284025+00
11	2027-01-02 05:30:59.284025+00
12	2027-01-02 05:30:59.284025+00
13	2027-01-02 05:30:59.284025+00
14	2027-01-02 05:30:59.284025+00
15	2027-01-02 05:30:59.284025+00
16	2027-01-02 05:30:59.284025+00
17	2027-01-02 05:30:59.284025+00
18	2027-01-02 05:30:59.284025+00
19	2027-01-02 05:30:59.284025+00
20	2027-01-02 05:30:59.284025+00
21	2027-01-02 05:30:59.284025+00
22	2027-01-02 05:30:59.284025+00
23	2027-01-02 05:30:59.284025+00
24	2027-01-02 05:30:59.284025+00
25	2027-01-02 05:30:59.284025+00
26	2027-01-02 05:30:59.284025+00
27	2027-01-02 05:30:59.284025+00
28	2027-01-02 05:30:59.284025+00
29	2027-01-02 05:30:59.284025+00
30	2027-01-02 05:30:59.284025+00
31	2027-01-02 05:30:59.284025+00
32	2027-01-02 05:30:59.284025+00
33	2027-01-02 05:30:59.284025+00
34	2027-01-02 05:30:59.284025+00
35	2027-01-02 05:30:59.284025+00
36	2027-01-02 05:30:59.284025+00
37	2027-01-02 05:30:59.284025+00
38	2027-01-02 05:30:59.284025+00
39	2027-01-02 05:30:59.284025+00
40	2027-01-02 05:30:59.284025+00
41	2027-01-02 05:30:59.284025+00
42	2027-01-02 05:30:59.284025+00
43	2027-01-02 05:30:59.284025+00
44	2027-01-02 05:30:59.284025+00
45	2027-01-02 05:30:59.284025+00
46	2027-01-02 05:30:59.284025+00
47	2027-01-02 05:30:59.284025+00
48	2027-01-02 05:30:59.284025+00
49	2027-01-02 05:30:59.284025+00
50	2027-01-02 05:30:59.284025+00
51	2027-01-02 05:30:59.284025+00
52	2027-01-02 05:30:59.284025+00
53	2027-01-02 05:30:59.284025+00
54	2027-01-02 05:30:59.284025+00
55	2027-01-02 05:30:59.284025+00
56	2027-01-02 05:30:59.284025+00
57	2027-01-02 05:30:59.284025+00
58	2027-01-02 05:30:59.284025+00
59	2027-01-02 05:30:59.284025+00
60	2027-01-02 05:30:59.284025+00
61	2027-01-02 05:30:59.284025+00
62	2027-01-02 05:30:59.284025+00
63	2027-01-02 05:30:59.284025+00
64	2027-01-02 05:30:59.284025+00
\.


COPY scorestream.offline_runs (tenant_id, run, last_at, listed) FROM stdin;
extra	unnamed	2027-01-02 05:31:02.685513+00	{"tenant_id":"extra","run":"unnamed","agents":["default"],"rollouts":1,"first_at":"2027-01-02T05:31:02.685513Z","last_at":"2027-01-02T05:31:02.685513Z","steps":1,"first_reward":0.875,"last_reward":0.875,"warnings":[]}
extra	run	2025-06-01 00:00:00+00	{"tenant_id":"extra","run":"run","agents":["policy"],"rollouts":4,"first_at":"2025-06-01T00:00:00Z","last_at":"2025-06-01T00:00:00Z","steps":2,"first_reward":-0.1875,"last_reward":0.125,"warnings":[]}
\.


COPY scorestream.offsets (topic, partition, next_offset, topic_id, moved_at) FROM stdin;
scorestream.spans	0	1	Q9wjKBtDRTmSxJEjoh01rw	2027-01-02 05:31:00.858005+00
scorestream.signals	0	84	AgdbgaBEShqncnaPyAhtgQ	2027-01-02 05:31:02.67667+00
scorestream.rewards	0	38	I5DBcIN6SJefQgO1TxyYiA	2027-01-02 05:31:02.948454+00
scorestream.outcomes	0	50	Fbrq6FJvS8SLYWpK04qbwA	2027-01-02 05:31:06.373396+00
scorestream.records	0	213	YRJJLfxpQeyYlVqu5uV2VQ	2027-01-02 05:31:06.386713+00
\.


COPY scorestream.outbox (id, topic, keys, payloads, created_at, size, bundle) FROM stdin;
\.


COPY scorestream.outcome_layers (trace_urn, tenant_id, is_assembled, version, arrived_at, body) FROM stdin;
0af7651916cd43dd8448eb211c80319c	extra	t	0000000000000000000000069aed1810	2027-01-02 05:31:01.32+00	{"agent":"support","backfill":false,"data":{"messages":[{"content":"Where is order 7?","role":"user"},{"content":"","role":"assistant","tool_calls":[{"function":{"arguments":{"n":7},"name":"find"},"type":"function"}]},{"content":"found","name":"find","role":"tool"},{"content":"In Oslo.","role":"assistant"}]},"duration_ms":80.0,"input":"Where is order 7?","input_tokens":30,"model":"small","model_calls":[{"duration_ms":10.0,"id":"0000000000000003","input_tokens":10,"model":"small","output_tokens":2,"start_ms":10.0},{"duration_ms":30.0,"id":"0000000000000005","input_tokens":20,"model":"small","output_tokens":3,"start_ms":40.0}],"output":"In Oslo.","output_tokens":5,"session_id":"s1","status":"unknown","step_count":1,"step_details":[{"args":{"n":7},"duration_ms":15.0,"error":null,"id":"0000000000000004","name":"find","result":"found","start_ms":20.0}],"steps":["find"],"task_type":"default","tenant_id":"extra","timestamp":"2026-01-01T00:00:00.090000Z","trace_urn":"0af7651916cd43dd8448eb211c80319c","usage_by_model":[{"count":2,"input_tokens":30,"model":"small","output_tokens":5}],"variant":"7"}
0af7651916cd43dd8448eb211c80319c	extra	f	0e2f6765341c0000e428836d585d4175	2027-01-02 05:31:00.855+00	{"agent":"default","backfill":false,"status":"success","task_type":"default","tenant_id":"extra","timestamp":"2025-06-01T00:00:00Z","trace_urn":"0af7651916cd43dd8448eb211c80319c","variant":"default"}
\.


COPY scorestream.outside_names (name, tenant_id, higher_is_better, first_seen_at) FROM stdin;
coverage	archive	t	2027-01-02 05:31:00.592078+00
coverage	zoë	t	2027-01-02 05:31:00.592078+00
evaluator	archive	t	2027-01-02 05:31:00.592078+00
latency	archive	t	2027-01-02 05:31:00.592078+00
stars	archive	t	2027-01-02 05:31:00.592078+00
toxicity	archive	t	2027-01-02 05:31:00.592078+00
verdict	zoë	t	2027-01-02 05:31:00.592078+00
\.


COPY scorestream.paths (tenant_id, id, kind, pool, task_type, steps, size, traces, step_total) FROM stdin;
acme	agentcoder	total	agentcoder	default	\N	0	1	3
acme	givenp-2b092f7bb5fdeef5	given	p-2b092f7bb5fdeef5	default	["answer"]	9	2	14
acme	givenp-62a105e9857ac7ea	given	p-62a105e9857ac7ea	default	["plan", "call", "call", "check", "answer"]	38	1	3
acme	givenp-7fb91bdce8894768	given	p-7fb91bdce8894768	default	["search", "read", "answer"]	25	1	9
acme	givenp-cd60662679aef8f3	given	p-cd60662679aef8f3	lookup	["search", "read", "answer"]	25	1	0
acme	p-9031bcfefd8f58ce	mined	agentcoder	default	["plan", "answer"]	16	1	3
archive	givenp-06fa492dba8b3d6d	given	p-06fa492dba8b3d6d	repair	["search", "read", "answer"]	25	1	6
archive	givenp-51f79b40d8daa956	given	p-51f79b40d8daa956	repair	["plan", "call", "call", "check", "answer"]	38	1	6
archive	givenp-62a105e9857ac7ea	given	p-62a105e9857ac7ea	default	["plan", "call", "call", "check", "answer"]	38	2	10
archive	givenp-7fb91bdce8894768	given	p-7fb91bdce8894768	default	["search", "read", "answer"]	25	2	8
archive	givenp-abb2e2159b1185dc	given	p-abb2e2159b1185dc	lookup	["plan", "call", "call", "check", "answer"]	38	1	9
archive	givenp-cd60662679aef8f3	given	p-cd60662679aef8f3	lookup	["search", "read", "answer"]	25	1	5
archive	givenpath of 3	given	path of 3	default	["search", "read", "answer"]	25	1	6
archive	givenpath of 5	given	path of 5	lookup	["plan", "call", "call", "check", "answer"]	38	1	9
archive	p-f2fdc59833044839	mined	tasklookup	lookup	["read", "check", "plan", "search", "call", "plan", "call", "search"]	61	1	9
archive	tasklookup	total	tasklookup	lookup	\N	0	1	9
zoë	givenp-06fa492dba8b3d6d	given	p-06fa492dba8b3d6d	repair	["search", "read", "answer"]	25	1	3
zoë	givenp-bcd977fff22f7a17	given	p-bcd977fff22f7a17	repair	["answer"]	9	1	8
zoë	givenpath of 3	given	path of 3	lookup	["search", "read", "answer"]	25	1	8
zoë	p-8451527017a528e2	carried	patternpath of 3	lookup	["search", "answer", "search", "answer", "check", "plan", "answer", "plan"]	67	1	8
zoë	p-925778aac33fbcbc	mined	tasklookup	lookup	["search", "answer", "search", "answer", "check", "plan", "answer", "plan"]	67	1	8
zoë	patternpath of 3	total	patternpath of 3	lookup	\N	0	1	8
zoë	tasklookup	total	tasklookup	lookup	\N	0	1	8
extra	p-0f0b5db54f76a93e	mined	taskdefault	default	["find", "refund"]	16	5	10
extra	p-bd0af5fa0c798108	mined	taskdefault	default	["find", "ask", "refund"]	22	1	4
extra	taskdefault	total	taskdefault	default	\N	0	6	14
extra	agentsupport	total	agentsupport	default	\N	0	1	1
extra	p-bcd94eacf2a22cdd	mined	agentsupport	default	["find"]	7	1	1
\.


COPY scorestream.pending_rewards (tenant_id, trace_urn, due_at) FROM stdin;
extra	unfinished	2027-01-02 05:31:07.53+00
\.


COPY scorestream.placed_signals (id, tenant_id, fields, versions, session_id, "timestamp", metric, actor_urn, value, reason, trace_urn, counted_as, placed_at, record_version) FROM stdin;
05613b91ebe8da23de2e9ed9a40b357d	extra	{"tenant_id":"extra","feedback_source":"USER_RATING","value":true,"confidence":1.0,"retracted":false,"timestamp":"2025-06-01T00:02:00Z","actor_urn":"early","session_id":"silent","arrived_at":"2027-01-02T05:31:00.857000Z"}	{"*":"0e2f6765a68ce00012fbee2656b37089"}	silent	2025-06-01 00:02:00+00	\N	early	true	\N	\N	\N	2027-01-02 05:31:00.867679+00	0e3240e8f040a5f00000000000000000
657c203e071f5a8b0302de555a310c8f	extra	{"tenant_id":"extra","feedback_source":"USER_RATING","value":true,"confidence":1.0,"retracted":false,"timestamp":"2025-06-01T00:02:00Z","actor_urn":"guest","session_id":"chat","arrived_at":"2027-01-02T05:31:00.857000Z"}	{"*":"0e2f6765a68ce00010b4249b43f17ac9"}	chat	2025-06-01 00:02:00+00	\N	guest	true	\N	turn-1	USER_RATING	2027-01-02 05:31:00.879437+00	0e3240e8f04384d00000000000000000
a43367c4205ece8314434c7125e34db5	extra	{"id":"helpfulness","trace_urn":"0af7651916cd43dd8448eb211c80319c","metric":"helpfulness","value":4,"timestamp":"2027-01-02T05:31:02.670537Z","arrived_at":"2027-01-02T05:31:02.673000Z"}	{"*":"0e3240e8f1f8cc9058290a8d4db91723"}	\N	2027-01-02 05:31:02.670537+00	helpfulness	\N	4	\N	0af7651916cd43dd8448eb211c80319c	USER_RATING	2027-01-02 05:31:02.677666+00	0e3240e8f1fa8a200000000000000000
c6e2600689b42f6a83fd242add911b4f	extra	{"id":"undeclared","trace_urn":"0af7651916cd43dd8448eb211c80319c","metric":"undeclared","value":4,"timestamp":"2027-01-02T05:31:02.672484Z","arrived_at":"2027-01-02T05:31:02.673000Z"}	{"*":"0e3240e8f1f94640467612868b6f676c"}	\N	2027-01-02 05:31:02.672484+00	undeclared	\N	4	undeclared	0af7651916cd43dd8448eb211c80319c	\N	2027-01-02 05:31:02.677666+00	0e3240e8f1fa8a200000000000000000
\.


COPY scorestream.queue_floors (queue, floor) FROM stdin;
\.


COPY scorestream.records (tenant_id, trace_urn, kind, id, "timestamp", score, confidence, version, feedback_type, feedback_source, metric, actor_urn, origin_urn, signal_id, comment, details) FROM stdin;
archive	urn:test:trace:archive:29-3	other_trace	b4704ec24281410e125921222c00f6d0	2018-03-03 07:54:39.303+00	1	1	0e2267c66cfcd580b3ee21a3587c703b	IMPLICIT	DOWNSTREAM_USE	\N	\N	run 29-2	\N	\N	\N
archive	urn:test:trace:archive:29-0	other_trace	b4704ec24281410e125921222c00f6d0	2018-03-03 07:54:39.303+00	1	1	0e2267c66cfcd580b3ee21a3587c703b	IMPLICIT	DOWNSTREAM_USE	\N	\N	run 29-2	\N	\N	\N
archive	urn:test:trace:archive:49-1	other_trace	2b37a50c99c8d864829f0bf34e650482	2021-06-27 04:59:46.886+00	1	1	0e285b73d14b9700eaca796efebbf652	IMPLICIT	DOWNSTREAM_USE	\N	\N	urn:test:trace:archive:49-2	\N	\N	\N
archive	run 49-0	other_trace	2b37a50c99c8d864829f0bf34e650482	2021-06-27 04:59:46.886+00	1	1	0e285b73d14b9700eaca796efebbf652	IMPLICIT	DOWNSTREAM_USE	\N	\N	urn:test:trace:archive:49-2	\N	\N	\N
archive	urn:test:trace:archive:69-0	other_trace	4bb39952768a69d67968d4ccdd966afa	2018-09-16 13:43:11.209+00	-0.3	1	0e235fc3bff0a280b70ebe2eb589a63c	IMPLICIT	USER_RETRY	\N	\N	run 69-4	\N	\N	\N
archive	urn:test:trace:archive:29-3	other_trace	6ec06591cb1d9ee8d3f46ff66924d3e3	2018-03-03 08:06:51.209+00	1	1	0e2267c926fcd2809f3278cdabf4954a	IMPLICIT	DOWNSTREAM_USE	\N	\N	urn:test:trace:archive:29-1	\N	\N	\N
archive	run 29-2	other_trace	6ec06591cb1d9ee8d3f46ff66924d3e3	2018-03-03 08:06:51.209+00	1	1	0e2267c926fcd2809f3278cdabf4954a	IMPLICIT	DOWNSTREAM_USE	\N	\N	urn:test:trace:archive:29-1	\N	\N	\N
archive	urn:test:trace:archive:69-2	other_trace	9f4305379fdd4a11134eba53becccd56	2018-09-16 13:51:50.357+00	1	1	0e235fc5af09c080f958959a7083ec09	IMPLICIT	DOWNSTREAM_USE	\N	\N	urn:test:trace:archive:69-0	\N	\N	\N
archive	run 69-4	other_trace	9f4305379fdd4a11134eba53becccd56	2018-09-16 13:51:50.357+00	1	1	0e235fc5af09c080f958959a7083ec09	IMPLICIT	DOWNSTREAM_USE	\N	\N	urn:test:trace:archive:69-0	\N	\N	\N
acme	urn:test:trace:acme:0-4	other_trace	ae52ead2341e7534913a7b763e415a7c	2025-05-29 14:39:30.336+00	1	1	0e2f64643170d00022c846e07a8b2af3	IMPLICIT	DOWNSTREAM_USE	\N	\N	run 0-2	\N	\N	\N
acme	run 0-3	other_trace	ae52ead2341e7534913a7b763e415a7c	2025-05-29 14:39:30.336+00	1	1	0e2f64643170d00022c846e07a8b2af3	IMPLICIT	DOWNSTREAM_USE	\N	\N	run 0-2	\N	\N	\N
archive	urn:test:trace:archive:29-1	other_trace	359f46368eb5733ed52fea94f198ae4a	2018-03-03 08:02:30.914+00	-0.3	1	0e2267c82ec03d009a558576e7c29464	IMPLICIT	USER_RETRY	\N	\N	urn:test:trace:archive:29-0	\N	\N	\N
zoë	urn:test:trace:zoë:19-2	vote	766541f9ffdd80986926da7a49cb11d2	2025-05-29 22:38:26.438+00	-1	0.1	0e2f64cf3e52b70023f405bffaf17e12	EXPLICIT	USER_RATING	latency	urn:test:user:1	\N	\N	\N	{"value":"up"}
acme	run 0-1	vote	c26062ea758d98ee19054696fc0207ec	2025-05-30 06:31:36.642+00	0.03740136336103905	0.4795898623875432	0e2f65390154dd00beee3eb3eae16e26	EXPLICIT	USER_RATING	toxicity	urn:test:user:1	\N	vote 12	\N	{"value":0.4812993183194805}
acme	run 0-3	signal	signal 0-0	2025-05-29 19:36:39.6+00	-0.6	0	0e2f64a69cc078003626075e2e264420	EXPLICIT	USER_RATING	stars	\N	\N	\N	\N	{"value":2,"scale":[0.0,10.0]}
acme	urn:test:trace:acme:0-0	signal	signal 0-0	2025-05-29 15:10:27.372+00	-0.5	0.05324662431361116	0e2f646b1c72be00999b19cd0aad6000	EXPLICIT	USER_CORRECTION	\N	\N	\N	\N	\N	\N
zoë	run 19-0	signal	signal 19-1	2025-05-29 12:20:36.927+00	0	1	0e2f6445261521806946a8a41f2fc640	AUTOMATED	PATTERN_MATCH	\N	\N	\N	\N	\N	{"value":"down"}
zoë	urn:test:trace:zoë:19-2	signal	signal 19-1	2025-05-29 22:42:22.275+00	0.9534365728139254	1	0e2f64d01f3c1b804164317885efa0af	AUTOMATED	EVALUATOR	verdict	\N	\N	\N	\N	\N
acme	run 0-1	vote	b0b394d89352e23a0e7c2b270a3a522e	2025-05-30 12:47:00.34+00	0.5041046917316292	1	0e2f658ce99a9200428754ed54811069	EXPLICIT	USER_RATING	coverage	urn:test:user:1	\N	\N	\N	\N
archive	urn:test:trace:archive:29-0	signal	a3c20d8cf86710e7e121dcb6a901ebdd	2018-03-04 05:44:21.792+00	-1	0.5	0e2268eb2b16d000a3c20d8cf86710e7	EXPLICIT	USER_RATING	toxicity	\N	\N	\N	\N	{"value":true}
archive	urn:test:trace:archive:69-0	vote	ba8a395378c6a7cf8a9bcaee5488db92	2018-09-16 17:41:28.293+00	-0.4	0.5	0e235ff902b3a880d6351f745cdd2468	EXPLICIT	USER_RATING	\N	urn:test:user:0	\N	\N	\N	{"value":3,"scale":[0.0,10.0]}
archive	urn:test:trace:archive:49-2	signal	signal 49-0	2021-06-28 02:55:16.715+00	\N	1	0e285c99daa55f81bd3875aa5157c9cb	EXPLICIT	USER_RATING	toxicity	\N	\N	\N	\N	\N
acme	urn:test:trace:acme:64-0	vote	cc43293473284ec7c69998b77e04c8da	2025-05-29 02:34:13.12+00	\N	1	0e2f63c21430800122cb859bb18bf9cd	EXPLICIT	USER_RATING	\N	urn:test:user:1	\N	vote 66	\N	\N
archive	urn:test:trace:archive:29-3	signal	signal 29-0	2018-03-03 19:58:58.753+00	0.9627713938282294	1	0e22686853261e80b420623876f2f883	AUTOMATED	EVALUATOR	coverage	\N	\N	\N	\N	\N
acme	run 0-1	signal	d3826da9839db201373bbb02c47025ff	2025-05-30 12:07:05.916+00	-0.3541183060551974	0	0e2f6583fe1a6600d3826da9839db201	EXPLICIT	USER_CORRECTION	\N	\N	\N	\N	\N	\N
archive	urn:test:trace:archive:29-1	vote	b57db88bb8fe447aee7ee4c7f6270cfa	2018-03-04 00:21:23.314+00	0.27273203575419513	1	0e2268a2fa5515006d47c6abb8b70a01	EXPLICIT	USER_RATING	toxicity	urn:test:user:2	\N	\N	\N	{"value":0.36363398212290243}
archive	urn:test:trace:archive:29-3	signal	signal 29-1	2018-03-04 01:46:57.896+00	1	0.8769788668656562	0e2268b61b0d2400a27bdbae61ec8f58	AUTOMATED	OUTCOME_SUCCESS	\N	\N	\N	\N	\N	\N
archive	urn:test:trace:archive:49-2	vote	0e7bd9b6f49cd94d07bc237960af934b	2021-06-27 20:49:19.722+00	1	1	0e285c480ed36100dfb9f5315c99514b	EXPLICIT	USER_RATING	\N	urn:test:user:2	\N	\N	\N	{"value":"up"}
archive	urn:test:trace:archive:69-2	signal	signal 69-0	2013-09-18 00:17:10.777+00	\N	1	0e1a69c5af168a8153a4de98881acbe1	EXPLICIT	USER_CORRECTION	\N	urn:test:user:2	\N	\N	\N	\N
archive	urn:test:trace:archive:29-3	vote	0e7bd9b6f49cd94d07bc237960af934b	2018-03-03 23:37:35.15+00	-1	1	0e2268992feb7b00411918402f276df7	EXPLICIT	USER_RATING	\N	urn:test:user:2	\N	vote 46	\N	{"value":0,"scale":[0.0,10.0]}
acme	urn:test:trace:acme:64-0	vote	ba8a395378c6a7cf8a9bcaee5488db92	2025-05-29 04:32:32.18+00	0.9270034460116967	0.5	0e2f63dc86617200d43b0f8e5bb4ef77	EXPLICIT	USER_RATING	\N	urn:test:user:0	\N	vote 65	\N	{"value":0.9635017230058484,"scale":[0.0,1.0]}
zoë	run 19-0	signal	signal 19-0	2025-05-29 17:12:39.753+00	-0.002015018182894457	0	0e2f64866d26d28003247e564ff0210a	EXPLICIT	USER_CORRECTION	\N	\N	\N	\N	Très bien	{"metadata":{"page":3}}
archive	run 49-0	signal	2a4c2962f355d49ccf3650ba5866205f	2019-06-28 19:10:48.197+00	-0.6553880782783136	0.1	0e24c66086abf8802a4c2962f355d49c	AUTOMATED	OUTCOME_FAILURE	\N	\N	\N	\N	\N	\N
archive	run 29-2	signal	signal 29-0	2018-03-03 10:21:00.808+00	-0.9966754092659325	0.09192459533447195	0e2267e723aef4003a042fec5da2d58d	AUTOMATED	EVALUATOR	stars	urn:test:user:1	\N	\N	\N	{"value":1.006649181468135}
archive	run 49-0	signal	signal 49-0	2021-06-27 15:48:04.581+00	-1	1	0e285c04b907288055f32df6ee73b3af	AUTOMATED	EVALUATOR	\N	\N	\N	\N	\N	{"value":"down"}
acme	urn:test:trace:acme:0-4	signal	signal 0-0	2025-05-29 18:14:34.508+00	0.9625750152444734	1	0e2f649443d16e00d4430e24f999f82b	EXPLICIT	USER_RATING	coverage	\N	\N	\N	\N	\N
archive	urn:test:trace:archive:29-1	signal	signal 29-1	2018-03-04 07:45:55.609+00	0.25	1	0e2269065703da802bad258d8ffef559	AUTOMATED	PATTERN_MATCH	coverage	urn:test:user:2	\N	\N	Très bien	{"metadata":{"page":3},"value":5,"scale":[0.0,10.0]}
archive	urn:test:trace:archive:29-0	signal	signal 29-2	2018-03-04 07:19:38.699+00	\N	1	0e22690077280f81b461c3051fcccd4c	AUTOMATED	EVALUATOR	\N	\N	\N	\N	\N	\N
archive	urn:test:trace:archive:29-1	signal	signal 29-0	2018-03-04 00:09:08.488+00	\N	1	0e2268a03d8c34011595cd031f7bc3f8	IMPLICIT	DOWNSTREAM_USE	\N	urn:test:user:2	\N	\N	\N	\N
acme	urn:test:trace:acme:61-0	signal	signal 61-0	2025-05-27 19:11:46.274+00	0.2	0.7196116253499323	0e2f621d51aeed009332184cbf90dc71	AUTOMATED	PATTERN_MATCH	latency	\N	\N	\N	\N	{"value":6,"scale":[0.0,10.0]}
archive	run 49-0	signal	signal 49-3	2021-06-27 11:38:06.097+00	\N	1	0e285bccd95be6817f9f545ee0b47e32	EXPLICIT	USER_CORRECTION	\N	\N	\N	\N	\N	\N
archive	run 69-4	signal	signal 69-2	2018-09-16 16:31:56.823+00	0.33295498810036683	1	0e235fe9787a5d80cb840d43a82e6072	EXPLICIT	USER_RATING	verdict	\N	\N	\N	\N	\N
archive	urn:test:trace:archive:49-2	signal	signal 49-1	2021-06-27 21:45:06.913+00	0.6755589778696727	1	0e285c5486f4ae8010ab246b2812e306	EXPLICIT	USER_RATING	verdict	\N	\N	\N	\N	{"value":0.8377794889348363}
archive	run 69-3	signal	signal 69-1	2018-09-17 07:11:21.386+00	0	1	0e2360ae08afc1005ed78a2a45d1d336	AUTOMATED	EVALUATOR	\N	\N	\N	\N	\N	{"value":5,"scale":[0.0,10.0]}
zoë	urn:test:trace:zoë:19-2	signal	signal 19-3	2025-05-29 16:13:20.201+00	-0.2720292981205643	1	0e2f64792a7f92803661699e60d983e1	AUTOMATED	EVALUATOR	verdict	\N	\N	\N	\N	{"value":0.36398535093971784}
archive	run 69-3	signal	signal 69-0	2018-09-17 07:14:05.465+00	-0.08074131063229162	0.9	0e2360aea52a1a80f30762f8c5f0ba44	AUTOMATED	EVALUATOR	\N	\N	\N	\N	\N	{"value":0.4596293446838542,"scale":[0.0,1.0]}
archive	run 49-0	vote	0a67d010945976f1ca912e85e02d5a93	2021-06-27 18:39:54.422+00	\N	1	0e285c2b21422f013765470d1493cdd9	EXPLICIT	USER_RATING	verdict	urn:test:user:1	\N	vote 51	\N	\N
archive	run 69-4	vote	f3f2aa129004742c337730655c72ab59	2018-09-17 08:35:28.797+00	0.9627762444635537	1	0e2360c0d645d480d003bba28ec10451	EXPLICIT	USER_RATING	coverage	urn:test:user:2	\N	vote 80	\N	\N
archive	urn:test:trace:archive:29-0	signal	signal 29-3	2018-03-03 18:59:47.404+00	-0.7967753999788645	0.1	0e22685b18518e00387904440f4d119e	AUTOMATED	EVALUATOR	coverage	\N	\N	\N	\N	{"value":0.10161230001056776}
acme	urn:test:trace:acme:0-0	signal	signal 0-1	2025-05-29 16:59:48.566+00	-0.4628277775930003	1	0e2f64838db0bf006bf01eba20e0b57d	EXPLICIT	USER_RATING	stars	\N	\N	\N	Très bien	{"metadata":{"page":3}}
zoë	urn:test:trace:zoë:19-2	signal	signal 19-2	2017-05-31 19:06:54.127+00	1	0.8674726962267233	0e210d59ec0df9804e132cb549402b5c	AUTOMATED	EVALUATOR	coverage	\N	\N	\N	\N	{"value":10,"scale":[0.0,10.0]}
acme	run 0-1	vote	818ee049c7c5ad0638f2a6740a53574e	2025-05-30 07:11:10.439+00	-0.12316151131407915	0.5	0e2f6541d92925803fea0b7c2c6dc594	EXPLICIT	USER_RATING	verdict	urn:test:user:0	\N	\N	\N	{"value":0.4384192443429604}
acme	run 0-1	signal	signal 0-1	2025-05-30 00:39:16.918+00	\N	1	0e2f64ea40eb6f0130c17f89f9be2125	AUTOMATED	EVALUATOR	stars	urn:test:user:2	\N	\N	\N	\N
archive	run 49-0	signal	signal 49-5	2021-06-27 16:04:22.699+00	1	1	0e285c085dd57f80c6093dc26d174d49	AUTOMATED	EVALUATOR	toxicity	\N	\N	\N	\N	{"value":"down"}
archive	urn:test:trace:archive:29-0	signal	signal 29-0	2018-03-04 00:00:30.346+00	\N	1	0e22689e4f68b101cfea1c7353b890e0	AUTOMATED	EVALUATOR	\N	\N	\N	\N	\N	\N
archive	run 69-4	vote	49fcf4f38575ef0765f58cbbb68e3b1e	2018-09-16 23:42:34.03+00	0.6000000000000001	1	0e236049b8c23b00812660e35f8ec29d	EXPLICIT	USER_RATING	verdict	urn:test:user:2	\N	vote 79	\N	{"value":8,"scale":[0.0,10.0]}
archive	run 49-0	signal	signal 49-2	2021-06-27 07:30:47.895+00	-0.15874047099504152	1	0e285b95928bfd80090f4fd1f761bc28	AUTOMATED	EVALUATOR	latency	urn:test:user:0	\N	\N	\N	{"value":1158.7404709950415}
acme	urn:test:trace:acme:0-0	signal	signal 0-2	2025-05-29 20:33:08.709+00	\N	1	0e2f64b33cdba881b1a4cc3f5bc84762	EXPLICIT	USER_CORRECTION	\N	\N	\N	\N	\N	\N
archive	run 29-2	evaluation	graded	2018-03-03 07:54:39.303+00	-0.1911911911911912	1	0e3240e8f008bf800000000000000000	AUTOMATED	EVALUATOR	graded	\N	\N	\N	\N	{"metadata":{"feedback_result_id":"ecc6a9e54a9f82b1c7ccf03020290276"}}
acme	run 0-1	evaluation	graded	2025-05-29 14:40:09.41+00	-0.23523523523523526	1	0e3240e8f00d15d00000000000000000	AUTOMATED	EVALUATOR	graded	\N	\N	\N	\N	{"metadata":{"feedback_result_id":"225f77708350b21ec5792889ad90014d"}}
acme	run 0-2	evaluation	graded	2025-05-29 14:39:30.336+00	0.5515515515515514	1	0e3240e8f00d15d00000000000000000	AUTOMATED	EVALUATOR	graded	\N	\N	\N	\N	{"metadata":{"feedback_result_id":"2129183338979b72037f22a7b022ccb0"}}
acme	run 0-3	evaluation	graded	2025-05-29 14:47:32.398+00	0.3213213213213213	1	0e3240e8f00d15d00000000000000000	AUTOMATED	EVALUATOR	graded	\N	\N	\N	\N	{"metadata":{"feedback_result_id":"74308ca5deaa29de5a803302d311a4a7"}}
acme	urn:test:trace:acme:0-0	evaluation	graded	2025-05-29 14:44:59.756+00	-0.2912912912912913	1	0e3240e8f00d15d00000000000000000	AUTOMATED	EVALUATOR	graded	\N	\N	\N	\N	{"metadata":{"feedback_result_id":"bfac2007a5fcb24078b7850c6a0d589f"}}
acme	urn:test:trace:acme:0-4	evaluation	graded	2025-05-29 14:49:21.864+00	-0.10310310310310311	1	0e3240e8f00d15d00000000000000000	AUTOMATED	EVALUATOR	graded	\N	\N	\N	\N	{"metadata":{"feedback_result_id":"e2316588bfad39eb403629d28e36f944"}}
acme	urn:test:trace:acme:61-0	evaluation	graded	2025-05-27 04:22:50.382+00	-0.9479479479479479	1	0e3240e8f00d15d00000000000000000	AUTOMATED	EVALUATOR	graded	\N	\N	\N	\N	{"metadata":{"feedback_result_id":"744f2678ca3268aae91e27b59ef0df36"}}
archive	run 49-0	evaluation	graded	2021-06-27 04:48:33.052+00	-0.6056056056056056	1	0e3240e8f00d15d00000000000000000	AUTOMATED	EVALUATOR	graded	\N	\N	\N	\N	{"metadata":{"feedback_result_id":"48efadccb9d74c940257c214ba4ab33b"}}
archive	run 69-1	evaluation	graded	2018-09-16 13:40:03.476+00	0.1091091091091092	1	0e3240e8f00d15d00000000000000000	AUTOMATED	EVALUATOR	graded	\N	\N	\N	\N	{"metadata":{"feedback_result_id":"9a3ade13b7fbee67de3bbfd240084e34"}}
archive	run 69-3	evaluation	graded	2018-09-16 13:51:41.04+00	-0.18918918918918914	1	0e3240e8f00d15d00000000000000000	AUTOMATED	EVALUATOR	graded	\N	\N	\N	\N	{"metadata":{"feedback_result_id":"83e4414b2f9b7d01e2b8f86ba7c9fd46"}}
archive	run 69-4	evaluation	graded	2018-09-16 13:43:11.209+00	-0.6276276276276276	1	0e3240e8f00d15d00000000000000000	AUTOMATED	EVALUATOR	graded	\N	\N	\N	\N	{"metadata":{"feedback_result_id":"eaac1209abb5af5cffc02b7b75e77bb3"}}
archive	urn:test:trace:archive:29-0	evaluation	graded	2018-03-03 08:02:30.914+00	-0.11111111111111116	1	0e3240e8f00d15d00000000000000000	AUTOMATED	EVALUATOR	graded	\N	\N	\N	\N	{"metadata":{"feedback_result_id":"d4edc1e94f9502623ca6a5a0b6cef405"}}
archive	urn:test:trace:archive:29-1	evaluation	graded	2018-03-03 08:06:51.209+00	-0.09709709709709713	1	0e3240e8f00d15d00000000000000000	AUTOMATED	EVALUATOR	graded	\N	\N	\N	\N	{"metadata":{"feedback_result_id":"cade541af9b87a4a4fd989ecbcb883af"}}
archive	urn:test:trace:archive:29-3	evaluation	graded	2018-03-03 07:59:56.676+00	-0.07707707707707712	1	0e3240e8f00d15d00000000000000000	AUTOMATED	EVALUATOR	graded	\N	\N	\N	\N	{"metadata":{"feedback_result_id":"86daed73185bcfff90750488a78340c3"}}
archive	urn:test:trace:archive:49-1	evaluation	graded	2021-06-27 04:54:21.561+00	0.14114114114114118	1	0e3240e8f00d15d00000000000000000	AUTOMATED	EVALUATOR	graded	\N	\N	\N	\N	{"metadata":{"feedback_result_id":"a8de0e0fc489ca11ae4f37c2e30bbc66"}}
archive	urn:test:trace:archive:49-2	evaluation	graded	2021-06-27 04:59:46.886+00	-0.9579579579579579	1	0e3240e8f00d15d00000000000000000	AUTOMATED	EVALUATOR	graded	\N	\N	\N	\N	{"metadata":{"feedback_result_id":"63553b03959c261c2b94fac49698ba98"}}
archive	urn:test:trace:archive:69-0	evaluation	graded	2018-09-16 13:51:50.357+00	-0.4094094094094094	1	0e3240e8f00d15d00000000000000000	AUTOMATED	EVALUATOR	graded	\N	\N	\N	\N	{"metadata":{"feedback_result_id":"d7710aa707fe5cad35cfdee76e063c6d"}}
archive	urn:test:trace:archive:69-2	evaluation	graded	2018-09-16 13:50:00.338+00	-0.4454454454454454	1	0e3240e8f00d15d00000000000000000	AUTOMATED	EVALUATOR	graded	\N	\N	\N	\N	{"metadata":{"feedback_result_id":"9f8e8ab292b8528f79be443d4ec10c57"}}
zoë	run 19-0	evaluation	graded	2025-05-29 05:02:07.072+00	-0.11711711711711714	1	0e3240e8f00d15d00000000000000000	AUTOMATED	EVALUATOR	graded	\N	\N	\N	\N	{"metadata":{"feedback_result_id":"799b8a62374cc0c4295d46999f9f2924"}}
zoë	urn:test:trace:zoë:19-1	evaluation	graded	2025-05-29 04:58:20.44+00	0.5855855855855856	1	0e3240e8f00d15d00000000000000000	AUTOMATED	EVALUATOR	graded	\N	\N	\N	\N	{"metadata":{"feedback_result_id":"06c17cc104c7568874b96ff291ab94b7"}}
zoë	urn:test:trace:zoë:19-2	evaluation	graded	2025-05-29 05:06:30.272+00	-0.3633633633633634	1	0e3240e8f00d15d00000000000000000	AUTOMATED	EVALUATOR	graded	\N	\N	\N	\N	{"metadata":{"feedback_result_id":"736e36e34e7c28ee8e00ca7d686196b7"}}
extra	path-0	evaluation	graded	2027-01-02 05:31:00.732753+00	\N	1	0e3240e8f01fb5100000000000000000	AUTOMATED	EVALUATOR	graded	\N	\N	\N	\N	\N
extra	path-1	evaluation	graded	2027-01-02 05:31:00.749016+00	\N	1	0e3240e8f023ad800000000000000000	AUTOMATED	EVALUATOR	graded	\N	\N	\N	\N	\N
extra	path-2	evaluation	graded	2027-01-02 05:31:00.749016+00	\N	1	0e3240e8f023ad800000000000000000	AUTOMATED	EVALUATOR	graded	\N	\N	\N	\N	\N
extra	path-3	evaluation	graded	2027-01-02 05:31:00.749016+00	\N	1	0e3240e8f023ad800000000000000000	AUTOMATED	EVALUATOR	graded	\N	\N	\N	\N	\N
extra	path-4	evaluation	graded	2027-01-02 05:31:00.749016+00	\N	1	0e3240e8f023ad800000000000000000	AUTOMATED	EVALUATOR	graded	\N	\N	\N	\N	\N
extra	mined	evaluation	graded	2027-01-02 05:31:00.802301+00	\N	1	0e3240e8f030afd00000000000000000	AUTOMATED	EVALUATOR	graded	\N	\N	\N	\N	\N
extra	crashed	vote	0ba68f035ed735769eb977de144e303a	2025-06-01 00:00:00+00	\N	1	0e2f6765341c0000ac63a2d8a2f8c6ba	EXPLICIT	USER_RATING	kind	sorter	\N	\N	\N	{"value":"loop"}
extra	proof	evaluation	graded	2025-06-01 00:00:00+00	1	1	0e3240e8f04810c00000000000000000	AUTOMATED	EVALUATOR	graded	\N	\N	\N	\N	{"metadata":{"feedback_result_id":"8cc03176ff83db179c506d8817ff7e3d"}}
extra	turn-1	placed	657c203e071f5a8b0302de555a310c8f	2025-06-01 00:02:00+00	1	1	0e3240e8f04384d00000000000000000	EXPLICIT	USER_RATING	\N	guest	\N	\N	\N	{"value":true,"session_id":"chat"}
extra	crashed	evaluation	graded	2027-01-02 05:31:00.963163+00	\N	1	0e3240e8f057f5b00000000000000000	AUTOMATED	EVALUATOR	graded	\N	\N	\N	\N	\N
extra	turn-1	evaluation	graded	2027-01-02 05:31:00.963163+00	\N	1	0e3240e8f057f5b00000000000000000	AUTOMATED	EVALUATOR	graded	\N	\N	\N	\N	\N
extra	asked	evaluation	matches_expected	2025-06-01 00:00:00+00	1	1	0e3240e8f059aaa00000000000000000	AUTOMATED	EVALUATOR	matches_expected	\N	\N	\N	\N	{"metadata":{"feedback_result_id":"4f54dc1ead4dc4fb702043c35d567e93"}}
extra	rollout-0	evaluation	graded	2025-06-01 00:00:00+00	1	1	0e3240e8f059aaa00000000000000000	AUTOMATED	EVALUATOR	graded	\N	\N	\N	\N	{"metadata":{"feedback_result_id":"29be42cd36593a50a2f15643c12711d9"}}
extra	rollout-1	evaluation	graded	2025-06-01 00:00:00+00	-1	1	0e3240e8f059aaa00000000000000000	AUTOMATED	EVALUATOR	graded	\N	\N	\N	\N	{"metadata":{"feedback_result_id":"9689b25acc21fcd2d1c688424676c77b"}}
extra	rollout-2	evaluation	graded	2025-06-01 00:00:00+00	1	1	0e3240e8f059aaa00000000000000000	AUTOMATED	EVALUATOR	graded	\N	\N	\N	\N	{"metadata":{"feedback_result_id":"3224014164d56d8de4502b87fbd542db"}}
extra	rollout-3	evaluation	graded	2025-06-01 00:00:00+00	1	1	0e3240e8f059aaa00000000000000000	AUTOMATED	EVALUATOR	graded	\N	\N	\N	\N	{"metadata":{"feedback_result_id":"1f3eb0c03669f3e062795531c940a569"}}
extra	asked	evaluation	graded	2027-01-02 05:31:00.970154+00	\N	1	0e3240e8f059aaa00000000000000000	AUTOMATED	EVALUATOR	graded	\N	\N	\N	\N	\N
extra	0af7651916cd43dd8448eb211c80319c	evaluation	graded	2027-01-02 05:31:01.347349+00	\N	1	0e3240e8f0b5c1500000000000000000	AUTOMATED	EVALUATOR	graded	\N	\N	\N	\N	\N
extra	proof	vote	5b2f155f52f14fad5cd26c224f58b5a3	2027-01-02 05:31:02.628561+00	1	1	0e3240e8f1ee8d1015aec091b7e9047c	EXPLICIT	USER_RATING	correct	reviewer	\N	\N	\N	{"metadata":{"review_queue":"random"},"value":true}
extra	0af7651916cd43dd8448eb211c80319c	placed	a43367c4205ece8314434c7125e34db5	2027-01-02 05:31:02.670537+00	0.5	1	0e3240e8f1fa8a200000000000000000	EXPLICIT	USER_RATING	helpfulness	\N	\N	helpfulness	\N	{"value":4}
extra	by-http	evaluation	graded	2027-01-02 05:31:02.685513+00	1	1	0e3240e8f203ed200000000000000000	AUTOMATED	EVALUATOR	graded	\N	\N	\N	\N	{"metadata":{"feedback_result_id":"d2219e2402f7c7eb3e3eee3bbe79fc1e"}}
\.


COPY scorestream.replayed_dead_letters (topic, partition, "offset", arrived_at) FROM stdin;
\.


COPY scorestream.rescoring (latest, from_version, to_version, reweighed_version, walk, after, traces, composites_moved, total, stepped_at) FROM stdin;
\.


COPY scorestream.results (tenant_id, trace_urn, outside, record_id, version, feedback_result_id, feedback_definition_id, name, status, result, multi_result, error, calls, attempts, last_ts, actor_urn, higher_is_better, record_version, owed_at, due_at, history, lease, failures, takeovers, skipped_calls, reading, bad_call, inputs_hash, category, waiting_since) FROM stdin;
acme	run 0-1	t	signal 0-1	0e2f64ea40eb6f0130c17f89f9be2125	b0b799be655c7d90c6f9d89cbc511d57	\N	stars	\N	\N	\N	\N	[]	1	2025-05-30 00:39:16.918+00	urn:test:user:2	t	\N	\N	\N	f	\N	0	0	{}	\N	f	\N	\N	\N
archive	run 29-2	t	signal 29-0	0e2267e723aef4003a042fec5da2d58d	89d1021bc2f68e0072dc4f9dae1619fc	\N	stars	done	0.0016622953670337726	\N	\N	[]	1	2018-03-03 10:21:00.808+00	urn:test:user:1	t	\N	\N	\N	f	\N	0	0	{}	{"given": null, "scale": null, "value": 1.006649181468135, "falling": false}	f	\N	\N	\N
archive	run 49-0	t	signal 49-0	0e285c04b907288055f32df6ee73b3af	851580091a02fb055a43615bac07f27d	\N	evaluator	done	0	\N	\N	[]	1	2021-06-27 15:48:04.581+00	\N	t	\N	\N	\N	f	\N	0	0	{}	\N	f	\N	\N	\N
archive	run 49-0	t	signal 49-2	0e285b95928bfd80090f4fd1f761bc28	194aa601fb5daada9314a10d72503fb5	\N	latency	done	0.42062976450247924	\N	\N	[]	1	2021-06-27 07:30:47.895+00	urn:test:user:0	t	\N	\N	\N	f	\N	0	0	{}	{"given": null, "scale": null, "value": 1158.7404709950415, "falling": false}	f	\N	\N	\N
archive	run 49-0	t	signal 49-5	0e285c085dd57f80c6093dc26d174d49	516aa0f1954a2d53563ad47c47bb8824	\N	toxicity	done	1	\N	\N	[]	1	2021-06-27 16:04:22.699+00	\N	t	\N	\N	\N	f	\N	0	0	{}	{"given": null, "scale": null, "value": "down", "falling": false}	f	\N	\N	\N
archive	run 69-3	t	signal 69-0	0e2360aea52a1a80f30762f8c5f0ba44	b70bf58a3be1dc94df3f9fe9615a352c	\N	evaluator	done	0.4596293446838542	\N	\N	[]	1	2018-09-17 07:14:05.465+00	\N	t	\N	\N	\N	f	\N	0	0	{}	\N	f	\N	\N	\N
archive	run 69-3	t	signal 69-1	0e2360ae08afc1005ed78a2a45d1d336	060de86827b5c4f83f2e54c19bb61d46	\N	evaluator	done	0.5	\N	\N	[]	1	2018-09-17 07:11:21.386+00	\N	t	\N	\N	\N	f	\N	0	0	{}	\N	f	\N	\N	\N
archive	urn:test:trace:archive:29-0	t	signal 29-0	0e22689e4f68b101cfea1c7353b890e0	5838ca9891213887c6739c8dfb4134d3	\N	evaluator	\N	\N	\N	\N	[]	1	2018-03-04 00:00:30.346+00	\N	t	\N	\N	\N	f	\N	0	0	{}	\N	f	\N	\N	\N
archive	urn:test:trace:archive:29-0	t	signal 29-2	0e22690077280f81b461c3051fcccd4c	1ce2ccfcf0fe2a7c209845757898b870	\N	evaluator	\N	\N	\N	\N	[]	1	2018-03-04 07:19:38.699+00	\N	t	\N	\N	\N	f	\N	0	0	{}	\N	f	\N	\N	\N
archive	urn:test:trace:archive:29-0	t	signal 29-3	0e22685b18518e00387904440f4d119e	d5ce26d09ede932477905b6acfa2afe6	\N	coverage	done	0.10161230001056776	\N	\N	[]	1	2018-03-03 18:59:47.404+00	\N	t	\N	\N	\N	f	\N	0	0	{}	{"given": null, "scale": null, "value": 0.10161230001056776, "falling": false}	f	\N	\N	\N
archive	urn:test:trace:archive:29-3	t	signal 29-0	0e22686853261e80b420623876f2f883	37396fd55d53869daa9729bf146821b0	\N	coverage	done	0.9813856969141147	\N	\N	[]	1	2018-03-03 19:58:58.753+00	\N	t	\N	\N	\N	f	\N	0	0	{}	\N	f	\N	\N	\N
archive	urn:test:trace:archive:69-2	t	signal 69-2	0e23602d53833a8031e4643636f68a88	a3e7fb73bf09f3b0378432a55346572b	\N	evaluator	done	0.4286761358901404	\N	\N	[]	1	2018-09-16 21:35:31.673+00	\N	t	\N	\N	\N	f	\N	0	0	{}	\N	f	\N	\N	\N
zoë	urn:test:trace:zoë:19-2	t	signal 19-1	0e2f64d01f3c1b804164317885efa0af	67eaa7d01c2f93f4e1c4eeb258064563	\N	verdict	done	0.9767182864069627	\N	\N	[]	1	2025-05-29 22:42:22.275+00	\N	t	\N	\N	\N	f	\N	0	0	{}	\N	f	\N	\N	\N
zoë	urn:test:trace:zoë:19-2	t	signal 19-2	0e210d59ec0df9804e132cb549402b5c	09f5cd9a96baaeee4ce813256e367903	\N	coverage	done	1	\N	\N	[]	1	2017-05-31 19:06:54.127+00	\N	t	\N	\N	\N	f	\N	0	0	{}	{"given": null, "scale": [0.0, 10.0], "value": 10, "falling": false}	f	\N	\N	\N
zoë	urn:test:trace:zoë:19-2	t	signal 19-3	0e2f64792a7f92803661699e60d983e1	a62dd392448dc1fd0ab0488a47aefadf	\N	verdict	done	0.36398535093971784	\N	\N	[]	1	2025-05-29 16:13:20.201+00	\N	t	\N	\N	\N	f	\N	0	0	{}	{"given": null, "scale": null, "value": 0.36398535093971784, "falling": false}	f	\N	\N	\N
extra	crashed	t	0ba68f035ed735769eb977de144e303a	0e2f6765341c0000ac63a2d8a2f8c6ba	339f7f832731bb86419fa88e58c92e70	\N	kind	done	\N	\N	\N	[]	1	2025-06-01 00:00:00+00	sorter	t	\N	\N	\N	f	\N	0	0	{}	\N	f	\N	loop	\N
archive	run 29-2	f	graded	0e2267c66cfcd580b3ee21a3587c703b	ecc6a9e54a9f82b1c7ccf03020290276	3afe861c497ec274e0d6461976ceb116	graded	done	0.4044044044044044	\N	\N	[{"id": "ecc6a9e54a9f82b1c7ccf03020290276:0", "ret": 0.4044044044044044, "args": {"answer": "answer 404"}, "meta": {}}]	1	2027-01-02 05:31:00.638712+00	\N	t	0e3240e8f008bf800000000000000000	2027-01-02 05:31:00.595269+00	\N	f	\N	0	0	{}	\N	t	80f3a5fd15f9ca9bd6db0a7668c6eb6f	\N	\N
acme	run 0-1	f	graded	0e2f646456b45d007fb338504d8bebe1	225f77708350b21ec5792889ad90014d	3afe861c497ec274e0d6461976ceb116	graded	done	0.38238238238238237	\N	\N	[{"id": "225f77708350b21ec5792889ad90014d:0", "ret": 0.38238238238238237, "args": {"answer": "answer 382"}, "meta": {}}]	1	2027-01-02 05:31:00.656477+00	\N	t	0e3240e8f00d15d00000000000000000	2027-01-02 05:31:00.595269+00	\N	f	\N	0	0	{}	\N	t	4632a21606431d0c40f692950084bc8c	\N	\N
acme	run 0-2	f	graded	0e2f64643170d00022c846e07a8b2af3	2129183338979b72037f22a7b022ccb0	3afe861c497ec274e0d6461976ceb116	graded	done	0.7757757757757757	\N	\N	[{"id": "2129183338979b72037f22a7b022ccb0:0", "ret": 0.7757757757757757, "args": {"answer": "answer 775"}, "meta": {}}]	1	2027-01-02 05:31:00.656477+00	\N	t	0e3240e8f00d15d00000000000000000	2027-01-02 05:31:00.595269+00	\N	f	\N	0	0	{}	\N	f	1867305b56ebb455259b6fbc93840089	\N	\N
acme	run 0-3	f	graded	0e2f6465fd2bbb0024338476535ccb41	74308ca5deaa29de5a803302d311a4a7	3afe861c497ec274e0d6461976ceb116	graded	done	0.6606606606606606	\N	\N	[{"id": "74308ca5deaa29de5a803302d311a4a7:0", "ret": 0.6606606606606606, "args": {"answer": "answer 660"}, "meta": {}}]	1	2027-01-02 05:31:00.656477+00	\N	t	0e3240e8f00d15d00000000000000000	2027-01-02 05:31:00.595269+00	\N	f	\N	0	0	{}	\N	f	58948e36387c1b8af4e210b1f336dc98	\N	\N
acme	urn:test:trace:acme:0-0	f	graded	0e2f64656b999e00a95ac8ff8c167a4f	bfac2007a5fcb24078b7850c6a0d589f	3afe861c497ec274e0d6461976ceb116	graded	done	0.35435435435435436	\N	\N	[{"id": "bfac2007a5fcb24078b7850c6a0d589f:0", "ret": 0.35435435435435436, "args": {"answer": "answer 354"}, "meta": {}}]	1	2027-01-02 05:31:00.656477+00	\N	t	0e3240e8f00d15d00000000000000000	2027-01-02 05:31:00.595269+00	\N	f	\N	0	0	{}	\N	t	a718906d14bbb55cf48f57492fcb5966	\N	\N
extra	path-0	f	graded	0e2f6765341c00000ceec936576577d5	2f02606dc0b5cd5a6079a9db7b6a092d	3afe861c497ec274e0d6461976ceb116	graded	skipped	\N	\N	The selector for answer, $.output, matches nothing in this outcome.	[]	1	2027-01-02 05:31:00.732753+00	\N	t	0e3240e8f01fb5100000000000000000	2027-01-02 05:31:00.714643+00	\N	f	\N	0	0	{}	\N	\N	e68ec17b13d3fd814cb20e2ab1fab7a4	\N	\N
extra	path-1	f	graded	0e2f6765341c00005e7b0a64ecabfca3	d5085fc6d67eec5e68619c9a67535c25	3afe861c497ec274e0d6461976ceb116	graded	skipped	\N	\N	The selector for answer, $.output, matches nothing in this outcome.	[]	1	2027-01-02 05:31:00.749016+00	\N	t	0e3240e8f023ad800000000000000000	2027-01-02 05:31:00.729696+00	\N	f	\N	0	0	{}	\N	\N	acb83089ceb8201a6a5458c9050b1f76	\N	\N
extra	path-2	f	graded	0e2f6765341c000045dfc2e25dd34599	4d3079d7545fe9cf0f4da08fbec83206	3afe861c497ec274e0d6461976ceb116	graded	skipped	\N	\N	The selector for answer, $.output, matches nothing in this outcome.	[]	1	2027-01-02 05:31:00.749016+00	\N	t	0e3240e8f023ad800000000000000000	2027-01-02 05:31:00.729696+00	\N	f	\N	0	0	{}	\N	\N	4378efc6c31737b9a3460092b89969df	\N	\N
extra	path-3	f	graded	0e2f6765341c00007271c7832093e993	ee9c57bed98702ca5263a7577c649edf	3afe861c497ec274e0d6461976ceb116	graded	skipped	\N	\N	The selector for answer, $.output, matches nothing in this outcome.	[]	1	2027-01-02 05:31:00.749016+00	\N	t	0e3240e8f023ad800000000000000000	2027-01-02 05:31:00.729696+00	\N	f	\N	0	0	{}	\N	\N	53032f04f9b8512101d26b52ed6eec55	\N	\N
extra	path-4	f	graded	0e2f6765341c000041388d9d0c275800	0604c2de3f7a3791df5e88668fe9b64d	3afe861c497ec274e0d6461976ceb116	graded	skipped	\N	\N	The selector for answer, $.output, matches nothing in this outcome.	[]	1	2027-01-02 05:31:00.749016+00	\N	t	0e3240e8f023ad800000000000000000	2027-01-02 05:31:00.729696+00	\N	f	\N	0	0	{}	\N	\N	a0fe50f9fe354e3d0f3fb697de105e32	\N	\N
extra	mined	f	graded	0e2f6765341c000013cc7df563c1c00b	5cc5ef7d77788d475254684231075cf0	3afe861c497ec274e0d6461976ceb116	graded	skipped	\N	\N	The selector for answer, $.output, matches nothing in this outcome.	[]	1	2027-01-02 05:31:00.802301+00	\N	t	0e3240e8f030afd00000000000000000	2027-01-02 05:31:00.787286+00	\N	f	\N	0	0	{}	\N	\N	e966f7ab14bd4a62d7978c6e07b6cac6	\N	\N
extra	proof	f	graded	0e2f6765341c00002c4d3eb1128af70d	8cc03176ff83db179c506d8817ff7e3d	3afe861c497ec274e0d6461976ceb116	graded	done	1	\N	\N	[{"id": "8cc03176ff83db179c506d8817ff7e3d:0", "ret": 1.0, "args": {"answer": "answer 999"}, "meta": {}}]	1	2027-01-02 05:31:00.89806+00	\N	t	0e3240e8f04810c00000000000000000	2027-01-02 05:31:00.85797+00	\N	f	\N	0	0	{}	\N	f	0008c99ec89120b8a5088a307c749842	\N	\N
extra	turn-1	f	graded	0e2f6765341c000047f7fd916d038e3b	0da0c595d9555ebf4f4753374ce44e64	3afe861c497ec274e0d6461976ceb116	graded	skipped	\N	\N	The selector for answer, $.output, matches nothing in this outcome.	[]	1	2027-01-02 05:31:00.963163+00	\N	t	0e3240e8f057f5b00000000000000000	2027-01-02 05:31:00.879437+00	\N	f	\N	0	0	{}	\N	\N	7b4fb549e235fcb5b7498538a2dbdc80	\N	\N
extra	rollout-0	f	graded	0e2f6765341c0000840bbcf20926f5c2	29be42cd36593a50a2f15643c12711d9	3afe861c497ec274e0d6461976ceb116	graded	done	1	\N	\N	[{"id": "29be42cd36593a50a2f15643c12711d9:0", "ret": 1.0, "args": {"answer": "answer 999"}, "meta": {}}]	1	2027-01-02 05:31:00.970154+00	\N	t	0e3240e8f059aaa00000000000000000	2027-01-02 05:31:00.879437+00	\N	f	\N	0	0	{}	\N	f	bfb72908ae5eebbbfe2e0c7645a58d48	\N	\N
extra	rollout-1	f	graded	0e2f6765341c000029a949b3655b5038	9689b25acc21fcd2d1c688424676c77b	3afe861c497ec274e0d6461976ceb116	graded	done	0	\N	\N	[{"id": "9689b25acc21fcd2d1c688424676c77b:0", "ret": 0.0, "args": {"answer": "answer 0"}, "meta": {}}]	1	2027-01-02 05:31:00.970154+00	\N	t	0e3240e8f059aaa00000000000000000	2027-01-02 05:31:00.879437+00	\N	f	\N	0	0	{}	\N	t	e50729506463a5d115b59e88840a3241	\N	\N
extra	0af7651916cd43dd8448eb211c80319c	f	graded	0e2f6765341c0000e4288373f34a5985	2a569c1d5c1b597959785b804722ee1b	3afe861c497ec274e0d6461976ceb116	graded	skipped	\N	\N	No call gave a score. Not an answer.	[]	1	2027-01-02 05:31:01.347349+00	\N	t	0e3240e8f0b5c1500000000000000000	2027-01-02 05:31:01.325418+00	\N	f	\N	0	0	{0}	\N	\N	806664dd042ee08106c928aba8468600	\N	\N
acme	urn:test:trace:acme:0-4	f	graded	0e2f64666590d40047ac782e14254966	e2316588bfad39eb403629d28e36f944	3afe861c497ec274e0d6461976ceb116	graded	done	0.44844844844844844	\N	\N	[{"id": "e2316588bfad39eb403629d28e36f944:0", "ret": 0.44844844844844844, "args": {"answer": "answer 448"}, "meta": {}}]	1	2027-01-02 05:31:00.656477+00	\N	t	0e3240e8f00d15d00000000000000000	2027-01-02 05:31:00.595269+00	\N	f	\N	0	0	{}	\N	t	e035ce335ca87473a08c949ea03ec9f6	\N	\N
acme	urn:test:trace:acme:61-0	f	graded	0e2f6156a09ceb001e2a8457974a0c61	744f2678ca3268aae91e27b59ef0df36	3afe861c497ec274e0d6461976ceb116	graded	done	0.026026026026026026	\N	\N	[{"id": "744f2678ca3268aae91e27b59ef0df36:0", "ret": 0.026026026026026026, "args": {"answer": "answer 26"}, "meta": {}}]	1	2027-01-02 05:31:00.656477+00	\N	t	0e3240e8f00d15d00000000000000000	2027-01-02 05:31:00.595269+00	\N	f	\N	0	0	{}	\N	t	6d5ae70ad5043c75cae9694278b588e0	\N	\N
archive	run 49-0	f	graded	0e285b714ead56001052b96a98b3c632	48efadccb9d74c940257c214ba4ab33b	3afe861c497ec274e0d6461976ceb116	graded	done	0.1971971971971972	\N	\N	[{"id": "48efadccb9d74c940257c214ba4ab33b:0", "ret": 0.1971971971971972, "args": {"answer": "answer 197"}, "meta": {}}]	1	2027-01-02 05:31:00.656477+00	\N	t	0e3240e8f00d15d00000000000000000	2027-01-02 05:31:00.595269+00	\N	f	\N	0	0	{}	\N	t	8f13daedaa02108c4330949189f31eac	\N	\N
archive	run 69-1	f	graded	0e235fc30ce7620054f2b21ff7d828d8	9a3ade13b7fbee67de3bbfd240084e34	3afe861c497ec274e0d6461976ceb116	graded	done	0.5545545545545546	\N	\N	[{"id": "9a3ade13b7fbee67de3bbfd240084e34:0", "ret": 0.5545545545545546, "args": {"answer": "answer 554"}, "meta": {}}]	1	2027-01-02 05:31:00.656477+00	\N	t	0e3240e8f00d15d00000000000000000	2027-01-02 05:31:00.595269+00	\N	f	\N	0	0	{}	\N	f	0a355de7ac42add30cb16b47cfa8eb2c	\N	\N
archive	run 69-3	f	graded	0e235fc5a6271800125caa9bf5060e63	83e4414b2f9b7d01e2b8f86ba7c9fd46	3afe861c497ec274e0d6461976ceb116	graded	done	0.40540540540540543	\N	\N	[{"id": "83e4414b2f9b7d01e2b8f86ba7c9fd46:0", "ret": 0.40540540540540543, "args": {"answer": "answer 405"}, "meta": {}}]	1	2027-01-02 05:31:00.656477+00	\N	t	0e3240e8f00d15d00000000000000000	2027-01-02 05:31:00.595269+00	\N	f	\N	0	0	{}	\N	t	7df883145ec14127d5e912a4a3852428	\N	\N
archive	run 69-4	f	graded	0e235fc3bff0a280b70ebe2eb589a63c	eaac1209abb5af5cffc02b7b75e77bb3	3afe861c497ec274e0d6461976ceb116	graded	done	0.18618618618618618	\N	\N	[{"id": "eaac1209abb5af5cffc02b7b75e77bb3:0", "ret": 0.18618618618618618, "args": {"answer": "answer 186"}, "meta": {}}]	1	2027-01-02 05:31:00.656477+00	\N	t	0e3240e8f00d15d00000000000000000	2027-01-02 05:31:00.595269+00	\N	f	\N	0	0	{}	\N	t	9172431bb0c498337ff31c7a26e663bf	\N	\N
archive	urn:test:trace:archive:29-0	f	graded	0e2267c82ec03d009a558576e7c29464	d4edc1e94f9502623ca6a5a0b6cef405	3afe861c497ec274e0d6461976ceb116	graded	done	0.4444444444444444	\N	\N	[{"id": "d4edc1e94f9502623ca6a5a0b6cef405:0", "ret": 0.4444444444444444, "args": {"answer": "answer 444"}, "meta": {}}]	1	2027-01-02 05:31:00.656477+00	\N	t	0e3240e8f00d15d00000000000000000	2027-01-02 05:31:00.595269+00	\N	f	\N	0	0	{}	\N	t	636d310bb03e02b766e9a8065c55309f	\N	\N
archive	urn:test:trace:archive:29-1	f	graded	0e2267c926fcd2809f3278cdabf4954a	cade541af9b87a4a4fd989ecbcb883af	3afe861c497ec274e0d6461976ceb116	graded	done	0.45145145145145144	\N	\N	[{"id": "cade541af9b87a4a4fd989ecbcb883af:0", "ret": 0.45145145145145144, "args": {"answer": "answer 451"}, "meta": {}}]	1	2027-01-02 05:31:00.656477+00	\N	t	0e3240e8f00d15d00000000000000000	2027-01-02 05:31:00.595269+00	\N	f	\N	0	0	{}	\N	t	324ce127a9c466fa9421dee1221b5c3c	\N	\N
archive	urn:test:trace:archive:29-3	f	graded	0e2267c79ba87a0089e8666fc89e1c8c	86daed73185bcfff90750488a78340c3	3afe861c497ec274e0d6461976ceb116	graded	done	0.46146146146146144	\N	\N	[{"id": "86daed73185bcfff90750488a78340c3:0", "ret": 0.46146146146146144, "args": {"answer": "answer 461"}, "meta": {}}]	1	2027-01-02 05:31:00.656477+00	\N	t	0e3240e8f00d15d00000000000000000	2027-01-02 05:31:00.595269+00	\N	f	\N	0	0	{}	\N	t	7ac0649641d1d21dd918e9f1c6cb9d81	\N	\N
archive	urn:test:trace:archive:49-1	f	graded	0e285b729b0a8a80ffb552fbb0e391c5	a8de0e0fc489ca11ae4f37c2e30bbc66	3afe861c497ec274e0d6461976ceb116	graded	done	0.5705705705705706	\N	\N	[{"id": "a8de0e0fc489ca11ae4f37c2e30bbc66:0", "ret": 0.5705705705705706, "args": {"answer": "answer 570"}, "meta": {}}]	1	2027-01-02 05:31:00.656477+00	\N	t	0e3240e8f00d15d00000000000000000	2027-01-02 05:31:00.595269+00	\N	f	\N	0	0	{}	\N	f	52b53bbd8a8035c26eeab445b1745b59	\N	\N
archive	urn:test:trace:archive:49-2	f	graded	0e285b73d14b9700eaca796efebbf652	63553b03959c261c2b94fac49698ba98	3afe861c497ec274e0d6461976ceb116	graded	done	0.021021021021021023	\N	\N	[{"id": "63553b03959c261c2b94fac49698ba98:0", "ret": 0.021021021021021023, "args": {"answer": "answer 21"}, "meta": {}}]	1	2027-01-02 05:31:00.656477+00	\N	t	0e3240e8f00d15d00000000000000000	2027-01-02 05:31:00.595269+00	\N	f	\N	0	0	{}	\N	t	186bd31afd8d5fdbd727b517a44127c7	\N	\N
archive	urn:test:trace:archive:69-0	f	graded	0e235fc5af09c080f958959a7083ec09	d7710aa707fe5cad35cfdee76e063c6d	3afe861c497ec274e0d6461976ceb116	graded	done	0.2952952952952953	\N	\N	[{"id": "d7710aa707fe5cad35cfdee76e063c6d:0", "ret": 0.2952952952952953, "args": {"answer": "answer 295"}, "meta": {}}]	1	2027-01-02 05:31:00.656477+00	\N	t	0e3240e8f00d15d00000000000000000	2027-01-02 05:31:00.595269+00	\N	f	\N	0	0	{}	\N	t	bc85c0ead0eb0498c5738e650941f29a	\N	\N
archive	urn:test:trace:archive:69-2	f	graded	0e235fc5461da5001464f556a7d8aed6	9f8e8ab292b8528f79be443d4ec10c57	3afe861c497ec274e0d6461976ceb116	graded	done	0.2772772772772773	\N	\N	[{"id": "9f8e8ab292b8528f79be443d4ec10c57:0", "ret": 0.2772772772772773, "args": {"answer": "answer 277"}, "meta": {}}]	1	2027-01-02 05:31:00.656477+00	\N	t	0e3240e8f00d15d00000000000000000	2027-01-02 05:31:00.595269+00	\N	f	\N	0	0	{}	\N	t	8814baacf8223c3d6c8ebcd9fac15a5d	\N	\N
zoë	run 19-0	f	graded	0e2f63e3230cb000e87839f0825e874d	799b8a62374cc0c4295d46999f9f2924	3afe861c497ec274e0d6461976ceb116	graded	done	0.44144144144144143	\N	\N	[{"id": "799b8a62374cc0c4295d46999f9f2924:0", "ret": 0.44144144144144143, "args": {"answer": "answer 441"}, "meta": {}}]	1	2027-01-02 05:31:00.656477+00	\N	t	0e3240e8f00d15d00000000000000000	2027-01-02 05:31:00.595269+00	\N	f	\N	0	0	{}	\N	t	7339a3461477d29893f1afc0b450e9b3	\N	\N
zoë	urn:test:trace:zoë:19-1	f	graded	0e2f63e24aea9c00cf1d46dcf895f6f5	06c17cc104c7568874b96ff291ab94b7	3afe861c497ec274e0d6461976ceb116	graded	done	0.7927927927927928	\N	\N	[{"id": "06c17cc104c7568874b96ff291ab94b7:0", "ret": 0.7927927927927928, "args": {"answer": "answer 792"}, "meta": {}}]	1	2027-01-02 05:31:00.656477+00	\N	t	0e3240e8f00d15d00000000000000000	2027-01-02 05:31:00.595269+00	\N	f	\N	0	0	{}	\N	f	1839c6aa5b5c61a9c15f5aac4514149f	\N	\N
zoë	urn:test:trace:zoë:19-2	f	graded	0e2f63e41e0e800063d7a8b6ee1ea947	736e36e34e7c28ee8e00ca7d686196b7	3afe861c497ec274e0d6461976ceb116	graded	done	0.3183183183183183	\N	\N	[{"id": "736e36e34e7c28ee8e00ca7d686196b7:0", "ret": 0.3183183183183183, "args": {"answer": "answer 318"}, "meta": {}}]	1	2027-01-02 05:31:00.656477+00	\N	t	0e3240e8f00d15d00000000000000000	2027-01-02 05:31:00.595269+00	\N	f	\N	0	0	{}	\N	t	bbe49c3fca6a675abbef9bb3c92be3d8	\N	\N
extra	crashed	f	graded	0e2f6765341c0000a87f272daca7e28f	0652f5f54cd9c2a26c9a915b6b68df16	3afe861c497ec274e0d6461976ceb116	graded	skipped	\N	\N	The selector for answer, $.output, matches nothing in this outcome.	[]	1	2027-01-02 05:31:00.963163+00	\N	t	0e3240e8f057f5b00000000000000000	2027-01-02 05:31:00.879437+00	\N	f	\N	0	0	{}	\N	\N	9ca4036145559c08465fe14a35e6746b	\N	\N
extra	asked	f	length	0e2f6765341c000095a00e8bb6622d2b	e9716a309713e915ebbc6c004ae1e230	d40ff1cb57e23ed0b74d3b70f6ef1003	length	done	\N	\N	\N	[{"id": "e9716a309713e915ebbc6c004ae1e230:0", "ret": null, "args": {"answer": "4"}, "meta": {}, "category": "short"}]	1	2027-01-02 05:31:00.970154+00	\N	t	0e3240e8f059aaa00000000000000000	2027-01-02 05:31:00.879437+00	\N	f	\N	0	0	{}	\N	f	c396bc13ab5f6a6b1ca36300b8b01c0c	short	\N
extra	asked	f	matches_expected	0e2f6765341c000095a00e8bb6622d2b	4f54dc1ead4dc4fb702043c35d567e93	0e65e6669811b71d8d576bc8de28bace	matches_expected	done	1	\N	\N	[{"id": "4f54dc1ead4dc4fb702043c35d567e93:0", "ret": 1.0, "args": {"answer": "4", "expected": 4}, "meta": {"reasoning": "The answer matches what was expected."}}]	1	2027-01-02 05:31:00.970154+00	\N	t	0e3240e8f059aaa00000000000000000	2027-01-02 05:31:00.879437+00	\N	f	\N	0	0	{}	\N	f	51c62156c097c0f14883c6034bd93f18	\N	\N
extra	rollout-3	f	graded	0e2f6765341c0000e7d08e4936845e82	1f3eb0c03669f3e062795531c940a569	3afe861c497ec274e0d6461976ceb116	graded	done	1	\N	\N	[{"id": "1f3eb0c03669f3e062795531c940a569:0", "ret": 1.0, "args": {"answer": "answer 999"}, "meta": {}}]	1	2027-01-02 05:31:00.970154+00	\N	t	0e3240e8f059aaa00000000000000000	2027-01-02 05:31:00.879437+00	\N	f	\N	0	0	{}	\N	f	311c2442fa8120aeb161bb31585a8380	\N	\N
extra	asked	f	graded	0e2f6765341c000095a00e8bb6622d2b	a0c9c349960ad990cd8f40bd8dafc859	3afe861c497ec274e0d6461976ceb116	graded	skipped	\N	\N	No call gave a score. Not an answer.	[]	1	2027-01-02 05:31:00.970154+00	\N	t	0e3240e8f059aaa00000000000000000	2027-01-02 05:31:00.879437+00	\N	f	\N	0	0	{0}	\N	\N	55ca99a23721b33d150391acff95d73a	\N	\N
extra	by-http	f	graded	0e3240e8f1fc7490833d88b41d62ffcf	d2219e2402f7c7eb3e3eee3bbe79fc1e	3afe861c497ec274e0d6461976ceb116	graded	done	1	\N	\N	[{"id": "d2219e2402f7c7eb3e3eee3bbe79fc1e:0", "ret": 1.0, "args": {"answer": "answer 999"}, "meta": {}}]	1	2027-01-02 05:31:02.716114+00	\N	t	0e3240e8f203ed200000000000000000	2027-01-02 05:31:02.700324+00	\N	f	\N	0	0	{}	\N	f	4ef4a7ce7e7f7f576402b717a044849b	\N	\N
extra	rollout-2	f	graded	0e2f6765341c0000f27456c8cf3f9708	3224014164d56d8de4502b87fbd542db	3afe861c497ec274e0d6461976ceb116	graded	done	1	\N	\N	[{"id": "3224014164d56d8de4502b87fbd542db:0", "ret": 1.0, "args": {"answer": "answer 999"}, "meta": {}}]	1	2027-01-02 05:31:00.970154+00	\N	t	0e3240e8f059aaa00000000000000000	2027-01-02 05:31:00.879437+00	\N	f	\N	0	0	{}	\N	f	720c6ba7a3efd7be4a8a956c45083d1f	\N	\N
extra	unfinished	f	graded	0e2f6765341c00002973aaf0495cec48	7167bcaa98b0a96731abec28196df70c	3afe861c497ec274e0d6461976ceb116	graded	none	\N	\N	\N	[]	0	2027-01-02 05:31:06.375539+00	\N	t	\N	2027-01-02 05:31:06.375539+00	2027-01-02 05:31:06.375539+00	f	\N	0	0	{}	\N	\N	\N	\N	\N
\.


COPY scorestream.retention (latest, horizons, changed_at, pruned_at) FROM stdin;
t	{"retention":{"payloads":"off","traces":"off","offline_traces":"off","tenants":{}},"general":[[null,null],[null,null],null],"tenants":{"extra":[[null,"2022-01-01T05:31:03.895872Z"],[null,"2020-01-01T05:31:03.895872Z"],null]}}	2027-01-02 05:31:04.076687+00	\N
\.


COPY scorestream.review_draws (trace, tenant_id, reviewer, queue, state, at, voted_at) FROM stdin;
7169792232787763108	extra	-4031215173021424130	random	labelled	2027-01-02 05:31:02.634423+00	2027-01-02 05:31:02.628561+00
\.


COPY scorestream.reward_requests (trace_urn, tenant_id, content_hash, "timestamp") FROM stdin;
by-http	extra	6faaa426ab39157a9924300a595e2b88	2027-01-02 05:31:02.685513+00
\.


COPY scorestream.reward_wakes (id, tenant_id, trace_urn) FROM stdin;
\.


COPY scorestream.rewards (id, trace_urn, tenant_id, reward, correctness, completeness, efficiency, evidence, status, "timestamp", agent, variant, task_type, group_id, policy_version, defaulted, config_version, closed_at, grades, metrics, reasons) FROM stdin;
74e03bc8fa5e83e0ade997bd2f9d1450	urn:test:trace:zoë:19-1	zoë	-0.47646396396396395	0.0427927927927928	0	0.125	4	cancelled	2025-05-29 04:58:20.44+00	coder	default	repair	group 19	\N	f	1	2027-01-02 05:31:00.755634+00	\N	{"graded": 0.5855855855855856}	[{"kind": "no_rubric", "name": "repair", "role": null, "detail": "proof"}]
e6b87dfbbd4ae1cabf2dd2bb994cc060	run 19-0	zoë	-0.13405791875590953	0.44144144144144143	0.29828472850660004	0.375	3.682963542522318	success	2025-05-29 05:02:07.072+00	default	b	lookup	group 19	v2	f	1	2027-01-02 05:31:00.755634+00	\N	{"graded": -0.11711711711711714}	[{"kind": "no_rubric", "name": "lookup", "role": null, "detail": "proof"}]
297a27f0593bf3619d15557b65e15a86	urn:test:trace:acme:0-0	acme	-0.6629601040711277	-0.32592020814225536	1	0.125	3.1894732747187278	unknown	2025-05-29 14:44:59.756+00	critic	b	default	group 0	v1	f	1	2027-01-02 05:31:00.755634+00	\N	{"stars": -0.4628277775930003, "graded": -0.2912912912912913}	[{"kind": "no_rubric", "name": "default", "role": null, "detail": "proof"}]
cb8ec643c691d2858e9b5d450d040269	urn:test:trace:archive:49-1	archive	0.07481334093298139	0.5474412770790299	0.6666666666666666	0.375	4.989573884489982	partial	2021-06-27 04:54:21.561+00	default	b	default	group 49	v1	f	1	2027-01-02 05:31:00.755634+00	\N	{"graded": 0.14114114114114118}	[{"kind": "no_rubric", "name": "default", "role": null, "detail": "proof"}]
10023c708c43358e6bb72e318dfa94f0	run 29-2	archive	-0.047862982178489985	0.4110336525650091	0.6666666666666666	0.5	4.766271661986431	unknown	2018-03-03 07:54:39.303+00	planner	default	default	\N	\N	f	1	2027-01-02 05:31:01.568595+00	\N	{"stars": -0.9966754092659325, "graded": -0.1911911911911912}	[{"kind": "no_rubric", "name": "default", "role": null, "detail": "proof"}]
605adffbe6b550d17746904b53d1569a	urn:test:trace:archive:49-2	archive	-0.3441801135917528	0.14398141454560826	0.6	0.5555555555555556	5.185213205492847	success	2021-06-27 04:59:46.886+00	coder	a	lookup	\N	\N	f	1	2027-01-02 05:31:01.568595+00	\N	{"graded": -0.9579579579579579, "verdict": 0.6755589778696727}	[{"kind": "no_rubric", "name": "lookup", "role": null, "detail": "proof"}]
7afb77179c0d829b386c2f6c000cf9a6	run 0-1	acme	-0.5783982712509264	-0.15679654250185265	0.6304025508980232	1	4.818302122634228	success	2025-05-29 14:40:09.41+00	coder	b	default	group 0	v2	f	1	2027-01-02 05:31:01.568595+00	\N	{"graded": -0.23523523523523526, "verdict": -0.12316151131407915, "coverage": 0.5041046917316292, "toxicity": 0.03740136336103905}	[{"kind": "no_rubric", "name": "default", "role": null, "detail": "proof"}]
c1d4d3e5cb8a44f656d7087acefcf24e	urn:test:trace:zoë:19-2	zoë	-0.22135248784899045	0.2671402019952719	0.3333333333333333	0.8576898017388388	4.335241331289473	partial	2025-05-29 05:06:30.272+00	coder	default	repair	group 19	v2	f	1	2027-01-02 05:31:01.568595+00	\N	{"graded": -0.3633633633633634, "latency": -1.0, "verdict": 0.39790756534660643, "coverage": 1.0}	[{"kind": "no_rubric", "name": "repair", "role": null, "detail": "proof"}]
55964427fd2c24b07beaba96be0e4e37	urn:test:trace:acme:0-4	acme	-0.3853624338402923	0.13092747857841666	0.5148566307820674	0.16666666666666666	5.5254271096624805	cancelled	2025-05-29 14:49:21.864+00	planner	default	default	\N	\N	f	1	2027-01-02 05:31:01.568595+00	\N	{"graded": -0.10310310310310311, "coverage": 0.9625750152444734}	[{"kind": "no_rubric", "name": "default", "role": null, "detail": "proof"}]
daa700adc04d3c381a077daf2733a2b7	urn:test:trace:archive:29-3	archive	-0.11557203232065907	0.329550098051728	0.7405023009475172	0.5555555555555556	6.252827519820838	partial	2018-03-03 07:59:56.676+00	planner	a	default	\N	\N	f	1	2027-01-02 05:31:01.568595+00	\N	{"graded": -0.07707707707707712, "coverage": 0.9627713938282294}	[{"kind": "no_rubric", "name": "default", "role": null, "detail": "proof"}]
e509b3ef74ac5e42c9fe3a9630b806f4	run 0-3	acme	-0.139257307740899	0.4008252136212233	0	1	4.388424182945751	failure	2025-05-29 14:47:32.398+00	critic	b	lookup	\N	\N	f	1	2027-01-02 05:31:01.568595+00	\N	{"stars": null, "graded": 0.3213213213213213}	[{"kind": "no_rubric", "name": "lookup", "role": null, "detail": "proof"}]
371c649516bd6b76698f17fc50db691b	run 69-4	archive	0.2620339884405786	0.4680490488770937	0.9813881222317768	\N	4.144520599939167	success	2018-09-16 13:43:11.209+00	default	default	default	\N	\N	f	1	2027-01-02 05:31:01.648705+00	\N	{"graded": -0.6276276276276276, "verdict": 0.48026642806291936, "coverage": 0.9627762444635537}	[{"kind": "no_rubric", "name": "default", "role": null, "detail": "proof"}]
8dd0c169fe3783ff06970b36d2d2e0a4	urn:test:trace:archive:29-1	archive	-0.5083579869064808	-0.016715973812961686	0.600672663427662	0.5555555555555556	4.0732799984130645	partial	2018-03-03 08:06:51.209+00	coder	a	lookup	group 29	v2	f	1	2027-01-02 05:31:01.648705+00	\N	{"graded": -0.09709709709709713, "coverage": 0.25, "toxicity": 0.27273203575419513}	[{"kind": "no_rubric", "name": "lookup", "role": null, "detail": "proof"}]
5e38ae9879a4976eac728ed2109c087f	urn:test:trace:archive:69-0	archive	-0.3724381576330735	-0.12141342068630276	\N	0.8333333333333334	4.0777022561554395	partial	2018-09-16 13:51:50.357+00	critic	b	repair	\N	\N	f	1	2027-01-02 05:31:01.648705+00	\N	{"graded": -0.4094094094094094}	[{"kind": "no_rubric", "name": "repair", "role": null, "detail": "proof"}]
dfc5d7326662b99387ba6e3ed474004b	run 69-1	archive	-0.5977227227227226	-0.1954454454454454	0	1	4	cancelled	2018-09-16 13:40:03.476+00	critic	default	default	group 69	v1	f	1	2027-01-02 05:31:01.648705+00	\N	{"graded": 0.1091091091091092}	[{"kind": "no_rubric", "name": "default", "role": null, "detail": "proof"}]
1124dfd670c8540b6d13a239732becaf	urn:test:trace:archive:69-2	archive	-0.5162326063430913	-0.032465212686182604	0.6666666666666666	0.5	4.532914311748659	partial	2018-09-16 13:50:00.338+00	critic	a	repair	\N	\N	f	1	2027-01-02 05:31:01.648705+00	\N	{"graded": -0.4454454454454454}	[{"kind": "no_rubric", "name": "repair", "role": null, "detail": "proof"}]
6d7bc2b9e9d40dc27dd85bbdf94f7863	run 69-3	archive	-0.627455824120084	-0.25491164824016804	0.3333333333333333	0.6	4.320528961663361	failure	2018-09-16 13:51:41.04+00	critic	default	lookup	\N	\N	f	1	2027-01-02 05:31:01.648705+00	\N	{"graded": -0.18918918918918914}	[{"kind": "no_rubric", "name": "lookup", "role": null, "detail": "proof"}]
ea1a7279e25e8ef1356ece4e57063f18	run 0-2	acme	-0.22422422422422428	-0.22422422422422428	\N	\N	2	failure	2025-05-29 14:39:30.336+00	coder	b	default	\N	\N	f	1	2027-01-02 05:31:01.648705+00	\N	{"graded": 0.5515515515515514}	[{"kind": "no_rubric", "name": "default", "role": null, "detail": "proof"}]
ff90ed46f0c0ab87fb31933745ad5cea	urn:test:trace:archive:29-0	archive	-0.3989650584691021	-0.038344093550563375	0.10161230001056776	\N	2.2835937170567457	failure	2018-03-03 08:02:30.914+00	planner	a	default	\N	\N	f	1	2027-01-02 05:31:01.648705+00	\N	{"graded": -0.11111111111111116, "coverage": -0.7967753999788645, "toxicity": -1.0}	[{"kind": "no_rubric", "name": "default", "role": null, "detail": "proof"}]
cc00e2b2dbd9332925655671658c64ab	urn:test:trace:acme:61-0	acme	-0.986986986986987	-0.9739739739739739	0.6666666666666666	0.36831275222372223	3.3271462955635154	failure	2025-05-27 04:22:50.382+00	planner	b	default	\N	\N	f	1	2027-01-02 05:31:01.648705+00	\N	{"graded": -0.9479479479479479, "latency": 0.2}	[{"kind": "no_rubric", "name": "default", "role": null, "detail": "proof"}]
77396e0985d8d26ee95d8aaee656c196	run 49-0	archive	-0.36300173522645723	-0.10820242931704004	\N	0.42062976450247924	3.975051452172413	partial	2021-06-27 04:48:33.052+00	critic	b	default	\N	\N	f	1	2027-01-02 05:31:01.648705+00	\N	{"graded": -0.6056056056056056, "latency": -0.15874047099504152, "toxicity": 1.0}	[{"kind": "no_rubric", "name": "default", "role": null, "detail": "proof"}]
3c5f9a17c10b644f04cc2e4b4a1378bf	by-http	extra	0.875	1	\N	\N	1	unknown	2027-01-02 05:31:02.685513+00	default	default	proof	\N	\N	f	1	2027-01-02 05:31:02.729784+00	{"stars": 0.5, "BUDGET": 1.0, "graded": 1.0}	{"graded": 1.0}	\N
69ad4b174a15ac7431b1afd7deb27bf9	path-0	extra	1	1	\N	\N	1	success	2025-06-01 00:00:00+00	default	default	default	\N	\N	f	1	2027-01-02 05:31:02.729784+00	\N	\N	[{"kind": "no_rubric", "name": "default", "role": null, "detail": "proof"}]
0d5242190310d3c59e06b45ad1f2bf3a	path-1	extra	1	1	\N	\N	1	success	2025-06-01 00:00:00+00	default	default	default	\N	\N	f	1	2027-01-02 05:31:02.757452+00	\N	\N	[{"kind": "no_rubric", "name": "default", "role": null, "detail": "proof"}]
1d0f97f0e91842c5dc8e0487f1332ce4	path-2	extra	1	1	\N	\N	1	success	2025-06-01 00:00:00+00	default	default	default	\N	\N	f	1	2027-01-02 05:31:02.757452+00	\N	\N	[{"kind": "no_rubric", "name": "default", "role": null, "detail": "proof"}]
4c177032540d4ac178b613d5b7092856	path-3	extra	1	1	\N	\N	1	success	2025-06-01 00:00:00+00	default	default	default	\N	\N	f	1	2027-01-02 05:31:02.757452+00	\N	\N	[{"kind": "no_rubric", "name": "default", "role": null, "detail": "proof"}]
d009fc748a30bec2dfa4ec1ba8d2cf74	path-4	extra	1	1	\N	\N	1	success	2025-06-01 00:00:00+00	default	default	default	\N	\N	f	1	2027-01-02 05:31:02.757452+00	\N	\N	[{"kind": "no_rubric", "name": "default", "role": null, "detail": "proof"}]
a3654f3c804ecac508b9dc21a0d0153e	mined	extra	0.8	1	1	0.5	4	success	2025-06-01 00:00:00+00	default	default	default	rollouts	\N	f	1	2027-01-02 05:31:02.803345+00	\N	\N	[{"kind": "no_rubric", "name": "default", "role": null, "detail": "proof"}]
7924ce7be4867ea37eb425a68aed039a	proof	extra	0.5	1	\N	\N	2	success	2025-06-01 00:00:00+00	solver	default	proof	\N	\N	f	1	2027-01-02 05:31:02.875043+00	{"stars": 0.5, "BUDGET": 0.5, "graded": 1.0}	{"graded": 1.0, "correct": 1.0}	\N
7f54af2f005ae721cb15831ecf93d7f4	0af7651916cd43dd8448eb211c80319c	extra	0.5	0.5	\N	\N	1	success	2025-06-01 00:00:00+00	support	7	default	\N	\N	f	1	2027-01-02 05:31:02.875043+00	\N	{"helpfulness": 0.5}	[{"kind": "no_rubric", "name": "default", "role": null, "detail": "proof"}]
fa25497890549c811d824a4c45adf1cf	turn-1	extra	1	1	\N	\N	1.9990377588337833	success	2025-06-01 00:00:00+00	default	default	default	\N	\N	f	1	2027-01-02 05:31:02.875043+00	\N	\N	[{"kind": "no_rubric", "name": "default", "role": null, "detail": "proof"}]
95d2e04356ad133d37ef5d7917693d5c	rollout-0	extra	0.125	1	\N	\N	2	success	2025-06-01 00:00:00+00	policy	default	proof	group-0	0	f	1	2027-01-02 05:31:02.875043+00	{"stars": 0.5, "BUDGET": 0.0, "graded": 1.0}	{"graded": 1.0}	[{"kind": "unreported", "name": "output_tokens", "role": null, "detail": "BUDGET"}]
a01695dae967902b95f64e3535988989	rollout-1	extra	-0.5	0	\N	\N	2	success	2025-06-01 00:00:00+00	policy	default	proof	group-0	0	f	1	2027-01-02 05:31:02.875043+00	{"stars": 0.5, "BUDGET": 0.0, "graded": 0.0}	{"graded": -1.0}	[{"kind": "unreported", "name": "output_tokens", "role": null, "detail": "BUDGET"}]
aed5f6f0584693ef17b42658ee0faea3	rollout-2	extra	0.125	1	\N	\N	2	success	2025-06-01 00:00:00+00	policy	default	proof	group-1	1	f	1	2027-01-02 05:31:02.875043+00	{"stars": 0.5, "BUDGET": 0.0, "graded": 1.0}	{"graded": 1.0}	[{"kind": "unreported", "name": "output_tokens", "role": null, "detail": "BUDGET"}]
839e99706a12fac0b5217b59aa9fa4db	rollout-3	extra	0.125	1	\N	\N	2	success	2025-06-01 00:00:00+00	policy	default	proof	group-1	1	f	1	2027-01-02 05:31:02.875043+00	{"stars": 0.5, "BUDGET": 0.0, "graded": 1.0}	{"graded": 1.0}	[{"kind": "unreported", "name": "output_tokens", "role": null, "detail": "BUDGET"}]
e17c1f5cce1ca039da768142ccdaf6b1	crashed	extra	-1	-1	\N	\N	1	failure	2025-06-01 00:00:00+00	default	default	default	\N	\N	f	1	2027-01-02 05:31:02.875043+00	\N	\N	[{"kind": "no_rubric", "name": "default", "role": null, "detail": "proof"}]
1c73283710c7a1554a3c5b74bf89ab36	asked	extra	1	1	\N	\N	2	success	2025-06-01 00:00:00+00	quiz	default	default	\N	\N	f	1	2027-01-02 05:31:02.936651+00	\N	{"matches_expected": 1.0}	[{"kind": "no_rubric", "name": "default", "role": null, "detail": "proof"}]
\.


COPY scorestream.rewinds (found_at) FROM stdin;
\.


COPY scorestream.rollup_cells (tenant_id, agent, variant, pattern_id, era, traces, weight, composite_weight, composite_total, correctness_weight, correctness_total, completeness_weight, completeness_total, efficiency_weight, efficiency_total, success_weight, success_total, satisfaction_weight, satisfaction_total, composite_square_weight, composite_square_total, success_traces, error_weight, error_total, partial_weight, composite_judged_weight, composite_judged_total, composite_judged_square_total, composite_unscored_weight, correctness_judged_weight, correctness_judged_total, correctness_unscored_weight, composite_judged_square_weight, composite_traces, composite_unscored_traces, correctness_traces, correctness_unscored_traces, successes) FROM stdin;
acme			p-2b092f7bb5fdeef5	632	2	226190170784555532288	226190170784555532288	-2186439425894873773157313876087896276992	226190170784555532288	-405798803998973849184847926860623904768	226190170784555532288	3159284452010217091688407099937174585344	226190170784555532288	608576921301449310524050757585276502016	113213991885818871808	0	226190170784555532288	1045717258337004445080838192411495628800	25581024957281612012432880877940731019264	1226110868653643183749015269107140608000	1	226190170784555532288	0	0	112976178898736660480	-1381637137814648297647888269667341434880	915970300327837717463166328968357888000	0	112976178898736660480	-679231617058675890403812314186315202560	0	12763616998559350666755675770742793830400	2	0	2	0	0
acme			p-62a105e9857ac7ea	632	1	112713328438168649728	112713328438168649728	-1202602170887021386932121191999464275968	112713328438168649728	-326010418379176847763355679675190870016	112713328438168649728	1310729153119792480454866921609001697280	112713328438168649728	2079193923394865810682438383639040360448	112713328438168649728	2079193923394865810682438383639040360448	112713328438168649728	658920751648559945694044770356493811712	12704294407610477664210115172458754473984	695583016595691039880534162128878829568	1	112713328438168649728	0	0	0	0	0	0	0	0	0	0	1	0	1	0	1
acme			p-7fb91bdce8894768	632	1	20934664050532458496	20934664050532458496	-381151071620751121371612286173753376768	20934664050532458496	-376125753232242216780545666553217024000	20934664050532458496	257450926672840003017055278699368153088	20934664050532458496	142233689048132108189531317095698006016	20934664050532458496	0	0	0	438260158908656081968940049649962582016	376191147643948282226346890878449254400	1	20934664050532458496	386176390009260025962678905794289729536	0	0	0	0	0	0	0	0	0	1	0	1	0	0
acme			p-cd60662679aef8f3	632	1	113114611566591803392	113114611566591803392	-290573781766365728524954706213076992000	113114611566591803392	836360403907363179396954467991661051904	113114611566591803392	0	113114611566591803392	2086596290565985249462044801325147881472	113114611566591803392	0	0	0	12794915349860944193975392694998782705664	40464522484445705220584270885606391808	1	113114611566591803392	2086596290565985249462044801325147881472	0	0	0	0	0	0	0	0	0	1	0	1	0	0
acme	coder	b		632	2	225391329873147756544	225391329873147756544	-1668661695578335543222492836808567554048	225391329873147756544	-792069943070491004053727324484294148096	112713328438168649728	1310729153119792480454866921609001697280	112713328438168649728	2079193923394865810682438383639040360448	225391329873147756544	2079193923394865810682438383639040360448	112713328438168649728	658920751648559945694044770356493811712	25400626414991631319001648170903892131840	800084851958870202817192379722339975168	2	225391329873147756544	2078542255208137191542721645735529414656	0	0	0	0	0	0	0	0	0	2	0	2	0	1
archive			p-62a105e9857ac7ea	555	1	14352303501968880166764544	14352303501968880166764544	-158249045136540742636319322271396662521888768	14352303501968880166764544	-51744820704056230476300634852474062890860544	14352303501968880166764544	0	14352303501968880166764544	264753269569025284189855581722585843686703104	14352303501968880166764544	0	0	0	205988615812628181420947186165286778591853135527936	94589050114744270534417859580994292866351104	1	14352303501968880166764544	0	0	0	0	0	0	0	0	0	0	1	0	1	0	0
archive			path of 3	549	1	379809339063061650079744	379809339063061650079744	-335339811856767458915364403012166593019904	379809339063061650079744	2879802750357972523437641074298762943266816	379809339063061650079744	4670830449667382538814294485669260801605632	379809339063061650079744	3503122837250537098573102464539510442033152	0	0	0	0	144255134039519728270050503569212076441559105536	16050363415895434185429096183127663968256	0	379809339063061650079744	0	0	379809339063061650079744	-335339811856767458915364403012166593019904	16050363415895434185429096183127663968256	0	379809339063061650079744	2879802750357972523437641074298762943266816	0	144255134039519728270050503569212076441559105536	1	0	1	0	0
archive			p-7fb91bdce8894768	587	1	21764820588302404943872	21764820588302404943872	30036813877341875472271749551281238179840	21764820588302404943872	219792239503477512426162026141823449169920	21764820588302404943872	267660050135079335242146982249069402914816	21764820588302404943872	150558778200982134431398783423225037586432	21764820588302404943872	0	0	0	473707415240992244440688028823550227470352384	2247154388590902408775982323807748620288	1	21764820588302404943872	0	21764820588302404943872	0	0	0	0	0	0	0	0	1	0	1	0	0
archive			p-abb2e2159b1185dc	587	1	21821699478148427546624	21821699478148427546624	-138546023901361150382968466207859971981312	21821699478148427546624	57958178619956213087700800932156631154688	21821699478148427546624	241523583316083183654957559718274861629440	21821699478148427546624	223632947514891854924932771729061011521536	21821699478148427546624	402539305526805320988542776613117974544384	21821699478148427546624	336362475327796976118002364984152450662400	476186568114623355117393553661140819693797376	47684786191789355225034896543285786968064	1	21821699478148427546624	0	0	0	0	0	0	0	0	0	0	1	0	1	0	1
archive			p-cd60662679aef8f3	555	1	14432847495836724394721280	14432847495836724394721280	-167053238772601699523787249277052436653015040	14432847495836724394721280	-67867433534623546100126877423904547017850880	14432847495836724394721280	88746348003526607796325316552196255299665920	14432847495836724394721280	159743426406347896989232736941314415578316800	14432847495836724394721280	0	0	0	208307086838080406194416942255108892378328884838400	104818527584172677072420717673790591551406080	1	14432847495836724394721280	266239044010579838168211785393394546093588480	0	0	0	0	0	0	0	0	0	1	0	1	0	0
archive			path of 5	549	1	382046042071820320899072	382046042071820320899072	-3582655740450767005743342520411195032207360	382046042071820320899072	-117805918428992822395560193217566479482880	382046042071820320899072	4233243936731644797863569527487941096505344	382046042071820320899072	3915280868040301024653609005106132217233408	382046042071820320899072	0	0	0	145959178262743102674478836640093678294410461184	1821271659287586652747617840925958102581248	1	382046042071820320899072	0	382046042071820320899072	0	0	0	0	0	0	0	0	1	0	1	0	0
acme				632	1	84130419600085254144	84130419600085254144	1438646607853605297396764868582448300032	84130419600085254144	1438646607853605297396764868582448300032	0	0	0	0	0	0	84130419600085254144	1438646607853605297396764868582448300032	7077927502086409093814724913069069172736	1333630362470709213331663067523315695616	0	0	0	0	0	0	0	0	0	0	0	0	1	0	1	0	0
archive	planner	default		549	1	379809339063061650079744	379809339063061650079744	-335339811856767458915364403012166593019904	379809339063061650079744	2879802750357972523437641074298762943266816	379809339063061650079744	4670830449667382538814294485669260801605632	379809339063061650079744	3503122837250537098573102464539510442033152	0	0	0	0	144255134039519728270050503569212076441559105536	16050363415895434185429096183127663968256	0	379809339063061650079744	0	0	379809339063061650079744	-335339811856767458915364403012166593019904	16050363415895434185429096183127663968256	0	379809339063061650079744	2879802750357972523437641074298762943266816	0	144255134039519728270050503569212076441559105536	1	0	1	0	0
acme	critic	b		632	2	226090790465328463872	226090790465328463872	-1672210919581014026172842975880418426880	226090790465328463872	157128786848687288993142153805345849344	226090790465328463872	2084042658570620589204357032842027335680	226090790465328463872	2347101622887312823112589430430401298432	113114611566591803392	0	112976178898736660480	-964552832075248270074967882784130990080	25558532348420294860731068465741576536064	956434822812283422683750599853964279808	1	226090790465328463872	2086596290565985249462044801325147881472	0	112976178898736660480	-1381637137814648297647888269667341434880	915970300327837717463166328968357888000	0	112976178898736660480	-679231617058675890403812314186315202560	0	12763616998559350666755675770742793830400	2	0	2	0	0
acme	planner	b		632	1	20934664050532458496	20934664050532458496	-381151071620751121371612286173753376768	20934664050532458496	-376125753232242216780545666553217024000	20934664050532458496	257450926672840003017055278699368153088	20934664050532458496	142233689048132108189531317095698006016	20934664050532458496	0	0	0	438260158908656081968940049649962582016	376191147643948282226346890878449254400	1	20934664050532458496	386176390009260025962678905794289729536	0	0	0	0	0	0	0	0	0	1	0	1	0	0
acme	planner	default		632	1	113213991885818871808	113213991885818871808	-804802288080225475509425606420554842112	113213991885818871808	273432813059702041218964387325691297792	113213991885818871808	1075241793439596502484050067095147249664	113213991885818871808	348071588980121736873506128480023085056	113213991885818871808	0	113213991885818871808	2010270090412252715155806075195626618880	12817407958722261345677205107197937188864	310140568325805466285848940138782720000	1	113213991885818871808	0	0	0	0	0	0	0	0	0	0	1	0	1	0	0
archive			p-06fa492dba8b3d6d	555	1	14421192116331596707004416	14421192116331596707004416	-137330283626374768541287617372955350197600256	14421192116331596707004416	-8636527044982741470575298315991556517003264	14421192116331596707004416	177349360138511182307365897163057734612942848	14421192116331596707004416	133012020103883394114174786434070814945968128	14421192116331596707004416	0	14421192116331596707004416	-131276387942694095183994505802324435347177472	207970782056144597089597248368864684511116243501056	70894370222463411616225256720501183543771136	1	14421192116331596707004416	0	14421192116331596707004416	0	0	0	0	0	0	0	0	1	0	1	0	0
archive			p-51f79b40d8daa956	555	1	14433926333420605399891968	14433926333420605399891968	-99164990948264241892306976292627049674178560	14433926333420605399891968	-32327409307015194473929692141149069066108928	0	0	14433926333420605399891968	221882454209489001713254127709714399759433728	14433926333420605399891968	0	14433926333420605399891968	-106503578020554722004789226534478906243678208	208338229398612801603782253443204970314866070913024	36932826492766177336989462782892409563906048	1	14433926333420605399891968	0	14433926333420605399891968	0	0	0	0	0	0	0	0	1	0	1	0	0
archive			p-62a105e9857ac7ea	549	1	380777617674719188746240	380777617674719188746240	-811790351535651030504774293013324858654720	380777617674719188746240	2314795236997827136961524858943682285404160	380777617674719188746240	5201367589792639054466090147796597174435840	380777617674719188746240	3902281812356871068241568101603657237135360	380777617674719188746240	0	380777617674719188746240	-7024107262242367610901798183756623605923840	144991594122034619125178953482544238263114137600	93820260688768963893190456024026568458240	1	380777617674719188746240	0	380777617674719188746240	0	0	0	0	0	0	0	0	1	0	1	0	0
archive			p-7fb91bdce8894768	549	1	381249075922129100210176	381249075922129100210176	-2805843111674764447890706804522559670845440	381249075922129100210176	-269666499555356784726996629801836461686784	381249075922129100210176	714619403363518850248245260562868461371392	0	0	381249075922129100210176	0	0	0	145350857891477358821745888628828811487373950976	1119433360619030264386666429896383564611584	1	381249075922129100210176	7032804131873777886761940575501604320444416	0	0	0	0	0	0	0	0	0	1	0	1	0	0
archive	coder	a		549	1	382046042071820320899072	382046042071820320899072	-3582655740450767005743342520411195032207360	382046042071820320899072	-117805918428992822395560193217566479482880	382046042071820320899072	4233243936731644797863569527487941096505344	382046042071820320899072	3915280868040301024653609005106132217233408	382046042071820320899072	0	0	0	145959178262743102674478836640093678294410461184	1821271659287586652747617840925958102581248	1	382046042071820320899072	0	382046042071820320899072	0	0	0	0	0	0	0	0	1	0	1	0	0
archive	coder	a		587	1	21821699478148427546624	21821699478148427546624	-138546023901361150382968466207859971981312	21821699478148427546624	57958178619956213087700800932156631154688	21821699478148427546624	241523583316083183654957559718274861629440	21821699478148427546624	223632947514891854924932771729061011521536	21821699478148427546624	402539305526805320988542776613117974544384	21821699478148427546624	336362475327796976118002364984152450662400	476186568114623355117393553661140819693797376	47684786191789355225034896543285786968064	1	21821699478148427546624	0	0	0	0	0	0	0	0	0	0	1	0	1	0	1
archive	critic	a		555	1	14421192116331596707004416	14421192116331596707004416	-137330283626374768541287617372955350197600256	14421192116331596707004416	-8636527044982741470575298315991556517003264	14421192116331596707004416	177349360138511182307365897163057734612942848	14421192116331596707004416	133012020103883394114174786434070814945968128	14421192116331596707004416	0	14421192116331596707004416	-131276387942694095183994505802324435347177472	207970782056144597089597248368864684511116243501056	70894370222463411616225256720501183543771136	1	14421192116331596707004416	0	14421192116331596707004416	0	0	0	0	0	0	0	0	1	0	1	0	0
archive	critic	b		555	1	14433926333420605399891968	14433926333420605399891968	-99164990948264241892306976292627049674178560	14433926333420605399891968	-32327409307015194473929692141149069066108928	0	0	14433926333420605399891968	221882454209489001713254127709714399759433728	14433926333420605399891968	0	14433926333420605399891968	-106503578020554722004789226534478906243678208	208338229398612801603782253443204970314866070913024	36932826492766177336989462782892409563906048	1	14433926333420605399891968	0	14433926333420605399891968	0	0	0	0	0	0	0	0	1	0	1	0	0
archive	critic	b		587	1	21704052745191372619776	21704052745191372619776	-145334680337146369986840150700977826037760	21704052745191372619776	-43320909930869490180933818602318492336128	0	0	21704052745191372619776	168407162919262514730771765457625316065280	21704052745191372619776	0	0	0	471065905566049157892170891649839929466290176	52756741138183488779831163827844689166336	1	21704052745191372619776	0	21704052745191372619776	0	0	0	0	0	0	0	0	1	0	1	0	0
archive	critic	default		555	2	28785150997805604561485824	28785150997805604561485824	-325302283909142442160106571548449099174903808	28785150997805604561485824	-119612254238679776576427512276378609908711424	28785150997805604561485824	88746348003526607796325316552196255299665920	28785150997805604561485824	424496695975373181179088318663900259265019904	28785150997805604561485824	0	0	0	414295702650708587615364128420395670970182020366336	199407577698916947606838577254784884417757184	2	28785150997805604561485824	266239044010579838168211785393394546093588480	0	0	0	0	0	0	0	0	0	2	0	2	0	0
archive	default	b		587	1	21764820588302404943872	21764820588302404943872	30036813877341875472271749551281238179840	21764820588302404943872	219792239503477512426162026141823449169920	21764820588302404943872	267660050135079335242146982249069402914816	21764820588302404943872	150558778200982134431398783423225037586432	21764820588302404943872	0	0	0	473707415240992244440688028823550227470352384	2247154388590902408775982323807748620288	1	21764820588302404943872	0	21764820588302404943872	0	0	0	0	0	0	0	0	1	0	1	0	0
archive	default	default		555	1	14373935719121226175610880	14373935719121226175610880	69478918261809485383989081908577024060948480	14373935719121226175610880	124104288161166211747145934898169817323274240	14373935719121226175610880	260217331092965413796473494520158938757857280	0	0	14373935719121226175610880	265152313542581521041225045927120439691182080	14373935719121226175610880	180593135550605263769268617619134397504552960	206610028057429041472396685139698679916941174374400	18205838039031280328828422938201453232128000	1	14373935719121226175610880	0	0	0	0	0	0	0	0	0	0	1	0	1	0	1
archive	planner	a		549	2	762026693596848288956416	762026693596848288956416	-3617633463210415478395481097535884529500160	762026693596848288956416	2045128737442470352234528229141845823717376	762026693596848288956416	5915986993156157904714335408359465635807232	380777617674719188746240	3902281812356871068241568101603657237135360	762026693596848288956416	0	380777617674719188746240	-7024107262242367610901798183756623605923840	290342452013511977946924842111373049750488088576	1213253621307799228279856885920410133069824	2	762026693596848288956416	7032804131873777886761940575501604320444416	380777617674719188746240	0	0	0	0	0	0	0	0	2	0	2	0	0
zoë			p-06fa492dba8b3d6d	632	1	85517315607827169280	85517315607827169280	-349187098944185668517474175536227942400	85517315607827169280	421417952210823517666211131317016330240	85517315607827169280	525838678296078363079997428412102737920	85517315607827169280	1353019415203129536076044088287082577920	85517315607827169280	0	85517315607827169280	-1577516034888235176809723467651329556480	7313211268768720371206034114937775718400	77293433043603190462041869605383700480	1	85517315607827169280	0	85517315607827169280	0	0	0	0	0	0	0	0	1	0	1	0	0
zoë			p-bcd977fff22f7a17	632	1	85181918055443103744	85181918055443103744	-748681664079447354921208445830283919360	85181918055443103744	67241558106875454273546937958450331648	85181918055443103744	0	85181918055443103744	196416130259557215873571917646201356288	85181918055443103744	0	0	0	7255959163604223836647739736767946817536	356719833084015128598519462763384406016	1	85181918055443103744	0	0	0	0	0	0	0	0	0	0	1	0	1	0	0
zoë			path of 3	632	1	85336933594158612480	85336933594158612480	-211032443966018956537518363119210987520	85336933594158612480	694912073227774355407469588839000965120	85336933594158612480	469556411427679227775162403790709063680	85336933594158612480	590320715267471599246336411007063162880	85336933594158612480	1574188574046590931323563762685501767680	0	0	7282392235253836762181904464158811750400	28290570146842023919454054265237012480	1	85336933594158612480	0	0	0	0	0	0	0	0	0	0	1	0	1	0	1
zoë	coder	default		632	2	170699233663270273024	170699233663270273024	-1097868763023633023438682621366511861760	170699233663270273024	488659510317698971939758069275466661888	170699233663270273024	525838678296078363079997428412102737920	170699233663270273024	1549435545462686751949616005933283934208	170699233663270273024	0	85517315607827169280	-1577516034888235176809723467651329556480	14569170432372944207853773851705722535936	434013266127618319060561332368768106496	2	170699233663270273024	0	85517315607827169280	0	0	0	0	0	0	0	0	2	0	2	0	0
zoë	default	b		632	1	85336933594158612480	85336933594158612480	-211032443966018956537518363119210987520	85336933594158612480	694912073227774355407469588839000965120	85336933594158612480	469556411427679227775162403790709063680	85336933594158612480	590320715267471599246336411007063162880	85336933594158612480	1574188574046590931323563762685501767680	0	0	7282392235253836762181904464158811750400	28290570146842023919454054265237012480	1	85336933594158612480	0	0	0	0	0	0	0	0	0	0	1	0	1	0	1
extra	default	default		632	9	5312662293228350865408	5312662293228350865408	74045443041996210133200642423004432695296	5312662293228350865408	76223250190290215815795912064716079366144	590295810358705651712	10889035741470030830827987437816582766592	590295810358705651712	5444517870735015415413993718908291383296	5312662293228350865408	87112285931760246646623899502532662132736	1180591620717411303424	21778071482940061661655974875633165533184	3136042293543368879278460382091175836778496	94081268803055880842147333513533286514688	9	5312662293228350865408	10889035741470030830827987437816582766592	0	0	0	0	0	0	0	0	0	9	0	9	0	8
extra			p-0f0b5db54f76a93e	632	1	590295810358705651712	590295810358705651712	8711228593176025148232717796104936095744	590295810358705651712	10889035741470030830827987437816582766592	590295810358705651712	10889035741470030830827987437816582766592	590295810358705651712	5444517870735015415413993718908291383296	590295810358705651712	10889035741470030830827987437816582766592	590295810358705651712	10889035741470030830827987437816582766592	348449143727040986586495598010130648530944	6968982871295634195523434011000624381952	1	590295810358705651712	0	0	0	0	0	0	0	0	0	0	1	0	1	0	1
extra	solver	default		632	1	590295810358705651712	590295810358705651712	5444517870735015415413993718908291383296	590295810358705651712	10889035741470030830827987437816582766592	0	0	0	0	590295810358705651712	10889035741470030830827987437816582766592	0	0	348449143727040986586495598010130648530944	2722258935367507707706996859454145691648	1	590295810358705651712	0	0	0	0	0	0	0	0	0	0	1	0	1	0	1
extra	ancient	default		559	1	4611686018427387904	4611686018427387904	85070591730234615865843651857942052864	4611686018427387904	85070591730234615865843651857942052864	0	0	0	0	4611686018427387904	85070591730234615865843651857942052864	0	0	21267647932558653966460912964485513216	85070591730234615865843651857942052864	1	4611686018427387904	0	0	0	0	0	0	0	0	0	0	1	0	1	0	1
extra	ancient	default		582	1	144115188075855872	144115188075855872	2658455991569831745807614120560689152	144115188075855872	2658455991569831745807614120560689152	0	0	0	0	144115188075855872	2658455991569831745807614120560689152	0	0	20769187434139310514121985316880384	2658455991569831745807614120560689152	1	144115188075855872	0	0	0	0	0	0	0	0	0	0	1	0	1	0	1
extra	quiz	default		632	1	590295810358705651712	590295810358705651712	10889035741470030830827987437816582766592	590295810358705651712	10889035741470030830827987437816582766592	0	0	0	0	590295810358705651712	10889035741470030830827987437816582766592	0	0	348449143727040986586495598010130648530944	10889035741470030830827987437816582766592	1	590295810358705651712	0	0	0	0	0	0	0	0	0	0	1	0	1	0	1
extra	support	7		632	1	590295810358705651712	590295810358705651712	5444517870735015415413993718908291383296	590295810358705651712	5444517870735015415413993718908291383296	0	0	0	0	590295810358705651712	10889035741470030830827987437816582766592	590295810358705651712	5444517870735015415413993718908291383296	348449143727040986586495598010130648530944	2722258935367507707706996859454145691648	1	590295810358705651712	0	0	0	0	0	0	0	0	0	0	1	0	1	0	1
\.


COPY scorestream.run_changes (id, tenant_id, run, step) FROM stdin;
\.


COPY scorestream.run_steps (tenant_id, run, step, sums, task_ids, trials, solved) FROM stdin;
extra	unnamed		{"step":"","rollouts":1,"first_at":"2027-01-02T05:31:02.685513Z","last_at":"2027-01-02T05:31:02.685513Z","agents":["default"],"task_types":["proof"],"reward":[1,0.875,0.765625],"output_tokens":[1,2.0,4.0],"grades":{"BUDGET":[1,1.0,1.0],"graded":[1,1.0,1.0],"stars":[1,0.5,0.25]},"metrics":{"graded":[1,1.0,1.0]},"groups":0,"flat_groups":0,"misjudged":0,"failures":{},"without_task":1}	{}	{}	{}
extra	run	1	{"step":"1","rollouts":2,"first_at":"2025-06-01T00:00:00Z","last_at":"2025-06-01T00:00:00Z","agents":["policy"],"task_types":["proof"],"reward":[2,0.25,0.03125],"output_tokens":[0,0.0,0.0],"grades":{"BUDGET":[2,0.0,0.0],"graded":[2,2.0,2.0],"stars":[2,1.0,0.5]},"metrics":{"graded":[2,2.0,2.0]},"groups":1,"flat_groups":1,"misjudged":0,"failures":{},"without_task":2}	{}	{}	{}
extra	run	0	{"step":"0","rollouts":2,"first_at":"2025-06-01T00:00:00Z","last_at":"2025-06-01T00:00:00Z","agents":["policy"],"task_types":["proof"],"reward":[2,-0.375,0.265625],"output_tokens":[0,0.0,0.0],"grades":{"BUDGET":[2,0.0,0.0],"graded":[2,1.0,1.0],"stars":[2,1.0,0.5]},"metrics":{"graded":[2,0.0,2.0]},"groups":1,"flat_groups":0,"misjudged":0,"failures":{},"without_task":2}	{}	{}	{}
\.


COPY scorestream.span_aliases (alias, tenant_id, trace_urn, waiting, due_at, scored_at, has_text, step_id) FROM stdin;
\.


COPY scorestream.span_bundles (trace_urn, tenant_id, id, size, body) FROM stdin;
0af7651916cd43dd8448eb211c80319c	extra	4610350647529901165	2347	\\x28b52ffd602b0845160016a379423071d30123348d2843e518d72775d3a052b6f55958f0e74f1e09e4ebdf32a5dd49aebf428da46d690f2a2bfada097d94936e2242f6566aef47392de965543845ad0f69005e006900d8443166fb3bc6a6c85853b78c89381cf91b24ff7bab6ec7d5594de9a90d62114569572febbd87b95856069381145f5395dc33c5d6f598e26c03afa7c920b432b4c662d168da65d1320cdcc00b26f3918f391f1c25081c253048884042057370140b52b24e07a9c4241da5727b8e4c5bf3adbadf5d48db51668a8c55c644b5b70e64a556e7679335d326a532f350f72aefcf7f79bb2b431947ee4dd6aafabcd236e71477469d11630f32936dcdfaf4736adba10bb7f6ad9edd91bedc86cb98883345c6fe5ac971cc02a5563099a1d2e1738284b53a3f5aedfcc3912fedbe2d47ae28955945ddaffbf5f4edb21ee98be5b2583c364a1e4c38c068a894c8b836212f5246c848d0412ae9f453f9a198a911673872f5f9b64528e63cf49d4d11dbcf22aac3a146d68391bf36885f4f83e407f039b236abeaf31fe465038edcb7735b71f7861e840f325c216960405ab1f03e52c040b02100a0d4827b97a7415ca44eeb1cd7ddda20f936d08296828d520d139410310e88383919b07d10e082c28acbaa9cbec754276053ecafce7d5b8ffb9da8a7b95c2e060294405424050254a8e134880c223332138888b62d1da0229912aa7912c860518ee32008844008218698118c880413ccc487c1c201f0156ebef4f93ed9857841cafc79557cf65a7eded127d599f3266f815ca2db372ebd6a97385f36c5c91550162093beec62325e299dc174e60a1230ee063420f597c0f4d87f9b70ab67193717482dd13188079667e0ebc538795dd0b6358dae225913c5c6a5751ca18126467f88e3885a8567d8a02779f0d311c7187348920b4310c095dce2d0cfd1ed3df001592e0d82fe4c5a03aa2c7e08b8b9470b21a81df4b5c7253c082067386f800b8869e1ce0135
\.


COPY scorestream.span_traces (trace_urn, tenant_id, state, spans, size, has_root, has_ai, actors, arrived_at, due_at, outcome_digest, ended_at, awaited, provisional, renewed_at, began_at, taken_until) FROM stdin;
0af7651916cd43dd8448eb211c80319c	extra	joined	5	2237	t	t	{}	2027-01-02 05:31:00.853+00	9000-01-01 00:00:00+00	6a6dadea6d1c714542f65b9cbb4f1948	2026-01-01 00:00:00.1+00	\N	f	\N	2026-01-01 00:00:00.001+00	\N
\.


COPY scorestream.spans (trace_urn, tenant_id, digest, end_microseconds, body, short_body, short_limit, bundle, size) FROM stdin;
0af7651916cd43dd8448eb211c80319c	extra	\\x5d63cd29d46f8422ddc345475ec80240	1767225600030000	\N	\N	\N	4610350647529901165	595
0af7651916cd43dd8448eb211c80319c	extra	\\x23f3becdee713933f392d2f95c3dcba5	1767225600045000	\N	\N	\N	4610350647529901165	335
0af7651916cd43dd8448eb211c80319c	extra	\\x8bcf6685d2f795526eade922148b2eaf	1767225600080000	\N	\N	\N	4610350647529901165	795
0af7651916cd43dd8448eb211c80319c	extra	\\xe34eed06a66d08ababbd1ef2b4ad95fa	1767225600090000	\N	\N	\N	4610350647529901165	294
0af7651916cd43dd8448eb211c80319c	extra	\\x70ebc500113921f0d9533056dac42d77	1767225600100000	\N	\N	\N	4610350647529901165	218
\.


COPY scorestream.standing_outcomes (tenant_id, trace_urn, "timestamp", arrived_at, version, agent, variant, task_type, group_id, policy_version, status, retry_of, repeat_key, pattern_id, matched_steps, pattern_steps, step_count, baseline, pattern_score, efficiency_score, retried_at, window_opened_at, reward_due_at, rewritten_at, body, task_id, used_trace_count, session_id, actor_urn, model, environment, tags, duration_ms, cost_usd, input_tokens, output_tokens, text_expired, expired_repeat_at, expired_retries, offline_run, error_type, model_usage) FROM stdin;
archive	run 29-2	2018-03-03 07:54:39.303+00	2027-01-02 05:30:59.514+00	0e2267c66cfcd580b3ee21a3587c703b	planner	default	default	\N	\N	unknown	\N	\N	path of 3	2	3	6	3	0.3333333333333333	0.5	\N	2027-01-02 05:30:59.514+00	2027-01-02 05:31:01.514+00	\N	{"agent":"planner","backfill":false,"expected_steps":["search","read","answer"],"output":"answer 404","pattern_id":"path of 3","status":"unknown","step_count":6,"steps":["plan","search","read","check","plan","read"],"task_type":"default","tenant_id":"archive","timestamp":"2018-03-03T07:54:39.303000Z","trace_urn":"run 29-2","used_traces":["urn:test:trace:archive:29-3","urn:test:trace:archive:29-0"],"variant":"default"}	\N	2	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
archive	urn:test:trace:archive:49-2	2021-06-27 04:59:46.886+00	2027-01-02 05:30:59.529+00	0e285b73d14b9700eaca796efebbf652	coder	a	lookup	\N	\N	success	\N	\N	p-abb2e2159b1185dc	3	5	9	5	0.3	0.5555555555555556	\N	2027-01-02 05:30:59.529+00	2027-01-02 05:31:01.529+00	\N	{"agent":"coder","backfill":false,"expected_steps":["plan","call","call","check","answer"],"input":"","output":"answer 21","session_id":"session 49","status":"success","step_count":9,"steps":["read","check","plan","plan","search","call","plan","call","search"],"task_type":"lookup","tenant_id":"archive","timestamp":"2021-06-27T04:59:46.886000Z","trace_urn":"urn:test:trace:archive:49-2","used_traces":["urn:test:trace:archive:49-1","run 49-0"],"variant":"a"}	\N	2	session 49	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
acme	run 0-1	2025-05-29 14:40:09.41+00	2027-01-02 05:30:59.533+00	0e2f646456b45d007fb338504d8bebe1	coder	b	default	group 0	v2	success	\N	\N	p-62a105e9857ac7ea	2	5	3	5	0.2	1	\N	2027-01-02 05:30:59.533+00	2027-01-02 05:31:01.533+00	\N	{"agent":"coder","backfill":false,"expected_steps":["plan","call","call","check","answer"],"group_id":"group 0","output":"answer 382","policy_version":"v2","status":"success","step_count":3,"steps":["plan","answer","answer"],"task_type":"default","tenant_id":"acme","timestamp":"2025-05-29T14:40:09.410000Z","trace_urn":"run 0-1","variant":"b"}	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
zoë	urn:test:trace:zoë:19-2	2025-05-29 05:06:30.272+00	2027-01-02 05:30:59.585+00	0e2f63e41e0e800063d7a8b6ee1ea947	coder	default	repair	group 19	v2	partial	\N	\N	p-06fa492dba8b3d6d	1	3	3	3	0.16666666666666666	1	\N	2027-01-02 05:30:59.535+00	2027-01-02 05:31:01.535+00	\N	{"agent":"coder","backfill":false,"expected_steps":["search","read","answer"],"group_id":"group 19","output":"answer 318","policy_version":"v2","status":"partial","step_count":3,"steps":["check","check","search"],"task_type":"repair","tenant_id":"zoë","timestamp":"2025-05-29T05:06:30.272000Z","trace_urn":"urn:test:trace:zoë:19-2","variant":"default"}	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
acme	urn:test:trace:acme:0-4	2025-05-29 14:49:21.864+00	2027-01-02 05:30:59.58+00	0e2f64666590d40047ac782e14254966	planner	default	default	\N	\N	cancelled	\N	\N	p-2b092f7bb5fdeef5	0	1	6	1	0	0.16666666666666666	\N	2027-01-02 05:30:59.538+00	2027-01-02 05:31:01.538+00	\N	{"agent":"planner","backfill":false,"expected_steps":["answer"],"input":"","output":"answer 448","session_id":"session 0","status":"cancelled","step_count":6,"steps":["call","call","search","call","plan","read"],"task_type":"default","tenant_id":"acme","timestamp":"2025-05-29T14:49:21.864000Z","trace_urn":"urn:test:trace:acme:0-4","variant":"default"}	\N	\N	session 0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
archive	urn:test:trace:archive:29-3	2018-03-03 07:59:56.676+00	2027-01-02 05:30:59.544+00	0e2267c79ba87a0089e8666fc89e1c8c	planner	a	default	\N	\N	partial	\N	a8470ed79f2cdb2a49fdcdba78cfd233	p-62a105e9857ac7ea	2	5	9	5	0.2	0.5555555555555556	\N	2027-01-02 05:30:59.544+00	2027-01-02 05:31:01.544+00	\N	{"agent":"planner","backfill":false,"expected_steps":["plan","call","call","check","answer"],"input":"Why?","output":"answer 461","session_id":"session 29","status":"partial","step_count":9,"steps":["call","plan","plan","read","plan","check","plan","check","plan"],"task_type":"default","tenant_id":"archive","timestamp":"2018-03-03T07:59:56.676000Z","trace_urn":"urn:test:trace:archive:29-3","variant":"a"}	\N	\N	session 29	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
acme	run 0-3	2025-05-29 14:47:32.398+00	2027-01-02 05:30:59.546+00	0e2f6465fd2bbb0024338476535ccb41	critic	b	lookup	\N	\N	failure	\N	80073c8b6f1883dc4c0285f69eded82b	p-cd60662679aef8f3	0	3	0	3	0	1	\N	2027-01-02 05:30:59.546+00	2027-01-02 05:31:01.546+00	\N	{"agent":"critic","backfill":false,"expected_steps":["search","read","answer"],"input":"Why?","output":"answer 660","session_id":"session 0","status":"failure","step_count":0,"steps":[],"task_type":"lookup","tenant_id":"acme","timestamp":"2025-05-29T14:47:32.398000Z","trace_urn":"run 0-3","variant":"b"}	\N	\N	session 0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
archive	run 69-4	2018-09-16 13:43:11.209+00	2027-01-02 05:30:59.559+00	0e235fc3bff0a280b70ebe2eb589a63c	default	default	default	\N	\N	success	urn:test:trace:archive:69-0	c341973891eedebbe931a7a16b3889a7	\N	\N	\N	\N	\N	\N	\N	\N	2027-01-02 05:30:59.559+00	2027-01-02 05:31:01.559+00	\N	{"agent":"default","backfill":false,"input":"Why?","output":"answer 186","retry_of":"urn:test:trace:archive:69-0","session_id":"session 69","status":"success","task_type":"default","tenant_id":"archive","timestamp":"2018-09-16T13:43:11.209000Z","trace_urn":"run 69-4","variant":"default"}	\N	\N	session 69	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
archive	urn:test:trace:archive:29-1	2018-03-03 08:06:51.209+00	2027-01-02 05:30:59.561+00	0e2267c926fcd2809f3278cdabf4954a	coder	a	lookup	group 29	v2	partial	\N	\N	path of 5	4	5	9	5	0.4	0.5555555555555556	\N	2027-01-02 05:30:59.561+00	2027-01-02 05:31:01.561+00	\N	{"agent":"coder","backfill":false,"expected_steps":["plan","call","call","check","answer"],"group_id":"group 29","output":"answer 451","pattern_id":"path of 5","policy_version":"v2","status":"partial","step_count":9,"steps":["call","call","answer","plan","answer","read","call","call","check"],"task_type":"lookup","tenant_id":"archive","timestamp":"2018-03-03T08:06:51.209000Z","trace_urn":"urn:test:trace:archive:29-1","used_traces":["urn:test:trace:archive:29-3","run 29-2"],"variant":"a"}	\N	2	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
archive	urn:test:trace:archive:69-0	2018-09-16 13:51:50.357+00	2027-01-02 05:30:59.561+00	0e235fc5af09c080f958959a7083ec09	critic	b	repair	\N	\N	partial	\N	\N	p-51f79b40d8daa956	\N	5	6	5	\N	0.8333333333333334	\N	2027-01-02 05:30:59.561+00	2027-01-02 05:31:01.561+00	\N	{"agent":"critic","backfill":false,"expected_steps":["plan","call","call","check","answer"],"output":"answer 295","status":"partial","step_count":6,"task_type":"repair","tenant_id":"archive","timestamp":"2018-09-16T13:51:50.357000Z","trace_urn":"urn:test:trace:archive:69-0","used_traces":["urn:test:trace:archive:69-2","run 69-4"],"variant":"b"}	\N	2	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
archive	run 69-1	2018-09-16 13:40:03.476+00	2027-01-02 05:30:59.564+00	0e235fc30ce7620054f2b21ff7d828d8	critic	default	default	group 69	v1	cancelled	\N	6c56316e44ffdcc1bba506f399067d08	p-62a105e9857ac7ea	0	5	1	5	0	1	\N	2027-01-02 05:30:59.564+00	2027-01-02 05:31:01.564+00	\N	{"agent":"critic","backfill":false,"expected_steps":["plan","call","call","check","answer"],"group_id":"group 69","input":{"ask":"how"},"output":"answer 554","policy_version":"v1","session_id":"session 69","status":"cancelled","step_count":1,"steps":["read"],"task_type":"default","tenant_id":"archive","timestamp":"2018-09-16T13:40:03.476000Z","trace_urn":"run 69-1","variant":"default"}	\N	\N	session 69	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
zoë	urn:test:trace:zoë:19-1	2025-05-29 04:58:20.44+00	2027-01-02 05:30:59.573+00	0e2f63e24aea9c00cf1d46dcf895f6f5	coder	default	repair	group 19	\N	cancelled	\N	40b1381513ba9c68ed5906bbe6620cd9	p-bcd977fff22f7a17	0	1	8	1	0	0.125	\N	2027-01-02 05:30:59.573+00	2027-01-02 05:31:00.573+00	\N	{"agent":"coder","backfill":false,"expected_steps":["answer"],"group_id":"group 19","input":{"ask":"how"},"output":"answer 792","reward_window_seconds":1.0,"session_id":"session 19","status":"cancelled","step_count":8,"steps":["plan"],"task_type":"repair","tenant_id":"zoë","timestamp":"2025-05-29T04:58:20.440000Z","trace_urn":"urn:test:trace:zoë:19-1","variant":"default"}	\N	\N	session 19	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
archive	run 69-3	2018-09-16 13:51:41.04+00	2027-01-02 05:30:59.624+00	0e235fc5a6271800125caa9bf5060e63	critic	default	lookup	\N	\N	failure	\N	c341973891eedebbe931a7a16b3889a7	p-cd60662679aef8f3	1	3	5	3	0.16666666666666666	0.6	\N	2027-01-02 05:30:59.592+00	2027-01-02 05:31:01.592+00	\N	{"agent":"critic","backfill":false,"expected_steps":["search","read","answer"],"input":"Why?","output":"answer 405","reward_window_seconds":1.0,"session_id":"session 69","status":"failure","step_count":5,"steps":["answer","answer"],"task_type":"lookup","tenant_id":"archive","timestamp":"2018-09-16T13:51:41.040000Z","trace_urn":"run 69-3","variant":"default"}	\N	\N	session 69	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
acme	run 0-2	2025-05-29 14:39:30.336+00	2027-01-02 05:30:59.594+00	0e2f64643170d00022c846e07a8b2af3	coder	b	default	\N	\N	failure	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	2027-01-02 05:30:59.594+00	2027-01-02 05:31:01.594+00	\N	{"agent":"coder","backfill":false,"input":"","output":"answer 775","session_id":"session 0","status":"failure","task_type":"default","tenant_id":"acme","timestamp":"2025-05-29T14:39:30.336000Z","trace_urn":"run 0-2","used_traces":["urn:test:trace:acme:0-4","run 0-3"],"variant":"b"}	\N	2	session 0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
zoë	run 19-0	2025-05-29 05:02:07.072+00	2027-01-02 05:30:59.594+00	0e2f63e3230cb000e87839f0825e874d	default	b	lookup	group 19	v2	success	\N	\N	path of 3	2	3	8	3	0.3333333333333333	0.375	\N	2027-01-02 05:30:59.594+00	2027-01-02 05:30:59.594+00	\N	{"agent":"default","backfill":false,"expected_steps":["search","read","answer"],"group_id":"group 19","input":"","output":"answer 441","pattern_id":"path of 3","policy_version":"v2","reward_window_seconds":0.0,"session_id":"session 19","status":"success","step_count":8,"steps":["search","answer","search","answer","check","plan","answer","plan"],"task_type":"lookup","tenant_id":"zoë","timestamp":"2025-05-29T05:02:07.072000Z","trace_urn":"run 19-0","variant":"b"}	\N	\N	session 19	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
archive	urn:test:trace:archive:29-0	2018-03-03 08:02:30.914+00	2027-01-02 05:30:59.595+00	0e2267c82ec03d009a558576e7c29464	planner	a	default	\N	\N	failure	urn:test:trace:archive:29-1	\N	p-7fb91bdce8894768	\N	3	\N	3	\N	\N	\N	2027-01-02 05:30:59.595+00	2027-01-02 05:31:01.595+00	\N	{"agent":"planner","backfill":false,"expected_steps":["search","read","answer"],"output":"answer 444","retry_of":"urn:test:trace:archive:29-1","status":"failure","task_type":"default","tenant_id":"archive","timestamp":"2018-03-03T08:02:30.914000Z","trace_urn":"urn:test:trace:archive:29-0","variant":"a"}	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
acme	urn:test:trace:acme:0-0	2025-05-29 14:44:59.756+00	2027-01-02 05:30:59.597+00	0e2f64656b999e00a95ac8ff8c167a4f	critic	b	default	group 0	v1	unknown	\N	\N	p-2b092f7bb5fdeef5	1	1	8	1	0.5	0.125	\N	2027-01-02 05:30:59.597+00	2027-01-02 05:30:59.597+00	\N	{"agent":"critic","backfill":false,"expected_steps":["answer"],"group_id":"group 0","output":"answer 354","policy_version":"v1","reward_window_seconds":0.0,"status":"unknown","step_count":8,"steps":["answer","call","answer","answer","answer","answer","search","read"],"task_type":"default","tenant_id":"acme","timestamp":"2025-05-29T14:44:59.756000Z","trace_urn":"urn:test:trace:acme:0-0","variant":"b"}	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
acme	urn:test:trace:acme:61-0	2025-05-27 04:22:50.382+00	2027-01-02 05:30:59.599+00	0e2f6156a09ceb001e2a8457974a0c61	planner	b	default	\N	\N	failure	\N	292a139834c4a9e1edfa0ac93ccac5b6	p-7fb91bdce8894768	2	3	9	3	0.3333333333333333	0.3333333333333333	\N	2027-01-02 05:30:59.599+00	2027-01-02 05:31:01.599+00	\N	{"agent":"planner","backfill":false,"expected_steps":["search","read","answer"],"input":{"ask":"how"},"output":"answer 26","session_id":"session 61","status":"failure","step_count":9,"steps":["call","search","answer","search","plan","read","plan","call","read"],"task_type":"default","tenant_id":"acme","timestamp":"2025-05-27T04:22:50.382000Z","trace_urn":"urn:test:trace:acme:61-0","variant":"b"}	\N	\N	session 61	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
archive	urn:test:trace:archive:49-1	2021-06-27 04:54:21.561+00	2027-01-02 05:30:59.608+00	0e285b729b0a8a80ffb552fbb0e391c5	default	b	default	group 49	v1	partial	\N	f6ac0ffa681a100a54c10813c2c7c2ec	p-7fb91bdce8894768	2	3	8	3	0.3333333333333333	0.375	\N	2027-01-02 05:30:59.608+00	2027-01-02 05:31:00.608+00	\N	{"agent":"default","backfill":false,"expected_steps":["search","read","answer"],"group_id":"group 49","input":"Why?","output":"answer 570","policy_version":"v1","reward_window_seconds":1.0,"session_id":"session 49","status":"partial","step_count":8,"steps":["plan","check","search","answer","search","answer","read","check"],"task_type":"default","tenant_id":"archive","timestamp":"2021-06-27T04:54:21.561000Z","trace_urn":"urn:test:trace:archive:49-1","variant":"b"}	\N	\N	session 49	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
archive	run 49-0	2021-06-27 04:48:33.052+00	2027-01-02 05:30:59.621+00	0e285b714ead56001052b96a98b3c632	critic	b	default	\N	\N	partial	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	2027-01-02 05:30:59.621+00	2027-01-02 05:31:01.621+00	\N	{"agent":"critic","backfill":false,"output":"answer 197","status":"partial","task_type":"default","tenant_id":"archive","timestamp":"2021-06-27T04:48:33.052000Z","trace_urn":"run 49-0","variant":"b"}	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
archive	urn:test:trace:archive:69-2	2018-09-16 13:50:00.338+00	2027-01-02 05:30:59.577+00	0e235fc5461da5001464f556a7d8aed6	critic	a	repair	\N	\N	partial	\N	c341973891eedebbe931a7a16b3889a7	p-06fa492dba8b3d6d	2	3	6	3	0.3333333333333333	0.5	2018-09-16 13:51:41.04+00	2027-01-02 05:30:59.577+00	2027-01-02 05:31:01.577+00	\N	{"agent":"critic","backfill":false,"expected_steps":["search","read","answer"],"input":"Why?","output":"answer 277","session_id":"session 69","status":"partial","step_count":6,"steps":["call","read","answer","plan","check","check"],"task_type":"repair","tenant_id":"archive","timestamp":"2018-09-16T13:50:00.338000Z","trace_urn":"urn:test:trace:archive:69-2","variant":"a"}	\N	\N	session 69	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
extra	path-0	2025-06-01 00:00:00+00	2027-01-02 05:31:00.707+00	0e2f6765341c00000ceec936576577d5	default	default	default	\N	\N	success	\N	\N	\N	\N	\N	2	\N	\N	\N	\N	2027-01-02 05:31:00.707+00	2027-01-02 05:31:02.707+00	\N	{"agent":"default","backfill":false,"status":"success","step_count":2,"steps":["find","refund"],"task_type":"default","tenant_id":"extra","timestamp":"2025-06-01T00:00:00Z","trace_urn":"path-0","variant":"default"}	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
extra	path-1	2025-06-01 00:00:00+00	2027-01-02 05:31:00.709+00	0e2f6765341c00005e7b0a64ecabfca3	default	default	default	\N	\N	success	\N	\N	\N	\N	\N	2	\N	\N	\N	\N	2027-01-02 05:31:00.709+00	2027-01-02 05:31:02.709+00	\N	{"agent":"default","backfill":false,"status":"success","step_count":2,"steps":["find","refund"],"task_type":"default","tenant_id":"extra","timestamp":"2025-06-01T00:00:00Z","trace_urn":"path-1","variant":"default"}	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
extra	path-2	2025-06-01 00:00:00+00	2027-01-02 05:31:00.71+00	0e2f6765341c000045dfc2e25dd34599	default	default	default	\N	\N	success	\N	\N	\N	\N	\N	2	\N	\N	\N	\N	2027-01-02 05:31:00.71+00	2027-01-02 05:31:02.71+00	\N	{"agent":"default","backfill":false,"status":"success","step_count":2,"steps":["find","refund"],"task_type":"default","tenant_id":"extra","timestamp":"2025-06-01T00:00:00Z","trace_urn":"path-2","variant":"default"}	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
extra	path-3	2025-06-01 00:00:00+00	2027-01-02 05:31:00.71+00	0e2f6765341c00007271c7832093e993	default	default	default	\N	\N	success	\N	\N	\N	\N	\N	2	\N	\N	\N	\N	2027-01-02 05:31:00.71+00	2027-01-02 05:31:02.71+00	\N	{"agent":"default","backfill":false,"status":"success","step_count":2,"steps":["find","refund"],"task_type":"default","tenant_id":"extra","timestamp":"2025-06-01T00:00:00Z","trace_urn":"path-3","variant":"default"}	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
extra	path-4	2025-06-01 00:00:00+00	2027-01-02 05:31:00.711+00	0e2f6765341c000041388d9d0c275800	default	default	default	\N	\N	success	\N	\N	\N	\N	\N	2	\N	\N	\N	\N	2027-01-02 05:31:00.711+00	2027-01-02 05:31:02.711+00	\N	{"agent":"default","backfill":false,"status":"success","step_count":2,"steps":["find","refund"],"task_type":"default","tenant_id":"extra","timestamp":"2025-06-01T00:00:00Z","trace_urn":"path-4","variant":"default"}	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
extra	mined	2025-06-01 00:00:00+00	2027-01-02 05:31:00.779+00	0e2f6765341c000013cc7df563c1c00b	default	default	default	rollouts	\N	success	\N	\N	p-0f0b5db54f76a93e	2	2	4	2	0.5	0.5	\N	2027-01-02 05:31:00.779+00	2027-01-02 05:31:02.779+00	\N	{"agent":"default","backfill":false,"group_id":"rollouts","status":"success","step_count":4,"steps":["find","ask","ask","refund"],"task_type":"default","tenant_id":"extra","timestamp":"2025-06-01T00:00:00Z","trace_urn":"mined","variant":"default"}	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
extra	proof	2025-06-01 00:00:00+00	2027-01-02 05:31:00.851+00	0e2f6765341c00002c4d3eb1128af70d	solver	default	proof	\N	\N	success	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	2027-01-02 05:31:00.851+00	2027-01-02 05:31:02.851+00	\N	{"agent":"solver","backfill":false,"output":"answer 999","output_tokens":4,"status":"success","tags":{"plan":"pro"},"task_type":"proof","tenant_id":"extra","timestamp":"2025-06-01T00:00:00Z","trace_urn":"proof","variant":"default"}	\N	\N	\N	\N	\N	\N	{"plan": "pro"}	\N	\N	\N	4	\N	\N	\N	\N	\N	\N
extra	turn-1	2025-06-01 00:00:00+00	2027-01-02 05:31:00.856+00	0e2f6765341c000047f7fd916d038e3b	default	default	default	\N	\N	success	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	2027-01-02 05:31:00.856+00	2027-01-02 05:31:02.856+00	\N	{"agent":"default","backfill":false,"session_id":"chat","status":"success","task_type":"default","tenant_id":"extra","timestamp":"2025-06-01T00:00:00Z","trace_urn":"turn-1","variant":"default"}	\N	\N	chat	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
extra	rollout-0	2025-06-01 00:00:00+00	2027-01-02 05:31:00.859+00	0e2f6765341c0000840bbcf20926f5c2	policy	default	proof	group-0	0	success	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	2027-01-02 05:31:00.859+00	2027-01-02 05:31:02.859+00	\N	{"agent":"policy","backfill":false,"group_id":"group-0","offline_run":"run","output":"answer 999","policy_version":"0","status":"success","task_type":"proof","tenant_id":"extra","timestamp":"2025-06-01T00:00:00Z","trace_urn":"rollout-0","variant":"default"}	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	run	\N	\N
extra	rollout-1	2025-06-01 00:00:00+00	2027-01-02 05:31:00.862+00	0e2f6765341c000029a949b3655b5038	policy	default	proof	group-0	0	success	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	2027-01-02 05:31:00.862+00	2027-01-02 05:31:02.862+00	\N	{"agent":"policy","backfill":false,"group_id":"group-0","offline_run":"run","output":"answer 0","policy_version":"0","status":"success","task_type":"proof","tenant_id":"extra","timestamp":"2025-06-01T00:00:00Z","trace_urn":"rollout-1","variant":"default"}	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	run	\N	\N
extra	rollout-2	2025-06-01 00:00:00+00	2027-01-02 05:31:00.862+00	0e2f6765341c0000f27456c8cf3f9708	policy	default	proof	group-1	1	success	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	2027-01-02 05:31:00.862+00	2027-01-02 05:31:02.862+00	\N	{"agent":"policy","backfill":false,"group_id":"group-1","offline_run":"run","output":"answer 999","policy_version":"1","status":"success","task_type":"proof","tenant_id":"extra","timestamp":"2025-06-01T00:00:00Z","trace_urn":"rollout-2","variant":"default"}	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	run	\N	\N
extra	rollout-3	2025-06-01 00:00:00+00	2027-01-02 05:31:00.863+00	0e2f6765341c0000e7d08e4936845e82	policy	default	proof	group-1	1	success	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	2027-01-02 05:31:00.863+00	2027-01-02 05:31:02.863+00	\N	{"agent":"policy","backfill":false,"group_id":"group-1","offline_run":"run","output":"answer 999","policy_version":"1","status":"success","task_type":"proof","tenant_id":"extra","timestamp":"2025-06-01T00:00:00Z","trace_urn":"rollout-3","variant":"default"}	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	run	\N	\N
extra	crashed	2025-06-01 00:00:00+00	2027-01-02 05:31:00.864+00	0e2f6765341c0000a87f272daca7e28f	default	default	default	\N	\N	failure	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	2027-01-02 05:31:00.864+00	2027-01-02 05:31:02.864+00	\N	{"agent":"default","backfill":false,"cost_usd":0.01,"error":{"message":"Late.","type":"TimeoutError"},"error_type":"TimeoutError","input_tokens":1000,"model":"our-model","model_calls":[{"cost_usd":0.01,"input_tokens":1000,"model":"our-model","output_tokens":1000}],"output_tokens":1000,"status":"failure","task_type":"default","tenant_id":"extra","timestamp":"2025-06-01T00:00:00Z","trace_urn":"crashed","usage_by_model":[{"cost_usd":0.01,"count":1,"input_tokens":1000,"model":"our-model","output_tokens":1000}],"variant":"default"}	\N	\N	\N	\N	our-model	\N	\N	\N	0.01	1000	1000	\N	\N	\N	\N	TimeoutError	\N
extra	asked	2025-06-01 00:00:00+00	2027-01-02 05:31:00.866+00	0e2f6765341c000095a00e8bb6622d2b	quiz	default	default	\N	\N	success	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	2027-01-02 05:31:00.866+00	2027-01-02 05:31:02.866+00	\N	{"agent":"quiz","backfill":false,"data":{"expected":4},"input":"2 + 2?","output":"4","status":"success","task_type":"default","tenant_id":"extra","timestamp":"2025-06-01T00:00:00Z","trace_urn":"asked","variant":"default"}	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
extra	0af7651916cd43dd8448eb211c80319c	2025-06-01 00:00:00+00	2027-01-02 05:31:01.32+00	0e2f6765341c0000e4288373f34a5985	support	7	default	\N	\N	success	\N	dadd2aeee11ea9570cec5e71a1bf00ff	\N	\N	\N	1	\N	\N	\N	\N	2027-01-02 05:31:00.855+00	2027-01-02 05:31:02.855+00	2025-06-01 00:00:00.000001+00	{"agent":"support","backfill":false,"data":{"messages":[{"content":"Where is order 7?","role":"user"},{"content":"","role":"assistant","tool_calls":[{"function":{"arguments":{"n":7},"name":"find"},"type":"function"}]},{"content":"found","name":"find","role":"tool"},{"content":"In Oslo.","role":"assistant"}]},"duration_ms":80.0,"input":"Where is order 7?","input_tokens":30,"model":"small","model_calls":[{"duration_ms":10.0,"id":"0000000000000003","input_tokens":10,"model":"small","output_tokens":2,"start_ms":10.0},{"duration_ms":30.0,"id":"0000000000000005","input_tokens":20,"model":"small","output_tokens":3,"start_ms":40.0}],"output":"In Oslo.","output_tokens":5,"session_id":"s1","status":"success","step_count":1,"step_details":[{"args":{"n":7},"duration_ms":15.0,"error":null,"id":"0000000000000004","name":"find","result":"found","start_ms":20.0}],"steps":["find"],"task_type":"default","tenant_id":"extra","timestamp":"2025-06-01T00:00:00Z","trace_urn":"0af7651916cd43dd8448eb211c80319c","usage_by_model":[{"count":2,"input_tokens":30,"model":"small","output_tokens":5}],"variant":"7"}	\N	\N	s1	\N	small	\N	\N	80	\N	30	5	\N	\N	\N	\N	\N	\N
extra	by-http	2027-01-02 05:31:02.685513+00	2027-01-02 05:31:02.695+00	0e3240e8f1fc7490833d88b41d62ffcf	default	default	proof	\N	\N	unknown	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	2027-01-02 05:31:02.695+00	2027-01-02 05:31:02.695+00	\N	{"agent":"default","backfill":false,"offline_run":"unnamed","output":"answer 999","output_tokens":2,"reward_window_seconds":0.0,"status":"unknown","task_type":"proof","tenant_id":"extra","timestamp":"2027-01-02T05:31:02.685513Z","trace_urn":"by-http","variant":"default"}	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	2	\N	\N	\N	unnamed	\N	\N
extra	textless	2021-01-01 00:00:00+00	2027-01-02 05:31:00.859+00	0e277ca6b114000098bb56f80239406f	ancient	default	default	\N	\N	success	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	{"agent":"ancient","backfill":true,"status":"success","task_type":"default","tenant_id":"extra","timestamp":"2021-01-01T00:00:00Z","trace_urn":"textless","variant":"default"}	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	t	\N	\N	\N	\N	\N
extra	unfinished	2025-06-01 00:00:00+00	2027-01-02 05:31:05.53+00	0e2f6765341c00002973aaf0495cec48	default	default	default	\N	\N	success	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	2027-01-02 05:31:05.53+00	2027-01-02 05:31:07.53+00	\N	{"agent":"default","backfill":false,"output":"answer 0","status":"success","task_type":"default","tenant_id":"extra","timestamp":"2025-06-01T00:00:00Z","trace_urn":"unfinished","variant":"default"}	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
\.


COPY scorestream.stopped_webhooks (alert, address_hash) FROM stdin;
\.


COPY scorestream.stuck_parts (process, part, reason, noted_at) FROM stdin;
\.


COPY scorestream.traces (tenant_id, trace_urn, "timestamp", agent, variant, task_type, group_id, policy_version, pattern_id, status, aggregate_score, correctness, completeness, efficiency, composite, feedback_count, evidence, last_feedback_at, revision, correctness_evidence, satisfaction, metrics, tally, first_record_at, last_record_at, grades, duration_ms, cost_usd, input_tokens, output_tokens, model, environment, tags, config_version, kept, composite_judged, correctness_judged, offline_run, error_type, model_usage) FROM stdin;
acme	urn:test:trace:acme:64-0	2025-05-29 04:32:32.18+00	\N	\N	\N	\N	\N	\N	\N	0.9270034460116967	0.9270034460116967	\N	\N	0.9270034460116967	1	0.5	2025-05-29 04:32:32.18+00	1798867860662958	0.5	0.9270034460116967	\N	{"cells":[["USER_RATING","",632,1,"0x247c5a5712dd24000","0x21d28a10aea904ff9c64dc1396c000000"]],"undecayed":{"USER_RATING":["1","0","8000000000000000","76a80c85f32418000000000000000000"]}}	2025-05-29 04:32:32.18+00	2025-05-29 04:32:32.18+00	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
archive	run 29-2	2018-03-03 07:54:39.303+00	planner	default	default	\N	\N	path of 3	unknown	0.41323655883348004	0.4110336525650091	0.6666666666666666	0.5	-0.047862982178489985	6	4.766271661986431	2018-03-03 10:21:00.808+00	1798867860662958	2.9023228892795423	\N	{"graded":-0.1911911911911912,"stars":-0.9966754092659325}	{"cells":[["DOWNSTREAM_USE","",549,1,"0x50e6c1e799a348000000","0x50e6c1e799a3480000000000000000000000"],["EVALUATOR","graded",549,1,"0x506d816a39bb74000000","-0xf608836e76b1499e29e724f3a8000000000"],["EVALUATOR","stars",549,1,"0x7eed498764474c00000","-0x7e8142a5ad904331f4ae5e69a6800000000"]],"undecayed":{"graded":["1","1","10000000000000000","-30f1e7e9730f20000000000000000000"],"stars":["1","1","17885ecaa8daf800","-1774577a956e285a85c371b641000000"]}}	2018-03-03 07:54:39.303+00	2018-03-03 10:21:00.808+00	\N	\N	\N	\N	\N	\N	\N	\N	\N	[["0e2267cae1c36880adc8338171c37876",0.5582524629468668,null,"signal 29-1","DOWNSTREAM_USE"]]	t	t	\N	\N	\N
acme	run 0-1	2025-05-29 14:40:09.41+00	coder	b	default	group 0	v2	p-62a105e9857ac7ea	success	0.1462272753786194	-0.15679654250185265	0.6304025508980232	1	-0.5783982712509264	11	4.818302122634228	2025-05-30 12:47:00.34+00	1798867860681304	2.762326010445835	0.316911637839287	{"coverage":0.5041046917316292,"graded":-0.23523523523523526,"toxicity":0.03740136336103905,"verdict":-0.12316151131407915}	{"cells":[["EVALUATOR","graded",632,1,"0x61c362f08a0fa0000","-0x16ff52b9bc8971bb7ac8501f2d0000000"],["USER_CORRECTION","",632,1,"0x0","0x0"],["USER_RATING","coverage",632,1,"0xb9296ceab68d60000","0x5d5747ed7a0ac0f7f3959e58880000000"],["USER_RATING","toxicity",632,1,"0x4a1f2ab022dd08000","0x2c5b275919dc566e9a8ae9f5a0000000"],["USER_RATING","verdict",632,1,"0x4ec30d32111120000","-0x9b34fd8bea349c818c5e9af140000000"]],"undecayed":{"COMPLAINTS":["1","1","0","0"],"coverage":["1","0","10000000000000000","810d014cbf5cc0000000000000000000"],"graded":["1","1","10000000000000000","-3c38605a33c388000000000000000000"],"toxicity":["1","0","7ac666b672987000","4978a340be4c8b03ea58b1d6c000000"],"verdict":["1","1","8000000000000000","-fc3c1a39c25d0000000000000000000"]}}	2025-05-29 14:40:09.41+00	2025-05-30 12:47:00.34+00	\N	\N	\N	\N	\N	\N	\N	\N	\N	[["0e2bcea188af7d00cdc5fd4bfb6b296d",-1.0,null,"cdc5fd4bfb6b296d24aa5f2e7f1be2d7","USER_ABANDON"],["0e2f6478eea97500b6b9817ca5d4e944",-0.6417089961286586,null,"b6b9817ca5d4e9449ef3b0a34a8536bb","USER_ABANDON"],["0e2f64fa2bed18001bb6920a36359bc9",-0.5902767664809251,null,"1bb6920a36359bc9764cdc2dd0eee49c","USER_ABANDON"]]	\N	\N	\N	\N	\N
acme	run 0-2	2025-05-29 14:39:30.336+00	coder	b	default	\N	\N	\N	failure	-0.22422422422422428	-0.22422422422422428	\N	\N	-0.22422422422422428	2	2	2025-05-29 14:39:30.336+00	1798867860681304	2	\N	{"graded":0.5515515515515514}	{"cells":[["EVALUATOR","graded",632,1,"0x61bb8ad4fbce28000","0x35e7913fe9f4628dea8c5924bd0000000"]],"undecayed":{"graded":["1","0","10000000000000000","8d327b83f8d320000000000000000000"]}}	2025-05-29 14:39:30.336+00	2025-05-29 14:39:30.336+00	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
acme	run 0-3	2025-05-29 14:47:32.398+00	critic	b	lookup	\N	\N	p-cd60662679aef8f3	failure	0.4314791204740564	0.4008252136212233	0	1	-0.139257307740899	7	4.388424182945751	2025-05-30 04:14:13.63+00	1798867860681304	3.0320073854246528	\N	{"graded":0.3213213213213213,"stars":null}	{"cells":[["DOWNSTREAM_USE","",632,1,"0x61bb8ad4fbce28000","0x61bb8ad4fbce280000000000000000000"],["EVALUATOR","graded",632,1,"0x621c7d3e9b4ff0000","0x1f8676a87d3e95734de7d157be0000000"],["USER_RATING","stars",632,1,"0x0","0x0"]],"undecayed":{"graded":["1","0","10000000000000000","52421d36952420000000000000000000"],"stars":["1","1","0","0"]}}	2025-05-29 14:39:30.336+00	2025-05-29 19:36:39.6+00	\N	\N	\N	\N	\N	\N	\N	\N	\N	[["0e2f651a4c2ec300d26dce0d845c6488",1.0,null,"signal 0-1","DOWNSTREAM_USE"]]	\N	\N	\N	\N	\N
acme	urn:test:trace:acme:0-0	2025-05-29 14:44:59.756+00	critic	b	default	group 0	v1	p-2b092f7bb5fdeef5	unknown	-0.11322378398627495	-0.32592020814225536	1	0.125	-0.6629601040711277	6	3.1894732747187278	2025-05-30 12:38:50.455+00	1798867860681304	2.126866621887687	-0.4628277775930003	{"graded":-0.2912912912912913,"stars":-0.4628277775930003}	{"cells":[["EVALUATOR","graded",632,1,"0x61fdc04228c2e4000","-0x1c8b42c416a2dbc377ffba10e08000000"],["USER_CORRECTION","",632,1,"0x54833bfc91450000","-0x2a419dfe48a280000000000000000000"],["USER_RATING","stars",632,1,"0x688f9d838961c8000","-0x3064cbbfcc7b78d32f31958a178000000"]],"undecayed":{"COMPLAINTS":["1","1","da1921e0ca2c000","-6d0c90f065160000000000000000000"],"graded":["1","1","10000000000000000","-4a9210e9b4a920000000000000000000"],"stars":["1","1","10000000000000000","-767be198713a70000000000000000000"]}}	2025-05-29 14:44:59.756+00	2025-05-29 16:59:48.566+00	\N	\N	\N	\N	\N	\N	\N	\N	\N	[["0e2f658b1669bd80a886964f889e4c84",-0.26171697030471425,null,"signal 0-3","USER_RETRY"]]	t	t	\N	\N	\N
acme	urn:test:trace:acme:0-4	2025-05-29 14:49:21.864+00	planner	default	default	\N	\N	p-2b092f7bb5fdeef5	cancelled	0.2658333120897048	0.13092747857841666	0.5148566307820674	0.16666666666666666	-0.3853624338402923	6	5.5254271096624805	2025-05-29 18:14:34.508+00	1798867860681304	2.713540658354043	0.9625750152444734	{"coverage":0.9625750152444734,"graded":-0.10310310310310311}	{"cells":[["DOWNSTREAM_USE","",632,1,"0x61bb8ad4fbce28000","0x61bb8ad4fbce280000000000000000000"],["EVALUATOR","graded",632,1,"0x62328e5c96630c000","-0xa1fdcf6d6df6b07a3630584bbc000000"],["USER_RATING","coverage",632,1,"0x6c647d51005128000","0x685600b24306d7c66987898bdc0000000"]],"undecayed":{"coverage":["1","0","10000000000000000","f66b50f26bf580000000000000000000"],"graded":["1","1","10000000000000000","-1a64f707f1a650000000000000000000"]}}	2025-05-29 14:39:30.336+00	2025-05-29 18:14:34.508+00	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
acme	urn:test:trace:acme:61-0	2025-05-27 04:22:50.382+00	planner	b	default	\N	\N	p-7fb91bdce8894768	failure	-0.20778287286645458	-0.9739739739739739	0.6666666666666666	0.36831275222372223	-0.986986986986987	5	3.3271462955635154	2025-05-27 19:11:46.274+00	1798867860681304	1.3037673351067915	\N	{"graded":-0.9479479479479479,"latency":0.2}	{"cells":[["EVALUATOR","graded",632,1,"0x12286de099020a000","-0x1136780bbee9d80846f7db553bd000000"],["PATTERN_MATCH","latency",632,1,"0x140b61a08b45e4000","0x40246b9b57460dcd5e7b3a29e5000000"]],"undecayed":{"graded":["1","1","10000000000000000","-f2acb77abf2ac8000000000000000000"],"latency":["1","0","b83877acb3098000","24d817ef5701e6f9c6c623c26e000000"]}}	2025-05-27 04:22:50.382+00	2025-05-27 19:11:46.274+00	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
archive	run 49-0	2021-06-27 04:48:33.052+00	critic	b	default	\N	\N	\N	partial	-0.11820980860343333	-0.10820242931704004	\N	0.42062976450247924	-0.36300173522645723	7	3.975051452172413	2021-06-27 15:48:04.581+00	1798867860681304	3.187924641476592	\N	{"graded":-0.6056056056056056,"latency":-0.15874047099504152,"toxicity":1.0}	{"cells":[["DOWNSTREAM_USE","",587,1,"0x49ef4ea3b0e9c000000","0x49ef4ea3b0e9c0000000000000000000000"],["EVALUATOR","",587,1,"0x6503225d68b0a000000","-0x6503225d68b0a0000000000000000000000"],["EVALUATOR","graded",587,1,"0x498943d12c071800000","-0x2c88af9add29742795e5b4fc7d800000000"],["EVALUATOR","latency",587,1,"0x4f826af8ded06000000","-0xc9f11e384f521a230aab0c7f4000000000"],["EVALUATOR","toxicity",587,1,"0x65ced94927d75000000","0x65ced94927d750000000000000000000000"],["OUTCOME_FAILURE","",564,1,"0x2c8be8c90b45a6000000","-0x1d31fc786d7a00d81a816fa7dc7000000000"]],"undecayed":{"graded":["1","1","10000000000000000","-9b08f80e59b090000000000000000000"],"latency":["1","1","10000000000000000","-28a3372b79afe0000000000000000000"],"toxicity":["1","0","10000000000000000","100000000000000000000000000000000"]}}	2019-06-28 19:10:48.197+00	2021-06-27 15:48:04.581+00	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
archive	run 69-1	2018-09-16 13:40:03.476+00	critic	default	default	group 69	v1	p-62a105e9857ac7ea	cancelled	0.1522772772772773	-0.1954454454454454	0	1	-0.5977227227227226	4	4	2018-09-16 13:40:03.476+00	1798867860681304	2	\N	{"graded":0.1091091091091092}	{"cells":[["EVALUATOR","graded",555,1,"0xbdf37ee8dbdbd80000000","0x14b9b3e6ab146b49f32672a06a80000000000"]],"undecayed":{"graded":["1","0","10000000000000000","1bee931751bef0000000000000000000"]}}	2018-09-16 13:40:03.476+00	2018-09-16 13:40:03.476+00	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
archive	run 69-3	2018-09-16 13:51:41.04+00	critic	default	lookup	\N	\N	p-cd60662679aef8f3	failure	-0.07602961036449575	-0.25491164824016804	0.3333333333333333	0.6	-0.627455824120084	6	4.320528961663361	2018-09-17 07:14:05.465+00	1798867860681304	3.1096067489139294	\N	{"graded":-0.18918918918918914}	{"cells":[["EVALUATOR","",556,2,"0x25704451ad3e12","-0x16ed00e8253899a499097bb6a0000"],["EVALUATOR","graded",555,1,"0xbf0463b02802d00000000","-0x24236cce4cc2409b6762bdc36c80000000000"]],"undecayed":{"graded":["1","1","10000000000000000","-306eb3e45306e8000000000000000000"]}}	2018-09-16 13:51:41.04+00	2018-09-17 07:14:05.465+00	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
archive	run 69-4	2018-09-16 13:43:11.209+00	default	default	default	\N	\N	\N	success	0.5874180286316452	0.4680490488770937	0.9813881222317768	\N	0.2620339884405786	6	4.144520599939167	2018-09-17 08:35:28.797+00	1798867860681304	3.144520599939167	0.6810920604002323	{"coverage":0.9627762444635537,"graded":-0.6276276276276276,"verdict":0.48026642806291936}	{"cells":[["DOWNSTREAM_USE","",555,1,"0xbf080b6e38aca00000000","0xbf080b6e38aca000000000000000000000000"],["EVALUATOR","graded",555,1,"0xbe3cc9ddf856680000000","-0x7765f5db44394bea15416530de00000000000"],["USER_RATING","coverage",556,1,"0x1481875890c25d","0x13be1f1c163e2b85c99f50668d2000"],["USER_RATING","verdict",555,2,"0x1cc32656e3613b80000000","0xdd0460d043be87a9d859173aab00000000000"]],"undecayed":{"coverage":["1","0","10000000000000000","f6788103562fa0000000000000000000"],"graded":["1","1","10000000000000000","-a0ac3446ba0ac0000000000000000000"],"verdict":["2","0","20000000000000000","eed6235a87f920000000000000000000"]}}	2018-09-16 13:43:11.209+00	2018-09-17 08:35:28.797+00	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
archive	urn:test:trace:archive:29-0	2018-03-03 08:02:30.914+00	planner	a	default	\N	\N	p-7fb91bdce8894768	failure	-0.07155627576859032	-0.038344093550563375	0.10161230001056776	\N	-0.3989650584691021	5	2.2835937170567457	2018-03-03 18:59:47.404+00	1798867860681304	2.1835937170567457	\N	{"coverage":-0.7967753999788645,"graded":-0.11111111111111116,"toxicity":-1.0}	{"cells":[["DOWNSTREAM_USE","",549,1,"0x506d816a39bb74000000","0x506d816a39bb740000000000000000000000"],["EVALUATOR","coverage",549,1,"0xb13e753543fd4800000","-0x8d394075cce8885616875e1634000000000"],["EVALUATOR","graded",549,1,"0x50bb8dc70f0054000000","-0x8f865161e1c7c3b7e69e035568000000000"],["USER_RATING","toxicity",549,1,"0x4b89de282b6454000000","-0x4b89de282b64540000000000000000000000"]],"undecayed":{"coverage":["1","1","1999999999999a00","-1465bf4c84437384ca30654441000000"],"graded":["1","1","10000000000000000","-1c71c71c71c720000000000000000000"],"toxicity":["1","1","8000000000000000","-80000000000000000000000000000000"]}}	2018-03-03 07:54:39.303+00	2018-03-03 18:59:47.404+00	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
archive	urn:test:trace:archive:29-1	2018-03-03 08:06:51.209+00	coder	a	lookup	group 29	v2	path of 5	partial	0.17139188551805798	-0.016715973812961686	0.600672663427662	0.5555555555555556	-0.5083579869064808	8	4.0732799984130645	2018-03-04 07:45:55.609+00	1798867860681304	2.063155996769899	\N	{"coverage":0.25,"graded":-0.09709709709709713,"toxicity":0.27273203575419513}	{"cells":[["EVALUATOR","graded",549,1,"0x50e6c1e799a348000000","-0x7daf455453e7ee1ab71512403c000000000"],["PATTERN_MATCH","coverage",549,1,"0xa02e5dc9c44d18000000","0x280b97727113460000000000000000000000"],["USER_RATING","toxicity",549,1,"0x81531a77a16788000000","0x23455e21e8b77bcafd384c581f0000000000"],["USER_RETRY","",549,1,"0x50bb8dc70f0054000000","-0x183844221e19b28c36c1c72732f000000000"]],"undecayed":{"RETRY_OF":["1","1","10000000000000000","-4ccccccccccccc000000000000000000"],"coverage":["1","0","10000000000000000","40000000000000000000000000000000"],"graded":["1","1","10000000000000000","-18db5af8918db8000000000000000000"],"toxicity":["1","0","10000000000000000","45d1c44622c1e0000000000000000000"]}}	2018-03-03 08:02:30.914+00	2018-03-04 07:45:55.609+00	\N	\N	\N	\N	\N	\N	\N	\N	\N	[["0e2267efe844b90055fd102e43be4692",-0.15805529337875687,null,"signal 29-2","USER_RETRY"]]	\N	\N	\N	\N	\N
archive	urn:test:trace:archive:29-3	2018-03-03 07:59:56.676+00	planner	a	default	\N	\N	p-62a105e9857ac7ea	partial	0.4244310035187607	0.329550098051728	0.7405023009475172	0.5555555555555556	-0.11557203232065907	9	6.252827519820838	2018-03-04 01:46:57.896+00	1798867860681304	4.210393734777439	-1	{"coverage":0.9627713938282294,"graded":-0.07707707707707712}	{"cells":[["DOWNSTREAM_USE","",549,2,"0xa1544351d35ebc000000","0xa1544351d35ebc0000000000000000000000"],["EVALUATOR","coverage",549,1,"0x71faa0e9f3663c000000","0x6dbc59516396f0e2dacd5b08d14000000000"],["EVALUATOR","graded",549,1,"0x50a1fefae4dff4000000","-0x6370653ea2d740cae00b452336000000000"],["OUTCOME_SUCCESS","",549,1,"0x762f31829b8ba0000000","0x762f31829b8ba00000000000000000000000"],["USER_RATING","",549,1,"0x7ea05ce21cf7b0000000","-0x7ea05ce21cf7b00000000000000000000000"]],"undecayed":{"USER_RATING":["1","1","10000000000000000","-100000000000000000000000000000000"],"coverage":["1","0","10000000000000000","f6782fa2043eb0000000000000000000"],"graded":["1","1","10000000000000000","-13bb52c5513bb8000000000000000000"]}}	2018-03-03 07:54:39.303+00	2018-03-04 01:46:57.896+00	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
archive	urn:test:trace:archive:49-1	2021-06-27 04:54:21.561+00	default	b	default	group 49	v1	p-7fb91bdce8894768	partial	0.4701718191967605	0.5474412770790299	0.6666666666666666	0.375	0.07481334093298139	5	4.989573884489982	2021-06-27 04:59:46.886+00	1798867860681304	2.994786942244991	\N	{"graded":0.14114114114114118}	{"cells":[["DOWNSTREAM_USE","",587,1,"0x49ef4ea3b0e9c000000","0x49ef4ea3b0e9c0000000000000000000000"],["EVALUATOR","graded",587,1,"0x49bdf8fd21971400000","0xa6875669c303bbee597e58e0a800000000"]],"undecayed":{"graded":["1","0","10000000000000000","2421d369524220000000000000000000"]}}	2021-06-27 04:54:21.561+00	2021-06-27 04:59:46.886+00	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
archive	urn:test:trace:archive:49-2	2021-06-27 04:59:46.886+00	coder	a	lookup	\N	\N	p-abb2e2159b1185dc	success	0.20759405019170704	0.14398141454560826	0.6	0.5555555555555556	-0.3441801135917528	7	5.185213205492847	2021-06-27 23:47:23.92+00	1798867860681304	4.022953497046494	0.8356015691128538	{"graded":-0.9579579579579579,"verdict":0.6755589778696727}	{"cells":[["EVALUATOR","graded",587,1,"0x49ef4ea3b0e9c000000","-0x46d39085bf0034ee398bfc3fde000000000"],["USER_RATING","",587,1,"0x74c66fa16a44ec00000","0x74c66fa16a44ec000000000000000000000"],["USER_RATING","verdict",587,1,"0x77f410c6c7487400000","0x51091bff45e9fc17ad7c2fd5bfc00000000"]],"undecayed":{"USER_RATING":["1","0","10000000000000000","100000000000000000000000000000000"],"graded":["1","1","10000000000000000","-f53cbb945f53c8000000000000000000"],"verdict":["1","0","10000000000000000","acf16ee4782cb0000000000000000000"]}}	2021-06-27 04:59:46.886+00	2021-06-27 21:45:06.913+00	\N	\N	\N	\N	\N	\N	\N	\N	\N	[["0e285c6fdc122800c6394d615fc5c847",-1.0,null,"signal 49-2","USER_ABANDON"]]	\N	\N	\N	\N	\N
archive	urn:test:trace:archive:69-0	2018-09-16 13:51:50.357+00	critic	b	repair	\N	\N	p-51f79b40d8daa956	partial	0.08822379034997495	-0.12141342068630276	\N	0.8333333333333334	-0.3724381576330735	5	4.0777022561554395	2018-09-16 17:41:28.293+00	1798867860681304	3.182346367467933	-0.4	{"graded":-0.4094094094094094}	{"cells":[["EVALUATOR","graded",555,1,"0xbf080b6e38aca00000000","-0x4e35c6aa6f5aea7d64cc29495600000000000"],["USER_RATING","",555,1,"0x6aadd5f8a615900000000","-0x2aabef30426f0711162327702280000000000"],["USER_RETRY","",555,1,"0xbe3cc9ddf856680000000","-0x39123c8f6419eb67cf5e819fbae0000000000"]],"undecayed":{"RETRY_OF":["1","1","10000000000000000","-4ccccccccccccc000000000000000000"],"USER_RATING":["1","1","8000000000000000","-33333333333334000000000000000000"],"graded":["1","1","10000000000000000","-68cf0e18168cf0000000000000000000"]}}	2018-09-16 13:43:11.209+00	2018-09-16 17:41:28.293+00	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
archive	urn:test:trace:archive:69-2	2018-09-16 13:50:00.338+00	critic	a	repair	\N	\N	p-06fa492dba8b3d6d	partial	0.07121539948032894	-0.032465212686182604	0.6666666666666666	0.5	-0.5162326063430913	8	4.532914311748659	2018-09-17 12:15:45.812+00	1798867860681304	3.486506001971971	-0.4934756567119507	{"graded":-0.4454454454454454}	{"cells":[["DOWNSTREAM_USE","",555,1,"0xbf080b6e38aca00000000","0xbf080b6e38aca000000000000000000000000"],["EVALUATOR","graded",555,1,"0xbedce64204d1c00000000","-0x5504dd7860f626a7dfc1f5076e00000000000"]],"undecayed":{"graded":["1","1","10000000000000000","-7208b674572088000000000000000000"]}}	2018-09-16 13:50:00.338+00	2018-09-16 13:51:50.357+00	\N	\N	\N	\N	\N	\N	\N	\N	\N	[["0e23602d53833a8031e4643636f68a88",-0.14264772821971916,null,"signal 69-2","EVALUATOR"],["0e2360f213002200663e2797d8b4da98",-0.4934756567119507,"urn:test:user:0",null,"USER_RATING"]]	\N	\N	\N	\N	\N
zoë	run 19-0	2025-05-29 05:02:07.072+00	default	b	lookup	group 19	v2	path of 3	success	0.3039571942857895	0.44144144144144143	0.29828472850660004	0.375	-0.13405791875590953	6	3.682963542522318	2025-05-29 17:12:39.753+00	1798867860681304	1.4070536155091846	\N	{"graded":-0.11711711711711714}	{"cells":[["EVALUATOR","graded",632,1,"0x4a049b0f82cec4000","-0x8ab34c13d7229ed2647d22558e000000"],["PATTERN_MATCH","",632,1,"0x5b698c088eed44000","0x0"],["USER_CORRECTION","",632,1,"0x0","0x0"]],"undecayed":{"COMPLAINTS":["1","1","0","0"],"graded":["1","1","10000000000000000","-1dfb632bd1dfb8000000000000000000"]}}	2025-05-29 05:02:07.072+00	2025-05-29 17:12:39.753+00	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
zoë	urn:test:trace:zoë:19-1	2025-05-29 04:58:20.44+00	coder	default	repair	group 19	\N	p-bcd977fff22f7a17	cancelled	0.0526463963963964	0.0427927927927928	0	0.125	-0.47646396396396395	4	4	2025-05-29 04:58:20.44+00	1798867860681304	2	\N	{"graded":0.5855855855855856}	{"cells":[["EVALUATOR","graded",632,1,"0x49e22f728851e8000","0x2b43dfd20f401bc02bb7f269428000000"]],"undecayed":{"graded":["1","0","10000000000000000","95e8efdb195e90000000000000000000"]}}	2025-05-29 04:58:20.44+00	2025-05-29 04:58:20.44+00	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
zoë	urn:test:trace:zoë:19-2	2025-05-29 05:06:30.272+00	coder	default	repair	group 19	v2	p-06fa492dba8b3d6d	partial	0.32571552372601215	0.2671402019952719	0.3333333333333333	0.8576898017388388	-0.22135248784899045	8	4.335241331289473	2025-05-29 22:42:22.275+00	1798867860681304	3.032328133413258	-1	{"coverage":1.0,"graded":-0.3633633633633634,"latency":-1.0,"verdict":0.39790756534660643}	{"cells":[["EVALUATOR","coverage",541,1,"0x606d0d493f506c0","0x606d0d493f506c00000000000000000"],["EVALUATOR","graded",632,1,"0x4a2ca89748581c000","-0x1af3c8682bf80ab95d36be4109a000000"],["EVALUATOR","verdict",632,2,"0xe18da344960990000","0x59bfd5a1f18c5beaa5f82b54370000000"],["USER_RATING","latency",632,1,"0xc4ea637d047cf000","-0xc4ea637d047cf0000000000000000000"]],"undecayed":{"coverage":["1","0","de12b0cc777ae800","de12b0cc777ae8000000000000000000"],"graded":["1","1","10000000000000000","-5d0561a235d058000000000000000000"],"latency":["1","1","1999999999999a00","-1999999999999a000000000000000000"],"verdict":["2","1","20000000000000000","ae70b508108160000000000000000000"]}}	2017-05-31 19:06:54.127+00	2025-05-29 22:42:22.275+00	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
extra	path-0	2025-06-01 00:00:00+00	default	default	default	\N	\N	\N	success	1	1	\N	\N	1	1	1	2025-06-01 00:00:00+00	1798867860751291	1	\N	\N	{"cells":[],"undecayed":{}}	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
extra	path-1	2025-06-01 00:00:00+00	default	default	default	\N	\N	\N	success	1	1	\N	\N	1	1	1	2025-06-01 00:00:00+00	1798867860762295	1	\N	\N	{"cells":[],"undecayed":{}}	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
extra	path-2	2025-06-01 00:00:00+00	default	default	default	\N	\N	\N	success	1	1	\N	\N	1	1	1	2025-06-01 00:00:00+00	1798867860762295	1	\N	\N	{"cells":[],"undecayed":{}}	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
extra	path-3	2025-06-01 00:00:00+00	default	default	default	\N	\N	\N	success	1	1	\N	\N	1	1	1	2025-06-01 00:00:00+00	1798867860762295	1	\N	\N	{"cells":[],"undecayed":{}}	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
extra	path-4	2025-06-01 00:00:00+00	default	default	default	\N	\N	\N	success	1	1	\N	\N	1	1	1	2025-06-01 00:00:00+00	1798867860762295	1	\N	\N	{"cells":[],"undecayed":{}}	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
extra	mined	2025-06-01 00:00:00+00	default	default	default	rollouts	\N	p-0f0b5db54f76a93e	success	0.75	1	1	0.5	0.8	4	4	2025-06-01 00:00:00+00	1798867860905773	2	1	\N	{"cells":[],"undecayed":{}}	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	[["0e2f6765341c0000daf3dd649cac5b6b",1.0,"voter",null,"USER_RATING"]]	\N	\N	\N	\N	\N
extra	textless	2021-01-01 00:00:00+00	ancient	default	default	\N	\N	\N	success	1	1	\N	\N	1	1	1	2021-01-01 00:00:00+00	1798867860955158	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
extra	asked	2025-06-01 00:00:00+00	quiz	default	default	\N	\N	\N	success	1	1	\N	\N	1	2	2	2025-06-01 00:00:00+00	1798867860979826	2	\N	{"matches_expected":1.0}	{"cells":[["EVALUATOR","matches_expected",632,1,"0x200000000000000000","0x2000000000000000000000000000000000"]],"undecayed":{"matches_expected":["1","0","10000000000000000","100000000000000000000000000000000"]}}	2025-06-01 00:00:00+00	2025-06-01 00:00:00+00	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
extra	crashed	2025-06-01 00:00:00+00	default	default	default	\N	\N	\N	failure	-1	-1	\N	\N	-1	1	1	2025-06-01 00:00:00+00	1798867860979826	1	\N	\N	{"cells":[],"undecayed":{}}	\N	\N	\N	\N	0.01	1000	1000	our-model	\N	\N	\N	\N	\N	\N	\N	TimeoutError	\N
extra	rollout-0	2025-06-01 00:00:00+00	policy	default	proof	group-0	0	\N	success	1	1	\N	\N	0.125	2	2	2025-06-01 00:00:00+00	1798867860979826	2	\N	{"graded":1.0}	{"cells":[["EVALUATOR","graded",632,1,"0x200000000000000000","0x2000000000000000000000000000000000"]],"undecayed":{"graded":["1","0","10000000000000000","100000000000000000000000000000000"]}}	2025-06-01 00:00:00+00	2025-06-01 00:00:00+00	{"BUDGET":0.0,"stars":0.5,"graded":1.0}	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	run	\N	\N
extra	rollout-1	2025-06-01 00:00:00+00	policy	default	proof	group-0	0	\N	success	0	0	\N	\N	-0.5	2	2	2025-06-01 00:00:00+00	1798867860979826	2	\N	{"graded":-1.0}	{"cells":[["EVALUATOR","graded",632,1,"0x200000000000000000","-0x2000000000000000000000000000000000"]],"undecayed":{"graded":["1","1","10000000000000000","-100000000000000000000000000000000"]}}	2025-06-01 00:00:00+00	2025-06-01 00:00:00+00	{"BUDGET":0.0,"stars":0.5,"graded":0.0}	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	run	\N	\N
extra	rollout-2	2025-06-01 00:00:00+00	policy	default	proof	group-1	1	\N	success	1	1	\N	\N	0.125	2	2	2025-06-01 00:00:00+00	1798867860979826	2	\N	{"graded":1.0}	{"cells":[["EVALUATOR","graded",632,1,"0x200000000000000000","0x2000000000000000000000000000000000"]],"undecayed":{"graded":["1","0","10000000000000000","100000000000000000000000000000000"]}}	2025-06-01 00:00:00+00	2025-06-01 00:00:00+00	{"BUDGET":0.0,"stars":0.5,"graded":1.0}	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	run	\N	\N
extra	rollout-3	2025-06-01 00:00:00+00	policy	default	proof	group-1	1	\N	success	1	1	\N	\N	0.125	2	2	2025-06-01 00:00:00+00	1798867860979826	2	\N	{"graded":1.0}	{"cells":[["EVALUATOR","graded",632,1,"0x200000000000000000","0x2000000000000000000000000000000000"]],"undecayed":{"graded":["1","0","10000000000000000","100000000000000000000000000000000"]}}	2025-06-01 00:00:00+00	2025-06-01 00:00:00+00	{"BUDGET":0.0,"stars":0.5,"graded":1.0}	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	run	\N	\N
extra	turn-1	2025-06-01 00:00:00+00	default	default	default	\N	\N	\N	success	1	1	\N	\N	1	2	1.9990377588337833	2025-06-01 00:02:00+00	1798867860979826	1.9990377588337833	1	\N	{"cells":[["USER_RATING","",632,1,"0x2007e3e8dd46ba0000","0x2007e3e8dd46ba00000000000000000000"]],"undecayed":{"USER_RATING":["1","0","10000000000000000","100000000000000000000000000000000"]}}	2025-06-01 00:02:00+00	2025-06-01 00:02:00+00	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
extra	proof	2025-06-01 00:00:00+00	solver	default	proof	\N	\N	\N	success	1	1	\N	\N	0.5	3	2	2025-06-01 00:00:00+00	1798867862647525	2	\N	{"correct":1.0,"graded":1.0}	{"cells":[["EVALUATOR","graded",632,1,"0x200000000000000000","0x2000000000000000000000000000000000"],["USER_RATING","correct",650,1,"0x2587243efa74e800000","0x2587243efa74e8000000000000000000000"]],"undecayed":{"correct":["1","0","10000000000000000","100000000000000000000000000000000"],"graded":["1","0","10000000000000000","100000000000000000000000000000000"]}}	2025-06-01 00:00:00+00	2025-06-01 00:00:00+00	{"BUDGET":0.5,"stars":0.5,"graded":1.0}	\N	\N	\N	4	\N	\N	{"plan": "pro"}	\N	\N	\N	\N	\N	\N	\N
extra	0af7651916cd43dd8448eb211c80319c	2025-06-01 00:00:00+00	support	7	default	\N	\N	\N	success	0.5	0.5	\N	\N	0.5	2	1	2027-01-02 05:31:02.670537+00	1798867862688377	1	0.5	{"helpfulness":0.5}	{"cells":[["USER_RATING","helpfulness",650,1,"0x2587251300d7e200000","0x12c39289806bf1000000000000000000000"]],"undecayed":{"helpfulness":["1","0","10000000000000000","80000000000000000000000000000000"]}}	2027-01-02 05:31:02.670537+00	2027-01-02 05:31:02.670537+00	\N	80	\N	30	5	small	\N	\N	\N	\N	\N	\N	\N	\N	\N
extra	by-http	2027-01-02 05:31:02.685513+00	default	default	proof	\N	\N	\N	unknown	1	1	\N	\N	0.875	1	1	2027-01-02 05:31:02.685513+00	1798867862723483	1	\N	{"graded":1.0}	{"cells":[["EVALUATOR","graded",650,1,"0x2587255ea6091000000","0x2587255ea60910000000000000000000000"]],"undecayed":{"graded":["1","0","10000000000000000","100000000000000000000000000000000"]}}	2027-01-02 05:31:02.685513+00	2027-01-02 05:31:02.685513+00	{"BUDGET":1.0,"stars":0.5,"graded":1.0}	\N	\N	\N	2	\N	\N	\N	\N	\N	t	t	unnamed	\N	\N
extra	unfinished	2025-06-01 00:00:00+00	default	default	default	\N	\N	\N	success	1	1	\N	\N	1	1	1	2025-06-01 00:00:00+00	1798867866388221	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
\.


COPY scorestream.trend_cells (tenant_id, agent, variant, pattern_id, hour, traces, weight, composite_weight, composite_total, correctness_weight, correctness_total, completeness_weight, completeness_total, efficiency_weight, efficiency_total, success_weight, success_total, satisfaction_weight, satisfaction_total, composite_square_total, error_weight, error_total, partial_weight, composite_judged_weight, composite_judged_total, composite_judged_square_total, composite_unscored_weight, correctness_judged_weight, correctness_judged_total, correctness_unscored_weight) FROM stdin;
acme			p-2b092f7bb5fdeef5	485702	2	2	2	-19338137563553643520	2	-3596980978498190848	2	27944172576398721024	2	5380300354831952384	1	0	2	9218709394500030464	10847060072019463725	2	0	0	1	-12229455370879942656	8107641002346561225	0	1	-6012166668050332672	0
acme			p-62a105e9857ac7ea	485702	1	1	1	-10669564882441875456	1	-2892385691174198272	1	11628874519829493760	1	18446744073709551616	1	18446744073709551616	1	5845987877201455104	6171257882578352281	1	0	0	0	0	0	0	0	0	0
acme			p-7fb91bdce8894768	485644	1	1	1	-18206696353030647808	1	-17966648632351744000	1	12297829382473033728	1	6794171079354602496	1	0	0	0	17969772370642848900	1	18446744073709551616	0	0	0	0	0	0	0	0
acme			p-cd60662679aef8f3	485702	1	1	1	-2568843916290176000	1	7393920133960666112	1	0	1	18446744073709551616	1	0	0	0	357730287219558724	1	18446744073709551616	0	0	0	0	0	0	0	0
acme	coder	b		485702	2	2	2	-14805771761832206336	2	-7028592570564529152	1	11628874519829493760	1	18446744073709551616	2	18446744073709551616	1	5845987877201455104	7098695661313556381	2	18446744073709551616	0	0	0	0	0	0	0	0
acme	critic	b		485702	2	2	2	-14798299287170118656	2	1381753465910333440	2	18446744073709551616	2	20752587082923245568	1	0	1	-8537665563461840896	8465371289566119949	2	18446744073709551616	0	1	-12229455370879942656	8107641002346561225	0	1	-6012166668050332672	0
acme	planner	b		485644	1	1	1	-18206696353030647808	1	-17966648632351744000	1	12297829382473033728	1	6794171079354602496	1	0	0	0	17969772370642848900	1	18446744073709551616	0	0	0	0	0	0	0	0
acme	planner	default		485702	1	1	1	-7108682192673700864	1	2415185689552141824	1	9497428502689169408	1	3074457345618258432	1	0	1	17756374957961871360	2739419069672902500	1	0	0	0	0	0	0	0	0	0
archive			p-06fa492dba8b3d6d	426973	1	1	1	-9522810771715055616	1	-598877469720559104	1	12297829382473033728	1	9223372036854775808	1	0	1	-9103019145971105792	4915985422743069921	1	0	1	0	0	0	0	0	0	0
archive			p-51f79b40d8daa956	426973	1	1	1	-6870271377141201920	1	-2239682298513860096	0	0	1	15372286728091293696	1	0	1	-7378697629483821056	2558751211529406436	1	0	1	0	0	0	0	0	0	0
archive			p-62a105e9857ac7ea	422239	1	1	1	-2131927702297686528	1	6079126318226115584	1	13659856431571900416	1	10248191152060862464	1	0	1	-18446744073709551616	246391217166853801	1	0	1	0	0	0	0	0	0	0
archive			p-62a105e9857ac7ea	426973	1	1	1	-11026038093106921472	1	-3605332112504293376	1	0	1	18446744073709551616	1	0	0	0	6590513508982606116	1	0	0	0	0	0	0	0	0	0
acme				485692	1	1	1	17100195324024598528	1	17100195324024598528	0	0	0	0	0	0	1	17100195324024598528	15851939985680967289	0	0	0	0	0	0	0	0	0	0
archive			path of 3	422239	1	1	1	-882916182851126016	1	7582232594548772864	1	12297829382473033728	1	9223372036854775808	0	0	0	0	42259001465023249	1	0	0	1	-882916182851126016	42259001465023249	0	1	7582232594548772864	0
archive	planner	default		422239	1	1	1	-882916182851126016	1	7582232594548772864	1	12297829382473033728	1	9223372036854775808	0	0	0	0	42259001465023249	1	0	0	1	-882916182851126016	42259001465023249	0	1	7582232594548772864	0
archive			p-7fb91bdce8894768	422240	1	1	1	-7359606327932093440	1	-707323680465619584	1	1874416093035937792	0	0	1	0	0	0	2936225767659766884	1	18446744073709551616	0	0	0	0	0	0	0	0
archive			p-7fb91bdce8894768	451324	1	1	1	1380062553489886720	1	10098509133661583360	1	12297829382473033728	1	6917529027641081856	1	0	0	0	103247089930005904	1	0	1	0	0	0	0	0	0	0
archive			p-abb2e2159b1185dc	451324	1	1	1	-6349002470687346688	1	2655988305493517312	1	11068046444225730560	1	10248191152060862464	1	18446744073709551616	1	15414128293014937600	2185200389160313561	1	0	0	0	0	0	0	0	0	0
archive			p-cd60662679aef8f3	426973	1	1	1	-11574517005101703168	1	-4702289936493853696	1	6148914691236516864	1	11068046444225730560	1	0	0	0	7262498104716235536	1	18446744073709551616	0	0	0	0	0	0	0	0
archive			path of 5	422240	1	1	1	-9377549682290042880	1	-308355290870535040	1	11080454894323556352	1	10248191152060862464	1	0	0	0	4767152276754141184	1	0	1	0	0	0	0	0	0	0
archive	coder	a		422240	1	1	1	-9377549682290042880	1	-308355290870535040	1	11080454894323556352	1	10248191152060862464	1	0	0	0	4767152276754141184	1	0	1	0	0	0	0	0	0	0
archive	coder	a		451324	1	1	1	-6349002470687346688	1	2655988305493517312	1	11068046444225730560	1	10248191152060862464	1	18446744073709551616	1	15414128293014937600	2185200389160313561	1	0	0	0	0	0	0	0	0	0
archive	critic	a		426973	1	1	1	-9522810771715055616	1	-598877469720559104	1	12297829382473033728	1	9223372036854775808	1	0	1	-9103019145971105792	4915985422743069921	1	0	1	0	0	0	0	0	0	0
archive	critic	b		426973	1	1	1	-6870271377141201920	1	-2239682298513860096	0	0	1	15372286728091293696	1	0	1	-7378697629483821056	2558751211529406436	1	0	1	0	0	0	0	0	0	0
archive	critic	b		451324	1	1	1	-6696200108034933760	1	-1995982521765084928	0	0	1	7759249615561953280	1	0	0	0	2430732258051297561	1	0	1	0	0	0	0	0	0	0
archive	critic	default		426973	2	2	2	-22600555098208624640	2	-8307622048998147072	2	6148914691236516864	2	29514790517935282176	2	0	0	0	13853011613698841652	2	18446744073709551616	0	0	0	0	0	0	0	0
archive	default	b		451324	1	1	1	1380062553489886720	1	10098509133661583360	1	12297829382473033728	1	6917529027641081856	1	0	0	0	103247089930005904	1	0	1	0	0	0	0	0	0	0
archive	default	default		426973	1	1	1	4833673923376720896	1	8633981018578920448	1	18103415527787974656	0	0	1	18446744073709551616	1	12563930928838612992	1266586855179308100	1	0	0	0	0	0	0	0	0	0
archive	planner	a		422239	1	1	1	-2131927702297686528	1	6079126318226115584	1	13659856431571900416	1	10248191152060862464	1	0	1	-18446744073709551616	246391217166853801	1	0	1	0	0	0	0	0	0	0
archive	planner	a		422240	1	1	1	-7359606327932093440	1	-707323680465619584	1	1874416093035937792	0	0	1	0	0	0	2936225767659766884	1	18446744073709551616	0	0	0	0	0	0	0	0
zoë			p-06fa492dba8b3d6d	485693	1	1	1	-4083232693429230080	1	4927866938005854208	1	6148914691236516864	1	15821584267307044864	1	0	1	-18446744073709551616	903833714777276416	1	0	1	0	0	0	0	0	0	0
zoë			p-bcd977fff22f7a17	485692	1	1	1	-8789208803588413440	1	789387696847931392	1	0	1	2305843009213693952	1	0	0	0	4187741262785768164	1	0	0	0	0	0	0	0	0	0
zoë			path of 3	485693	1	1	1	-2472932118344410624	1	8143157293799711744	1	5502382047857186816	1	6917529027641081856	1	18446744073709551616	0	0	331516132058189376	1	0	0	0	0	0	0	0	0	0
zoë	coder	default		485692	1	1	1	-8789208803588413440	1	789387696847931392	1	0	1	2305843009213693952	1	0	0	0	4187741262785768164	1	0	0	0	0	0	0	0	0	0
zoë	coder	default		485693	1	1	1	-4083232693429230080	1	4927866938005854208	1	6148914691236516864	1	15821584267307044864	1	0	1	-18446744073709551616	903833714777276416	1	0	1	0	0	0	0	0	0	0
zoë	default	b		485693	1	1	1	-2472932118344410624	1	8143157293799711744	1	5502382047857186816	1	6917529027641081856	1	18446744073709551616	0	0	331516132058189376	1	0	0	0	0	0	0	0	0	0
extra			p-0f0b5db54f76a93e	485760	1	1	1	14757395258967642112	1	18446744073709551616	1	18446744073709551616	1	9223372036854775808	1	18446744073709551616	1	18446744073709551616	11805916201676554896	1	0	0	0	0	0	0	0	0	0
extra	solver	default		485760	1	1	1	9223372036854775808	1	18446744073709551616	0	0	0	0	1	18446744073709551616	0	0	4611686018427387904	1	0	0	0	0	0	0	0	0	0
extra	ancient	default		429528	1	1	1	18446744073709551616	1	18446744073709551616	0	0	0	0	1	18446744073709551616	0	0	18446744073709551616	1	0	0	0	0	0	0	0	0	0
extra	ancient	default		447072	1	1	1	18446744073709551616	1	18446744073709551616	0	0	0	0	1	18446744073709551616	0	0	18446744073709551616	1	0	0	0	0	0	0	0	0	0
extra	quiz	default		485760	1	1	1	18446744073709551616	1	18446744073709551616	0	0	0	0	1	18446744073709551616	0	0	18446744073709551616	1	0	0	0	0	0	0	0	0	0
extra	support	7		485760	1	1	1	9223372036854775808	1	9223372036854775808	0	0	0	0	1	18446744073709551616	1	9223372036854775808	4611686018427387904	1	0	0	0	0	0	0	0	0	0
extra	default	default		485760	9	9	9	125437859701224951808	9	129127208515966861312	1	18446744073709551616	1	9223372036854775808	9	147573952589676412928	2	36893488147419103232	159379868791352967824	9	18446744073709551616	0	0	0	0	0	0	0	0
\.


SELECT pg_catalog.setval('scorestream.alert_deliveries_id_seq', 1, false);


SELECT pg_catalog.setval('scorestream.api_keys_id_seq', 3, true);


SELECT pg_catalog.setval('scorestream.config_versions_config_version_seq', 1, true);


SELECT pg_catalog.setval('scorestream.deferred_id_seq', 1, false);


SELECT pg_catalog.setval('scorestream.outbox_id_seq', 58, true);


SELECT pg_catalog.setval('scorestream.reward_wakes_id_seq', 39, true);


SELECT pg_catalog.setval('scorestream.run_changes_id_seq', 9, true);


ALTER TABLE ONLY scorestream.alert_deliveries
    ADD CONSTRAINT alert_deliveries_pkey PRIMARY KEY (id);


ALTER TABLE ONLY scorestream.alert_problems
    ADD CONSTRAINT alert_problems_pkey PRIMARY KEY (alert, tenant_id, agent);


ALTER TABLE ONLY scorestream.alert_states
    ADD CONSTRAINT alert_states_pkey PRIMARY KEY (alert, tenant_id, agent);


ALTER TABLE ONLY scorestream.alerts
    ADD CONSTRAINT alerts_pkey PRIMARY KEY (alert);


ALTER TABLE ONLY scorestream.api_keys
    ADD CONSTRAINT api_keys_pkey PRIMARY KEY (id);


ALTER TABLE ONLY scorestream.api_keys
    ADD CONSTRAINT api_keys_token_hash_key UNIQUE (token_hash);


ALTER TABLE ONLY scorestream.config_versions
    ADD CONSTRAINT config_versions_pkey PRIMARY KEY (config_version);


ALTER TABLE ONLY scorestream.dashboard_sessions
    ADD CONSTRAINT dashboard_sessions_pkey PRIMARY KEY (token_hash);


ALTER TABLE ONLY scorestream.deferred
    ADD CONSTRAINT deferred_pkey PRIMARY KEY (id);


ALTER TABLE ONLY scorestream.definitions
    ADD CONSTRAINT definitions_pkey PRIMARY KEY (feedback_definition_id);


ALTER TABLE ONLY scorestream.erasing
    ADD CONSTRAINT erasing_pkey PRIMARY KEY (urn, tenant_id, subject);


ALTER TABLE ONLY scorestream.erasures
    ADD CONSTRAINT erasures_pkey PRIMARY KEY (urn_hash, tenant_id);


ALTER TABLE ONLY scorestream.group_baselines
    ADD CONSTRAINT group_baselines_pkey PRIMARY KEY (group_id, tenant_id, pool);


ALTER TABLE ONLY scorestream.judge_spending
    ADD CONSTRAINT judge_spending_pkey PRIMARY KEY (day, process, feedback_definition_id);


ALTER TABLE ONLY scorestream.late_feedback
    ADD CONSTRAINT late_feedback_pkey PRIMARY KEY (tenant_id, window_seconds);


ALTER TABLE ONLY scorestream.link_secret
    ADD CONSTRAINT link_secret_pkey PRIMARY KEY (secret);


ALTER TABLE ONLY scorestream.metric_cells
    ADD CONSTRAINT metric_cells_pkey PRIMARY KEY (tenant_id, metric, agent, variant, era);


ALTER TABLE ONLY scorestream.metric_scales
    ADD CONSTRAINT metric_scales_pkey PRIMARY KEY (metric, tenant_id, feedback_source, low, high);


ALTER TABLE ONLY scorestream.metric_trend_cells
    ADD CONSTRAINT metric_trend_cells_pkey PRIMARY KEY (tenant_id, metric, agent, variant, hour);


ALTER TABLE ONLY scorestream.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (version);


ALTER TABLE ONLY scorestream.offline_runs
    ADD CONSTRAINT offline_runs_pkey PRIMARY KEY (tenant_id, run);


ALTER TABLE ONLY scorestream.offsets
    ADD CONSTRAINT offsets_pkey PRIMARY KEY (topic, partition);


ALTER TABLE ONLY scorestream.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (id);


ALTER TABLE ONLY scorestream.outcome_layers
    ADD CONSTRAINT outcome_layers_pkey PRIMARY KEY (trace_urn, tenant_id, is_assembled);


ALTER TABLE ONLY scorestream.outside_names
    ADD CONSTRAINT outside_names_pkey PRIMARY KEY (name, tenant_id, higher_is_better);


ALTER TABLE ONLY scorestream.paths
    ADD CONSTRAINT paths_pkey PRIMARY KEY (id, tenant_id);


ALTER TABLE ONLY scorestream.pending_rewards
    ADD CONSTRAINT pending_rewards_pkey PRIMARY KEY (due_at, trace_urn, tenant_id);


ALTER TABLE ONLY scorestream.placed_signals
    ADD CONSTRAINT placed_signals_pkey PRIMARY KEY (id, tenant_id);


ALTER TABLE ONLY scorestream.queue_floors
    ADD CONSTRAINT queue_floors_pkey PRIMARY KEY (queue, floor);


ALTER TABLE ONLY scorestream.records
    ADD CONSTRAINT records_pkey PRIMARY KEY (trace_urn, tenant_id, kind, id);


ALTER TABLE ONLY scorestream.replayed_dead_letters
    ADD CONSTRAINT replayed_dead_letters_pkey PRIMARY KEY (topic, partition, "offset", arrived_at);


ALTER TABLE ONLY scorestream.rescoring
    ADD CONSTRAINT rescoring_pkey PRIMARY KEY (latest);


ALTER TABLE ONLY scorestream.results
    ADD CONSTRAINT results_pkey PRIMARY KEY (trace_urn, tenant_id, outside, record_id);


ALTER TABLE ONLY scorestream.retention
    ADD CONSTRAINT retention_pkey PRIMARY KEY (latest);


ALTER TABLE ONLY scorestream.review_draws
    ADD CONSTRAINT review_draws_pkey PRIMARY KEY (trace, tenant_id, reviewer, queue);


ALTER TABLE ONLY scorestream.reward_requests
    ADD CONSTRAINT reward_requests_pkey PRIMARY KEY (trace_urn, tenant_id);


ALTER TABLE ONLY scorestream.reward_wakes
    ADD CONSTRAINT reward_wakes_pkey PRIMARY KEY (id);


ALTER TABLE ONLY scorestream.rewards
    ADD CONSTRAINT rewards_pkey PRIMARY KEY (trace_urn, tenant_id);


ALTER TABLE ONLY scorestream.rewinds
    ADD CONSTRAINT rewinds_pkey PRIMARY KEY (found_at);


ALTER TABLE ONLY scorestream.rollup_cells
    ADD CONSTRAINT rollup_cells_pkey PRIMARY KEY (tenant_id, pattern_id, agent, variant, era);


ALTER TABLE ONLY scorestream.run_changes
    ADD CONSTRAINT run_changes_pkey PRIMARY KEY (id);


ALTER TABLE ONLY scorestream.run_steps
    ADD CONSTRAINT run_steps_pkey PRIMARY KEY (tenant_id, run, step);


ALTER TABLE ONLY scorestream.span_aliases
    ADD CONSTRAINT span_aliases_pkey PRIMARY KEY (alias, tenant_id);


ALTER TABLE ONLY scorestream.span_bundles
    ADD CONSTRAINT span_bundles_pkey PRIMARY KEY (trace_urn, tenant_id, id);


ALTER TABLE ONLY scorestream.span_traces
    ADD CONSTRAINT span_traces_pkey PRIMARY KEY (trace_urn, tenant_id);


ALTER TABLE ONLY scorestream.spans
    ADD CONSTRAINT spans_pkey PRIMARY KEY (trace_urn, tenant_id, digest);


ALTER TABLE ONLY scorestream.standing_outcomes
    ADD CONSTRAINT standing_outcomes_pkey PRIMARY KEY (trace_urn, tenant_id);


ALTER TABLE ONLY scorestream.stopped_webhooks
    ADD CONSTRAINT stopped_webhooks_pkey PRIMARY KEY (alert);


ALTER TABLE ONLY scorestream.stuck_parts
    ADD CONSTRAINT stuck_parts_pkey PRIMARY KEY (process, part);


ALTER TABLE ONLY scorestream.traces
    ADD CONSTRAINT traces_pkey PRIMARY KEY (trace_urn, tenant_id);


ALTER TABLE ONLY scorestream.trend_cells
    ADD CONSTRAINT trend_cells_pkey PRIMARY KEY (tenant_id, pattern_id, agent, variant, hour);


CREATE INDEX alert_deliveries_in_order ON scorestream.alert_deliveries USING btree (alert, tenant_id, agent, id);


CREATE INDEX comments_by_score ON scorestream.records USING btree (tenant_id, score, "timestamp" DESC) WHERE ((comment <> ''::text) AND (score IS NOT NULL));


CREATE INDEX deferred_in_turn ON scorestream.deferred USING btree (tenant_id, topic, id) WHERE (taken_until IS NOT NULL);


CREATE UNIQUE INDEX definitions_current ON scorestream.definitions USING btree (name) WHERE (state = 'current'::text);


CREATE INDEX layers_by_actor ON scorestream.outcome_layers USING btree (((body ->> 'actor_urn'::text)));
ALTER INDEX scorestream.layers_by_actor ALTER COLUMN 1 SET STATISTICS 0;


CREATE INDEX layers_by_retry_of ON scorestream.outcome_layers USING btree (((body ->> 'retry_of'::text)));


CREATE INDEX layers_by_used_trace ON scorestream.outcome_layers USING gin ((((body -> 'used_traces'::text))::jsonb)) WITH (gin_pending_list_limit='1024');


CREATE INDEX outcomes_by_actor ON scorestream.standing_outcomes USING btree (actor_urn, tenant_id) WHERE (actor_urn IS NOT NULL);


CREATE INDEX outcomes_by_group ON scorestream.standing_outcomes USING btree (group_id, tenant_id) WHERE (group_id IS NOT NULL);


CREATE INDEX outcomes_by_session ON scorestream.standing_outcomes USING btree (session_id, tenant_id, "timestamp", trace_urn) WHERE (session_id IS NOT NULL);


CREATE INDEX outcomes_by_used_trace ON scorestream.standing_outcomes USING gin ((((body -> 'used_traces'::text))::jsonb)) WITH (gin_pending_list_limit='1024') WHERE (used_trace_count IS NOT NULL);


CREATE INDEX paths_given ON scorestream.paths USING btree (pool, tenant_id) WHERE (kind = 'given'::text);


CREATE INDEX paths_most_taken ON scorestream.paths USING btree (tenant_id, pool, traces DESC, id) WHERE ((kind = 'carried'::text) OR ((kind = 'mined'::text) AND (traces >= 5)));


CREATE INDEX placed_signals_by_actor ON scorestream.placed_signals USING btree (actor_urn) WHERE (actor_urn IS NOT NULL);


CREATE INDEX placed_signals_by_alias ON scorestream.placed_signals USING btree (((fields ->> 'alias'::text)), tenant_id) WHERE ((fields ->> 'alias'::text) IS NOT NULL);


CREATE INDEX placed_signals_by_named_trace ON scorestream.placed_signals USING btree (((fields ->> 'trace_urn'::text)), tenant_id) WHERE (((fields ->> 'alias'::text) IS NOT NULL) AND ((fields ->> 'trace_urn'::text) IS NOT NULL));


CREATE INDEX placed_signals_by_session ON scorestream.placed_signals USING btree (session_id, tenant_id) WHERE (session_id IS NOT NULL);


CREATE INDEX placed_signals_by_trace ON scorestream.placed_signals USING btree (trace_urn, tenant_id) WHERE (trace_urn IS NOT NULL);


CREATE INDEX placed_signals_raw ON scorestream.placed_signals USING btree (tenant_id, "timestamp") WHERE (reason <> 'comment'::text);


CREATE INDEX records_by_actor ON scorestream.records USING btree (actor_urn) WHERE (actor_urn IS NOT NULL);


CREATE INDEX records_by_origin ON scorestream.records USING btree (origin_urn) WHERE (origin_urn IS NOT NULL);


CREATE INDEX results_by_actor ON scorestream.results USING btree (actor_urn) WHERE (actor_urn IS NOT NULL);


CREATE INDEX results_by_outside_name ON scorestream.results USING btree ((
CASE
    WHEN outside THEN ((tenant_id || '/'::text) || name)
    ELSE NULL::text
END));


CREATE INDEX results_categories ON scorestream.results USING btree (tenant_id, name, category) WHERE (category IS NOT NULL);


CREATE INDEX results_failed ON scorestream.results USING btree (name) WHERE ((status = 'failed'::text) AND (due_at IS NULL));


CREATE INDEX results_unfinished ON scorestream.results USING btree (feedback_definition_id, history, due_at) WHERE (due_at IS NOT NULL);


CREATE INDEX review_draws_by_age ON scorestream.review_draws USING btree (at);


CREATE INDEX span_aliases_due ON scorestream.span_aliases USING btree (due_at) WHERE (due_at IS NOT NULL);


CREATE INDEX span_aliases_trace ON scorestream.span_aliases USING btree (trace_urn);


CREATE INDEX span_traces_by_actor ON scorestream.span_traces USING gin (actors) WITH (gin_pending_list_limit='1024') WHERE (actors <> '{}'::text[]);


CREATE INDEX span_traces_joined ON scorestream.span_traces USING btree (due_at) WHERE (state = 'joined'::text);


CREATE INDEX span_traces_large ON scorestream.span_traces USING btree (tenant_id, due_at) WHERE (
CASE
    WHEN ((state = 'open'::text) AND has_ai) THEN (size + ((500)::bigint * spans))
    ELSE (0)::bigint
END > 500000);


CREATE INDEX span_traces_open ON scorestream.span_traces USING btree (due_at) WHERE (state = 'open'::text);


CREATE INDEX span_traces_settling ON scorestream.span_traces USING btree (due_at) WHERE ((state = 'open'::text) AND has_root AND has_ai);


CREATE INDEX standing_outcomes_repeat_key_timestamp_idx ON scorestream.standing_outcomes USING btree (repeat_key, "timestamp") WHERE (repeat_key IS NOT NULL);


CREATE INDEX standing_outcomes_retry_of_tenant_id_idx ON scorestream.standing_outcomes USING btree (retry_of, tenant_id) WHERE (retry_of IS NOT NULL);


CREATE INDEX traces_by_kept_actor ON scorestream.traces USING gin (jsonb_path_query_array((kept)::jsonb, '$[*][2]?(@ != null)'::jsonpath) jsonb_path_ops) WITH (gin_pending_list_limit='1024') WHERE (kept IS NOT NULL);
ALTER INDEX scorestream.traces_by_kept_actor ALTER COLUMN 1 SET STATISTICS 0;


CREATE INDEX traces_by_run ON scorestream.traces USING btree (tenant_id, offline_run, COALESCE(policy_version, ''::text)) WHERE (offline_run IS NOT NULL);


CREATE INDEX traces_by_time ON scorestream.traces USING btree (tenant_id, "timestamp", trace_urn) WHERE ("timestamp" IS NOT NULL);


CREATE INDEX trend_cells_by_hour ON scorestream.trend_cells USING btree (hour) WHERE (pattern_id = ''::text);


ALTER TABLE ONLY scorestream.alert_deliveries
    ADD CONSTRAINT alert_deliveries_alert_fkey FOREIGN KEY (alert) REFERENCES scorestream.alerts(alert) ON DELETE CASCADE;


ALTER TABLE ONLY scorestream.alert_problems
    ADD CONSTRAINT alert_problems_alert_fkey FOREIGN KEY (alert) REFERENCES scorestream.alerts(alert) ON DELETE CASCADE;


ALTER TABLE ONLY scorestream.alert_problems
    ADD CONSTRAINT alert_problems_alert_tenant_id_agent_fkey FOREIGN KEY (alert, tenant_id, agent) REFERENCES scorestream.alert_states(alert, tenant_id, agent) ON DELETE CASCADE;


ALTER TABLE ONLY scorestream.alert_states
    ADD CONSTRAINT alert_states_alert_fkey FOREIGN KEY (alert) REFERENCES scorestream.alerts(alert) ON DELETE CASCADE;


ALTER TABLE ONLY scorestream.dashboard_sessions
    ADD CONSTRAINT dashboard_sessions_key_id_fkey FOREIGN KEY (key_id) REFERENCES scorestream.api_keys(id) ON DELETE CASCADE;


ALTER TABLE ONLY scorestream.stopped_webhooks
    ADD CONSTRAINT stopped_webhooks_alert_fkey FOREIGN KEY (alert) REFERENCES scorestream.alerts(alert) ON DELETE CASCADE;


