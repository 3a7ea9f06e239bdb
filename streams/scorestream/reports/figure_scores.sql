-- name: composite
t.composite

-- name: satisfaction
t.satisfaction

-- name: success_rate
(CASE WHEN t.status = 'success' THEN 1::float8 WHEN t.status <> 'unknown' THEN -1 END)

-- name: error_rate
(CASE WHEN t.status = 'failure' THEN -1::float8 WHEN t.status IS NOT NULL THEN 1 END)
