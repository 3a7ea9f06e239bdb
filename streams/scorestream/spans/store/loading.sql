-- name: of_traces
SELECT w.number, s.body
FROM unnest(%s::text[], %s::text[]) WITH ORDINALITY AS w(tenant_id, trace_urn, number)
JOIN scorestream.spans s ON s.trace_urn = w.trace_urn AND s.tenant_id = w.tenant_id

-- name: last_to_end
SELECT digest, octet_length(body), short_limit FROM scorestream.spans WHERE tenant_id = %s AND trace_urn = %s
ORDER BY end_microseconds DESC, digest LIMIT %s

-- name: by_digest
SELECT digest, short_limit = %s::integer, CASE WHEN short_limit = %s::integer THEN short_body ELSE body END
FROM scorestream.spans WHERE digest = ANY(%b::bytea[]) AND tenant_id = %s AND trace_urn = %s

-- name: shorten
UPDATE scorestream.spans s SET short_limit = %s, short_body = w.body
FROM unnest(%b::text[], %b::text[], %b::bytea[], %b::bytea[]) AS w(tenant_id, trace_urn, digest, body)
WHERE s.trace_urn = w.trace_urn AND s.tenant_id = w.tenant_id AND s.digest = w.digest
