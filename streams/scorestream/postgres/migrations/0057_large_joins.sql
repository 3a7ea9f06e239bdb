-- A large trace is joined in its tenant's turn. Other workers leave it alone until `taken_until`.
ALTER TABLE scorestream.span_traces ADD taken_until timestamptz;
CREATE INDEX span_traces_large ON scorestream.span_traces (tenant_id, due_at)
    WHERE CASE WHEN state = 'open' AND has_ai THEN size + 500::bigint * spans ELSE 0 END > 500000;

-- A span in the middle of a very large trace, cut to `short_limit` bytes, so that a join need not read its body.
ALTER TABLE scorestream.spans ADD short_body bytea, ADD short_limit integer;
ALTER TABLE scorestream.spans ALTER short_body SET STATISTICS 0;
