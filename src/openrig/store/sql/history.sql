-- name: list_runs
-- Newest first. Planned anew for each call, so that the filters not given cost nothing.
SELECT record FROM runs
WHERE ($1::text IS NULL OR status = $1)
  AND ($2::text IS NULL OR flow = $2)
  AND ($3::text IS NULL OR id ^@ $3)
  AND ($7::text IS NULL OR session = $7)
  AND ($4::bigint IS NULL OR (created_at, number) < ($4, $5::bigint))
ORDER BY created_at DESC, number DESC
LIMIT $6;

-- name: find_run
SELECT record FROM runs WHERE id = $1;

-- name: list_tasks
SELECT record, ARRAY(SELECT record FROM attempts WHERE (run, task) = (tasks.run, tasks.number) ORDER BY number)
FROM tasks WHERE run = $1 AND number > $2
ORDER BY number
LIMIT $3;

-- name: list_events
-- The run's status comes from the same snapshot, so "ended" means that no event is still to come.
SELECT status, ARRAY(
    SELECT record FROM events WHERE run = runs.number AND last_seq > $2::bigint ORDER BY last_seq LIMIT $3
)
FROM runs WHERE id = $1;

-- name: list_logs
-- Of one task, if $3 names one. The page ends once it is large.
SELECT record FROM (
    SELECT number, record, sum(octet_length(record)) OVER (ORDER BY number) - octet_length(record) AS earlier
    FROM (
        SELECT number, record FROM logs WHERE run = $1 AND number > $2 AND ($3::int IS NULL OR task = $3)
        ORDER BY number LIMIT $4
    ) AS page
) AS sized
WHERE earlier < $5 ORDER BY number;
