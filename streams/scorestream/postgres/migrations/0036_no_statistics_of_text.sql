-- Postgres keeps samples of each column's values in pg_stats, where an erased actor's id or text would stay.
-- It keeps none of a `json` column, but it does of an index's expression.
DROP INDEX scorestream.layers_by_actor, scorestream.traces_by_kept_actor;
CREATE INDEX layers_by_actor ON scorestream.outcome_layers ((body ->> 'actor_urn'));
CREATE INDEX traces_by_kept_actor ON scorestream.traces
USING gin (jsonb_path_query_array(kept::jsonb, '$[*][2] ? (@ != null)') jsonb_path_ops)
WITH (gin_pending_list_limit = 1024) WHERE kept IS NOT NULL;
ALTER INDEX scorestream.layers_by_actor ALTER 1 SET STATISTICS 0;
ALTER INDEX scorestream.traces_by_kept_actor ALTER 1 SET STATISTICS 0;

-- The samples that are stored already go only when their column is given a type, though it may be the same one.
-- No view may use the column meanwhile, so each such view selects nothing for a moment. That keeps its grants.
DO $$
DECLARE
    one record;
    view record;
    restoring text[];
    statement text;
BEGIN
    FOR one IN
        SELECT attrelid::regclass AS relation, array_agg(attnum) AS numbers,
               string_agg(format('ALTER %I SET STATISTICS 0', attname), ', ') AS stopping,
               string_agg(format('ALTER %I TYPE %s', attname, format_type(atttypid, atttypmod))
                          || coalesce(' COLLATE ' || nullif(attcollation, 0)::regcollation, ''), ', ') AS retyping,
               bool_or(EXISTS (SELECT FROM pg_stats s WHERE (s.schemaname, s.tablename, s.attname)
                                                            = ('scorestream', name, a.attname))) AS is_sampled
        FROM (VALUES ('standing_outcomes', '{actor_urn,tags}'::name[]), ('traces', '{tags}'),
                     ('records', '{actor_urn,comment}'), ('results', '{actor_urn,calls,error}'),
                     ('placed_signals', '{actor_urn,value}'), ('spans', '{body}'), ('span_aliases', '{waiting}'),
                     ('deferred', '{payload}'), ('outbox', '{keys,payloads}'), ('erasing', '{urn}'),
                     ('alert_deliveries', '{cause}'), ('api_keys', '{name}')) AS listed(name, names)
        JOIN pg_attribute a ON attrelid = ('scorestream.' || name)::regclass AND attname = ANY(names)
        GROUP BY attrelid
    LOOP
        IF one.is_sampled THEN
            BEGIN
                restoring := '{}';
                FOR view IN
                    SELECT c.oid::regclass AS name, pg_get_viewdef(c.oid) AS query,
                           coalesce('WITH (' || array_to_string(c.reloptions, ', ') || ')', '') AS options,
                           (SELECT string_agg(format('NULL::%s%s AS %I', format_type(atttypid, atttypmod),
                                                     ' COLLATE ' || nullif(attcollation, 0)::regcollation, attname),
                                              ', ' ORDER BY attnum)
                            FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0) AS nulls
                    FROM pg_class c
                    WHERE c.relkind = 'v' AND c.oid IN (
                        SELECT r.ev_class FROM pg_depend d JOIN pg_rewrite r ON r.oid = d.objid
                        WHERE d.classid = 'pg_rewrite'::regclass AND d.refobjid = one.relation
                          AND d.refobjsubid = ANY(one.numbers))
                LOOP
                    restoring := restoring || format('CREATE OR REPLACE VIEW %s %s AS %s', view.name, view.options, view.query);
                    EXECUTE format('CREATE OR REPLACE VIEW %s AS SELECT %s', view.name, view.nulls);
                END LOOP;
                EXECUTE format('ALTER TABLE %s %s', one.relation, one.retyping);
                FOREACH statement IN ARRAY restoring LOOP
                    EXECUTE statement;
                END LOOP;
            EXCEPTION WHEN feature_not_supported OR insufficient_privilege THEN
                -- Someone else's object uses the column. `doctor` then says how a superuser deletes the samples.
                NULL;
            END;
        END IF;
        EXECUTE format('ALTER TABLE %s %s', one.relation, one.stopping);
    END LOOP;
END $$;
ALTER TABLE scorestream.outbox ALTER keys SET STORAGE EXTERNAL, ALTER payloads SET STORAGE EXTERNAL;
