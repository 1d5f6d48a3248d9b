-- Cold storage, and the reports of clean-ups.
--
-- A tree of runs is either all in the hot tables or all here, and moves in one transaction. So a statement
-- that reads both finds each run exactly once.

CREATE TABLE packed_runs (
    number bigint PRIMARY KEY,
    created_at bigint NOT NULL,
    finished_at bigint NOT NULL,
    root bigint,
    -- Of its latest event.
    last_time bigint NOT NULL,
    last_seq integer NOT NULL,
    id text COLLATE "C" NOT NULL UNIQUE,
    flow text COLLATE "C" NOT NULL,
    flow_version text NOT NULL,
    status text COLLATE "C" NOT NULL,
    idempotency_key text COLLATE "C",
    session text COLLATE "C",
    record bytea NOT NULL
);
CREATE UNIQUE INDEX packed_by_key ON packed_runs (flow, idempotency_key) WHERE idempotency_key IS NOT NULL;
CREATE INDEX packed_by_age ON packed_runs (created_at, number);
CREATE INDEX packed_by_flow ON packed_runs (flow, created_at, number);
CREATE INDEX packed_not_completed ON packed_runs (status, created_at, number) WHERE status <> 'completed';
CREATE INDEX packed_by_session ON packed_runs (session, created_at, number) WHERE session IS NOT NULL;
CREATE INDEX packed_by_root ON packed_runs (root) WHERE root IS NOT NULL;
CREATE INDEX packed_by_version ON packed_runs (flow_version);

CREATE VIEW kept_runs AS
SELECT number, id, flow, status, created_at, finished_at, idempotency_key, session, root, record FROM runs
UNION ALL
SELECT number, id, flow, status, created_at, finished_at, idempotency_key, session, root, record
FROM packed_runs;

-- Format 1 of a row that was in a hot table:
--
--   kind     number     detail         label
--   attempt  its task   its number
--   event    last_seq   time
--   log      number     task
--   signal   0          id             name
--   task     number     partition      status, a space, agent
--   value    number
CREATE TYPE packed_row AS (kind text COLLATE "C", number integer, detail bigint, label text, record bytea);

-- A run's rows in the order of kind, number and detail, cut into packs. PostgreSQL compresses each pack as
-- a whole, which it never does for rows as small as most of these, and a read opens only those that it needs.
CREATE TABLE packs (
    run bigint NOT NULL,
    part integer NOT NULL,
    first_number integer NOT NULL,
    last_number integer NOT NULL,
    -- The size of its smallest record.
    least_bytes integer NOT NULL,
    format smallint NOT NULL CHECK (format = 1),
    first_kind text COLLATE "C" NOT NULL,
    last_kind text COLLATE "C" NOT NULL,
    content packed_row[] NOT NULL,
    PRIMARY KEY (run, last_kind, last_number, part)
);

-- A run's rows of one kind, numbered from `low` to `high`, in order. Being stable, it reads from its
-- caller's snapshot. It is a loop so that no plan can open the packs beyond the last row wanted.
CREATE FUNCTION packed_rows(
    of_run bigint, of_kind text, low bigint, high bigint = 2147483647, most bigint = 2147483647,
    with_detail bigint = NULL, most_bytes integer = 2147483647
) RETURNS SETOF packed_row LANGUAGE plpgsql STABLE ROWS 10 SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    pack record;
    given bigint;
BEGIN
    FOR pack IN
        SELECT first_kind, first_number, least_bytes, content FROM packs
        WHERE run = of_run AND (last_kind, last_number) >= (of_kind, low)
        ORDER BY last_kind, last_number, part
    LOOP
        EXIT WHEN most <= 0 OR (pack.first_kind, pack.first_number) > (of_kind, high);
        CONTINUE WHEN pack.least_bytes > most_bytes;
        RETURN QUERY
            SELECT * FROM unnest(pack.content) AS one
            WHERE one.kind = of_kind AND one.number BETWEEN low AND high
              AND (with_detail IS NULL OR one.detail = with_detail) AND octet_length(one.record) <= most_bytes
            LIMIT most;
        GET DIAGNOSTICS given = ROW_COUNT;
        most := most - given;
    END LOOP;
END $$;

-- No index spans two tables. A commit that was decided before a run was packed could otherwise give its
-- idempotency key to a second run, or write its row again. This fails such a commit, and it is decided anew.
CREATE FUNCTION refuse_packed() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    IF EXISTS (SELECT FROM packed_runs WHERE number = NEW.number)
        OR EXISTS (SELECT FROM packed_runs WHERE flow = NEW.flow AND idempotency_key = NEW.idempotency_key)
    THEN
        RAISE unique_violation USING MESSAGE = 'run ' || NEW.id || ' or its idempotency key is packed';
    END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER refuse_packed AFTER INSERT ON runs FOR EACH ROW
WHEN (NEW.idempotency_key IS NOT NULL OR NEW.finished_at IS NOT NULL) EXECUTE FUNCTION refuse_packed();

-- Not by parsing: PostgreSQL's JSON functions refuse a text with an escaped NUL anywhere in it.
CREATE FUNCTION flow_version_of(record bytea) RETURNS text LANGUAGE sql STABLE
    RETURN split_part(split_part(convert_from(record, 'UTF8'), '"flow_version":"', 2), '"', 1);

-- Flow versions on their way out. They can still be read, but a new run stores its version again.
CREATE TABLE retired_flows (
    version text NOT NULL,
    record bytea NOT NULL
);
CREATE INDEX retired_by_version ON retired_flows (version);

CREATE TABLE cleanups (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    status text NOT NULL,
    dry_run boolean NOT NULL,
    -- The tick of the schedule, or null if somebody asked for it.
    scheduled_at bigint,
    started_at bigint NOT NULL DEFAULT now_ms(),
    -- When its coordinator last stored its progress.
    updated_at bigint NOT NULL DEFAULT now_ms(),
    error text,
    counts bytea NOT NULL DEFAULT '{}'
);
CREATE UNIQUE INDEX cleanups_one_at_a_time ON cleanups (status) WHERE status = 'running';
CREATE UNIQUE INDEX cleanups_one_for_a_tick ON cleanups (scheduled_at) WHERE status <> 'interrupted';
