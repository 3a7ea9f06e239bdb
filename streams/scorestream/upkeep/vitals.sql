-- name: time_limits
-- A scrape must not queue behind a migration or `rescore`. Compiling these plans would cost more than running them.
SELECT set_config('statement_timeout', '4s', true), set_config('jit', 'off', true)

-- name: quality
-- Each agent's mean composite over its recent traces, and over the rest of its week, which the hourly cells supply.
-- Only the recent traces are read, and of those only each tenant's newest. The busiest agents come first.
WITH week AS (
    SELECT tenant_id, agent, max(hour) AS last_hour, sum(composite_weight) AS traces,
           scorestream.figure(1, sum(composite_total)) AS total
    FROM scorestream.trend_cells
    WHERE pattern_id = '' AND agent <> '' AND hour >= (extract(epoch FROM now() - %(usual)s) / 3600)::integer
    GROUP BY tenant_id, agent
    HAVING sum(composite_weight) > 0
), recent AS (
    SELECT active.tenant_id, t.agent, count(t.composite) AS traces, sum(t.composite) AS total
    FROM (SELECT DISTINCT tenant_id FROM week
          WHERE last_hour >= floor(extract(epoch FROM now() - %(recent)s) / 3600)) active,
         LATERAL (SELECT agent, composite FROM scorestream.traces
                  WHERE tenant_id = active.tenant_id AND "timestamp" > now() - %(recent)s
                  ORDER BY "timestamp" DESC LIMIT %(newest)s) t
    GROUP BY active.tenant_id, t.agent
)
SELECT tenant_id, agent, counts.recent_traces, counts.usual_traces,
       recent.total / nullif(counts.recent_traces, 0) AS recent,
       (week.total - coalesce(recent.total, 0)) / nullif(counts.usual_traces, 0) AS usual,
       count(*) OVER () AS agents
FROM week LEFT JOIN recent USING (tenant_id, agent),
     LATERAL (SELECT coalesce(recent.traces, 0) AS recent_traces,
                     (week.traces - coalesce(recent.traces, 0))::bigint AS usual_traces) counts
ORDER BY week.traces DESC, tenant_id, agent
LIMIT %(agents)s
