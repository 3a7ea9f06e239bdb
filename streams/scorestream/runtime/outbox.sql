-- name: post
INSERT INTO scorestream.outbox (topic, size, bundle) VALUES (%s, %s, %b)

-- name: lock
-- One sender at a time keeps the messages in order. A frozen sender times out and loses the lock.
SELECT pg_try_advisory_xact_lock(hashtext('scorestream'), 3), set_config('idle_in_transaction_session_timeout', '20s', true)

-- name: take
-- The oldest rows, up to about 4 MB.
DELETE FROM scorestream.outbox
WHERE id = ANY(ARRAY(
    SELECT id FROM (
        SELECT id, sum(size) OVER (ORDER BY id) - size AS ahead
        FROM (SELECT id, coalesce(size, pg_column_size(payloads)) AS size FROM scorestream.outbox
              WHERE id >= $FLOOR ORDER BY id LIMIT 2000) oldest
    ) sized WHERE ahead < 4000000))
RETURNING id, topic, size, bundle, keys, payloads

-- name: newest
SELECT max(id) FROM scorestream.outbox WHERE id >= $FLOOR

-- name: any_through
SELECT min(id) <= %s FROM scorestream.outbox WHERE id >= $FLOOR

-- name: age
SELECT greatest(0, extract(epoch FROM now() - (
    SELECT created_at FROM scorestream.outbox WHERE id >= $FLOOR ORDER BY id LIMIT 1)))::float8
