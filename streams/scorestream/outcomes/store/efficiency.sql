-- name: find
SELECT o.tenant_id, o.trace_urn FROM unnest(%s::text[], %s::text[]) AS w(tenant_id, trace_urn)
JOIN scorestream.standing_outcomes o ON o.trace_urn = w.trace_urn AND o.tenant_id = w.tenant_id
WHERE $UNDERRATED

-- name: mend
UPDATE scorestream.standing_outcomes o SET efficiency_score = 1
FROM unnest(%s::text[], %s::text[]) AS w(tenant_id, trace_urn)
WHERE o.trace_urn = w.trace_urn AND o.tenant_id = w.tenant_id AND $UNDERRATED
