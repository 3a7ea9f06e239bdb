-- name: write
-- A process writes its own totals, and not differences, so writing them twice changes nothing.
INSERT INTO scorestream.judge_spending
SELECT day, process, feedback_definition_id, requests, input_tokens, output_tokens, dollars, held_usd, now()
FROM json_populate_recordset(NULL::scorestream.judge_spending, %s::json)
ON CONFLICT (day, process, feedback_definition_id) DO UPDATE SET
    requests = excluded.requests, input_tokens = excluded.input_tokens, output_tokens = excluded.output_tokens,
    dollars = excluded.dollars, held_usd = excluded.held_usd, written_at = excluded.written_at

-- name: others
-- What other processes have spent and hold. One that died with requests in flight is taken to have spent what it held.
SELECT coalesce(sum(dollars), 0) + coalesce(sum(held_usd) FILTER (WHERE written_at < now() - %(patience)s::interval), 0),
       coalesce(sum(held_usd) FILTER (WHERE written_at >= now() - %(patience)s::interval), 0)
FROM scorestream.judge_spending WHERE day = %(day)s AND process <> %(process)s

-- name: by_definition
SELECT feedback_definition_id, sum(requests)::bigint, sum(input_tokens)::bigint, sum(output_tokens)::bigint, sum(dollars)
FROM scorestream.judge_spending WHERE day >= coalesce(%s::date, '-infinity') GROUP BY 1
