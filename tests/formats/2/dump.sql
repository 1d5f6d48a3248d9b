SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET transaction_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA frozen;
CREATE EXTENSION IF NOT EXISTS vector WITH SCHEMA public;
COMMENT ON EXTENSION vector IS 'vector data type and ivfflat and hnsw access methods';
CREATE TYPE frozen.packed_row AS (
	kind text COLLATE pg_catalog."C",
	number integer,
	detail bigint,
	label text,
	record bytea
);
CREATE FUNCTION frozen.flow_version_of(record bytea) RETURNS text
    LANGUAGE sql STABLE
    RETURN split_part(split_part(convert_from(record, 'UTF8'::name), '"flow_version":"'::text, 2), '"'::text, 1);
CREATE FUNCTION frozen.now_ms() RETURNS bigint
    LANGUAGE sql
    RETURN ((EXTRACT(epoch FROM clock_timestamp()) * (1000)::numeric))::bigint;
CREATE FUNCTION frozen.packed_rows(of_run bigint, of_kind text, low bigint, high bigint DEFAULT 2147483647, most bigint DEFAULT 2147483647, with_detail bigint DEFAULT NULL::bigint, most_bytes integer DEFAULT 2147483647) RETURNS SETOF frozen.packed_row
    LANGUAGE plpgsql STABLE ROWS 10
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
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
CREATE FUNCTION frozen.refuse_packed() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'frozen'
    AS $$
BEGIN
    IF EXISTS (SELECT FROM packed_runs WHERE number = NEW.number)
        OR EXISTS (SELECT FROM packed_runs WHERE flow = NEW.flow AND idempotency_key = NEW.idempotency_key)
    THEN
        RAISE unique_violation USING MESSAGE = 'run ' || NEW.id || ' or its idempotency key is packed';
    END IF;
    RETURN NULL;
END $$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE frozen.answers (
    id bigint NOT NULL,
    "time" bigint DEFAULT frozen.now_ms() NOT NULL,
    record bytea NOT NULL
);
CREATE TABLE frozen.attempts (
    run bigint NOT NULL,
    task integer NOT NULL,
    number integer NOT NULL,
    record bytea NOT NULL
);
CREATE TABLE frozen.cleanups (
    id bigint NOT NULL,
    status text NOT NULL,
    dry_run boolean NOT NULL,
    scheduled_at bigint,
    started_at bigint DEFAULT frozen.now_ms() NOT NULL,
    updated_at bigint DEFAULT frozen.now_ms() NOT NULL,
    error text,
    counts bytea DEFAULT '{}'::bytea NOT NULL
);
ALTER TABLE frozen.cleanups ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME frozen.cleanups_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE frozen.coordinators (
    id text NOT NULL,
    reaches_redis boolean NOT NULL,
    expires_at bigint NOT NULL
);
CREATE TABLE frozen.counters (
    name text NOT NULL,
    value bigint NOT NULL
);
CREATE TABLE frozen.events (
    run bigint NOT NULL,
    last_seq integer NOT NULL,
    "time" bigint NOT NULL,
    record bytea NOT NULL
);
CREATE TABLE frozen.flows (
    version text NOT NULL,
    name text NOT NULL,
    record bytea NOT NULL
);
CREATE TABLE frozen.packed_runs (
    number bigint NOT NULL,
    created_at bigint NOT NULL,
    finished_at bigint NOT NULL,
    root bigint,
    last_time bigint NOT NULL,
    last_seq integer NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    flow text NOT NULL COLLATE pg_catalog."C",
    flow_version text NOT NULL,
    status text NOT NULL COLLATE pg_catalog."C",
    idempotency_key text COLLATE pg_catalog."C",
    session text COLLATE pg_catalog."C",
    record bytea NOT NULL
);
CREATE TABLE frozen.runs (
    number bigint NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    flow text NOT NULL COLLATE pg_catalog."C",
    status text NOT NULL COLLATE pg_catalog."C",
    created_at bigint NOT NULL,
    idempotency_key text COLLATE pg_catalog."C",
    record bytea NOT NULL,
    session text COLLATE pg_catalog."C",
    root bigint,
    finished_at bigint
);
COMMENT ON COLUMN frozen.runs.root IS 'Null for a run that is no child.';
CREATE VIEW frozen.kept_runs AS
 SELECT runs.number,
    runs.id,
    runs.flow,
    runs.status,
    runs.created_at,
    runs.finished_at,
    runs.idempotency_key,
    runs.session,
    runs.root,
    runs.record
   FROM frozen.runs
UNION ALL
 SELECT packed_runs.number,
    packed_runs.id,
    packed_runs.flow,
    packed_runs.status,
    packed_runs.created_at,
    packed_runs.finished_at,
    packed_runs.idempotency_key,
    packed_runs.session,
    packed_runs.root,
    packed_runs.record
   FROM frozen.packed_runs;
