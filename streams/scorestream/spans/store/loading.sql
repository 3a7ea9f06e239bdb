-- name: of_traces
-- A row with a size is a bundle, and one without is a span.
SELECT w.number, stored.size, stored.body
FROM unnest(%s::text[], %s::text[]) WITH ORDINALITY AS w(tenant_id, trace_urn, number), LATERAL (
    SELECT size, body FROM scorestream.span_bundles WHERE trace_urn = w.trace_urn AND tenant_id = w.tenant_id
    UNION ALL
    SELECT NULL, body FROM scorestream.spans WHERE trace_urn = w.trace_urn AND tenant_id = w.tenant_id AND bundle IS NULL
    OFFSET 0) stored

-- name: last_to_end
SELECT digest, coalesce(size, octet_length(body)), short_limit, bundle FROM scorestream.spans
WHERE tenant_id = %s AND trace_urn = %s ORDER BY end_microseconds DESC, digest LIMIT %s

-- name: by_digest
SELECT digest, short_limit = %s::integer, CASE WHEN short_limit = %s::integer THEN short_body ELSE body END, bundle
FROM scorestream.spans WHERE digest = ANY(%b::bytea[]) AND tenant_id = %s AND trace_urn = %s

-- name: bundle_sizes
SELECT id, size FROM scorestream.span_bundles WHERE id = ANY(%b::bigint[]) AND tenant_id = %s AND trace_urn = %s

-- name: bundles
SELECT size, body FROM scorestream.span_bundles WHERE id = ANY(%b::bigint[]) AND tenant_id = %s AND trace_urn = %s

-- name: shorten
UPDATE scorestream.spans s SET short_limit = %s, short_body = w.body
FROM unnest(%b::text[], %b::text[], %b::bytea[], %b::bytea[]) AS w(tenant_id, trace_urn, digest, body)
WHERE s.trace_urn = w.trace_urn AND s.tenant_id = w.tenant_id AND s.digest = w.digest
