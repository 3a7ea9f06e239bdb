-- name: views
-- Written by `make schemas`, from outcomes/store/views.py.
CREATE OR REPLACE VIEW scorestream.outcomes AS
SELECT $COLUMNS
FROM scorestream.standing_outcomes o, json_to_record(o.body) AS sent($IN_BODY);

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
       t.trace_urn, t.tenant_id, CASE k ->> 4 $TYPES END, k ->> 4,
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
    $OWN_RECORDS
) AS own(id, feedback_type, feedback_source, score, confidence, at, metadata)
WHERE own.score IS NOT NULL;
