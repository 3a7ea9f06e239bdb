-- Written by `make schemas`, from outcomes/store/views.py.
CREATE OR REPLACE VIEW scorestream.outcomes AS
SELECT o.tenant_id, o.trace_urn, o.status, o.timestamp, o.agent, o.variant, o.task_type, sent.steps, sent.step_count, sent.expected_steps, sent.pattern_id, o.group_id, o.policy_version, o.actor_urn, o.session_id, o.retry_of, sent.used_traces, sent.input, sent.output, sent.data, sent.reward_window_seconds, sent.backfill, o.duration_ms, o.cost_usd, o.task_id, o.input_tokens, o.output_tokens, sent.tools, o.model, o.environment, o.tags, sent.step_details, sent.model_calls, sent.usage_by_model, sent.error, o.error_type, sent.incomplete_text, o.offline_run
FROM scorestream.standing_outcomes o, json_to_record(o.body) AS sent(steps text[], step_count integer, expected_steps text[], pattern_id text, used_traces text[], input jsonb, output jsonb, data jsonb, reward_window_seconds float8, backfill boolean, tools jsonb, step_details jsonb, model_calls jsonb, usage_by_model jsonb, error jsonb, incomplete_text jsonb);

CREATE OR REPLACE VIEW scorestream.feedback_records AS
SELECT id, trace_urn, tenant_id, feedback_type, feedback_source, score, confidence, actor_urn, comment, metric,
       "timestamp", (details -> 'metadata')::jsonb AS metadata, false AS retracted, (details -> 'value')::jsonb AS value,
       (details -> 'scale')::jsonb AS scale, signal_id, origin_urn, kind,
       details ->> 'session_id' AS session_id, details ->> 'step_id' AS step_id,
       details -> 'falling' IS NOT NULL AS falling
FROM scorestream.records WHERE score IS NOT NULL
UNION ALL
SELECT CASE WHEN is_vote THEN left(encode(sha256(convert_to('[null,' || (k -> 2)::text || ']', 'UTF8')), 'hex'), 32)
            ELSE k ->> 3 END COLLATE "C",
       t.trace_urn, t.tenant_id, CASE k ->> 4 WHEN 'USER_RATING' THEN 'EXPLICIT'
           WHEN 'USER_CORRECTION' THEN 'EXPLICIT'
           WHEN 'USER_RETRY' THEN 'IMPLICIT'
           WHEN 'USER_ABANDON' THEN 'IMPLICIT'
           WHEN 'DOWNSTREAM_USE' THEN 'IMPLICIT'
           WHEN 'OUTCOME_SUCCESS' THEN 'AUTOMATED'
           WHEN 'OUTCOME_FAILURE' THEN 'AUTOMATED'
           WHEN 'PATTERN_MATCH' THEN 'AUTOMATED'
           WHEN 'EFFICIENCY' THEN 'COMPUTED'
           WHEN 'EVALUATOR' THEN 'AUTOMATED' END, k ->> 4,
       (k ->> 1)::float8, 1::float8, (k ->> 2) COLLATE "C", NULL::text, NULL::text COLLATE "C",
       (timestamp '0001-01-01' + micros / 86400000000 * interval '1 day'
                               + micros % 86400000000 * interval '1 microsecond')
           AT TIME ZONE 'UTC',
       NULL::jsonb, false, NULL::jsonb, NULL::jsonb, CASE WHEN is_vote THEN k ->> 3 END, NULL::text COLLATE "C",
       CASE WHEN is_vote THEN 'vote' ELSE 'signal' END COLLATE "C", NULL::text, NULL::text, false
FROM scorestream.traces t, json_array_elements(t.kept) AS k,
     LATERAL (SELECT k ->> 4 = 'USER_RATING' AND k ->> 2 IS NOT NULL AS is_vote,
                     ('x0' || left(k ->> 0, 15))::bit(64)::bigint AS micros) kept
UNION ALL
SELECT own.id COLLATE "C", o.trace_urn, o.tenant_id, own.feedback_type, own.feedback_source, own.score, own.confidence,
       NULL::text COLLATE "C", NULL::text, NULL::text COLLATE "C", own.at, own.metadata, false,
       NULL::jsonb, NULL::jsonb, NULL::text, NULL::text COLLATE "C", 'outcome' COLLATE "C", NULL::text, NULL::text, false
FROM scorestream.standing_outcomes o, LATERAL (VALUES
    ('outcome:status', 'AUTOMATED', 'OUTCOME_SUCCESS', CASE o.status WHEN 'success' THEN 1.0::float8 END, 1::float8, o.timestamp, NULL),
    ('outcome:status', 'AUTOMATED', 'OUTCOME_SUCCESS', CASE o.status WHEN 'partial' THEN 0.5::float8 END, 1::float8, o.timestamp, NULL),
    ('outcome:status', 'AUTOMATED', 'OUTCOME_FAILURE', CASE o.status WHEN 'failure' THEN -1.0::float8 END, 1::float8, o.timestamp, NULL),
    ('outcome:status', 'IMPLICIT', 'USER_ABANDON', CASE o.status WHEN 'cancelled' THEN -0.5::float8 END, 1::float8, o.timestamp, NULL),
    ('outcome:pattern', 'AUTOMATED', 'PATTERN_MATCH', o.pattern_score, 1, o.timestamp, jsonb_build_object('matched_steps', o.matched_steps, 'pattern_steps', o.pattern_steps)),
    ('outcome:efficiency', 'COMPUTED', 'EFFICIENCY', o.efficiency_score, 1, o.timestamp, jsonb_build_object('baseline', o.baseline, 'step_count', o.step_count)),
    ('outcome:retry', 'IMPLICIT', 'USER_RETRY', CASE WHEN o.retried_at IS NOT NULL THEN -0.3 END, 0.5, o.retried_at, NULL)
) AS own(id, feedback_type, feedback_source, score, confidence, at, metadata)
WHERE own.score IS NOT NULL;
