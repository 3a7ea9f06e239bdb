-- name: tenants_of
SELECT tenant_id FROM scorestream.traces t WHERE trace_urn = %(urn)s AND NOT $IS_VACATED
UNION
SELECT tenant_id FROM scorestream.standing_outcomes WHERE trace_urn = %(urn)s
ORDER BY 1

-- name: score
SELECT * FROM scorestream.current_scores t WHERE trace_urn = %(urn)s AND tenant_id = %(tenant)s AND NOT $IS_VACATED

-- name: tally
SELECT tally FROM scorestream.traces WHERE tenant_id = %s AND trace_urn = %s

-- name: outcome
SELECT * FROM scorestream.outcomes WHERE trace_urn = %(urn)s AND tenant_id = %(tenant)s

-- name: reward
SELECT * FROM scorestream.rewards WHERE trace_urn = %(urn)s AND tenant_id = %(tenant)s
