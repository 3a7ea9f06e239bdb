-- name: newest
SELECT t.tenant_id, t.trace_urn, t."timestamp", t.label, least(t."timestamp", t.arrived_at) AS began_at,
       e.status AS old_status, e.result, e.category, e.higher_is_better, d.version AS old_version
FROM (SELECT t.tenant_id, t.trace_urn, t."timestamp", o.arrived_at, $LABEL AS label
      FROM scorestream.traces t JOIN scorestream.standing_outcomes o USING (trace_urn, tenant_id)
      WHERE $WHERE AND $ALSO AND o.text_expired IS NOT true
      ORDER BY t."timestamp" DESC, t.trace_urn DESC LIMIT $LAST) t
LEFT JOIN scorestream.results e
       ON e.trace_urn = t.trace_urn AND e.tenant_id = t.tenant_id AND NOT e.outside AND e.record_id = $NAME
LEFT JOIN scorestream.feedback_definitions d
       ON d.feedback_definition_id = e.feedback_definition_id AND e.status IS NOT NULL
ORDER BY t."timestamp" DESC, t.trace_urn DESC

-- name: grade
-- A judge may share its name with the labels. Its own record is never one, and where there are ratings only they are.
(SELECT (coalesce(avg(r.score) FILTER (WHERE r.feedback_source = 'USER_RATING'), avg(r.score)) + 1) / 2
 FROM scorestream.records r
 WHERE r.trace_urn = t.trace_urn AND r.tenant_id = t.tenant_id AND r.metric = ANY({spellings}::text[])
   AND r.kind <> 'evaluation' AND r.confidence > 0)

-- name: has_sent_category
-- A category that was sent overrules the judge's, so the trace's category is then the label.
(t.tenant_id, t.trace_urn) IN (
    SELECT tenant_id, trace_urn FROM scorestream.feedback_results WHERE name = {name} AND category IS NOT NULL AND outside)

-- name: bodies
SELECT o.tenant_id, o.trace_urn, o.body::text
FROM unnest(%b::text[], %b::text[]) AS w(tenant_id, trace_urn)
JOIN scorestream.standing_outcomes o USING (trace_urn, tenant_id)
WHERE o.text_expired IS NOT true
