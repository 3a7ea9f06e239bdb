-- name: keep_retries
UPDATE scorestream.standing_outcomes o SET expired_retries = coalesce(o.expired_retries, 0) + (
    SELECT count(*) FROM unnest(w.groups) AS theirs WHERE (theirs = o.group_id) IS NOT true)
FROM (SELECT tenant_id, retry_of, array_agg(group_id) AS groups
      FROM unnest(%b::text[], %b::text[], %b::text[]) AS gone(tenant_id, group_id, retry_of) GROUP BY 1, 2) w
WHERE o.trace_urn = w.retry_of AND o.tenant_id = w.tenant_id

-- name: keep_repeats
UPDATE scorestream.standing_outcomes o SET expired_repeat_at = r.at
FROM (SELECT kept.tenant_id, kept.trace_urn, min(gone.at) AS at
      FROM unnest(%b::text[], %b::text[], %b::timestamptz[]) AS gone(group_id, repeat_key, at),
           LATERAL (SELECT tenant_id, trace_urn FROM scorestream.standing_outcomes
                    WHERE repeat_key = gone.repeat_key AND "timestamp" < gone.at AND (group_id = gone.group_id) IS NOT true
                      AND (expired_repeat_at <= gone.at) IS NOT true OFFSET 0) kept
      GROUP BY 1, 2) r
WHERE o.trace_urn = r.trace_urn AND o.tenant_id = r.tenant_id

-- name: delete_empty_groups
DELETE FROM scorestream.group_baselines g USING unnest(%b::text[], %b::text[]) AS w(tenant_id, group_id)
WHERE g.group_id = w.group_id AND g.tenant_id = w.tenant_id
  AND NOT EXISTS (SELECT FROM scorestream.standing_outcomes WHERE group_id = w.group_id AND tenant_id = w.tenant_id OFFSET 0)

-- name: forget_repeats
-- It returns the key as it was.
UPDATE scorestream.standing_outcomes o SET repeat_key = NULL, retried_at = NULL
FROM unnest(%b::text[], %b::text[]) AS w(tenant_id, trace_urn), LATERAL (
    SELECT repeat_key FROM scorestream.standing_outcomes
    WHERE trace_urn = w.trace_urn AND tenant_id = w.tenant_id AND (repeat_key IS NOT NULL OR retried_at IS NOT NULL) OFFSET 0) was
WHERE o.trace_urn = w.trace_urn AND o.tenant_id = w.tenant_id
RETURNING o.tenant_id, was.repeat_key, o."timestamp"
