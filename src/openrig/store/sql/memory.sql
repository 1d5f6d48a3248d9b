-- name: get_memory
-- Values are left out unless $3 asks for them: a write needs only to know that there is one.
SELECT wanted.owner, wanted.key, found.version, found.value
FROM unnest($1::text[], $2::text[], $3::boolean[]) AS wanted (owner, key, whole), LATERAL (
    SELECT version, CASE WHEN whole OR value IS NULL THEN value ELSE '' END AS value
    FROM memory WHERE (owner, key) = (wanted.owner, wanted.key) LIMIT 1
) AS found;

-- name: scan_memory_up
-- The keys from $2 to just before $3, other than $4, until their values fill a page.
SELECT key, value, version FROM (
    SELECT *, sum(octet_length(value)) OVER (ORDER BY key) - octet_length(value) AS earlier
    FROM (
        SELECT key, value, version FROM memory
        WHERE owner = $1 AND key >= $2 AND key < $3 AND key <> $4 AND value IS NOT NULL
        ORDER BY key LIMIT $5
    ) AS page
) AS sized
WHERE earlier < $6 ORDER BY key;

-- name: scan_memory_down
SELECT key, value, version FROM (
    SELECT *, sum(octet_length(value)) OVER (ORDER BY key DESC) - octet_length(value) AS earlier
    FROM (
        SELECT key, value, version FROM memory
        WHERE owner = $1 AND key >= $2 AND key < $3 AND key <> $4 AND value IS NOT NULL
        ORDER BY key DESC LIMIT $5
    ) AS page
) AS sized
WHERE earlier < $6 ORDER BY key DESC;

-- name: free_locks
-- Those that their holders give back, and those of these names whose attempts are over. A statement of
-- its own: whoever holds a lock that its snapshot shows was sent before, so the snapshot shows that too.
DELETE FROM locks WHERE name IN (
    SELECT name FROM locks
    WHERE name = ANY($1::text[]) AND (
        (name, run, task, fence) IN (SELECT * FROM unnest($2::text[], $3::bigint[], $4::int[], $5::int[]))
        OR NOT EXISTS (SELECT FROM tasks WHERE (run, number, fence) = (locks.run, locks.task, locks.fence))
    ) AND (SELECT count(*) = cardinality($6) FROM (
        SELECT FROM partitions WHERE (id, term) IN (SELECT * FROM unnest($6::smallint[], $7::bigint[]))
        ORDER BY id FOR SHARE
    ) AS held)
    ORDER BY name FOR UPDATE
);

-- name: take_locks
-- Returns the holders of these names. Like a commit, it is fenced by the coordinator's terms.
WITH taken AS (
    INSERT INTO locks (name, run, task, fence)
    SELECT name, run, task, fence
    FROM unnest($1::text[], $2::bigint[], $3::int[], $4::int[]) WITH ORDINALITY
        AS wanted (name, run, task, fence, place)
    WHERE (SELECT count(*) = cardinality($5) FROM (
        SELECT FROM partitions WHERE (id, term) IN (SELECT * FROM unnest($5::smallint[], $6::bigint[]))
        ORDER BY id FOR SHARE
    ) AS held)
    ORDER BY name, place
    ON CONFLICT DO NOTHING
    RETURNING *
)
SELECT * FROM taken UNION ALL SELECT * FROM locks WHERE name = ANY($1);
