-- The span that gave the alias, unless it is its trace's root.
ALTER TABLE scorestream.span_aliases ADD step_id text COLLATE "C";

-- A foreign score that has an alias moves when its trace becomes known by that, or by the name that the score gave it.
CREATE INDEX placed_signals_by_alias ON scorestream.placed_signals ((fields ->> 'alias'), tenant_id)
    WHERE fields ->> 'alias' IS NOT NULL;
CREATE INDEX placed_signals_by_named_trace ON scorestream.placed_signals ((fields ->> 'trace_urn'), tenant_id)
    WHERE fields ->> 'alias' IS NOT NULL;
