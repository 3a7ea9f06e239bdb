-- A later signal may take an outside result's id, and only `records` hears of that. A vote or an indirect signal of
-- any source can carry a category, so for a category those kinds of record count too.
CREATE OR REPLACE VIEW scorestream.feedback_results AS
SELECT feedback_result_id, tenant_id, trace_urn, feedback_definition_id, name, status, result, multi_result, error,
       calls, attempts, last_ts, actor_urn, higher_is_better, outside,
       CASE WHEN status = 'failed' THEN due_at END AS retry_at, category
FROM scorestream.results e
WHERE status IS NOT NULL
  AND NOT (outside AND coalesce(e.version < (
      SELECT max(r.version) FROM scorestream.records r
      WHERE r.trace_urn = e.trace_urn AND r.tenant_id = e.tenant_id AND r.id = e.record_id
        AND r.kind IN ('signal', 'vote', 'placed') AND (r.kind = 'signal' OR e.category IS NOT NULL)), false));

-- A trace has one category for each name. One that was sent overrules a Feedback's, an actor's overrules one that
-- names no actor, and then the latest stands.
CREATE VIEW scorestream.trace_categories AS
SELECT DISTINCT ON (tenant_id, trace_urn, name) tenant_id, trace_urn, name, category
FROM scorestream.feedback_results WHERE category IS NOT NULL
ORDER BY tenant_id, trace_urn, name, outside DESC, actor_urn IS NULL, last_ts DESC, feedback_result_id;

-- TruLens takes every result for a number, so it is not shown categories.
CREATE OR REPLACE VIEW scorestream.trulens_metrics AS
SELECT t.record_id, t.app_id, t.app_name, t.app_version, m.*
FROM scorestream.trulens_traces t,
     LATERAL (
         SELECT 'composite' AS name, 'composite' AS definition_id, NULL AS key, 'done' AS status,
                (t.composite + 1) / 2 AS result, NULL AS error, true AS higher_is_better, t."timestamp" AS last_ts,
                '{}'::jsonb[] AS calls
         WHERE t.composite IS NOT NULL
         UNION ALL
         SELECT scorestream.trulens_name(r.name) || coalesce(':::' || part.key, ''), scorestream.trulens_name(r.name),
                part.key, CASE WHEN count(part.score) > 0 THEN 'done' ELSE min(r.status) END, avg(part.score),
                min(r.error), bool_and(r.higher_is_better), max(r.last_ts), array_agg(r.calls)
         FROM scorestream.feedback_results r,
              LATERAL (
                  SELECT NULL AS key, CASE r.status WHEN 'done' THEN r.result END AS score
                  UNION ALL
                  SELECT key, value::float8 FROM jsonb_each_text(nullif(r.multi_result, 'null')) WHERE r.status = 'done'
              ) part
         WHERE r.trace_urn = t.trace_urn AND r.tenant_id = t.tenant_id AND r.category IS NULL
         GROUP BY r.name, part.key
     ) m;
