-- name: standing
SELECT r.tenant_id, r.trace_urn, r.kind, r.id, r.version, r.feedback_source, r.metric, r.score, r.confidence, r."timestamp"
FROM unnest(%s::text[], %s::text[], %s::text[], %s::text[]) AS w(tenant_id, trace_urn, kind, id)
JOIN scorestream.records r ON r.trace_urn = w.trace_urn AND r.tenant_id = w.tenant_id AND r.kind = w.kind AND r.id = w.id

-- name: delete
DELETE FROM scorestream.records r
USING unnest(%s::text[], %s::text[], %s::text[], %s::text[]) AS w(tenant_id, trace_urn, kind, id)
WHERE r.trace_urn = w.trace_urn AND r.tenant_id = w.tenant_id AND r.kind = w.kind AND r.id = w.id

-- name: times
-- The earliest standing record of each trace, and the newest that is not of one of the given metrics.
SELECT w.tenant_id, w.trace_urn, t.first_at, t.last_at
FROM unnest(%b::text[], %b::text[]) AS w(tenant_id, trace_urn),
     LATERAL (
         SELECT min("timestamp") AS first_at,
                max("timestamp") FILTER (WHERE metric IS NULL OR metric <> ALL(%s::text[])) AS last_at
         FROM scorestream.records r
         WHERE r.trace_urn = w.trace_urn AND r.tenant_id = w.tenant_id AND score IS NOT NULL
     ) t

-- name: note_scales
INSERT INTO scorestream.metric_scales
SELECT * FROM unnest(%s::text[], %s::text[], %s::text[], %s::float8[], %s::float8[])
ON CONFLICT DO NOTHING

-- name: records
SELECT r.tenant_id, r.trace_urn, kind, id, feedback_source, metric, score, confidence, "timestamp",
       details -> 'value', details -> 'scale', details -> 'falling' IS NOT NULL
FROM unnest(%b::text[], %b::text[]) AS w(tenant_id, trace_urn)
JOIN scorestream.records r ON r.trace_urn = w.trace_urn AND r.tenant_id = w.tenant_id
WHERE (kind = 'placed' AND metric = ANY(%s::text[])) IS NOT true

-- name: set_scores
UPDATE scorestream.records r SET score = w.score
FROM unnest(%b::text[], %b::text[], %b::text[], %b::text[], %b::float8[]) AS w(tenant_id, trace_urn, kind, id, score)
WHERE r.trace_urn = w.trace_urn AND r.tenant_id = w.tenant_id AND r.kind = w.kind AND r.id = w.id

-- name: keep_offline_apart
UPDATE scorestream.records r
SET score = CASE WHEN w.is_offline THEN (r.details -> 'metadata' ->> '$OFFLINE_SCORE')::float8 END
FROM unnest(%b::text[], %b::text[], %b::boolean[]) AS w(tenant_id, trace_urn, is_offline)
WHERE r.trace_urn = w.trace_urn AND r.tenant_id = w.tenant_id AND (r.kind = 'other_trace') IS true
  AND r.details -> 'metadata' ->> '$OFFLINE_SCORE' IS NOT NULL AND (r.score IS NULL) = w.is_offline
RETURNING r.tenant_id, r.trace_urn
