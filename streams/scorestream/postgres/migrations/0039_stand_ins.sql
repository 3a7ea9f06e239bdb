-- A crash always has a score, and a run that ends `unknown` only sometimes. So an `unknown` trace that a judge or a rating
-- has scored is a stand-in: it also carries the weight of the `unknown` traces that have no score. The first two
-- functions are that rule, and whatever averages traces calls them.

-- Whether so little is known that a mean would only show how the known traces came to be known, which is by failing.
-- `succeeded` is above 0 if any trace is a `success` or `partial`.
CREATE FUNCTION scorestream.too_little_known(unknown_traces numeric, known_traces numeric, succeeded numeric) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN unknown_traces > known_traces AND succeeded = 0;

-- How many times its own weight each stand-in has. It is null where the figure is null.
CREATE FUNCTION scorestream.growth(
    judged_weight numeric, unscored_weight numeric, scored_traces numeric, unscored_traces numeric, succeeded numeric
) RETURNS numeric
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN judged_weight > 0 THEN trim_scale(least(20, 1 + unscored_weight / nullif(judged_weight, 0)))
            WHEN NOT scorestream.too_little_known(unscored_traces, scored_traces, succeeded) THEN 1 END;

-- A mean without decay, from the mean and the number of all scored traces, and those of the stand-ins among them.
CREATE FUNCTION scorestream.with_stand_ins(
    mean float8, scored numeric, judged_mean float8, judged numeric, unscored numeric, succeeded numeric
) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN unscored = 0 THEN mean ELSE mean + coalesce(judged_mean - mean, 0) * (1 - scored / nullif(
    scored + (scorestream.growth(judged, unscored, scored, unscored, succeeded) - 1) * judged, 0))::float8 END;

-- As `add_cell`, with the arguments' sums in the state after the era. The cells that have weight must come first, newest
-- era first, since unscored traces may be newer than any score. Five eras newer, they already outweigh every score.
CREATE FUNCTION scorestream.add_scores(
    state numeric[], era integer, weight numeric, total numeric, square_weight numeric, square_total numeric,
    judged_weight numeric, judged_total numeric, judged_square_weight numeric, judged_square_total numeric,
    unscored_weight numeric, scored_traces numeric, unscored_traces numeric, succeeded numeric
) RETURNS numeric[]
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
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

