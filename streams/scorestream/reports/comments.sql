-- name: scored
SELECT r.trace_urn, r."timestamp", r.comment, r.score, r.metric, r.feedback_source, r.actor_urn, t.agent, t.composite,
       t."timestamp" AS trace_timestamp
FROM scorestream.records r
JOIN scorestream.traces t ON t.trace_urn = r.trace_urn AND t.tenant_id = r.tenant_id
WHERE $WHERE AND r.score IS NOT NULL AND $SAID
ORDER BY r.score, r."timestamp" DESC, r.trace_urn, r.kind, r.id
LIMIT $LIMIT

-- name: unscored
SELECT r.trace_urn, r."timestamp", r.comment, NULL::float8 AS score, r.metric, NULL::text AS feedback_source, r.actor_urn,
       t.agent, t.composite, t."timestamp" AS trace_timestamp
FROM scorestream.raw_feedback r
JOIN scorestream.traces t ON t.trace_urn = r.trace_urn AND t.tenant_id = r.tenant_id
WHERE $WHERE AND $SAID
ORDER BY r."timestamp" DESC, r.trace_urn, r.signal_id
LIMIT $LIMIT
