-- name: commit
-- Writes a whole batch, or nothing if any of its partitions has a newer term. Being one statement, it is
-- one round trip, and a coordinator that freezes cannot leave a transaction open.
WITH held AS (
    SELECT FROM partitions
    WHERE (id, term) IN (SELECT * FROM unnest($1::smallint[], $2::bigint[]))
    ORDER BY id
    FOR SHARE
), fence AS MATERIALIZED (
    SELECT count(*) = cardinality($1) AS holds FROM held
), new_flows AS (
    INSERT INTO flows (version, name, record)
    SELECT * FROM unnest($3::text[], $4::text[], $5::bytea[]) WHERE (SELECT holds FROM fence)
    ON CONFLICT DO NOTHING
), changed_runs AS (
    INSERT INTO runs (number, id, flow, status, created_at, idempotency_key, record)
    SELECT * FROM unnest($6::bigint[], $7::text[], $8::text[], $9::text[], $10::bigint[], $11::text[],
                         $12::bytea[])
    WHERE (SELECT holds FROM fence)
    ON CONFLICT (number) DO UPDATE SET status = excluded.status, record = excluded.record
), changed_tasks AS (
    INSERT INTO tasks (run, number, partition, agent, status, fence, rank, due_at, record)
    SELECT * FROM unnest($13::bigint[], $14::int[], $15::smallint[], $16::text[], $17::text[], $18::int[],
                         $19::bigint[], $20::bigint[], $21::bytea[])
    WHERE (SELECT holds FROM fence)
    ON CONFLICT (run, number) DO UPDATE SET
        status = excluded.status, fence = excluded.fence, rank = excluded.rank, due_at = excluded.due_at,
        record = excluded.record
), past_attempts AS (
    INSERT INTO attempts (run, task, number, record)
    SELECT * FROM unnest($22::bigint[], $23::int[], $24::int[], $25::bytea[]) WHERE (SELECT holds FROM fence)
), new_events AS (
    INSERT INTO events (run, last_seq, time, record)
    SELECT * FROM unnest($26::bigint[], $27::int[], $28::bigint[], $29::bytea[])
    WHERE (SELECT holds FROM fence)
), new_payloads AS (
    INSERT INTO payloads (run, number, value)
    SELECT * FROM unnest($30::bigint[], $31::int[], $32::bytea[]) WHERE (SELECT holds FROM fence)
), changed_notes AS (
    INSERT INTO notes (run, task, name, value)
    SELECT * FROM unnest($33::bigint[], $34::int[], $35::text[], $36::bytea[]) WHERE (SELECT holds FROM fence)
    ON CONFLICT (run, task, name) DO UPDATE SET value = excluded.value
), new_orders AS (
    INSERT INTO orders (partition, run, record)
    SELECT * FROM unnest($37::smallint[], $38::bigint[], $39::bytea[]) WHERE (SELECT holds FROM fence)
), added_tallies AS (
    INSERT INTO tallies (partition, agent, name, count)
    SELECT * FROM unnest($40::smallint[], $41::text[], $42::text[], $43::bigint[])
    WHERE (SELECT holds FROM fence)
    ON CONFLICT (partition, agent, name) DO UPDATE SET count = tallies.count + excluded.count
), obeyed_orders AS (
    DELETE FROM orders WHERE id = ANY($44::bigint[]) AND (SELECT holds FROM fence)
)
SELECT holds FROM fence;
