-- name: stop
INSERT INTO scorestream.stopped_webhooks SELECT alert, %s FROM scorestream.alerts WHERE alert = ANY(%s::text[])
ON CONFLICT (alert) DO UPDATE SET address_hash = excluded.address_hash

-- name: is_stopped
SELECT EXISTS (SELECT FROM scorestream.stopped_webhooks WHERE address_hash = %s)

-- name: resume
DELETE FROM scorestream.stopped_webhooks WHERE address_hash = %s

-- name: forget_other
DELETE FROM scorestream.stopped_webhooks WHERE alert = %s AND address_hash IS DISTINCT FROM %s
