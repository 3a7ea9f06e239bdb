-- The spans of one trace that were stored together, compressed as runtime/bundles.py does.
CREATE TABLE scorestream.span_bundles (
    trace_urn text COLLATE "C",
    tenant_id text COLLATE "C",
    id bigint,
    size integer NOT NULL,
    body bytea NOT NULL,
    PRIMARY KEY (trace_urn, tenant_id, id)
);
ALTER TABLE scorestream.span_bundles ALTER body SET STORAGE EXTERNAL, ALTER body SET STATISTICS 0;

-- A span has either its `body`, or the id of the bundle that holds that body, and the body's size.
ALTER TABLE scorestream.spans ALTER body DROP NOT NULL, ADD bundle bigint, ADD size integer;

-- A new row has its messages in a bundle. The rows that wait already have them in `keys` and `payloads`.
ALTER TABLE scorestream.outbox ALTER keys DROP NOT NULL, ALTER payloads DROP NOT NULL, ADD size integer, ADD bundle bytea;
ALTER TABLE scorestream.outbox ALTER bundle SET STORAGE EXTERNAL, ALTER bundle SET STATISTICS 0;

-- lz4 is many times quicker than Postgres's own compression. It also looks 64 kB back instead of 4 kB, and so finds the
-- tools' results that an outcome has both in its conversation and in its steps. Stored rows stay as they are.
DO $$ BEGIN
    ALTER TABLE scorestream.standing_outcomes ALTER body SET COMPRESSION lz4;
    ALTER TABLE scorestream.outcome_layers ALTER body SET COMPRESSION lz4;
EXCEPTION WHEN feature_not_supported THEN
    NULL;  -- This server was built without lz4.
END $$;