-- The state of `add_scores` as `mean_of_cells` and `interval_of_cells` read it, once the stand-ins have grown.
CREATE FUNCTION scorestream.grown(state numeric[], growth numeric) RETURNS numeric[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ARRAY[state[1], state[2] + (growth - 1) * state[6], state[3] + (growth - 1) * state[7],
             state[4] + (growth * growth - 1) * state[8], state[5] + (growth - 1) * state[9]];

CREATE FUNCTION scorestream.mean_of_scores(state numeric[]) RETURNS float8
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
DECLARE
    growth numeric := scorestream.growth(state[6], state[10], state[11], state[12], state[13]);
    sums numeric[] := scorestream.grown(state, growth);
BEGIN
    RETURN scorestream.mean_of_cells(sums);
END $$;

-- Where the stand-ins are too few to carry all the unscored, the mean leans towards the other traces. The interval then
-- also takes in the one that they would give if they could grow without limit.
CREATE FUNCTION scorestream.interval_of_scores(state numeric[]) RETURNS float8[]
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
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

CREATE AGGREGATE scorestream.decayed_score(
    integer, numeric, numeric, numeric, numeric, numeric, numeric, numeric, numeric, numeric, numeric, numeric, numeric
) (SFUNC = scorestream.add_scores, STYPE = numeric[], FINALFUNC = scorestream.mean_of_scores,
   INITCOND = '{NULL,0,0,0,0,0,0,0,0,0,0,0,0}');

CREATE AGGREGATE scorestream.decayed_score_interval(
    integer, numeric, numeric, numeric, numeric, numeric, numeric, numeric, numeric, numeric, numeric, numeric, numeric
) (SFUNC = scorestream.add_scores, STYPE = numeric[], FINALFUNC = scorestream.interval_of_scores,
   INITCOND = '{NULL,0,0,0,0,0,0,0,0,0,0,0,0}');

-- Each is true where the trace is a stand-in for that figure, and otherwise null.
ALTER TABLE scorestream.traces ADD composite_judged boolean, ADD correctness_judged boolean;

-- scores/rollups.py says what each sum holds.
ALTER TABLE scorestream.trend_cells
    ADD error_weight numeric NOT NULL DEFAULT 0, ADD error_total numeric NOT NULL DEFAULT 0,
    ADD partial_weight numeric NOT NULL DEFAULT 0,
    ADD composite_judged_weight numeric NOT NULL DEFAULT 0, ADD composite_judged_total numeric NOT NULL DEFAULT 0,
    ADD composite_judged_square_total numeric NOT NULL DEFAULT 0, ADD composite_unscored_weight numeric NOT NULL DEFAULT 0,
    ADD correctness_judged_weight numeric NOT NULL DEFAULT 0, ADD correctness_judged_total numeric NOT NULL DEFAULT 0,
    ADD correctness_unscored_weight numeric NOT NULL DEFAULT 0;
ALTER TABLE scorestream.rollup_cells
    ADD error_weight numeric NOT NULL DEFAULT 0, ADD error_total numeric NOT NULL DEFAULT 0,
    ADD partial_weight numeric NOT NULL DEFAULT 0,
    ADD composite_judged_weight numeric NOT NULL DEFAULT 0, ADD composite_judged_total numeric NOT NULL DEFAULT 0,
    ADD composite_judged_square_total numeric NOT NULL DEFAULT 0, ADD composite_unscored_weight numeric NOT NULL DEFAULT 0,
    ADD correctness_judged_weight numeric NOT NULL DEFAULT 0, ADD correctness_judged_total numeric NOT NULL DEFAULT 0,
    ADD correctness_unscored_weight numeric NOT NULL DEFAULT 0,
    ADD composite_judged_square_weight numeric NOT NULL DEFAULT 0,
    ADD composite_traces bigint NOT NULL DEFAULT 0, ADD composite_unscored_traces bigint NOT NULL DEFAULT 0,
    ADD correctness_traces bigint NOT NULL DEFAULT 0, ADD correctness_unscored_traces bigint NOT NULL DEFAULT 0,
    ADD successes bigint NOT NULL DEFAULT 0;

CREATE OR REPLACE VIEW scorestream.scoped_cells AS
SELECT 'tenant' AS scope, NULL::text COLLATE "C" AS of_agent, NULL::text COLLATE "C" AS of_variant,
       NULL::text COLLATE "C" AS of_pattern, *
FROM scorestream.rollup_cells WHERE pattern_id = ''
UNION ALL
SELECT 'agent', agent, NULL, NULL, * FROM scorestream.rollup_cells WHERE pattern_id = '' AND agent <> ''
UNION ALL
SELECT 'variant', agent, variant, NULL, * FROM scorestream.rollup_cells WHERE pattern_id = '' AND agent <> ''
UNION ALL
SELECT 'pattern', NULL, NULL, pattern_id, * FROM scorestream.rollup_cells WHERE pattern_id <> '';

-- Postgres works out an aggregate's state once for all that have the same arguments, as the composite and its interval do.
CREATE OR REPLACE VIEW scorestream.rollup_scores AS
SELECT tenant_id, scope, agent COLLATE "default", variant COLLATE "default", pattern_id COLLATE "default",
       sum(traces)::bigint AS traces,
       scorestream.decayed_score(
           era, composite_weight, composite_total, square_weight, square_total, judged_weight, judged_total,
           judged_square_weight, judged_square_total, unscored_weight, scored_traces, unscored_traces, succeeded
           ORDER BY composite_weight = 0, era DESC) AS composite,
       scorestream.decayed_score(
           era, correctness_weight, correctness_total, 0, 0, correctness_judged_weight, correctness_judged_total,
           0, 0, correctness_unscored_weight, correctness_traces, correctness_unscored_traces, succeeded
           ORDER BY correctness_weight = 0, era DESC) AS correctness,
       scorestream.decayed_mean(era, completeness_weight, completeness_total ORDER BY era DESC) AS completeness,
       scorestream.decayed_mean(era, efficiency_weight, efficiency_total ORDER BY era DESC) AS efficiency,
       CASE WHEN NOT scorestream.too_little_known(sum(unknown_traces), sum(success_traces), sum(succeeded))
            THEN scorestream.decayed_mean(era, success_weight, success_total ORDER BY era DESC) END AS success_rate,
       scorestream.decayed_mean(era, satisfaction_weight, satisfaction_total ORDER BY era DESC) AS satisfaction,
       sum(scorestream.halved(weight::float8, 53 - 32::float8 * era + coalesce(
           extract(epoch FROM now())::float8 / (SELECT half_life_seconds FROM scorestream.current_rules), 0))) AS evidence,
       (scorestream.decayed_score_interval(
           era, composite_weight, composite_total, square_weight, square_total, judged_weight, judged_total,
           judged_square_weight, judged_square_total, unscored_weight, scored_traces, unscored_traces, succeeded
           ORDER BY composite_weight = 0, era DESC))[1] AS low,
       (scorestream.decayed_score_interval(
           era, composite_weight, composite_total, square_weight, square_total, judged_weight, judged_total,
           judged_square_weight, judged_square_total, unscored_weight, scored_traces, unscored_traces, succeeded
           ORDER BY composite_weight = 0, era DESC))[2] AS high,
       sum(success_traces)::bigint AS success_traces,
       sum(successes)::bigint AS successes,
       sum(scored_traces)::bigint AS scored_traces,
       scorestream.decayed_mean(era, error_weight, error_total ORDER BY era DESC) AS error_rate
FROM (
    SELECT tenant_id, scope, of_agent AS agent, of_variant AS variant, of_pattern AS pattern_id, era,
           sum(composite_weight) AS composite_weight, sum(composite_total) AS composite_total,
           sum(composite_square_weight) AS square_weight, sum(composite_square_total) AS square_total,
           sum(composite_judged_weight) AS judged_weight, sum(composite_judged_total) AS judged_total,
           sum(composite_judged_square_weight) AS judged_square_weight, sum(composite_judged_square_total) AS judged_square_total,
           sum(composite_unscored_weight) AS unscored_weight,
           sum(composite_traces) AS scored_traces, sum(composite_unscored_traces) AS unscored_traces,
           sum(correctness_weight) AS correctness_weight, sum(correctness_total) AS correctness_total,
           sum(correctness_judged_weight) AS correctness_judged_weight, sum(correctness_judged_total) AS correctness_judged_total,
           sum(correctness_unscored_weight) AS correctness_unscored_weight,
           sum(correctness_traces) AS correctness_traces, sum(correctness_unscored_traces) AS correctness_unscored_traces,
           sum(completeness_weight) AS completeness_weight, sum(completeness_total) AS completeness_total,
           sum(efficiency_weight) AS efficiency_weight, sum(efficiency_total) AS efficiency_total,
           sum(success_weight) AS success_weight, sum(success_total) AS success_total,
           sum(error_weight) AS error_weight, sum(error_total) AS error_total,
           sum(satisfaction_weight) AS satisfaction_weight, sum(satisfaction_total) AS satisfaction_total,
           sum(traces) AS traces, sum(weight) AS weight, sum(success_traces) AS success_traces, sum(successes) AS successes,
           sum(successes) + sum(partial_weight) AS succeeded,
           -- A cell with neither an agent nor a pattern holds the traces that have no outcome.
           sum(CASE WHEN c.agent <> '' OR c.pattern_id <> '' THEN traces - success_traces ELSE 0 END) AS unknown_traces
    FROM scorestream.scoped_cells c WHERE traces > 0
    GROUP BY 1, 2, 3, 4, 5, 6
) eras
GROUP BY tenant_id, scope, agent, variant, pattern_id;

DROP AGGREGATE scorestream.decayed_interval(integer, numeric, numeric, numeric, numeric);
DROP FUNCTION scorestream.add_squares;
