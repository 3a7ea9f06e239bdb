-- name: claim
-- The rows come sorted, so two requests that share traces cannot deadlock.
INSERT INTO scorestream.reward_requests (tenant_id, trace_urn, content_hash, "timestamp")
SELECT %s, * FROM unnest(%b::text[], %b::text[], %b::timestamptz[])
ON CONFLICT DO NOTHING
RETURNING trace_urn

-- name: claims
-- For each trace: its claim, whether the claimed outcome is stored, and whether it has a published outcome or a reward.
-- OFFSET 0 keeps every lookup by key, however small the tables were when they were last analysed.
SELECT q.content_hash, q."timestamp", r.found IS true OR (o."timestamp" = q."timestamp") IS true,
       r.found IS true OR o."timestamp" IS NOT NULL AND NOT EXISTS (
           SELECT FROM scorestream.span_traces WHERE trace_urn = w.urn AND tenant_id = %(tenant)s OFFSET 0)
FROM unnest(%(urns)b::text[]) WITH ORDINALITY AS w(urn, place)
LEFT JOIN LATERAL (SELECT content_hash, "timestamp" FROM scorestream.reward_requests
                   WHERE trace_urn = w.urn AND tenant_id = %(tenant)s OFFSET 0) q ON true
LEFT JOIN LATERAL (SELECT "timestamp" FROM scorestream.standing_outcomes
                   WHERE trace_urn = w.urn AND tenant_id = %(tenant)s OFFSET 0) o ON true
LEFT JOIN LATERAL (SELECT true AS found FROM scorestream.rewards
                   WHERE trace_urn = w.urn AND tenant_id = %(tenant)s OFFSET 0) r ON true
ORDER BY w.place

-- name: frozen
SELECT r.* FROM unnest(%(urns)b::text[]) AS w(urn),
     LATERAL (SELECT * FROM scorestream.rewards WHERE trace_urn = w.urn AND tenant_id = %(tenant)s OFFSET 0) r

-- name: why_held
-- An unfinished result that has not failed has an error only to say why it waits.
SELECT e.name, e.error FROM unnest(%(urns)b::text[]) AS w(urn),
     LATERAL (SELECT name, error FROM scorestream.results
              WHERE trace_urn = w.urn AND tenant_id = %(tenant)s
                AND (due_at IS NOT NULL) IS true AND status <> 'failed' AND error IS NOT NULL OFFSET 0) e
GROUP BY e.name, e.error ORDER BY count(*) DESC, e.name, e.error LIMIT 5
