-- Times are milliseconds on the database's clock. Each `record` is UTF-8 JSON, kept as bytea because
-- text and jsonb refuse NUL and jsonb rewrites keys and numbers. Columns beside it repeat what is indexed.

CREATE FUNCTION now_ms() RETURNS bigint LANGUAGE sql VOLATILE
    RETURN (extract(epoch FROM clock_timestamp()) * 1000)::bigint;

CREATE TABLE counters (
    name text PRIMARY KEY,
    value bigint NOT NULL
);
INSERT INTO counters VALUES ('run', 0), ('epoch', 0);

CREATE TABLE coordinators (
    id text PRIMARY KEY,
    reaches_redis boolean NOT NULL,
    expires_at bigint NOT NULL
);

CREATE TABLE partitions (
    id smallint PRIMARY KEY,
    owner text,
    term bigint NOT NULL DEFAULT 0
);
INSERT INTO partitions (id) SELECT generate_series(0, 15);

-- Workers that may hold tasks. A new Redis epoch waits to hear from each of them.
CREATE TABLE workers (
    id text PRIMARY KEY,
    agents text[] NOT NULL,
    record bytea NOT NULL
);

CREATE TABLE flows (
    version text PRIMARY KEY,
    name text NOT NULL,
    record bytea NOT NULL
);

CREATE TABLE runs (
    number bigint PRIMARY KEY,
    id text COLLATE "C" NOT NULL UNIQUE,
    flow text COLLATE "C" NOT NULL,
    status text COLLATE "C" NOT NULL,
    created_at bigint NOT NULL,
    idempotency_key text COLLATE "C",
    record bytea NOT NULL
);
CREATE UNIQUE INDEX runs_by_key ON runs (flow, idempotency_key) WHERE idempotency_key IS NOT NULL;
CREATE INDEX runs_by_age ON runs (created_at, number);
CREATE INDEX runs_not_completed ON runs (status, created_at, number) WHERE status <> 'completed';

CREATE TABLE tasks (
    run bigint NOT NULL,
    number integer NOT NULL,
    partition smallint NOT NULL,
    agent text COLLATE "C" NOT NULL,
    status text COLLATE "C" NOT NULL,
    -- Set while Redis or a worker should have the task.
    fence integer,
    -- Set while the task is backlog: the lowest is sent first.
    rank bigint,
    due_at bigint,
    record bytea NOT NULL,
    PRIMARY KEY (run, number)
);
CREATE INDEX tasks_sent ON tasks (partition) WHERE fence IS NOT NULL;
CREATE INDEX tasks_backlog ON tasks (agent, rank) WHERE rank IS NOT NULL;
CREATE INDEX tasks_due ON tasks (due_at) WHERE due_at IS NOT NULL;

-- Every attempt but a task's latest, which is in the task's record.
CREATE TABLE attempts (
    run bigint NOT NULL,
    task integer NOT NULL,
    number integer NOT NULL,
    record bytea NOT NULL,
    PRIMARY KEY (run, task, number)
);

-- One row holds the events that one commit added to one run, as a list.
CREATE TABLE events (
    run bigint NOT NULL,
    last_seq integer NOT NULL,
    time bigint NOT NULL,
    record bytea NOT NULL,
    PRIMARY KEY (run, last_seq)
);

CREATE TABLE payloads (
    run bigint NOT NULL,
    number integer NOT NULL,
    value bytea NOT NULL,
    PRIMARY KEY (run, number)
);

-- Checkpoints and the values of `once`.
CREATE TABLE notes (
    run bigint NOT NULL,
    task integer NOT NULL,
    name text COLLATE "C" NOT NULL,
    value bytea NOT NULL,
    PRIMARY KEY (run, task, name)
);

-- Commands on their way to a partition's owner, deleted by the commit that obeys them.
CREATE TABLE orders (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    partition smallint NOT NULL,
    run bigint NOT NULL,
    record bytea NOT NULL
);

-- Counts for `openrig doctor`. The partition is in the key so that each row has one writer.
CREATE TABLE tallies (
    partition smallint NOT NULL,
    agent text NOT NULL,
    name text NOT NULL,
    count bigint NOT NULL,
    PRIMARY KEY (partition, agent, name)
);
