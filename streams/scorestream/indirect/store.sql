-- name: lock_signals
-- A session's signal and its outcome must not be stored unseen by each other.
SELECT pg_advisory_xact_lock(hashtext('scorestream.placing'), 1)

-- name: share_signals
SELECT pg_advisory_xact_lock_shared(hashtext('scorestream.placing'), 1)

-- name: lock_moves
-- Nor must two outcomes of a session that has a signal.
SELECT pg_advisory_xact_lock(hashtext('scorestream.placing'), 2)

-- name: any_in_sessions
SELECT EXISTS (
    SELECT FROM unnest(%b::text[], %b::text[]) AS w(tenant_id, session_id),
         LATERAL (SELECT FROM scorestream.placed_signals
                  WHERE session_id = w.session_id AND tenant_id = w.tenant_id OFFSET 0) p)

-- name: misplaced
SELECT w.tenant_id, p.id
FROM unnest(%b::text[], %b::text[]) AS w(tenant_id, session_id),
     LATERAL (SELECT id, trace_urn, "timestamp" FROM scorestream.placed_signals
              WHERE session_id = w.session_id AND tenant_id = w.tenant_id OFFSET 0) p
WHERE p.trace_urn IS DISTINCT FROM scorestream.session_trace(w.tenant_id, w.session_id, p."timestamp")

-- name: session_traces
SELECT tenant_id, id, scorestream.session_trace(tenant_id, session_id, at)
FROM unnest(%s::text[], %s::text[], %s::text[], %s::timestamptz[]) AS w(tenant_id, id, session_id, at)

-- name: any_aliased
SELECT min(fields ->> 'alias') IS NOT NULL FROM scorestream.placed_signals WHERE fields ->> 'alias' IS NOT NULL

-- name: named
SELECT DISTINCT w.tenant_id, p.id
FROM unnest(%b::text[], %b::text[]) AS w(tenant_id, name), LATERAL (
    (SELECT id FROM scorestream.placed_signals WHERE fields ->> 'alias' = w.name AND tenant_id = w.tenant_id OFFSET 0)
    UNION ALL
    (SELECT id FROM scorestream.placed_signals
     WHERE fields ->> 'trace_urn' = w.name AND tenant_id = w.tenant_id AND fields ->> 'alias' IS NOT NULL OFFSET 0)) p

-- name: aliased_traces
-- The trace of each score's alias, or else of the run that it gave as its trace; and the step of a known alias.
-- An id with dashes is an alias only of the outcome that has it as its URN.
SELECT w.tenant_id, w.id, coalesce(
           a.trace_urn,
           (SELECT trace_urn FROM scorestream.standing_outcomes
            WHERE trace_urn = w.alias AND tenant_id = w.tenant_id AND strpos(w.alias, '-') > 0),
           (SELECT trace_urn FROM scorestream.span_aliases WHERE alias = w.trace_urn AND tenant_id = w.tenant_id)),
       a.trace_urn IS NOT NULL, a.step_id
FROM unnest(%b::text[], %b::text[], %b::text[], %b::text[]) AS w(tenant_id, id, alias, trace_urn)
LEFT JOIN scorestream.span_aliases a ON a.alias = w.alias AND a.tenant_id = w.tenant_id

-- name: load
SELECT p.tenant_id, p.id, p.fields, p.versions, p.trace_urn, p.counted_as, p.metric, p.placed_at
FROM unnest(%b::text[], %b::text[]) AS w(tenant_id, id)
JOIN scorestream.placed_signals p ON p.id = w.id AND p.tenant_id = w.tenant_id

-- name: put
INSERT INTO scorestream.placed_signals
SELECT * FROM json_populate_recordset(NULL::scorestream.placed_signals, %s::json)
ON CONFLICT (id, tenant_id) DO UPDATE SET
    fields = excluded.fields, versions = excluded.versions, session_id = excluded.session_id,
    "timestamp" = excluded."timestamp", metric = excluded.metric, actor_urn = excluded.actor_urn,
    value = excluded.value, reason = excluded.reason, trace_urn = excluded.trace_urn,
    counted_as = excluded.counted_as, placed_at = excluded.placed_at, record_version = excluded.record_version
