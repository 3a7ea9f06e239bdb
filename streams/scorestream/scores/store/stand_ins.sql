-- name: mean
scorestream.with_stand_ins(
    avg(t.{figure}), count(t.{figure}), avg(t.{figure}) FILTER (WHERE t.{figure}_judged), count(t.{figure}_judged),
    count(*) FILTER (WHERE t.status = 'unknown' AND t.{figure} IS NULL), count(*) FILTER (WHERE t.status IN $SUCCEEDED))

-- name: success_rate
CASE WHEN NOT scorestream.too_little_known(count(*) FILTER (WHERE t.status = 'unknown'), count(*) FILTER (WHERE t.status <> 'unknown'),
                                           count(*) FILTER (WHERE t.status IN $SUCCEEDED))
     THEN count(*) FILTER (WHERE t.status = 'success') / nullif(count(*) FILTER (WHERE t.status <> 'unknown'), 0)::float8 END

-- name: mean_of_hours
scorestream.with_stand_ins(
    scorestream.figure(sum({figure}_weight), sum({figure}_total)), sum({figure}_weight),
    scorestream.figure(sum({figure}_judged_weight), sum({figure}_judged_total)), sum({figure}_judged_weight),
    sum({figure}_unscored_weight), sum(success_total) + sum(partial_weight))

-- name: success_rate_of_hours
CASE WHEN NOT scorestream.too_little_known(sum(traces - success_weight) FILTER (WHERE c.agent <> '' OR c.pattern_id <> ''),
                                           sum(success_weight), sum(success_total) + sum(partial_weight))
     THEN scorestream.figure(sum(success_weight), sum(success_total)) END

-- name: sums
count(score) AS scored, coalesce(sum(score), 0) AS total, coalesce(sum(score * score), 0) AS squares,
count(score) FILTER (WHERE is_judged) AS judged, coalesce(sum(score) FILTER (WHERE is_judged), 0) AS judged_total,
coalesce(sum(score * score) FILTER (WHERE is_judged), 0) AS judged_squares,
count(*) FILTER (WHERE score IS NULL AND status = 'unknown') AS unscored,
count(*) FILTER (WHERE status IN $SUCCEEDED) AS succeeded

-- name: growths
SELECT scorestream.growth(judged, unscored, scored, unscored, succeeded)::float8
FROM unnest(%s::bigint[], %s::bigint[], %s::bigint[], %s::bigint[]) WITH ORDINALITY AS s(scored, judged, unscored, succeeded, place)
ORDER BY place
