-- name: encoding
SHOW server_encoding

-- name: prepare
-- The lock makes two `init`s take turns. A schema that an administrator made for us needs no right to create one.
SELECT pg_advisory_xact_lock(hashtext('scorestream'), 1);
DO $$ BEGIN
    IF to_regnamespace('scorestream') IS NULL THEN CREATE SCHEMA scorestream; END IF;
END $$;
CREATE TABLE IF NOT EXISTS scorestream.migrations (
    version integer PRIMARY KEY,
    applied_at timestamptz NOT NULL DEFAULT now()
)

-- name: applied
SELECT version FROM scorestream.migrations

-- name: record
INSERT INTO scorestream.migrations (version) VALUES (%s)

-- name: upgraded_at
-- The migrations of one `init` are one transaction, and so share a time.
SELECT later.applied_at FROM scorestream.migrations later, scorestream.migrations first
WHERE later.version = %s AND first.version = 1 AND later.applied_at > first.applied_at
