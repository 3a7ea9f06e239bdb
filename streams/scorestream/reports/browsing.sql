-- name: confidence
-- One row for each URN, in the order asked.
SELECT asked.trace_urn,
       (SELECT outcome_confidence FROM scorestream.current_scores s
        WHERE s.trace_urn = asked.trace_urn AND s.tenant_id = %(tenant_id)s) AS outcome_confidence
FROM unnest(%(urns)s::text[]) WITH ORDINALITY AS asked(trace_urn, place)
ORDER BY place;

-- name: unfinished
-- The results of these traces that gave no score.
SELECT trace_urn, name, status FROM scorestream.feedback_results
WHERE trace_urn = ANY(%(urns)s) AND tenant_id = %(tenant_id)s AND status <> 'done';

-- name: failed
SELECT tenant_id, name, count(*) FROM $FAILED
WHERE $OF_TENANT AND (%(with_offline)s OR EXISTS (
    SELECT FROM scorestream.traces t
    WHERE t.trace_urn = failed.trace_urn AND t.tenant_id = failed.tenant_id AND t.offline_run IS NOT NULL OFFSET 0) IS false)
GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2;

-- name: meant
-- `firsts` walks the primary key, and leaps from the first URN of each namespace to that of the next. A semicolon is the
-- byte after a colon.
WITH RECURSIVE firsts(urn) AS (
    SELECT min(trace_urn) FROM scorestream.traces WHERE trace_urn > 'urn:'
    UNION ALL
    SELECT (SELECT min(trace_urn) FROM scorestream.traces
            WHERE trace_urn > coalesce(substring(urn FROM '^urn:[^:]+(?=:)') || ';', urn))
    FROM firsts WHERE starts_with(urn, 'urn:')
)
SELECT t.tenant_id, t.trace_urn
FROM (SELECT %(tenant_id)s::text UNION SELECT tenant_id FROM scorestream.rollup_cells WHERE %(tenant_id)s::text IS NULL
      UNION SELECT tenant_id FROM scorestream.run_names WHERE %(tenant_id)s::text IS NULL) w(tenant_id),
     LATERAL (SELECT tenant_id, trace_urn FROM scorestream.traces
              WHERE tenant_id = w.tenant_id AND trace_urn = ANY(%(id)s::text || ARRAY(
                  SELECT 'urn:' || split_part(urn, ':', 2) || ':trace:' || w.tenant_id || ':' || %(id)s FROM firsts))
              OFFSET 0) t
ORDER BY 2, 1 LIMIT 100;

-- name: variants
-- A tenant's agents and variants, for a form's choices. Each agent's first come first, so that none crowds out the rest.
WITH cells AS NOT MATERIALIZED (
    SELECT * FROM scorestream.rollup_cells WHERE tenant_id = %(tenant_id)s AND pattern_id = '' AND agent <> '' AND traces > 0
)
SELECT agent, variant FROM (
    SELECT agent, variant
    FROM (SELECT DISTINCT agent FROM cells ORDER BY 1 LIMIT %(limit)s) agents,
         LATERAL (SELECT variant, row_number() OVER (ORDER BY variant) AS place
                  FROM (SELECT DISTINCT variant FROM cells WHERE agent = agents.agent ORDER BY 1 LIMIT %(limit)s) own) variants
    ORDER BY place, agent LIMIT 2 * %(limit)s::integer
) offered ORDER BY 1, 2;
