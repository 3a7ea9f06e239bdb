-- name: time_limits
-- A scrape must not queue behind a migration or `rescore`.
SELECT set_config('statement_timeout', '4s', true)

-- name: quality
-- Each agent's mean composite over its recent traces, and over the rest of its week, which the hourly cells supply.
-- Only the recent traces are read, and of those only each tenant's newest. The busiest agents come first.
WITH week AS (
    SELECT tenant_id, agent, max(hour) AS last_hour, sum(composite_weight) AS traces,
           scorestream.figure(1, sum(composite_total)) AS total, sum(composite_judged_weight) AS judged,
           scorestream.figure(1, sum(composite_judged_total)) AS judged_total, sum(composite_unscored_weight) AS unscored,
           div(sum(success_total), 18446744073709551616) + sum(partial_weight) AS succeeded
    FROM scorestream.trend_cells
    WHERE pattern_id = '' AND agent <> '' AND hour >= (extract(epoch FROM now() - %(usual)s) / 3600)::integer
    GROUP BY tenant_id, agent
    HAVING sum(composite_weight) > 0
), recent AS (
    SELECT active.tenant_id, t.agent, $SCORE_SUMS
    FROM (SELECT DISTINCT tenant_id FROM week
          WHERE last_hour >= floor(extract(epoch FROM now() - %(recent)s) / 3600)) active,
         LATERAL (SELECT agent, composite AS score, composite_judged AS is_judged, status FROM scorestream.traces
                  WHERE tenant_id = active.tenant_id AND "timestamp" > now() - %(recent)s AND offline_run IS NULL
                  ORDER BY "timestamp" DESC LIMIT %(newest)s) t
    GROUP BY active.tenant_id, t.agent
)
SELECT tenant_id, agent, coalesce(recent.scored, 0) AS recent_traces, rest.scored::bigint AS usual_traces,
       scorestream.with_stand_ins(
           recent.total / nullif(recent.scored, 0), recent.scored, recent.judged_total / nullif(recent.judged, 0),
           recent.judged, recent.unscored, recent.succeeded) AS recent,
       scorestream.with_stand_ins(
           rest.total / nullif(rest.scored, 0), rest.scored, rest.judged_total / nullif(rest.judged, 0),
           rest.judged, rest.unscored, rest.succeeded) AS usual,
       count(*) OVER () AS agents
FROM week LEFT JOIN recent USING (tenant_id, agent),
     LATERAL (SELECT week.traces - coalesce(recent.scored, 0) AS scored, week.total - coalesce(recent.total, 0) AS total,
                     week.judged - coalesce(recent.judged, 0) AS judged,
                     week.judged_total - coalesce(recent.judged_total, 0) AS judged_total,
                     week.unscored - coalesce(recent.unscored, 0) AS unscored,
                     week.succeeded - coalesce(recent.succeeded, 0) AS succeeded) rest
ORDER BY week.traces DESC, tenant_id, agent
LIMIT %(agents)s
