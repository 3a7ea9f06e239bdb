-- If statistics say that a table is empty, the planner may read all of any index that a statement allows. These
-- conditions keep each index from the statements that have a better one.
DROP INDEX scorestream.deferred_in_turn, scorestream.placed_signals_by_named_trace;
CREATE INDEX deferred_in_turn ON scorestream.deferred (tenant_id, topic, id) WHERE taken_until IS NOT NULL;
CREATE INDEX placed_signals_by_named_trace ON scorestream.placed_signals ((fields ->> 'trace_urn'), tenant_id)
    WHERE fields ->> 'alias' IS NOT NULL AND fields ->> 'trace_urn' IS NOT NULL;
