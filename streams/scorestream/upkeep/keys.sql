-- name: any
-- Whether any key exists, even a revoked one.
SELECT EXISTS (SELECT FROM scorestream.api_keys);

-- name: create
-- Stores a key, unless its token is stored already.
INSERT INTO scorestream.api_keys (token_hash, name, role, tenant_id) VALUES (%s, %s, %s, %s)
ON CONFLICT (token_hash) DO NOTHING;

-- name: by_token
-- The key with this token's hash, revoked or not.
SELECT id, name, role, tenant_id, created_at, revoked_at FROM scorestream.api_keys WHERE token_hash = %s;

-- name: by_session
-- The key behind a sign-in that has not expired, revoked or not.
SELECT id, name, role, tenant_id, created_at, revoked_at
FROM scorestream.dashboard_sessions s JOIN scorestream.api_keys k ON k.id = s.key_id
WHERE s.token_hash = %s AND s.expires_at > now();

-- name: list
-- The keys of one tenant or of all, oldest first.
SELECT id, name, role, tenant_id, created_at, revoked_at FROM scorestream.api_keys
WHERE %(tenant_id)s::text IS NULL OR tenant_id = %(tenant_id)s ORDER BY id;

-- name: revoke
-- A second revocation keeps the time of the first.
UPDATE scorestream.api_keys SET revoked_at = coalesce(revoked_at, now()) WHERE id = %s
RETURNING id, name, role, tenant_id, created_at, revoked_at;

-- name: open_session
-- Stores a sign-in, and deletes those that have expired.
WITH expired AS (DELETE FROM scorestream.dashboard_sessions WHERE expires_at < now())
INSERT INTO scorestream.dashboard_sessions (token_hash, key_id, expires_at) VALUES (%s, %s, now() + %s);

-- name: close_session
-- Signs one browser out.
DELETE FROM scorestream.dashboard_sessions WHERE token_hash = %s;
