-- name: settled_at
-- When the last of the traces that have their root will have been quiet for long enough, or now if that is later.
SELECT greatest(max(due_at), now()) FROM scorestream.span_traces WHERE state = 'open' AND has_root AND has_ai

-- name: unjoined
SELECT count(*) FROM (
    SELECT FROM scorestream.span_traces WHERE state = 'open' AND has_ai AND due_at <= %s LIMIT 10000
) due

-- name: quiet_since
SELECT tenant_id, min(arrived_at) FROM (
    SELECT tenant_id, arrived_at FROM scorestream.span_traces WHERE state = 'open' AND has_ai AND due_at <= now()
    UNION ALL
    SELECT tenant_id, arrived_at FROM scorestream.span_traces
    WHERE state = 'open' AND has_root AND has_ai AND due_at > now()
) owed GROUP BY tenant_id
