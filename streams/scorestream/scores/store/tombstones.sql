-- name: remember
INSERT INTO scorestream.erasures SELECT *, %s::timestamptz FROM unnest(%b::text[], %b::text[])
ON CONFLICT (urn_hash, tenant_id) DO UPDATE SET erased_at = excluded.erased_at

-- name: find
SELECT urn_hash, tenant_id, erased_at FROM scorestream.erasures WHERE urn_hash = ANY(%b::text[])

-- name: lock_text
SELECT pg_advisory_xact_lock(hashtext('scorestream'), 5)

-- name: share_text
SELECT pg_advisory_xact_lock_shared(hashtext('scorestream'), 5)
