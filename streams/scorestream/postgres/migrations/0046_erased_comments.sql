-- Earlier releases left the comments and judges' reasoning on an erased actor's traces. A `calls` tombstone marks each
-- such trace, so this finishes those erasures, for the feedback that is older than they are.
UPDATE scorestream.records r
SET comment = NULL, details = CASE WHEN kind = 'placed' OR kind = 'signal' AND feedback_source = 'EVALUATOR'
                                   THEN (details::jsonb - 'metadata')::json ELSE details END
FROM scorestream.erasures e
WHERE e.urn_hash = encode(sha256(convert_to('calls:' || r.trace_urn, 'UTF8')), 'hex') AND e.tenant_id = r.tenant_id
  AND r."timestamp" <= e.erased_at AND (comment IS NOT NULL OR details -> 'metadata' IS NOT NULL);

UPDATE scorestream.placed_signals p
SET fields = (SELECT json_object_agg(key, CASE WHEN key NOT IN ('calls', 'comment', 'correction', 'metadata') THEN f.value END)
              FROM json_each(fields) f)
FROM scorestream.erasures e
WHERE e.urn_hash = encode(sha256(convert_to('calls:' || p.trace_urn, 'UTF8')), 'hex') AND e.tenant_id = p.tenant_id
  AND p."timestamp" <= e.erased_at;
