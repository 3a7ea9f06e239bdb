-- A done result has either a `result` or a `category`. A category has no score, and so no standing record.
ALTER TABLE scorestream.results ADD category text COLLATE "C";
CREATE INDEX results_categories ON scorestream.results (tenant_id, name, category) WHERE category IS NOT NULL;

-- A later signal of another source may take an outside result's id. Only `records` hears of that.
CREATE OR REPLACE VIEW scorestream.feedback_results AS
SELECT feedback_result_id, tenant_id, trace_urn, feedback_definition_id, name, status, result, multi_result, error,
       calls, attempts, last_ts, actor_urn, higher_is_better, outside,
       CASE WHEN status = 'failed' THEN due_at END AS retry_at, category
FROM scorestream.results e
WHERE status IS NOT NULL
  AND NOT (outside AND coalesce(e.version < (
      SELECT r.version FROM scorestream.records r
      WHERE r.trace_urn = e.trace_urn AND r.tenant_id = e.tenant_id AND r.kind = 'signal' AND r.id = e.record_id), false));
