-- name: forget_causes
UPDATE scorestream.alert_deliveries SET cause = NULL WHERE cause IS NOT NULL AND tenant_id = ANY(%s)
