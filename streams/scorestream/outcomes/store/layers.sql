-- name: layers
SELECT l.version, l.arrived_at, l.body::text
FROM unnest(%s::text[], %s::text[]) AS w(tenant_id, trace_urn)
JOIN scorestream.outcome_layers l ON l.trace_urn = w.trace_urn AND l.tenant_id = w.tenant_id

-- name: standing
SELECT o.version, o.arrived_at, o.body::text
FROM unnest(%s::text[], %s::text[]) AS w(tenant_id, trace_urn)
JOIN scorestream.standing_outcomes o ON o.trace_urn = w.trace_urn AND o.tenant_id = w.tenant_id

-- name: text_expired
SELECT o.tenant_id, o.trace_urn, o.session_id, o.repeat_key
FROM unnest(%s::text[], %s::text[]) AS w(tenant_id, trace_urn)
JOIN scorestream.standing_outcomes o ON o.trace_urn = w.trace_urn AND o.tenant_id = w.tenant_id
WHERE o.text_expired

-- name: put
INSERT INTO scorestream.outcome_layers (tenant_id, trace_urn, is_assembled, version, arrived_at, body)
SELECT tenant_id, trace_urn, is_assembled, version, arrived_at, body::json
FROM unnest(%b::text[], %b::text[], %b::boolean[], %b::text[], %b::timestamptz[], %b::text[])
    AS w(tenant_id, trace_urn, is_assembled, version, arrived_at, body)
ON CONFLICT (trace_urn, tenant_id, is_assembled) DO UPDATE
SET version = excluded.version, arrived_at = excluded.arrived_at, body = excluded.body
