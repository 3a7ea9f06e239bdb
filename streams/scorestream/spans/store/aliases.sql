-- name: note
-- Both halves write the same row, so of two transactions that hold one each, the later one sees the other's.
INSERT INTO scorestream.span_aliases AS a (tenant_id, alias, trace_urn, step_id, waiting, scored_at, has_text, due_at)
SELECT tenant_id, alias, trace_urn, step_id, waiting, scored_at, waiting <> '{}',
       CASE WHEN waiting <> '{}' THEN now() + %(keep)s END
FROM json_to_recordset(%(rows)s::json)
    AS n(tenant_id text, alias text, trace_urn text, step_id text, waiting text[], scored_at timestamptz)
ORDER BY alias, tenant_id
ON CONFLICT (alias, tenant_id) DO UPDATE SET
    trace_urn = coalesce(a.trace_urn, excluded.trace_urn), step_id = least(a.step_id, excluded.step_id),
    waiting = ARRAY(SELECT DISTINCT unnest(a.waiting || excluded.waiting)),
    scored_at = greatest(a.scored_at, excluded.scored_at), has_text = a.has_text OR excluded.has_text,
    due_at = coalesce(excluded.due_at, a.due_at)
RETURNING tenant_id, alias, trace_urn, CASE WHEN trace_urn IS NOT NULL THEN waiting END

-- name: clear
UPDATE scorestream.span_aliases a SET waiting = '{}', due_at = NULL, scored_at = NULL, has_text = false
FROM unnest(%b::text[], %b::text[]) AS w(tenant_id, alias) WHERE a.alias = w.alias AND a.tenant_id = w.tenant_id

-- name: expire
DELETE FROM scorestream.span_aliases WHERE ctid = ANY(ARRAY(
    SELECT ctid FROM scorestream.span_aliases WHERE due_at <= %s LIMIT 1000 FOR UPDATE SKIP LOCKED))
RETURNING alias, cardinality(waiting)

-- name: expire_text
UPDATE scorestream.span_aliases a SET $WITHOUT_TEXT
FROM unnest(%b::text[], %b::text[]) AS w(tenant_id, alias) WHERE a.alias = w.alias AND a.tenant_id = w.tenant_id

-- name: of_traces
SELECT a.tenant_id, a.alias FROM unnest(%b::text[], %b::text[]) AS w(tenant_id, trace_urn)
JOIN scorestream.span_aliases a ON a.trace_urn = w.trace_urn AND a.tenant_id = w.tenant_id

-- name: delete
DELETE FROM scorestream.span_aliases a USING unnest(%b::text[], %b::text[]) AS w(tenant_id, alias)
WHERE a.alias = w.alias AND a.tenant_id = w.tenant_id