CREATE TABLE frozen.locks (
    name text NOT NULL COLLATE pg_catalog."C",
    run bigint NOT NULL,
    task integer NOT NULL,
    fence integer NOT NULL
);
CREATE TABLE frozen.logs (
    run bigint NOT NULL,
    number integer NOT NULL,
    task integer NOT NULL,
    record bytea NOT NULL
);
CREATE TABLE frozen.memory (
    owner text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    version bigint NOT NULL,
    value bytea
);
CREATE TABLE frozen.migrations (
    number integer NOT NULL,
    applied_at timestamp with time zone DEFAULT now()
);
CREATE TABLE frozen.notes (
    run bigint NOT NULL,
    task integer NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    value bytea NOT NULL
);
CREATE TABLE frozen.offers (
    run bigint NOT NULL,
    task integer NOT NULL,
    agent text NOT NULL COLLATE pg_catalog."C",
    rank bigint NOT NULL
);
CREATE TABLE frozen.orders (
    id bigint NOT NULL,
    partition smallint NOT NULL,
    run bigint NOT NULL,
    record bytea NOT NULL,
    value bytea DEFAULT ''::bytea NOT NULL
);
ALTER TABLE frozen.orders ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME frozen.orders_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE frozen.packs (
    run bigint NOT NULL,
    part integer NOT NULL,
    first_number integer NOT NULL,
    last_number integer NOT NULL,
    least_bytes integer NOT NULL,
    format smallint NOT NULL,
    first_kind text NOT NULL COLLATE pg_catalog."C",
    last_kind text NOT NULL COLLATE pg_catalog."C",
    content frozen.packed_row[] NOT NULL,
    CONSTRAINT packs_format_check CHECK ((format = 1))
);
CREATE TABLE frozen.partitions (
    id smallint NOT NULL,
    owner text,
    term bigint DEFAULT 0 NOT NULL
);
CREATE TABLE frozen.payloads (
    run bigint NOT NULL,
    number integer NOT NULL,
    value bytea NOT NULL
);
CREATE TABLE frozen.recall_migrations (
    number integer NOT NULL,
    applied_at timestamp with time zone DEFAULT now()
);
CREATE TABLE frozen.recollections_3 (
    space bigint NOT NULL,
    created_at bigint DEFAULT frozen.now_ms() NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    tags bytea[] NOT NULL,
    embedding public.halfvec(3) NOT NULL,
    text bytea NOT NULL,
    metadata bytea NOT NULL
);
ALTER TABLE ONLY frozen.recollections_3 ALTER COLUMN embedding SET STORAGE MAIN;
CREATE TABLE frozen.retired_flows (
    version text NOT NULL,
    record bytea NOT NULL
);
CREATE TABLE frozen.schedules (
    name text NOT NULL COLLATE pg_catalog."C",
    version text,
    settled_until bigint NOT NULL,
    claimed_at bigint,
    claimed_flow text,
    claimed_input bytea,
    last_at bigint,
    last_run text COLLATE pg_catalog."C"
);
CREATE TABLE frozen.session_agents (
    session text NOT NULL COLLATE pg_catalog."C",
    agent text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE frozen.sessions (
    name text NOT NULL COLLATE pg_catalog."C",
    "user" text COLLATE pg_catalog."C",
    created_at bigint NOT NULL,
    updated_at bigint NOT NULL
);
CREATE TABLE frozen.signals (
    id bigint NOT NULL,
    root bigint NOT NULL,
    run bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    value bytea NOT NULL
);
ALTER TABLE frozen.signals ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME frozen.signals_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE frozen.spaces (
    number bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    model text NOT NULL,
    dimensions integer NOT NULL
);
ALTER TABLE frozen.spaces ALTER COLUMN number ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME frozen.spaces_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE frozen.tallies (
    partition smallint NOT NULL,
    agent text NOT NULL,
    name text NOT NULL,
    count bigint NOT NULL
);
CREATE TABLE frozen.tasks (
    run bigint NOT NULL,
    number integer NOT NULL,
    partition smallint NOT NULL,
    agent text NOT NULL COLLATE pg_catalog."C",
    status text NOT NULL COLLATE pg_catalog."C",
    fence integer,
    rank bigint,
    due_at bigint,
    record bytea NOT NULL
);
CREATE TABLE frozen.turns (
    run bigint NOT NULL,
    id bigint NOT NULL,
    session text NOT NULL COLLATE pg_catalog."C",
    active boolean NOT NULL
);
ALTER TABLE frozen.turns ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME frozen.turns_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE frozen.waits (
    id bigint NOT NULL,
    run bigint NOT NULL,
    task integer NOT NULL,
    root bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    lineage bigint[] NOT NULL
);
ALTER TABLE frozen.waits ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME frozen.waits_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE frozen.workers (
    id text NOT NULL,
    agents text[] NOT NULL,
    record bytea NOT NULL
);
COPY frozen.answers (id, "time", record) FROM stdin;
\.
COPY frozen.attempts (run, task, number, record) FROM stdin;
1798230204669004	1	1	{"number":1,"queued_at":1798230205046,"worker":"host-4840-918243","started_at":1798230205070,"finished_at":1798230205079,"error":{"code":"agent_error","message":"ValueError: a\\\\u0000b \\351\\224\\231\\\\n  at agents.py:12 in broken"},"reserved_cost":0.0}
\.
COPY frozen.cleanups (id, status, dry_run, scheduled_at, started_at, updated_at, error, counts) FROM stdin;
1	completed	f	\N	1798230204914	1798230204979	\N	{"packed_runs":3,"expired_memory":0,"expired_checkpoints":0,"deleted_runs":0,"deleted_sessions":0,"deleted_flow_versions":0}
\.
COPY frozen.coordinators (id, reaches_redis, expires_at) FROM stdin;
2bdf7861c8f34a7a	f	1798230208044
\.
COPY frozen.counters (name, value) FROM stdin;
epoch	1798230203390
run	1798230204673096
\.
COPY frozen.events (run, last_seq, "time", record) FROM stdin;
1798230204669003	2	1798230205003	[{"seq":1,"time":1798230205001,"type":"run_accepted","flow":"pair","flow_version":"fbb928ceb62d6789"},{"seq":2,"time":1798230205003,"type":"task_queued","step":"first","attempt":1}]
1798230204669004	2	1798230205023	[{"seq":1,"time":1798230205019,"type":"run_accepted","flow":"doomed","flow_version":"4f7a8554225e31dd"},{"seq":2,"time":1798230205023,"type":"task_queued","step":"first","attempt":1}]
1798230204669003	6	1798230205035	[{"seq":3,"time":1798230205035,"type":"run_started"},{"seq":4,"time":1798230205035,"type":"task_started","step":"first","attempt":1,"worker":"host-4840-918243"},{"seq":5,"time":1798230205035,"type":"task_completed","step":"first","attempt":1,"elapsed_ms":3},{"seq":6,"time":1798230205035,"type":"task_queued","step":"second","attempt":1}]
1798230204669005	3	1798230205035	[{"seq":1,"time":1798230205029,"type":"run_accepted","flow":"join","flow_version":"fa978ccb08125cad"},{"seq":2,"time":1798230205035,"type":"task_queued","step":"left","attempt":1},{"seq":3,"time":1798230205035,"type":"task_queued","step":"right","attempt":1}]
1798230204669004	6	1798230205046	[{"seq":3,"time":1798230205046,"type":"run_started"},{"seq":4,"time":1798230205046,"type":"task_started","step":"first","attempt":1,"worker":"host-4840-918243"},{"seq":5,"time":1798230205046,"type":"task_completed","step":"first","attempt":1,"elapsed_ms":7},{"seq":6,"time":1798230205046,"type":"task_queued","step":"second","attempt":1}]
1798230204669003	9	1798230205062	[{"seq":7,"time":1798230205062,"type":"task_started","step":"second","attempt":1,"worker":"host-4840-918243"},{"seq":8,"time":1798230205062,"type":"task_completed","step":"second","attempt":1,"elapsed_ms":8},{"seq":9,"time":1798230205062,"type":"run_completed"}]
1798230204669005	6	1798230205062	[{"seq":4,"time":1798230205062,"type":"run_started"},{"seq":5,"time":1798230205062,"type":"task_started","step":"left","attempt":1,"worker":"host-4840-918243"},{"seq":6,"time":1798230205062,"type":"task_completed","step":"left","attempt":1,"elapsed_ms":8}]
1798230204669004	8	1798230205079	[{"seq":7,"time":1798230205079,"type":"task_started","step":"second","attempt":1,"worker":"host-4840-918243"},{"seq":8,"time":1798230205079,"type":"attempt_failed","step":"second","attempt":1,"error":{"code":"agent_error","message":"ValueError: a\\\\u0000b \\351\\224\\231\\\\n  at agents.py:12 in broken"},"retry_in_ms":12}]
1798230204669004	9	1798230205097	[{"seq":9,"time":1798230205097,"type":"task_queued","step":"second","attempt":2}]
1798230204669004	13	1798230205118	[{"seq":10,"time":1798230205118,"type":"task_started","step":"second","attempt":2,"worker":"host-4840-918243"},{"seq":11,"time":1798230205118,"type":"attempt_failed","step":"second","attempt":2,"error":{"code":"agent_error","message":"ValueError: a\\\\u0000b \\351\\224\\231\\\\n  at agents.py:12 in broken"},"retry_in_ms":null},{"seq":12,"time":1798230205118,"type":"task_failed","step":"second","error":{"code":"agent_error","message":"ValueError: a\\\\u0000b \\351\\224\\231\\\\n  at agents.py:12 in broken"}},{"seq":13,"time":1798230205118,"type":"run_failed","error":{"code":"agent_error","message":"step \\\\"second\\\\" failed: ValueError: a\\\\u0000b \\351\\224\\231\\\\n  at agents.py:12 in broken"}}]
1798230204669005	8	1798230205134	[{"seq":7,"time":1798230205134,"type":"task_cancelled","step":"right"},{"seq":8,"time":1798230205134,"type":"run_cancelled"}]
1798230204669006	2	1798230205160	[{"seq":1,"time":1798230205159,"type":"run_accepted","flow":"resumable","flow_version":"64e3c09efcbad1b3"},{"seq":2,"time":1798230205160,"type":"task_queued","step":"main","attempt":1}]
1798230204669006	5	1798230205176	[{"seq":3,"time":1798230205176,"type":"run_started"},{"seq":4,"time":1798230205176,"type":"task_started","step":"main","attempt":1,"worker":"host-4840-918243"},{"seq":5,"time":1798230205176,"type":"checkpoint_saved","step":"main","attempt":1,"name":"once:ticket"}]
1798230204669006	6	1798230205190	[{"seq":6,"time":1798230205190,"type":"checkpoint_saved","step":"main","attempt":1,"name":"checkpoint"}]
1798230204669007	3	1798230205212	[{"seq":1,"time":1798230205211,"type":"run_accepted","flow":"join","flow_version":"fa978ccb08125cad"},{"seq":2,"time":1798230205212,"type":"task_queued","step":"left","attempt":1},{"seq":3,"time":1798230205212,"type":"task_queued","step":"right","attempt":1}]
1798230204669007	6	1798230205226	[{"seq":4,"time":1798230205226,"type":"run_started"},{"seq":5,"time":1798230205226,"type":"task_started","step":"left","attempt":1,"worker":"host-4840-918243"},{"seq":6,"time":1798230205226,"type":"task_completed","step":"left","attempt":1,"elapsed_ms":2}]
1798230204669008	2	1798230205251	[{"seq":1,"time":1798230205250,"type":"run_accepted","flow":"flaky","flow_version":"f1361d3f50bbf12d"},{"seq":2,"time":1798230205251,"type":"task_queued","step":"main","attempt":1}]
1798230204669008	5	1798230205263	[{"seq":3,"time":1798230205263,"type":"run_started"},{"seq":4,"time":1798230205263,"type":"task_started","step":"main","attempt":1,"worker":"host-4840-918243"},{"seq":5,"time":1798230205263,"type":"attempt_failed","step":"main","attempt":1,"error":{"code":"agent_error","message":"ConnectionError: not yet\\\\n  at agents.py:18 in flaky"},"retry_in_ms":21336}]
1798230204669009	1	1798230205291	[{"seq":1,"time":1798230205287,"type":"run_accepted","flow":"asking","flow_version":"f2481cbff99bf69e"}]
1798230204669009	4	1798230205301	[{"seq":2,"time":1798230205301,"type":"task_queued","step":"count","attempt":1},{"seq":3,"time":1798230205301,"type":"run_started"},{"seq":4,"time":1798230205301,"type":"child_started","step":"count","run":"33m9ilb6spcrrmeu","flow":"counter"}]
1798230204669010	2	1798230205301	[{"seq":1,"time":1798230205301,"type":"run_accepted","flow":"counter","flow_version":"5f8881b65665e74e"},{"seq":2,"time":1798230205301,"type":"task_queued","step":"main","attempt":1}]
1798230204669010	4	1798230205321	[{"seq":3,"time":1798230205321,"type":"run_started"},{"seq":4,"time":1798230205321,"type":"task_started","step":"main","attempt":1,"worker":"host-4840-918243"}]
1798230204669010	5	1798230205359	[{"seq":5,"time":1798230205359,"type":"memory_written","step":"main","task":"33m9ilb6spcrrmeu.0","attempt":1,"memory":"run","key":"last","version":1}]
1798230204669010	6	1798230205383	[{"seq":6,"time":1798230205383,"type":"memory_written","step":"main","task":"33m9ilb6spcrrmeu.0","attempt":1,"memory":"session","key":"count","version":1}]
1798230204669010	8	1798230205393	[{"seq":7,"time":1798230205393,"type":"task_completed","step":"main","attempt":1,"elapsed_ms":76},{"seq":8,"time":1798230205393,"type":"run_completed"}]
1798230204669009	7	1798230205407	[{"seq":5,"time":1798230205407,"type":"task_completed","step":"count","attempt":1},{"seq":6,"time":1798230205407,"type":"task_queued","step":"answer","attempt":1},{"seq":7,"time":1798230205407,"type":"child_started","step":"answer","run":"3gpbdfapdb1t3l1n","flow":"approval"}]
1798230204669011	5	1798230205407	[{"seq":1,"time":1798230205407,"type":"run_accepted","flow":"approval","flow_version":"cf824da07eda0eba"},{"seq":2,"time":1798230205407,"type":"task_queued","step":"answer","attempt":1},{"seq":3,"time":1798230205407,"type":"run_started"},{"seq":4,"time":1798230205407,"type":"task_waiting","step":"answer","signal":"approval"},{"seq":5,"time":1798230205407,"type":"run_waiting"}]
1798230204669009	8	1798230205422	[{"seq":8,"time":1798230205422,"type":"run_waiting"}]
1798230204669009	9	1798230205441	[{"seq":9,"time":1798230205441,"type":"signal_received","signal":"early"}]
1798230204669012	1	1798230205466	[{"seq":1,"time":1798230205465,"type":"run_accepted","flow":"counter","flow_version":"5f8881b65665e74e"}]
1798230204669013	5	1798230205478	[{"seq":1,"time":1798230205478,"type":"run_accepted","flow":"items","flow_version":"f2f4484401eac890"},{"seq":2,"time":1798230205478,"type":"run_started"},{"seq":3,"time":1798230205478,"type":"step_started","step":"all","items":3},{"seq":4,"time":1798230205478,"type":"task_queued","step":"all","index":0,"attempt":1},{"seq":5,"time":1798230205478,"type":"task_queued","step":"all","index":1,"attempt":1}]
1798230204669014	2	1798230205504	[{"seq":1,"time":1798230205503,"type":"run_accepted","flow":"caller","flow_version":"1b411a2179741ab2"},{"seq":2,"time":1798230205504,"type":"task_queued","step":"main","attempt":1}]
1798230204669014	5	1798230205514	[{"seq":3,"time":1798230205514,"type":"run_started"},{"seq":4,"time":1798230205514,"type":"task_started","step":"main","attempt":1,"worker":"host-4840-918243"},{"seq":5,"time":1798230205514,"type":"child_started","step":"main","run":"tk938m8gelb3chlm","flow":"unserved"}]
1798230204669015	2	1798230205514	[{"seq":1,"time":1798230205514,"type":"run_accepted","flow":"unserved","flow_version":"b1ddcaf1d60771dd"},{"seq":2,"time":1798230205514,"type":"task_queued","step":"main","attempt":1}]
1798230204669016	2	1798230206055	[{"seq":1,"time":1798230206051,"type":"run_accepted","flow":"pair","flow_version":"fbb928ceb62d6789"},{"seq":2,"time":1798230206055,"type":"task_queued","step":"first","attempt":1}]
\.
COPY frozen.flows (version, name, record) FROM stdin;
bbf9a365421bbda9	tree	{"name":"tree","steps":{"all":{"agent":"","flow":"counter","wait":null,"plan":null,"remote":null,"unpriced":false,"needs":[],"after":[],"planned":false,"each":"${{ input }}","max_parallel":1,"repeat":null,"continues":false,"retry":{"attempts":6,"delay_ms":5000,"factor":2.0,"max_delay_ms":600000,"at_most_once":false},"timeout_ms":3600000,"patience_ms":null}},"description":"","input_schema":null,"timeout_ms":null,"finally_":null,"budget":null,"library":{"counter":{"name":"counter","steps":{"main":{"agent":"counter","flow":null,"wait":null,"plan":null,"remote":null,"unpriced":false,"needs":[],"after":[],"planned":false,"max_parallel":null,"repeat":null,"continues":false,"retry":{"attempts":6,"delay_ms":5000,"factor":2.0,"max_delay_ms":600000,"at_most_once":false},"timeout_ms":3600000,"patience_ms":null}},"description":"","input_schema":null,"timeout_ms":null,"finally_":null,"budget":null,"library":{}}}}
5f8881b65665e74e	counter	{"name":"counter","steps":{"main":{"agent":"counter","flow":null,"wait":null,"plan":null,"remote":null,"unpriced":false,"needs":[],"after":[],"planned":false,"max_parallel":null,"repeat":null,"continues":false,"retry":{"attempts":6,"delay_ms":5000,"factor":2.0,"max_delay_ms":600000,"at_most_once":false},"timeout_ms":3600000,"patience_ms":null}},"description":"","input_schema":null,"timeout_ms":null,"finally_":null,"budget":null,"library":{}}
fbb928ceb62d6789	pair	{"name":"pair","steps":{"first":{"agent":"echo","flow":null,"wait":null,"plan":null,"remote":null,"unpriced":false,"needs":[],"after":[],"planned":false,"max_parallel":null,"repeat":null,"continues":false,"retry":{"attempts":6,"delay_ms":5000,"factor":2.0,"max_delay_ms":600000,"at_most_once":false},"timeout_ms":3600000,"patience_ms":null},"second":{"agent":"echo","flow":null,"wait":null,"plan":null,"remote":null,"unpriced":false,"needs":["first"],"after":["first"],"input":{"wrapped":"${{ steps.first }}"},"planned":false,"max_parallel":null,"repeat":null,"continues":false,"retry":{"attempts":6,"delay_ms":5000,"factor":2.0,"max_delay_ms":600000,"at_most_once":false},"timeout_ms":3600000,"patience_ms":null}},"description":"","input_schema":null,"timeout_ms":null,"finally_":null,"budget":null,"library":{}}
4f7a8554225e31dd	doomed	{"name":"doomed","steps":{"first":{"agent":"echo","flow":null,"wait":null,"plan":null,"remote":null,"unpriced":false,"needs":[],"after":[],"planned":false,"max_parallel":null,"repeat":null,"continues":false,"retry":{"attempts":6,"delay_ms":5000,"factor":2.0,"max_delay_ms":600000,"at_most_once":false},"timeout_ms":3600000,"patience_ms":null},"second":{"agent":"broken","flow":null,"wait":null,"plan":null,"remote":null,"unpriced":false,"needs":["first"],"after":["first"],"planned":false,"max_parallel":null,"repeat":null,"continues":false,"retry":{"attempts":2,"delay_ms":10,"factor":2.0,"max_delay_ms":600000,"at_most_once":false},"timeout_ms":3600000,"patience_ms":null},"third":{"agent":"echo","flow":null,"wait":null,"plan":null,"remote":null,"unpriced":false,"needs":["second"],"after":["second"],"planned":false,"max_parallel":null,"repeat":null,"continues":false,"retry":{"attempts":6,"delay_ms":5000,"factor":2.0,"max_delay_ms":600000,"at_most_once":false},"timeout_ms":3600000,"patience_ms":null}},"description":"","input_schema":null,"timeout_ms":null,"finally_":null,"budget":null,"library":{}}
fa978ccb08125cad	join	{"name":"join","steps":{"left":{"agent":"echo","flow":null,"wait":null,"plan":null,"remote":null,"unpriced":false,"needs":[],"after":[],"planned":false,"max_parallel":null,"repeat":null,"continues":false,"retry":{"attempts":6,"delay_ms":5000,"factor":2.0,"max_delay_ms":600000,"at_most_once":false},"timeout_ms":3600000,"patience_ms":null},"right":{"agent":"unserved","flow":null,"wait":null,"plan":null,"remote":null,"unpriced":false,"needs":[],"after":[],"planned":false,"max_parallel":null,"repeat":null,"continues":false,"retry":{"attempts":6,"delay_ms":5000,"factor":2.0,"max_delay_ms":600000,"at_most_once":false},"timeout_ms":3600000,"patience_ms":null},"both":{"agent":"echo","flow":null,"wait":null,"plan":null,"remote":null,"unpriced":false,"needs":["left","right"],"after":["left","right"],"planned":false,"max_parallel":null,"repeat":null,"continues":false,"retry":{"attempts":6,"delay_ms":5000,"factor":2.0,"max_delay_ms":600000,"at_most_once":false},"timeout_ms":3600000,"patience_ms":null}},"description":"","input_schema":null,"output":{"joined":"${{ steps.both }}"},"timeout_ms":null,"finally_":null,"budget":null,"library":{}}
64e3c09efcbad1b3	resumable	{"name":"resumable","steps":{"main":{"agent":"resumable","flow":null,"wait":null,"plan":null,"remote":null,"unpriced":false,"needs":[],"after":[],"planned":false,"max_parallel":null,"repeat":null,"continues":false,"retry":{"attempts":6,"delay_ms":5000,"factor":2.0,"max_delay_ms":600000,"at_most_once":false},"timeout_ms":3600000,"patience_ms":null}},"description":"","input_schema":null,"timeout_ms":null,"finally_":null,"budget":null,"library":{}}
f1361d3f50bbf12d	flaky	{"name":"flaky","steps":{"main":{"agent":"flaky","flow":null,"wait":null,"plan":null,"remote":null,"unpriced":false,"needs":[],"after":[],"planned":false,"max_parallel":null,"repeat":null,"continues":false,"retry":{"attempts":6,"delay_ms":20000,"factor":2.0,"max_delay_ms":600000,"at_most_once":false},"timeout_ms":3600000,"patience_ms":null}},"description":"","input_schema":null,"timeout_ms":null,"finally_":null,"budget":null,"library":{}}
f2481cbff99bf69e	asking	{"name":"asking","steps":{"count":{"agent":"","flow":"counter","wait":null,"plan":null,"remote":null,"unpriced":false,"needs":[],"after":[],"planned":false,"max_parallel":null,"repeat":null,"continues":false,"retry":{"attempts":6,"delay_ms":5000,"factor":2.0,"max_delay_ms":600000,"at_most_once":false},"timeout_ms":3600000,"patience_ms":null},"answer":{"agent":"","flow":"approval","wait":null,"plan":null,"remote":null,"unpriced":false,"needs":["count"],"after":["count"],"planned":false,"max_parallel":null,"repeat":null,"continues":false,"retry":{"attempts":6,"delay_ms":5000,"factor":2.0,"max_delay_ms":600000,"at_most_once":false},"timeout_ms":3600000,"patience_ms":null},"early":{"agent":"","flow":null,"wait":"early","plan":null,"remote":null,"unpriced":false,"needs":["answer"],"after":["answer"],"planned":false,"max_parallel":null,"repeat":null,"continues":false,"retry":{"attempts":6,"delay_ms":5000,"factor":2.0,"max_delay_ms":600000,"at_most_once":false},"timeout_ms":3600000,"patience_ms":null}},"description":"","input_schema":null,"output":{"count":"${{ steps.count }}","answer":"${{ steps.answer }}","early":"${{ steps.early }}"},"timeout_ms":null,"finally_":null,"budget":null,"library":{"approval":{"name":"approval","steps":{"answer":{"agent":"","flow":null,"wait":"approval","plan":null,"remote":null,"unpriced":false,"needs":[],"after":[],"planned":false,"max_parallel":null,"repeat":null,"continues":false,"retry":{"attempts":6,"delay_ms":5000,"factor":2.0,"max_delay_ms":600000,"at_most_once":false},"timeout_ms":3600000,"patience_ms":null}},"description":"","input_schema":null,"timeout_ms":null,"finally_":null,"budget":null,"library":{}},"counter":{"name":"counter","steps":{"main":{"agent":"counter","flow":null,"wait":null,"plan":null,"remote":null,"unpriced":false,"needs":[],"after":[],"planned":false,"max_parallel":null,"repeat":null,"continues":false,"retry":{"attempts":6,"delay_ms":5000,"factor":2.0,"max_delay_ms":600000,"at_most_once":false},"timeout_ms":3600000,"patience_ms":null}},"description":"","input_schema":null,"timeout_ms":null,"finally_":null,"budget":null,"library":{}}}}
cf824da07eda0eba	approval	{"name":"approval","steps":{"answer":{"agent":"","flow":null,"wait":"approval","plan":null,"remote":null,"unpriced":false,"needs":[],"after":[],"planned":false,"max_parallel":null,"repeat":null,"continues":false,"retry":{"attempts":6,"delay_ms":5000,"factor":2.0,"max_delay_ms":600000,"at_most_once":false},"timeout_ms":3600000,"patience_ms":null}},"description":"","input_schema":null,"timeout_ms":null,"finally_":null,"budget":null,"library":{}}
f2f4484401eac890	items	{"name":"items","steps":{"all":{"agent":"unserved","flow":null,"wait":null,"plan":null,"remote":null,"unpriced":false,"needs":[],"after":[],"planned":false,"each":"${{ input }}","max_parallel":2,"repeat":null,"continues":false,"retry":{"attempts":6,"delay_ms":5000,"factor":2.0,"max_delay_ms":600000,"at_most_once":false},"timeout_ms":3600000,"patience_ms":null}},"description":"","input_schema":null,"timeout_ms":null,"finally_":null,"budget":null,"library":{}}
1b411a2179741ab2	caller	{"name":"caller","steps":{"main":{"agent":"caller","flow":null,"wait":null,"plan":null,"remote":null,"unpriced":false,"needs":[],"after":[],"planned":false,"max_parallel":null,"repeat":null,"continues":false,"retry":{"attempts":6,"delay_ms":5000,"factor":2.0,"max_delay_ms":600000,"at_most_once":false},"timeout_ms":3600000,"patience_ms":null}},"description":"","input_schema":null,"timeout_ms":null,"finally_":null,"budget":null,"library":{}}
b1ddcaf1d60771dd	unserved	{"name":"unserved","steps":{"main":{"agent":"unserved","flow":null,"wait":null,"plan":null,"remote":null,"unpriced":false,"needs":[],"after":[],"planned":false,"max_parallel":null,"repeat":null,"continues":false,"retry":{"attempts":6,"delay_ms":5000,"factor":2.0,"max_delay_ms":600000,"at_most_once":false},"timeout_ms":3600000,"patience_ms":null}},"description":"","input_schema":null,"timeout_ms":null,"finally_":null,"budget":null,"library":{}}
\.
COPY frozen.locks (name, run, task, fence) FROM stdin;
\.
COPY frozen.logs (run, number, task, record) FROM stdin;
1798230204669004	1	1	{"number":1,"time":1798230205079,"task":1,"step":"second","attempt":1,"text":"Traceback (most recent call last):\\\\n  File \\\\"/my \\351\\241\\271\\347\\233\\256/agents.py\\\\", line 12, in broken\\\\nValueError: a\\\\u0000b \\351\\224\\231\\\\n"}
1798230204669004	2	1	{"number":2,"time":1798230205118,"task":1,"step":"second","attempt":2,"text":"Traceback (most recent call last):\\\\n  File \\\\"/my \\351\\241\\271\\347\\233\\256/agents.py\\\\", line 12, in broken\\\\nValueError: a\\\\u0000b \\351\\224\\231\\\\n"}
1798230204669008	1	0	{"number":1,"time":1798230205263,"task":0,"step":"main","attempt":1,"text":"Traceback (most recent call last):\\\\n  File \\\\"/my \\351\\241\\271\\347\\233\\256/agents.py\\\\", line 18, in flaky\\\\nConnectionError: not yet\\\\n"}
1798230204669010	1	0	{"number":1,"time":1798230205321,"task":0,"step":"main","attempt":1,"text":"counting \\351\\233\\252\\\\n"}
\.
COPY frozen.memory (owner, key, version, value) FROM stdin;
run/1798230204669000	last	2	2
session/packed 会话	count	2	2
run/1798230204669009	last	1	{"z":"a\\\\u0000b \\351\\233\\252","a":[616581622363398142,18446744073709551617,0.1,null]}
session/open	count	1	1
\.
COPY frozen.migrations (number, applied_at) FROM stdin;
1	2026-12-25 20:23:23.239638+00
2	2026-12-25 20:23:23.239638+00
3	2026-12-25 20:23:23.239638+00
4	2026-12-25 20:23:23.239638+00
5	2026-12-25 20:23:23.239638+00
\.
COPY frozen.notes (run, task, name, value) FROM stdin;
1798230204669006	0	once:ticket	{"z":"a\\\\u0000b \\351\\233\\252","a":[616581622363398142,18446744073709551617,0.1,null]}
1798230204669006	0	checkpoint	{"reached":{"z":"a\\\\u0000b \\351\\233\\252","a":[616581622363398142,18446744073709551617,0.1,null]}}
\.
COPY frozen.offers (run, task, agent, rank) FROM stdin;
\.
COPY frozen.orders (id, partition, run, record, value) FROM stdin;
\.
COPY frozen.packed_runs (number, created_at, finished_at, root, last_time, last_seq, id, flow, flow_version, status, idempotency_key, session, record) FROM stdin;
1798230204669001	1798230204696	1798230204816	1798230204669000	1798230204816	8	e1djgep96uvtm6fj	counter	5f8881b65665e74e	completed	\N	packed 会话	{"number":1798230204669001,"id":"e1djgep96uvtm6fj","partition":15,"flow":"counter","flow_version":"5f8881b65665e74e","status":"completed","created_at":1798230204696,"finished_at":1798230204816,"output":7,"session":"packed \\344\\274\\232\\350\\257\\235","user":"\\347\\224\\250\\346\\210\\267","parent":{"id":"tncgnnjc8d2nvnom","task":100000000,"tokens":10,"cost":0.0},"ancestors":[1798230204669000],"tokens":10,"cost":0.0,"logs":1,"trace":"00-ab50afd71a38482584a16723a213baf3-82abf4bc9cf28d78-80"}
1798230204669002	1798230204827	1798230204886	1798230204669000	1798230204886	8	oto79cc30l4facgd	counter	5f8881b65665e74e	completed	\N	packed 会话	{"number":1798230204669002,"id":"oto79cc30l4facgd","partition":15,"flow":"counter","flow_version":"5f8881b65665e74e","status":"completed","created_at":1798230204827,"finished_at":1798230204886,"output":7,"session":"packed \\344\\274\\232\\350\\257\\235","user":"\\347\\224\\250\\346\\210\\267","parent":{"id":"tncgnnjc8d2nvnom","task":100000001,"tokens":10,"cost":0.0},"ancestors":[1798230204669000],"tokens":10,"cost":0.0,"logs":1,"trace":"00-ab50afd71a38482584a16723a213baf3-0509862175517362-80"}
1798230204669000	1798230204659	1798230204900	\N	1798230204900	12	tncgnnjc8d2nvnom	tree	bbf9a365421bbda9	completed	18f498d7f8f5d1a398f14ac3590e50f0d009	packed 会话	{"number":1798230204669000,"id":"tncgnnjc8d2nvnom","partition":15,"flow":"tree","flow_version":"bbf9a365421bbda9","status":"completed","created_at":1798230204659,"finished_at":1798230204900,"output":11,"idempotency_key":"18f498d7f8f5d1a398f14ac3590e50f0d009","session":"packed \\344\\274\\232\\350\\257\\235","user":"\\347\\224\\250\\346\\210\\267","tokens":20,"cost":0.0,"items":2}
\.
COPY frozen.packs (run, part, first_number, last_number, least_bytes, format, first_kind, last_kind, content) FROM stdin;
1798230204669000	1	1	11	1	1	event	value	{"(event,1,1798230204671,,\\"[{\\"\\"seq\\"\\":1,\\"\\"time\\"\\":1798230204659,\\"\\"type\\"\\":\\"\\"run_accepted\\"\\",\\"\\"flow\\"\\":\\"\\"tree\\"\\",\\"\\"flow_version\\"\\":\\"\\"bbf9a365421bbda9\\"\\"}]\\")","(event,5,1798230204696,,\\"[{\\"\\"seq\\"\\":2,\\"\\"time\\"\\":1798230204696,\\"\\"type\\"\\":\\"\\"run_started\\"\\"},{\\"\\"seq\\"\\":3,\\"\\"time\\"\\":1798230204696,\\"\\"type\\"\\":\\"\\"step_started\\"\\",\\"\\"step\\"\\":\\"\\"all\\"\\",\\"\\"items\\"\\":2},{\\"\\"seq\\"\\":4,\\"\\"time\\"\\":1798230204696,\\"\\"type\\"\\":\\"\\"task_queued\\"\\",\\"\\"step\\"\\":\\"\\"all\\"\\",\\"\\"index\\"\\":0,\\"\\"attempt\\"\\":1},{\\"\\"seq\\"\\":5,\\"\\"time\\"\\":1798230204696,\\"\\"type\\"\\":\\"\\"child_started\\"\\",\\"\\"step\\"\\":\\"\\"all\\"\\",\\"\\"index\\"\\":0,\\"\\"run\\"\\":\\"\\"e1djgep96uvtm6fj\\"\\",\\"\\"flow\\"\\":\\"\\"counter\\"\\"}]\\")","(event,8,1798230204827,,\\"[{\\"\\"seq\\"\\":6,\\"\\"time\\"\\":1798230204827,\\"\\"type\\"\\":\\"\\"task_completed\\"\\",\\"\\"step\\"\\":\\"\\"all\\"\\",\\"\\"index\\"\\":0,\\"\\"attempt\\"\\":1},{\\"\\"seq\\"\\":7,\\"\\"time\\"\\":1798230204827,\\"\\"type\\"\\":\\"\\"task_queued\\"\\",\\"\\"step\\"\\":\\"\\"all\\"\\",\\"\\"index\\"\\":1,\\"\\"attempt\\"\\":1},{\\"\\"seq\\"\\":8,\\"\\"time\\"\\":1798230204827,\\"\\"type\\"\\":\\"\\"child_started\\"\\",\\"\\"step\\"\\":\\"\\"all\\"\\",\\"\\"index\\"\\":1,\\"\\"run\\"\\":\\"\\"oto79cc30l4facgd\\"\\",\\"\\"flow\\"\\":\\"\\"counter\\"\\"}]\\")","(event,12,1798230204900,,\\"[{\\"\\"seq\\"\\":9,\\"\\"time\\"\\":1798230204900,\\"\\"type\\"\\":\\"\\"task_completed\\"\\",\\"\\"step\\"\\":\\"\\"all\\"\\",\\"\\"index\\"\\":1,\\"\\"attempt\\"\\":1},{\\"\\"seq\\"\\":10,\\"\\"time\\"\\":1798230204900,\\"\\"type\\"\\":\\"\\"items_ended\\"\\",\\"\\"step\\"\\":\\"\\"all\\"\\",\\"\\"failed\\"\\":0},{\\"\\"seq\\"\\":11,\\"\\"time\\"\\":1798230204900,\\"\\"type\\"\\":\\"\\"task_completed\\"\\",\\"\\"step\\"\\":\\"\\"all\\"\\",\\"\\"attempt\\"\\":1},{\\"\\"seq\\"\\":12,\\"\\"time\\"\\":1798230204900,\\"\\"type\\"\\":\\"\\"run_completed\\"\\"}]\\")","(task,0,15,\\"completed \\",\\"{\\"\\"number\\"\\":0,\\"\\"step\\"\\":\\"\\"all\\"\\",\\"\\"agent\\"\\":\\"\\"\\"\\",\\"\\"status\\"\\":\\"\\"completed\\"\\",\\"\\"attempt\\"\\":{\\"\\"number\\"\\":1,\\"\\"queued_at\\"\\":1798230204696},\\"\\"input\\"\\":3,\\"\\"output\\"\\":11,\\"\\"group\\"\\":{\\"\\"total\\"\\":2,\\"\\"cursor\\"\\":2,\\"\\"output_bytes\\"\\":2,\\"\\"errors\\"\\":10},\\"\\"ended_at\\"\\":1798230204900}\\")","(task,100000000,15,\\"completed \\",\\"{\\"\\"number\\"\\":100000000,\\"\\"step\\"\\":\\"\\"all\\"\\",\\"\\"agent\\"\\":\\"\\"\\"\\",\\"\\"status\\"\\":\\"\\"completed\\"\\",\\"\\"attempt\\"\\":{\\"\\"number\\"\\":1,\\"\\"queued_at\\"\\":1798230204696},\\"\\"input\\"\\":4,\\"\\"input_bytes\\"\\":75,\\"\\"output\\"\\":6,\\"\\"head\\"\\":0,\\"\\"index\\"\\":0,\\"\\"children\\"\\":{\\"\\"\\"\\":{\\"\\"number\\"\\":1798230204669001,\\"\\"id\\"\\":\\"\\"e1djgep96uvtm6fj\\"\\",\\"\\"ended\\"\\":true}},\\"\\"ended_at\\"\\":1798230204827}\\")","(task,100000001,15,\\"completed \\",\\"{\\"\\"number\\"\\":100000001,\\"\\"step\\"\\":\\"\\"all\\"\\",\\"\\"agent\\"\\":\\"\\"\\"\\",\\"\\"status\\"\\":\\"\\"completed\\"\\",\\"\\"attempt\\"\\":{\\"\\"number\\"\\":1,\\"\\"queued_at\\"\\":1798230204827},\\"\\"input\\"\\":7,\\"\\"input_bytes\\"\\":1,\\"\\"output\\"\\":9,\\"\\"head\\"\\":0,\\"\\"index\\"\\":1,\\"\\"children\\"\\":{\\"\\"\\"\\":{\\"\\"number\\"\\":1798230204669002,\\"\\"id\\"\\":\\"\\"oto79cc30l4facgd\\"\\",\\"\\"ended\\"\\":true}},\\"\\"ended_at\\"\\":1798230204900}\\")","(value,1,,,\\"[{\\"\\"z\\"\\":\\"\\"a\\\\\\\\\\\\\\\\u0000b \\\\\\\\351\\\\\\\\233\\\\\\\\252\\"\\",\\"\\"a\\"\\":[616581622363398142,18446744073709551617,0.1,null]},2]\\")","(value,3,,,\\"[{\\"\\"z\\"\\":\\"\\"a\\\\\\\\\\\\\\\\u0000b \\\\\\\\351\\\\\\\\233\\\\\\\\252\\"\\",\\"\\"a\\"\\":[616581622363398142,18446744073709551617,0.1,null]},2]\\")","(value,4,,,\\"{\\"\\"z\\"\\":\\"\\"a\\\\\\\\\\\\\\\\u0000b \\\\\\\\351\\\\\\\\233\\\\\\\\252\\"\\",\\"\\"a\\"\\":[616581622363398142,18446744073709551617,0.1,null]}\\")","(value,6,,,1)","(value,7,,,2)","(value,9,,,2)","(value,10,,,[])","(value,11,,,\\"[1,2]\\")"}
1798230204669001	1	2	7	1	1	event	value	{"(event,2,1798230204696,,\\"[{\\"\\"seq\\"\\":1,\\"\\"time\\"\\":1798230204696,\\"\\"type\\"\\":\\"\\"run_accepted\\"\\",\\"\\"flow\\"\\":\\"\\"counter\\"\\",\\"\\"flow_version\\"\\":\\"\\"5f8881b65665e74e\\"\\"},{\\"\\"seq\\"\\":2,\\"\\"time\\"\\":1798230204696,\\"\\"type\\"\\":\\"\\"task_queued\\"\\",\\"\\"step\\"\\":\\"\\"main\\"\\",\\"\\"attempt\\"\\":1}]\\")","(event,5,1798230204756,,\\"[{\\"\\"seq\\"\\":3,\\"\\"time\\"\\":1798230204756,\\"\\"type\\"\\":\\"\\"run_started\\"\\"},{\\"\\"seq\\"\\":4,\\"\\"time\\"\\":1798230204756,\\"\\"type\\"\\":\\"\\"task_started\\"\\",\\"\\"step\\"\\":\\"\\"main\\"\\",\\"\\"attempt\\"\\":1,\\"\\"worker\\"\\":\\"\\"host-4840-918243\\"\\"},{\\"\\"seq\\"\\":5,\\"\\"time\\"\\":1798230204756,\\"\\"type\\"\\":\\"\\"memory_written\\"\\",\\"\\"step\\"\\":\\"\\"main\\"\\",\\"\\"task\\"\\":\\"\\"e1djgep96uvtm6fj.0\\"\\",\\"\\"attempt\\"\\":1,\\"\\"memory\\"\\":\\"\\"run\\"\\",\\"\\"key\\"\\":\\"\\"last\\"\\",\\"\\"version\\"\\":1}]\\")","(event,6,1798230204795,,\\"[{\\"\\"seq\\"\\":6,\\"\\"time\\"\\":1798230204795,\\"\\"type\\"\\":\\"\\"memory_written\\"\\",\\"\\"step\\"\\":\\"\\"main\\"\\",\\"\\"task\\"\\":\\"\\"e1djgep96uvtm6fj.0\\"\\",\\"\\"attempt\\"\\":1,\\"\\"memory\\"\\":\\"\\"session\\"\\",\\"\\"key\\"\\":\\"\\"count\\"\\",\\"\\"version\\"\\":1}]\\")","(event,8,1798230204816,,\\"[{\\"\\"seq\\"\\":7,\\"\\"time\\"\\":1798230204816,\\"\\"type\\"\\":\\"\\"task_completed\\"\\",\\"\\"step\\"\\":\\"\\"main\\"\\",\\"\\"attempt\\"\\":1,\\"\\"elapsed_ms\\"\\":71},{\\"\\"seq\\"\\":8,\\"\\"time\\"\\":1798230204816,\\"\\"type\\"\\":\\"\\"run_completed\\"\\"}]\\")","(log,1,0,,\\"{\\"\\"number\\"\\":1,\\"\\"time\\"\\":1798230204816,\\"\\"task\\"\\":0,\\"\\"step\\"\\":\\"\\"main\\"\\",\\"\\"attempt\\"\\":1,\\"\\"text\\"\\":\\"\\"counting \\\\\\\\351\\\\\\\\233\\\\\\\\252\\\\\\\\\\\\\\\\n\\"\\"}\\")","(task,0,15,\\"completed counter\\",\\"{\\"\\"number\\"\\":0,\\"\\"step\\"\\":\\"\\"main\\"\\",\\"\\"agent\\"\\":\\"\\"counter\\"\\",\\"\\"status\\"\\":\\"\\"completed\\"\\",\\"\\"attempt\\"\\":{\\"\\"number\\"\\":1,\\"\\"queued_at\\"\\":1798230204696,\\"\\"worker\\"\\":\\"\\"host-4840-918243\\"\\",\\"\\"started_at\\"\\":1798230204747,\\"\\"finished_at\\"\\":1798230204816,\\"\\"last_seq\\"\\":3,\\"\\"last_version\\"\\":1,\\"\\"tokens\\"\\":10,\\"\\"cost\\"\\":0.0,\\"\\"reserved_cost\\"\\":0.0},\\"\\"input\\"\\":1,\\"\\"input_bytes\\"\\":75,\\"\\"output\\"\\":7,\\"\\"fence\\"\\":1}\\")","(value,1,,,\\"{\\"\\"z\\"\\":\\"\\"a\\\\\\\\\\\\\\\\u0000b \\\\\\\\351\\\\\\\\233\\\\\\\\252\\"\\",\\"\\"a\\"\\":[616581622363398142,18446744073709551617,0.1,null]}\\")","(value,7,,,1)"}
1798230204669002	1	2	7	1	1	event	value	{"(event,2,1798230204827,,\\"[{\\"\\"seq\\"\\":1,\\"\\"time\\"\\":1798230204827,\\"\\"type\\"\\":\\"\\"run_accepted\\"\\",\\"\\"flow\\"\\":\\"\\"counter\\"\\",\\"\\"flow_version\\"\\":\\"\\"5f8881b65665e74e\\"\\"},{\\"\\"seq\\"\\":2,\\"\\"time\\"\\":1798230204827,\\"\\"type\\"\\":\\"\\"task_queued\\"\\",\\"\\"step\\"\\":\\"\\"main\\"\\",\\"\\"attempt\\"\\":1}]\\")","(event,5,1798230204844,,\\"[{\\"\\"seq\\"\\":3,\\"\\"time\\"\\":1798230204844,\\"\\"type\\"\\":\\"\\"run_started\\"\\"},{\\"\\"seq\\"\\":4,\\"\\"time\\"\\":1798230204844,\\"\\"type\\"\\":\\"\\"task_started\\"\\",\\"\\"step\\"\\":\\"\\"main\\"\\",\\"\\"attempt\\"\\":1,\\"\\"worker\\"\\":\\"\\"host-4840-918243\\"\\"},{\\"\\"seq\\"\\":5,\\"\\"time\\"\\":1798230204844,\\"\\"type\\"\\":\\"\\"memory_written\\"\\",\\"\\"step\\"\\":\\"\\"main\\"\\",\\"\\"task\\"\\":\\"\\"oto79cc30l4facgd.0\\"\\",\\"\\"attempt\\"\\":1,\\"\\"memory\\"\\":\\"\\"run\\"\\",\\"\\"key\\"\\":\\"\\"last\\"\\",\\"\\"version\\"\\":2}]\\")","(event,6,1798230204876,,\\"[{\\"\\"seq\\"\\":6,\\"\\"time\\"\\":1798230204876,\\"\\"type\\"\\":\\"\\"memory_written\\"\\",\\"\\"step\\"\\":\\"\\"main\\"\\",\\"\\"task\\"\\":\\"\\"oto79cc30l4facgd.0\\"\\",\\"\\"attempt\\"\\":1,\\"\\"memory\\"\\":\\"\\"session\\"\\",\\"\\"key\\"\\":\\"\\"count\\"\\",\\"\\"version\\"\\":2}]\\")","(event,8,1798230204886,,\\"[{\\"\\"seq\\"\\":7,\\"\\"time\\"\\":1798230204886,\\"\\"type\\"\\":\\"\\"task_completed\\"\\",\\"\\"step\\"\\":\\"\\"main\\"\\",\\"\\"attempt\\"\\":1,\\"\\"elapsed_ms\\"\\":44},{\\"\\"seq\\"\\":8,\\"\\"time\\"\\":1798230204886,\\"\\"type\\"\\":\\"\\"run_completed\\"\\"}]\\")","(log,1,0,,\\"{\\"\\"number\\"\\":1,\\"\\"time\\"\\":1798230204886,\\"\\"task\\"\\":0,\\"\\"step\\"\\":\\"\\"main\\"\\",\\"\\"attempt\\"\\":1,\\"\\"text\\"\\":\\"\\"counting \\\\\\\\351\\\\\\\\233\\\\\\\\252\\\\\\\\\\\\\\\\n\\"\\"}\\")","(task,0,15,\\"completed counter\\",\\"{\\"\\"number\\"\\":0,\\"\\"step\\"\\":\\"\\"main\\"\\",\\"\\"agent\\"\\":\\"\\"counter\\"\\",\\"\\"status\\"\\":\\"\\"completed\\"\\",\\"\\"attempt\\"\\":{\\"\\"number\\"\\":1,\\"\\"queued_at\\"\\":1798230204827,\\"\\"worker\\"\\":\\"\\"host-4840-918243\\"\\",\\"\\"started_at\\"\\":1798230204842,\\"\\"finished_at\\"\\":1798230204886,\\"\\"last_seq\\"\\":3,\\"\\"last_version\\"\\":2,\\"\\"tokens\\"\\":10,\\"\\"cost\\"\\":0.0,\\"\\"reserved_cost\\"\\":0.0},\\"\\"input\\"\\":1,\\"\\"input_bytes\\"\\":1,\\"\\"output\\"\\":7,\\"\\"fence\\"\\":1}\\")","(value,1,,,2)","(value,7,,,2)"}
\.
COPY frozen.partitions (id, owner, term) FROM stdin;
11	2bdf7861c8f34a7a	1798230203376
9	2bdf7861c8f34a7a	1798230203376
15	2bdf7861c8f34a7a	1798230203376
3	2bdf7861c8f34a7a	1798230203376
5	2bdf7861c8f34a7a	1798230203376
4	2bdf7861c8f34a7a	1798230203376
0	2bdf7861c8f34a7a	1798230203376
10	2bdf7861c8f34a7a	1798230203376
6	2bdf7861c8f34a7a	1798230203376
14	2bdf7861c8f34a7a	1798230203376
13	2bdf7861c8f34a7a	1798230203376
2	2bdf7861c8f34a7a	1798230203376
7	2bdf7861c8f34a7a	1798230203376
12	2bdf7861c8f34a7a	1798230203376
1	2bdf7861c8f34a7a	1798230203376
8	2bdf7861c8f34a7a	1798230203376
\.
COPY frozen.payloads (run, number, value) FROM stdin;
1798230204669003	1	{"z":"a\\\\u0000b \\351\\233\\252","a":[616581622363398142,18446744073709551617,0.1,null]}
1798230204669004	1	1
1798230204669003	5	{"z":"a\\\\u0000b \\351\\233\\252","a":[616581622363398142,18446744073709551617,0.1,null]}
1798230204669003	6	{"wrapped":{"z":"a\\\\u0000b \\351\\233\\252","a":[616581622363398142,18446744073709551617,0.1,null]}}
1798230204669005	1	"unwanted"
1798230204669004	5	1
1798230204669003	8	{"wrapped":{"z":"a\\\\u0000b \\351\\233\\252","a":[616581622363398142,18446744073709551617,0.1,null]}}
1798230204669005	6	"unwanted"
1798230204669006	1	{"z":"a\\\\u0000b \\351\\233\\252","a":[616581622363398142,18446744073709551617,0.1,null]}
1798230204669007	1	{"z":"a\\\\u0000b \\351\\233\\252","a":[616581622363398142,18446744073709551617,0.1,null]}
1798230204669007	6	{"z":"a\\\\u0000b \\351\\233\\252","a":[616581622363398142,18446744073709551617,0.1,null]}
1798230204669008	1	2
1798230204669009	1	{"z":"a\\\\u0000b \\351\\233\\252","a":[616581622363398142,18446744073709551617,0.1,null]}
1798230204669010	1	{"z":"a\\\\u0000b \\351\\233\\252","a":[616581622363398142,18446744073709551617,0.1,null]}
1798230204669010	7	1
1798230204669009	5	1
1798230204669011	1	1
1798230204669012	1	null
1798230204669013	1	[1,2,3]
1798230204669013	3	[1,2,3]
1798230204669013	4	1
1798230204669013	5	2
1798230204669014	1	{"z":"a\\\\u0000b \\351\\233\\252","a":[616581622363398142,18446744073709551617,0.1,null]}
1798230204669015	1	{"z":"a\\\\u0000b \\351\\233\\252","a":[616581622363398142,18446744073709551617,0.1,null]}
1798230204669016	1	"backlog"
\.
COPY frozen.recall_migrations (number, applied_at) FROM stdin;
1	2026-12-25 20:23:25.564311+00
\.
COPY frozen.recollections_3 (space, created_at, id, tags, embedding, text, metadata) FROM stdin;
1	1798230205847	569e23f3bccf3b56e423e31432768a7b	{"\\\\245\\\\360\\\\276R\\\\266\\\\377\\\\\\\\Iw\\\\262\\\\277\\\\2006\\\\302\\\\326t","\\\\033\\\\225u\\\\345=\\\\006O\\\\332hm\\\\275-\\\\321\\\\370\\\\231\\\\251"}	[0.26733398,0.53466797,0.8017578]	a\\000b \\351\\233\\252	{"z":"a\\\\u0000b \\351\\233\\252","a":[616581622363398142,18446744073709551617,0.1,null]}
\.
COPY frozen.retired_flows (version, record) FROM stdin;
\.
COPY frozen.runs (number, id, flow, status, created_at, idempotency_key, record, session, root, finished_at) FROM stdin;
1798230204669004	e5c5cdve2oov4icq	doomed	failed	1798230205019	18f498d8126c8baa1a6ab5fb52c3b9a055f5	{"number":1798230204669004,"id":"e5c5cdve2oov4icq","partition":13,"flow":"doomed","flow_version":"4f7a8554225e31dd","status":"failed","created_at":1798230205019,"finished_at":1798230205118,"error":{"code":"agent_error","message":"step \\\\"second\\\\" failed: ValueError: a\\\\u0000b \\351\\224\\231\\\\n  at agents.py:12 in broken"},"idempotency_key":"18f498d8126c8baa1a6ab5fb52c3b9a055f5","logs":2}	\N	\N	1798230205118
1798230204669003	pimfub0q0rf7p9ft	pair	completed	1798230205001	ended 键	{"number":1798230204669003,"id":"pimfub0q0rf7p9ft","partition":5,"flow":"pair","flow_version":"fbb928ceb62d6789","status":"completed","created_at":1798230205001,"finished_at":1798230205062,"output":8,"idempotency_key":"ended \\351\\224\\256"}	\N	\N	1798230205062
1798230204669009	548a764q6nbf69ur	asking	waiting	1798230205287	18f498d8227f707f0c4239e0858bf7812831	{"number":1798230204669009,"id":"548a764q6nbf69ur","partition":4,"flow":"asking","flow_version":"f2481cbff99bf69e","status":"waiting","created_at":1798230205287,"idempotency_key":"18f498d8227f707f0c4239e0858bf7812831","session":"open","tokens":10,"cost":0.0,"band":-2,"budget":{"tokens":100,"cost":null},"charged_tokens":10,"charged_cost":0.0,"payers":[1798230204669009]}	open	\N	\N
1798230204669005	ei5jkmaij9r2pn3q	join	cancelled	1798230205029	18f498d8131a81dc96c406ec50449526687a	{"number":1798230204669005,"id":"ei5jkmaij9r2pn3q","partition":15,"flow":"join","flow_version":"fa978ccb08125cad","status":"cancelled","created_at":1798230205029,"finished_at":1798230205134,"idempotency_key":"18f498d8131a81dc96c406ec50449526687a"}	\N	\N	1798230205134
1798230204669006	ov0qlvahpsbf327s	resumable	running	1798230205159	18f498d81ae17156a6e43a73b266eff852db	{"number":1798230204669006,"id":"ov0qlvahpsbf327s","partition":9,"flow":"resumable","flow_version":"64e3c09efcbad1b3","status":"running","created_at":1798230205159,"idempotency_key":"18f498d81ae17156a6e43a73b266eff852db"}	\N	\N	\N
1798230204669007	r9rq5raf8fuans42	join	running	1798230205211	open	{"number":1798230204669007,"id":"r9rq5raf8fuans42","partition":3,"flow":"join","flow_version":"fa978ccb08125cad","status":"running","created_at":1798230205211,"idempotency_key":"open"}	\N	\N	\N
1798230204669008	h5sjegaaq4h335sm	flaky	running	1798230205250	18f498d820513522bc43300a04bbfed498bc	{"number":1798230204669008,"id":"h5sjegaaq4h335sm","partition":7,"flow":"flaky","flow_version":"f1361d3f50bbf12d","status":"running","created_at":1798230205250,"idempotency_key":"18f498d820513522bc43300a04bbfed498bc","logs":1}	\N	\N	\N
1798230204669012	mp5koq8qsdlj1q01	counter	pending	1798230205465	18f498d82d1d734265bde9d48090e56be864	{"number":1798230204669012,"id":"mp5koq8qsdlj1q01","partition":4,"flow":"counter","flow_version":"5f8881b65665e74e","status":"pending","created_at":1798230205465,"idempotency_key":"18f498d82d1d734265bde9d48090e56be864","session":"open","held":true}	open	\N	\N
1798230204669010	33m9ilb6spcrrmeu	counter	completed	1798230205301	\N	{"number":1798230204669010,"id":"33m9ilb6spcrrmeu","partition":4,"flow":"counter","flow_version":"5f8881b65665e74e","status":"completed","created_at":1798230205301,"finished_at":1798230205393,"output":7,"session":"open","parent":{"id":"548a764q6nbf69ur","task":0,"tokens":10,"cost":0.0},"ancestors":[1798230204669009],"tokens":10,"cost":0.0,"logs":1,"band":-2,"payers":[1798230204669009],"trace":"00-98539446cdd723b1c075d8146d68fa83-b6f5ed1a53c58058-80"}	open	1798230204669009	1798230205393
1798230204669011	3gpbdfapdb1t3l1n	approval	waiting	1798230205407	\N	{"number":1798230204669011,"id":"3gpbdfapdb1t3l1n","partition":4,"flow":"approval","flow_version":"cf824da07eda0eba","status":"waiting","created_at":1798230205407,"session":"open","parent":{"id":"548a764q6nbf69ur","task":1},"ancestors":[1798230204669009],"band":-2,"payers":[1798230204669009],"trace":"00-98539446cdd723b1c075d8146d68fa83-39cf730d2fc33841-80"}	open	1798230204669009	\N
1798230204669013	92v013nh1babqeg9	items	running	1798230205478	18f498d82dc0a1ac5803270c8ff6292195ff	{"number":1798230204669013,"id":"92v013nh1babqeg9","partition":8,"flow":"items","flow_version":"f2f4484401eac890","status":"running","created_at":1798230205478,"idempotency_key":"18f498d82dc0a1ac5803270c8ff6292195ff","items":2}	\N	\N	\N
1798230204669014	3sv2hhlt1p6ua0na	caller	running	1798230205503	18f498d82f4340675cfc8126a8327ab644d9	{"number":1798230204669014,"id":"3sv2hhlt1p6ua0na","partition":3,"flow":"caller","flow_version":"1b411a2179741ab2","status":"running","created_at":1798230205503,"idempotency_key":"18f498d82f4340675cfc8126a8327ab644d9"}	\N	\N	\N
1798230204669015	tk938m8gelb3chlm	unserved	pending	1798230205514	\N	{"number":1798230204669015,"id":"tk938m8gelb3chlm","partition":3,"flow":"unserved","flow_version":"b1ddcaf1d60771dd","status":"pending","created_at":1798230205514,"parent":{"id":"3sv2hhlt1p6ua0na","task":0,"key":"call:ae4b4e81538376f8e0102606e6683e6c/1"},"ancestors":[1798230204669014],"trace":"00-be62551827b4fe6659ea0882331a72ca-c152acfec0c82da6-80"}	\N	1798230204669014	\N
1798230204669016	84m1iu01udt66oad	pair	pending	1798230206051	18f498d84ff121880103037e0f7cf1f973df	{"number":1798230204669016,"id":"84m1iu01udt66oad","partition":2,"flow":"pair","flow_version":"fbb928ceb62d6789","status":"pending","created_at":1798230206051,"idempotency_key":"18f498d84ff121880103037e0f7cf1f973df"}	\N	\N	\N
\.
COPY frozen.schedules (name, version, settled_until, claimed_at, claimed_flow, claimed_input, last_at, last_run) FROM stdin;
\.
COPY frozen.session_agents (session, agent) FROM stdin;
packed 会话	counter
open	counter
\.
COPY frozen.sessions (name, "user", created_at, updated_at) FROM stdin;
packed 会话	用户	1798230204671	1798230204900
open	\N	1798230205291	1798230205466
\.
COPY frozen.signals (id, root, run, name, value) FROM stdin;
1	1798230204669009	1798230204669009	early	"sent before"
\.
COPY frozen.spaces (number, name, model, dimensions) FROM stdin;
1	default	mock	3
\.
COPY frozen.tallies (partition, agent, name, count) FROM stdin;
\.
COPY frozen.tasks (run, number, partition, agent, status, fence, rank, due_at, record) FROM stdin;
1798230204669004	1	13	broken	failed	\N	\N	\N	{"number":1,"step":"second","agent":"broken","status":"failed","attempt":{"number":2,"queued_at":1798230205097,"worker":"host-4840-918243","started_at":1798230205116,"finished_at":1798230205118,"error":{"code":"agent_error","message":"ValueError: a\\\\u0000b \\351\\224\\231\\\\n  at agents.py:12 in broken"},"reserved_cost":0.0},"input":5,"input_bytes":1,"error":{"code":"agent_error","message":"ValueError: a\\\\u0000b \\351\\224\\231\\\\n  at agents.py:12 in broken"},"fence":2,"failures":2,"origin":3,"first_queued_at":1798230205046}
1798230204669005	1	15	unserved	cancelled	\N	\N	\N	{"number":1,"step":"right","agent":"unserved","status":"cancelled","attempt":{"number":1,"queued_at":1798230205035},"input":1,"input_bytes":10,"fence":1,"ended_at":1798230205134}
1798230204669003	0	5	echo	completed	\N	\N	\N	{"number":0,"step":"first","agent":"echo","status":"completed","attempt":{"number":1,"queued_at":1798230205003,"worker":"host-4840-918243","started_at":1798230205032,"finished_at":1798230205035},"input":1,"input_bytes":75,"output":5,"fence":1}
1798230204669004	0	13	echo	completed	\N	\N	\N	{"number":0,"step":"first","agent":"echo","status":"completed","attempt":{"number":1,"queued_at":1798230205023,"worker":"host-4840-918243","started_at":1798230205039,"finished_at":1798230205046},"input":1,"input_bytes":1,"output":5,"fence":1}
1798230204669003	1	5	echo	completed	\N	\N	\N	{"number":1,"step":"second","agent":"echo","status":"completed","attempt":{"number":1,"queued_at":1798230205035,"worker":"host-4840-918243","started_at":1798230205054,"finished_at":1798230205062},"input":6,"input_bytes":87,"output":8,"fence":1}
1798230204669005	0	15	echo	completed	\N	\N	\N	{"number":0,"step":"left","agent":"echo","status":"completed","attempt":{"number":1,"queued_at":1798230205035,"worker":"host-4840-918243","started_at":1798230205054,"finished_at":1798230205062},"input":1,"input_bytes":10,"output":6,"fence":1}
1798230204669006	0	9	resumable	running	1	\N	\N	{"number":0,"step":"main","agent":"resumable","status":"running","attempt":{"number":1,"queued_at":1798230205160,"worker":"host-4840-918243","started_at":1798230205171,"last_seq":2},"input":1,"input_bytes":75,"fence":1,"sent":true,"has_notes":true}
1798230204669007	1	3	unserved	pending	1	\N	\N	{"number":1,"step":"right","agent":"unserved","status":"pending","attempt":{"number":1,"queued_at":1798230205212},"input":1,"input_bytes":75,"fence":1,"sent":true}
1798230204669007	0	3	echo	completed	\N	\N	\N	{"number":0,"step":"left","agent":"echo","status":"completed","attempt":{"number":1,"queued_at":1798230205212,"worker":"host-4840-918243","started_at":1798230205224,"finished_at":1798230205226},"input":1,"input_bytes":75,"output":6,"fence":1}
1798230204669008	0	7	flaky	retry_wait	\N	\N	1798230226599	{"number":0,"step":"main","agent":"flaky","status":"retry_wait","attempt":{"number":1,"queued_at":1798230205251,"worker":"host-4840-918243","started_at":1798230205257,"finished_at":1798230205263,"error":{"code":"agent_error","message":"ConnectionError: not yet\\\\n  at agents.py:18 in flaky"},"reserved_cost":0.0},"input":1,"input_bytes":1,"error":{"code":"agent_error","message":"ConnectionError: not yet\\\\n  at agents.py:18 in flaky"},"fence":1,"due_at":1798230226599,"failures":1,"origin":2}
1798230204669016	0	2	echo	pending	\N	1798230206051	\N	{"number":0,"step":"first","agent":"echo","status":"pending","attempt":{"number":1,"queued_at":1798230206055},"input":1,"input_bytes":9}
1798230204669010	0	4	counter	completed	\N	\N	\N	{"number":0,"step":"main","agent":"counter","status":"completed","attempt":{"number":1,"queued_at":1798230205301,"worker":"host-4840-918243","started_at":1798230205317,"finished_at":1798230205393,"last_seq":5,"last_version":1,"tokens":10,"cost":0.0,"reserved_cost":0.0},"input":1,"input_bytes":75,"output":7,"fence":1,"band":-2}
1798230204669009	0	4		completed	\N	\N	\N	{"number":0,"step":"count","agent":"","status":"completed","attempt":{"number":1,"queued_at":1798230205301},"input":1,"input_bytes":75,"output":5,"band":-2,"children":{"":{"number":1798230204669010,"id":"33m9ilb6spcrrmeu","ended":true}},"ended_at":1798230205407}
1798230204669011	0	4		waiting	\N	\N	\N	{"number":0,"step":"answer","agent":"","status":"waiting","attempt":{"number":1,"queued_at":1798230205407},"input":1,"input_bytes":1,"band":-2,"wait":{"signal":"approval"}}
1798230204669009	1	4		waiting	\N	\N	\N	{"number":1,"step":"answer","agent":"","status":"waiting","attempt":{"number":1,"queued_at":1798230205407},"input":5,"input_bytes":1,"band":-2,"children":{"":{"number":1798230204669011,"id":"3gpbdfapdb1t3l1n"}}}
1798230204669013	0	8		running	\N	\N	\N	{"number":0,"step":"all","agent":"unserved","status":"running","attempt":{"number":1,"queued_at":1798230205478},"input":3,"group":{"total":3,"cursor":2,"open":2,"queued":2}}
1798230204669013	100000000	8	unserved	pending	1	\N	\N	{"number":100000000,"step":"all","agent":"unserved","status":"pending","attempt":{"number":1,"queued_at":1798230205478},"input":4,"input_bytes":1,"fence":1,"sent":true,"head":0,"index":0}
1798230204669013	100000001	8	unserved	pending	1	\N	\N	{"number":100000001,"step":"all","agent":"unserved","status":"pending","attempt":{"number":1,"queued_at":1798230205478},"input":5,"input_bytes":1,"fence":1,"sent":true,"head":0,"index":1}
1798230204669014	0	3	caller	running	1	\N	\N	{"number":0,"step":"main","agent":"caller","status":"running","attempt":{"number":1,"queued_at":1798230205504,"worker":"host-4840-918243","started_at":1798230205512},"input":1,"input_bytes":75,"fence":1,"sent":true,"children":{"call:ae4b4e81538376f8e0102606e6683e6c/1":{"number":1798230204669015,"id":"tk938m8gelb3chlm"}}}
1798230204669015	0	3	unserved	pending	1	\N	\N	{"number":0,"step":"main","agent":"unserved","status":"pending","attempt":{"number":1,"queued_at":1798230205514},"input":1,"input_bytes":75,"fence":1,"sent":true}
\.
COPY frozen.turns (run, id, session, active) FROM stdin;
1798230204669009	4	open	t
1798230204669012	9	open	f
\.
COPY frozen.waits (id, run, task, root, name, lineage) FROM stdin;
1	1798230204669011	0	1798230204669009	approval	{1798230204669009,1798230204669011}
\.
COPY frozen.workers (id, agents, record) FROM stdin;
host-4840-918243	{echo,broken,resumable,flaky,counter,caller}	{"agents":[{"name":"echo","kind":"python","description":"","input_schema":null,"output_schema":null},{"name":"broken","kind":"python","description":"","input_schema":null,"output_schema":null},{"name":"resumable","kind":"python","description":"","input_schema":null,"output_schema":null},{"name":"flaky","kind":"python","description":"","input_schema":null,"output_schema":null},{"name":"counter","kind":"python","description":"","input_schema":null,"output_schema":null},{"name":"caller","kind":"python","description":"","input_schema":null,"output_schema":null}],"flows":[{"name":"echo","steps":{"main":{"agent":"echo","flow":null,"wait":null,"plan":null,"remote":null,"unpriced":false,"needs":[],"after":[],"planned":false,"max_parallel":null,"repeat":null,"continues":false,"retry":{"attempts":6,"delay_ms":5000,"factor":2.0,"max_delay_ms":600000,"at_most_once":false},"timeout_ms":3600000,"patience_ms":null}},"description":"","input_schema":null,"timeout_ms":null,"finally_":null,"budget":null,"library":{}},{"name":"broken","steps":{"main":{"agent":"broken","flow":null,"wait":null,"plan":null,"remote":null,"unpriced":false,"needs":[],"after":[],"planned":false,"max_parallel":null,"repeat":null,"continues":false,"retry":{"attempts":2,"delay_ms":10,"factor":2.0,"max_delay_ms":600000,"at_most_once":false},"timeout_ms":3600000,"patience_ms":null}},"description":"","input_schema":null,"timeout_ms":null,"finally_":null,"budget":null,"library":{}},{"name":"resumable","steps":{"main":{"agent":"resumable","flow":null,"wait":null,"plan":null,"remote":null,"unpriced":false,"needs":[],"after":[],"planned":false,"max_parallel":null,"repeat":null,"continues":false,"retry":{"attempts":6,"delay_ms":5000,"factor":2.0,"max_delay_ms":600000,"at_most_once":false},"timeout_ms":3600000,"patience_ms":null}},"description":"","input_schema":null,"timeout_ms":null,"finally_":null,"budget":null,"library":{}},{"name":"flaky","steps":{"main":{"agent":"flaky","flow":null,"wait":null,"plan":null,"remote":null,"unpriced":false,"needs":[],"after":[],"planned":false,"max_parallel":null,"repeat":null,"continues":false,"retry":{"attempts":6,"delay_ms":20000,"factor":2.0,"max_delay_ms":600000,"at_most_once":false},"timeout_ms":3600000,"patience_ms":null}},"description":"","input_schema":null,"timeout_ms":null,"finally_":null,"budget":null,"library":{}},{"name":"counter","steps":{"main":{"agent":"counter","flow":null,"wait":null,"plan":null,"remote":null,"unpriced":false,"needs":[],"after":[],"planned":false,"max_parallel":null,"repeat":null,"continues":false,"retry":{"attempts":6,"delay_ms":5000,"factor":2.0,"max_delay_ms":600000,"at_most_once":false},"timeout_ms":3600000,"patience_ms":null}},"description":"","input_schema":null,"timeout_ms":null,"finally_":null,"budget":null,"library":{}},{"name":"caller","steps":{"main":{"agent":"caller","flow":null,"wait":null,"plan":null,"remote":null,"unpriced":false,"needs":[],"after":[],"planned":false,"max_parallel":null,"repeat":null,"continues":false,"retry":{"attempts":6,"delay_ms":5000,"factor":2.0,"max_delay_ms":600000,"at_most_once":false},"timeout_ms":3600000,"patience_ms":null}},"description":"","input_schema":null,"timeout_ms":null,"finally_":null,"budget":null,"library":{}}],"slots":16,"lease_ms":2000}
\.
SELECT pg_catalog.setval('frozen.cleanups_id_seq', 1, true);
SELECT pg_catalog.setval('frozen.orders_id_seq', 12, true);
SELECT pg_catalog.setval('frozen.signals_id_seq', 1, true);
SELECT pg_catalog.setval('frozen.spaces_number_seq', 1, true);
SELECT pg_catalog.setval('frozen.turns_id_seq', 9, true);
SELECT pg_catalog.setval('frozen.waits_id_seq', 1, true);
ALTER TABLE ONLY frozen.answers
    ADD CONSTRAINT answers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY frozen.attempts
    ADD CONSTRAINT attempts_pkey PRIMARY KEY (run, task, number);
ALTER TABLE ONLY frozen.cleanups
    ADD CONSTRAINT cleanups_pkey PRIMARY KEY (id);
ALTER TABLE ONLY frozen.coordinators
    ADD CONSTRAINT coordinators_pkey PRIMARY KEY (id);
ALTER TABLE ONLY frozen.counters
    ADD CONSTRAINT counters_pkey PRIMARY KEY (name);
ALTER TABLE ONLY frozen.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (run, last_seq);
ALTER TABLE ONLY frozen.flows
    ADD CONSTRAINT flows_pkey PRIMARY KEY (version);
ALTER TABLE ONLY frozen.locks
    ADD CONSTRAINT locks_pkey PRIMARY KEY (name);
ALTER TABLE ONLY frozen.logs
    ADD CONSTRAINT logs_pkey PRIMARY KEY (run, number);
ALTER TABLE ONLY frozen.memory
    ADD CONSTRAINT memory_pkey PRIMARY KEY (owner, key);
ALTER TABLE ONLY frozen.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (number);
ALTER TABLE ONLY frozen.notes
    ADD CONSTRAINT notes_pkey PRIMARY KEY (run, task, name);
ALTER TABLE ONLY frozen.offers
    ADD CONSTRAINT offers_pkey PRIMARY KEY (run, task);
ALTER TABLE ONLY frozen.orders
    ADD CONSTRAINT orders_pkey PRIMARY KEY (id);
ALTER TABLE ONLY frozen.packed_runs
    ADD CONSTRAINT packed_runs_id_key UNIQUE (id);
ALTER TABLE ONLY frozen.packed_runs
    ADD CONSTRAINT packed_runs_pkey PRIMARY KEY (number);
ALTER TABLE ONLY frozen.packs
    ADD CONSTRAINT packs_pkey PRIMARY KEY (run, last_kind, last_number, part);
ALTER TABLE ONLY frozen.partitions
    ADD CONSTRAINT partitions_pkey PRIMARY KEY (id);
ALTER TABLE ONLY frozen.payloads
    ADD CONSTRAINT payloads_pkey PRIMARY KEY (run, number);
ALTER TABLE ONLY frozen.recall_migrations
    ADD CONSTRAINT recall_migrations_pkey PRIMARY KEY (number);
ALTER TABLE ONLY frozen.recollections_3
    ADD CONSTRAINT recollections_3_pkey PRIMARY KEY (space, id);
ALTER TABLE ONLY frozen.runs
    ADD CONSTRAINT runs_id_key UNIQUE (id);
ALTER TABLE ONLY frozen.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (number);
ALTER TABLE ONLY frozen.schedules
    ADD CONSTRAINT schedules_pkey PRIMARY KEY (name);
ALTER TABLE ONLY frozen.session_agents
    ADD CONSTRAINT session_agents_pkey PRIMARY KEY (session, agent);
ALTER TABLE ONLY frozen.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (name);
ALTER TABLE ONLY frozen.signals
    ADD CONSTRAINT signals_pkey PRIMARY KEY (id);
ALTER TABLE ONLY frozen.spaces
    ADD CONSTRAINT spaces_name_key UNIQUE (name);
ALTER TABLE ONLY frozen.spaces
    ADD CONSTRAINT spaces_pkey PRIMARY KEY (number);
ALTER TABLE ONLY frozen.tallies
    ADD CONSTRAINT tallies_pkey PRIMARY KEY (partition, agent, name);
ALTER TABLE ONLY frozen.tasks
    ADD CONSTRAINT tasks_pkey PRIMARY KEY (run, number);
ALTER TABLE ONLY frozen.turns
    ADD CONSTRAINT turns_pkey PRIMARY KEY (run);
ALTER TABLE ONLY frozen.waits
    ADD CONSTRAINT waits_pkey PRIMARY KEY (run, task);
ALTER TABLE ONLY frozen.workers
    ADD CONSTRAINT workers_pkey PRIMARY KEY (id);
CREATE INDEX answers_by_age ON frozen.answers USING btree ("time");
CREATE UNIQUE INDEX cleanups_one_at_a_time ON frozen.cleanups USING btree (status) WHERE (status = 'running'::text);
CREATE UNIQUE INDEX cleanups_one_for_a_tick ON frozen.cleanups USING btree (scheduled_at) WHERE (status <> 'interrupted'::text);
CREATE INDEX offers_by_agent ON frozen.offers USING btree (agent, rank, run, task);
CREATE INDEX packed_by_age ON frozen.packed_runs USING btree (created_at, number);
CREATE INDEX packed_by_flow ON frozen.packed_runs USING btree (flow, created_at, number);
CREATE UNIQUE INDEX packed_by_key ON frozen.packed_runs USING btree (flow, idempotency_key) WHERE (idempotency_key IS NOT NULL);
CREATE INDEX packed_by_root ON frozen.packed_runs USING btree (root) WHERE (root IS NOT NULL);
CREATE INDEX packed_by_session ON frozen.packed_runs USING btree (session, created_at, number) WHERE (session IS NOT NULL);
CREATE INDEX packed_by_version ON frozen.packed_runs USING btree (flow_version);
CREATE INDEX packed_not_completed ON frozen.packed_runs USING btree (status, created_at, number) WHERE (status <> 'completed'::text);
CREATE INDEX recollections_3_embedding_idx ON frozen.recollections_3 USING hnsw (embedding public.halfvec_ip_ops) WITH (m='16', ef_construction='64');
CREATE INDEX recollections_3_tags_idx ON frozen.recollections_3 USING gin (tags) WITH (fastupdate=off);
CREATE INDEX retired_by_version ON frozen.retired_flows USING btree (version);
CREATE INDEX runs_by_age ON frozen.runs USING btree (created_at, number);
CREATE UNIQUE INDEX runs_by_key ON frozen.runs USING btree (flow, idempotency_key) WHERE (idempotency_key IS NOT NULL);
CREATE INDEX runs_by_root ON frozen.runs USING btree (root) WHERE (root IS NOT NULL);
CREATE INDEX runs_by_session ON frozen.runs USING btree (session, created_at, number) WHERE (session IS NOT NULL);
CREATE INDEX runs_not_completed ON frozen.runs USING btree (status, created_at, number) WHERE (status <> 'completed'::text);
CREATE INDEX sessions_by_age ON frozen.sessions USING btree (updated_at, name);
CREATE INDEX sessions_by_user ON frozen.sessions USING btree ("user", updated_at, name) WHERE ("user" IS NOT NULL);
CREATE INDEX signals_by_name ON frozen.signals USING btree (root, name, id);
CREATE INDEX tasks_backlog ON frozen.tasks USING btree (agent, rank) WHERE (rank IS NOT NULL);
CREATE INDEX tasks_due ON frozen.tasks USING btree (due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX tasks_failed ON frozen.tasks USING btree (run, number) WHERE (status = 'failed'::text);
CREATE INDEX tasks_open_items ON frozen.tasks USING btree (run, number) WHERE ((number >= 100000000) AND (status = ANY (ARRAY['pending'::text, 'running'::text, 'waiting'::text, 'retry_wait'::text])));
CREATE INDEX tasks_sent ON frozen.tasks USING btree (partition) WHERE (fence IS NOT NULL);
CREATE INDEX turns_in_order ON frozen.turns USING btree (session, active DESC, id);
CREATE INDEX waits_by_name ON frozen.waits USING btree (root, name, id);
CREATE TRIGGER refuse_packed AFTER INSERT ON frozen.runs FOR EACH ROW WHEN (((new.idempotency_key IS NOT NULL) OR (new.finished_at IS NOT NULL))) EXECUTE FUNCTION frozen.refuse_packed();
ALTER TABLE ONLY frozen.recollections_3
    ADD CONSTRAINT recollections_3_space_fkey FOREIGN KEY (space) REFERENCES frozen.spaces(number) ON DELETE CASCADE;
