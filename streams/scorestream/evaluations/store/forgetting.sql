-- name: unused_names
SELECT tenant_id, name, EXISTS (SELECT FROM scorestream.metric_scales s WHERE s.metric = n.name AND s.tenant_id = n.tenant_id)
FROM (SELECT DISTINCT tenant_id, name FROM scorestream.outside_names) n WHERE $UNUSED

-- name: delete_unused_names
DELETE FROM scorestream.outside_names n USING unnest(%b::text[], %b::text[]) AS w(tenant_id, name)
WHERE n.name = w.name AND n.tenant_id = w.tenant_id AND $UNUSED
