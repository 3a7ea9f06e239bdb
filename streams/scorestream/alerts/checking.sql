-- name: begin
-- A frozen worker must not keep its turn for ever.
SELECT set_config('statement_timeout', '30s', true), set_config('idle_in_transaction_session_timeout', '20s', true)

-- name: enrol
INSERT INTO scorestream.alerts (alert, condition) SELECT %(alert)s, %(condition)s
WHERE NOT EXISTS (SELECT FROM scorestream.alerts WHERE alert = %(alert)s) ON CONFLICT DO NOTHING

-- name: take_turn
-- Gives the time, unless another worker is checking this alert or has just done so.
SELECT now() FROM scorestream.alerts
WHERE alert = %(alert)s AND (checked_at IS NULL OR checked_at NOT BETWEEN now() - %(every)s AND clock_timestamp())
FOR NO KEY UPDATE SKIP LOCKED

-- name: end_turn
UPDATE scorestream.alerts
SET checked_at = clock_timestamp(), condition = %(condition)s, figure = %(figure)s, "window" = %(window)s,
    tenant_id = %(tenant)s, is_known = %(is_known)s, filters = %(filters)s, against = %(against)s
WHERE alert = %(alert)s

-- name: forget_other_canary
-- An alert that has been pointed at the next variant starts afresh. If it went on firing, it could not call that one.
DELETE FROM scorestream.alert_states s USING scorestream.alerts a
WHERE s.alert = %(alert)s AND a.alert = s.alert AND a.condition <> %(condition)s

-- name: drop_abandoned
DELETE FROM scorestream.alerts WHERE checked_at < now() - interval '7 days' AND alert <> ALL(%s)

-- name: tenants
-- The index on time starts with the tenant, so each step finds the next one.
WITH RECURSIVE tenants(tenant_id) AS (
    SELECT min(tenant_id) FROM scorestream.traces WHERE "timestamp" IS NOT NULL
    UNION ALL
    SELECT (SELECT min(tenant_id) FROM scorestream.traces WHERE "timestamp" IS NOT NULL AND tenant_id > tenants.tenant_id)
    FROM tenants WHERE tenant_id IS NOT NULL)
SELECT tenant_id FROM tenants WHERE tenant_id IS NOT NULL

-- name: sums
-- The agents with enough traces to be judged, those that fire, and the busiest of the rest.
WITH sums AS (
    SELECT tenant_id, agent, $SCORE_SUMS
    FROM (SELECT t.tenant_id, t.agent, $SCORED FROM scorestream.traces t
          WHERE $WHERE AND t.tenant_id = ANY($TENANTS::text[]) AND t.status IS NOT NULL OFFSET 0) t
    WHERE $COUNTS GROUP BY tenant_id, agent HAVING count(score) > 0
)
SELECT * FROM sums WHERE scored >= $ENOUGH OR (tenant_id, agent) IN (
    SELECT tenant_id, agent FROM scorestream.alert_states WHERE alert = $ALERT AND state = 'firing')
UNION
(SELECT * FROM sums WHERE scored < $ENOUGH ORDER BY scored DESC, tenant_id, agent LIMIT $OTHERS)

-- name: states
SELECT tenant_id, agent, state, since, judged_at, breached_at FROM scorestream.alert_states WHERE alert = %s

-- name: store_states
WITH new AS (
    SELECT * FROM unnest(%(tenant_id)s::text[], %(agent)s::text[], %(state)s::text[], %(since)s::timestamptz[],
                         %(judged_at)s::timestamptz[], %(breached_at)s::timestamptz[], %(value)s::float8[],
                         %(traces)s::integer[], %(baseline)s::float8[], %(counted_from)s::timestamptz[])
        AS new(tenant_id, agent, state, since, judged_at, breached_at, value, traces, baseline, counted_from)
), gone AS (
    DELETE FROM scorestream.alert_states
    WHERE alert = %(alert)s AND (tenant_id, agent) NOT IN (SELECT tenant_id, agent FROM new)
)
INSERT INTO scorestream.alert_states
    (alert, tenant_id, agent, state, since, judged_at, breached_at, value, traces, baseline, counted_from)
SELECT %(alert)s, * FROM new
ON CONFLICT (alert, tenant_id, agent) DO UPDATE
SET (state, since, judged_at, breached_at, value, traces, baseline, counted_from) = (
    excluded.state, excluded.since, excluded.judged_at, excluded.breached_at, excluded.value, excluded.traces,
    excluded.baseline, excluded.counted_from)

-- name: limit_search
SELECT set_config('statement_timeout', %s, true)

-- name: start_of_newest
-- The time from which a tenant has so many traces, if it has as many in the period.
SELECT "timestamp" FROM scorestream.traces
WHERE tenant_id = %s AND "timestamp" >= %s AND "timestamp" < %s AND offline_run IS NULL
ORDER BY "timestamp" DESC OFFSET %s LIMIT 1
