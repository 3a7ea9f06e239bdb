-- name: any
SELECT FROM scorestream.$TABLE WHERE tenant_id = %(tenant)s

-- name: count
SELECT count(*) FROM scorestream.$TABLE WHERE tenant_id = %(tenant)s

-- name: find
SELECT place::text FROM (
    SELECT ctid AS place FROM scorestream.$TABLE WHERE tenant_id = %(tenant)s AND ctid > %(after)s::tid LIMIT %(most)s
) found ORDER BY found.place

-- name: delete
-- Another tenant's row may have taken the place since. No index serves this test, so the planner goes by place.
DELETE FROM scorestream.$TABLE WHERE ctid = ANY(%(places)s::text[]::tid[]) AND tenant_id IS NOT DISTINCT FROM %(tenant)s
RETURNING $RETURNING
