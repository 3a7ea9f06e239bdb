-- name: states
-- An alert that watches no agent yet has one row without an agent. A tenant sees only the alerts that cover it.
SELECT a.alert, s.tenant_id, s.agent, coalesce(s.state, 'too_few') AS state, s.value, coalesce(s.traces, 0) AS traces,
       s.baseline, s.since, a.filters ->> 'variant' AS variant, a.against, s.counted_from, a.filters,
       a.condition, a.figure, a."window", a.checked_at,
       (SELECT count(*) FROM scorestream.alert_deliveries d
        WHERE (d.alert, d.tenant_id, d.agent) = (s.alert, s.tenant_id, s.agent)) AS undelivered,
       CASE WHEN a.checked_at < now() - interval '2 minutes' THEN %(unchecked)s
            WHEN NOT a.is_known THEN 'No metric of this name has been sent.'
            WHEN w.alert IS NOT NULL THEN 'Its webhook answered 410, so nothing is sent. Give it another address, or '
                                          'have the receiver take a message from `scorestream alerts test`.'
            ELSE p.problem END AS problem
FROM scorestream.alerts a
LEFT JOIN scorestream.stopped_webhooks w USING (alert)
LEFT JOIN scorestream.alert_states s ON s.alert = a.alert AND (%(tenant)s::text IS NULL OR s.tenant_id = %(tenant)s)
LEFT JOIN scorestream.alert_problems p ON (p.alert, p.tenant_id, p.agent) = (s.alert, s.tenant_id, s.agent)
WHERE coalesce(a.tenant_id = %(tenant)s, true) AND a.checked_at IS NOT NULL
  AND (a.alert = ANY(%(own)s) OR a.checked_at > now() - interval '1 hour')
