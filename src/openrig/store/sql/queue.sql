-- name: backlog
SELECT run, number FROM tasks
WHERE agent = $1 AND rank IS NOT NULL AND partition = ANY($2::smallint[])
ORDER BY rank LIMIT $3;

-- name: agents_with_backlog
SELECT DISTINCT agent FROM tasks WHERE rank IS NOT NULL AND partition = ANY($1::smallint[]) ORDER BY agent;

-- name: sent
SELECT partition, run, record FROM tasks WHERE fence IS NOT NULL AND partition = ANY($1::smallint[]);

-- name: timers
-- Those that are due, and the first that is not.
(SELECT run, number, due_at FROM tasks WHERE due_at <= $2 AND partition = ANY($1::smallint[])
 ORDER BY due_at LIMIT $3)
UNION ALL
(SELECT run, number, due_at FROM tasks WHERE due_at > $2 AND partition = ANY($1::smallint[])
 ORDER BY due_at LIMIT 1)
ORDER BY due_at LIMIT $3;

-- name: orders
SELECT id, run, record FROM orders WHERE partition = ANY($1::smallint[]) ORDER BY id LIMIT $2;

-- name: add_order
INSERT INTO orders (partition, run, record) VALUES ($1, $2, $3);
