-- name: last_owed_at
SELECT max(owed_at) FROM scorestream.results WHERE due_at IS NOT NULL

-- name: unfinished
SELECT count(*) FROM scorestream.results WHERE due_at IS NOT NULL AND owed_at <= %s
