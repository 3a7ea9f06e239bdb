-- name: add_cells
-- The rows come sorted, so that all workers lock them in one order.
INSERT INTO scorestream.$CELLS AS c (tenant_id, agent, variant, $SUBJECT, $TIME, traces, $SUMS)
SELECT v ->> 0, v ->> 1, v ->> 2, v ->> 3, (v ->> 4)::int, (v ->> 5)::bigint, $VALUES
FROM jsonb_array_elements(%s::jsonb) AS v
ON CONFLICT (tenant_id, $SUBJECT, agent, variant, $TIME) DO UPDATE SET traces = c.traces + excluded.traces, $ADDED

-- name: cells
SELECT tenant_id, agent, variant, pattern_id, era, traces, $SUMS FROM scorestream.rollup_cells WHERE pattern_id = ''

-- name: agent_composites
-- The rows are cells and changes to them, as `add_cells` takes them.
SELECT tenant_id, agent, scorestream.decayed_score(
           era, weight, total, 0, 0, judged_weight, judged_total, 0, 0, unscored_weight, scored, unscored, succeeded
           ORDER BY weight = 0, era DESC)
FROM (
    SELECT tenant_id, agent, era, sum(composite_weight) AS weight, sum(composite_total) AS total,
           sum(composite_judged_weight) AS judged_weight, sum(composite_judged_total) AS judged_total,
           sum(composite_unscored_weight) AS unscored_weight, sum(composite_traces) AS scored,
           sum(composite_unscored_traces) AS unscored, sum(successes) + sum(partial_weight) AS succeeded
    FROM (SELECT v ->> 0 AS tenant_id, v ->> 1 AS agent, (v ->> 4)::int AS era, $VALUES
          FROM jsonb_array_elements(%s::jsonb) AS v WHERE v ->> 3 = '') cells
    GROUP BY 1, 2, 3
) eras
GROUP BY 1, 2
