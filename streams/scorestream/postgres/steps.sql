-- name: give_way
-- It is shorter than Postgres's deadlock_timeout, so in a deadlock it is the step that runs again.
SELECT set_config('lock_timeout', '500ms', true)
