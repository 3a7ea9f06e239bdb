-- name: sampled
SELECT w.tablename, string_agg(w.attname, ', ')
FROM unnest(%s::text[], %s::text[]) AS w(tablename, attname)
JOIN pg_stats s ON (s.schemaname, s.tablename, s.attname) = ('scorestream', w.tablename, w.attname)
WHERE num_nonnulls(most_common_vals, histogram_bounds, most_common_elems) > 0
GROUP BY 1 ORDER BY 1
