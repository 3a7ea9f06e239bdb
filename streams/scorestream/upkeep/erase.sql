-- name: tenants_of
-- The tenants that hold each URN anywhere. While the sink lags, it may be only in spans, a result or another outcome.
SELECT urn, array_agg(tenant_id ORDER BY tenant_id) FROM (
    SELECT urn, tenant_id FROM unnest(%(urns)b::text[]) AS w(urn), LATERAL (
        $HOLDERS
        UNION ALL
        SELECT tenant_id FROM scorestream.standing_outcomes WHERE retry_of = urn OFFSET 0) held
    UNION
    -- Any number of outcomes may name a trace, so this reads only some, and only for URNs that have no score.
    SELECT urn, tenant_id FROM (
        SELECT urn FROM unnest(%(urns)b::text[]) AS urn
        WHERE NOT EXISTS (SELECT FROM scorestream.traces WHERE trace_urn = urn OFFSET 0) OFFSET 0) unscored, LATERAL (
        SELECT tenant_id FROM scorestream.standing_outcomes
        WHERE used_trace_count IS NOT NULL AND (body -> 'used_traces')::jsonb ? urn LIMIT 100) named
) found GROUP BY urn
