-- name: count
-- The text of a trace or a row that goes whole is not counted again.
WITH going AS MATERIALIZED ($TRACES), strays AS MATERIALIZED ($STRAYS)
SELECT tenant_id, 'traces', count(*) FROM going GROUP BY 1
UNION ALL
SELECT tenant_id, 'strays', count(*) FROM strays GROUP BY 1
UNION ALL
SELECT tenant_id, name, count(*) FROM ($TEXT) texts
WHERE NOT EXISTS (SELECT FROM going WHERE going.tenant_id = texts.tenant_id AND going.trace_urn = texts.trace_urn)
  AND NOT EXISTS (SELECT FROM strays WHERE strays.tableoid = texts.tableoid AND strays.ctid = texts.ctid)
GROUP BY 1, 2

-- name: unknown_tenants
SELECT name FROM unnest(%s::text[]) AS name
WHERE NOT EXISTS (SELECT FROM scorestream.rollup_cells WHERE tenant_id = name OFFSET 0)
  AND NOT EXISTS (SELECT FROM scorestream.run_names WHERE tenant_id = name) ORDER BY name
