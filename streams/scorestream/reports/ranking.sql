-- name: composites
-- Each roll-up's composite. Within one era, and with no trace unscored, it is worked out in floats, since `rollup_scores`
-- takes many times as long.
SELECT $NAMES, sum(traces::float8) AS traces,
       CASE WHEN sum(composite_traces) = 0 THEN NULL
            WHEN min(era) = max(era) AND sum(composite_unscored_traces) = 0
            THEN sum(composite_total::float8) / nullif(sum(composite_weight::float8), 0) / 2::float8 ^ 64
            ELSE (SELECT composite FROM scorestream.rollup_scores WHERE scope = '$SCOPE' AND $SAME)
       END AS composite
FROM scorestream.rollup_cells c WHERE $CELLS AND $OF_TENANT
GROUP BY $NAMES

-- name: page
-- Composites that agree to 12 places count as equal, so that the floats' noise does not order them.
WITH composites AS ($$COMPOSITES), chosen AS (
    SELECT $NAMES, round(1e12::float8 * composite) AS rounded,
           (SELECT count(*) FROM composites) AS ranked, (SELECT count(composite) FROM composites) AS scored
    FROM composites c ORDER BY $ORDER LIMIT %(limit)s OFFSET %(offset)s
)
SELECT s.*, c.ranked, c.scored
FROM chosen c, LATERAL (SELECT * FROM scorestream.rollup_scores WHERE scope = '$SCOPE' AND $SAME OFFSET 0) s
ORDER BY $ORDER
