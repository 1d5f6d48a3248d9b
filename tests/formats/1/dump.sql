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
CREATE FUNCTION frozen.now_ms() RETURNS bigint
    LANGUAGE sql
    RETURN ((EXTRACT(epoch FROM clock_timestamp()) * (1000)::numeric))::bigint;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE frozen.attempts (
    run bigint NOT NULL,
    task integer NOT NULL,
    number integer NOT NULL,
    record bytea NOT NULL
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
CREATE TABLE frozen.orders (
    id bigint NOT NULL,
    partition smallint NOT NULL,
    run bigint NOT NULL,
    record bytea NOT NULL
);
ALTER TABLE frozen.orders ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME frozen.orders_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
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
CREATE TABLE frozen.runs (
    number bigint NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    flow text NOT NULL COLLATE pg_catalog."C",
    status text NOT NULL COLLATE pg_catalog."C",
    created_at bigint NOT NULL,
    idempotency_key text COLLATE pg_catalog."C",
    record bytea NOT NULL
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
CREATE TABLE frozen.workers (
    id text NOT NULL,
    agents text[] NOT NULL,
    record bytea NOT NULL
);
COPY frozen.attempts (run, task, number, record) FROM stdin;
1798225565057001	1	1	{"number":1,"queued_at":1798225565227,"worker":"host-12693-cd9ea9","started_at":1798225565262,"finished_at":1798225565267,"error":{"code":"agent_error","message":"ValueError: a\\\\u0000b \\351\\224\\231\\\\n  at agents.py:12 in broken"}}
\.
COPY frozen.coordinators (id, reaches_redis, expires_at) FROM stdin;
892eb72b6530c944	f	1798225568262
\.
COPY frozen.counters (name, value) FROM stdin;
epoch	1798225557393
run	1798225565061096
\.
COPY frozen.events (run, last_seq, "time", record) FROM stdin;
1798225565057000	2	1798225565057	[{"seq":1,"time":1798225565039,"type":"run_accepted","flow":"pair","flow_version":"a3b2806914339863"},{"seq":2,"time":1798225565057,"type":"task_queued","step":"first","attempt":1}]
1798225565057001	2	1798225565153	[{"seq":1,"time":1798225565152,"type":"run_accepted","flow":"doomed","flow_version":"a6214ed317371f8c"},{"seq":2,"time":1798225565153,"type":"task_queued","step":"first","attempt":1}]
1798225565057002	3	1798225565172	[{"seq":1,"time":1798225565171,"type":"run_accepted","flow":"join","flow_version":"0e693b5d1bca1526"},{"seq":2,"time":1798225565172,"type":"task_queued","step":"left","attempt":1},{"seq":3,"time":1798225565172,"type":"task_queued","step":"right","attempt":1}]
1798225565057000	6	1798225565213	[{"seq":3,"time":1798225565213,"type":"run_started"},{"seq":4,"time":1798225565213,"type":"task_started","step":"first","attempt":1,"worker":"host-12693-cd9ea9"},{"seq":5,"time":1798225565213,"type":"task_completed","step":"first","attempt":1},{"seq":6,"time":1798225565213,"type":"task_queued","step":"second","attempt":1}]
1798225565057002	6	1798225565227	[{"seq":4,"time":1798225565227,"type":"run_started"},{"seq":5,"time":1798225565227,"type":"task_started","step":"left","attempt":1,"worker":"host-12693-cd9ea9"},{"seq":6,"time":1798225565227,"type":"task_completed","step":"left","attempt":1}]
1798225565057001	6	1798225565227	[{"seq":3,"time":1798225565227,"type":"run_started"},{"seq":4,"time":1798225565227,"type":"task_started","step":"first","attempt":1,"worker":"host-12693-cd9ea9"},{"seq":5,"time":1798225565227,"type":"task_completed","step":"first","attempt":1},{"seq":6,"time":1798225565227,"type":"task_queued","step":"second","attempt":1}]
1798225565057000	9	1798225565256	[{"seq":7,"time":1798225565256,"type":"task_started","step":"second","attempt":1,"worker":"host-12693-cd9ea9"},{"seq":8,"time":1798225565256,"type":"task_completed","step":"second","attempt":1},{"seq":9,"time":1798225565256,"type":"run_completed"}]
1798225565057001	8	1798225565267	[{"seq":7,"time":1798225565267,"type":"task_started","step":"second","attempt":1,"worker":"host-12693-cd9ea9"},{"seq":8,"time":1798225565267,"type":"attempt_failed","step":"second","attempt":1,"error":{"code":"agent_error","message":"ValueError: a\\\\u0000b \\351\\224\\231\\\\n  at agents.py:12 in broken"},"retry_in_ms":12}]
1798225565057001	9	1798225565291	[{"seq":9,"time":1798225565291,"type":"task_queued","step":"second","attempt":2}]
1798225565057001	13	1798225565310	[{"seq":10,"time":1798225565310,"type":"task_started","step":"second","attempt":2,"worker":"host-12693-cd9ea9"},{"seq":11,"time":1798225565310,"type":"attempt_failed","step":"second","attempt":2,"error":{"code":"agent_error","message":"ValueError: a\\\\u0000b \\351\\224\\231\\\\n  at agents.py:12 in broken"},"retry_in_ms":null},{"seq":12,"time":1798225565310,"type":"task_failed","step":"second","error":{"code":"agent_error","message":"ValueError: a\\\\u0000b \\351\\224\\231\\\\n  at agents.py:12 in broken"}},{"seq":13,"time":1798225565310,"type":"run_failed","error":{"code":"agent_error","message":"step \\\\"second\\\\" failed: ValueError: a\\\\u0000b \\351\\224\\231\\\\n  at agents.py:12 in broken"}}]
1798225565057002	8	1798225565394	[{"seq":7,"time":1798225565394,"type":"task_cancelled","step":"right"},{"seq":8,"time":1798225565394,"type":"run_cancelled"}]
1798225565057003	2	1798225565447	[{"seq":1,"time":1798225565443,"type":"run_accepted","flow":"resumable","flow_version":"9253c113c45f25f1"},{"seq":2,"time":1798225565447,"type":"task_queued","step":"main","attempt":1}]
1798225565057003	5	1798225565474	[{"seq":3,"time":1798225565474,"type":"run_started"},{"seq":4,"time":1798225565474,"type":"task_started","step":"main","attempt":1,"worker":"host-12693-cd9ea9"},{"seq":5,"time":1798225565474,"type":"checkpoint_saved","step":"main","attempt":1,"name":"once:ticket"}]
1798225565057003	6	1798225565486	[{"seq":6,"time":1798225565486,"type":"checkpoint_saved","step":"main","attempt":1,"name":"checkpoint"}]
1798225565057004	3	1798225565517	[{"seq":1,"time":1798225565511,"type":"run_accepted","flow":"join","flow_version":"0e693b5d1bca1526"},{"seq":2,"time":1798225565517,"type":"task_queued","step":"left","attempt":1},{"seq":3,"time":1798225565517,"type":"task_queued","step":"right","attempt":1}]
1798225565057004	6	1798225565548	[{"seq":4,"time":1798225565548,"type":"run_started"},{"seq":5,"time":1798225565548,"type":"task_started","step":"left","attempt":1,"worker":"host-12693-cd9ea9"},{"seq":6,"time":1798225565548,"type":"task_completed","step":"left","attempt":1}]
1798225565057005	2	1798225565605	[{"seq":1,"time":1798225565604,"type":"run_accepted","flow":"flaky","flow_version":"7207df7d2b12e1fb"},{"seq":2,"time":1798225565605,"type":"task_queued","step":"main","attempt":1}]
1798225565057005	5	1798225565623	[{"seq":3,"time":1798225565623,"type":"run_started"},{"seq":4,"time":1798225565623,"type":"task_started","step":"main","attempt":1,"worker":"host-12693-cd9ea9"},{"seq":5,"time":1798225565623,"type":"attempt_failed","step":"main","attempt":1,"error":{"code":"agent_error","message":"ConnectionError: not yet\\\\n  at agents.py:18 in flaky"},"retry_in_ms":22574}]
1798225565057006	2	1798225565943	[{"seq":1,"time":1798225565939,"type":"run_accepted","flow":"pair","flow_version":"a3b2806914339863"},{"seq":2,"time":1798225565943,"type":"task_queued","step":"first","attempt":1}]
\.
COPY frozen.flows (version, name, record) FROM stdin;
a3b2806914339863	pair	{"name":"pair","steps":{"first":{"agent":"echo","needs":[],"after":[],"retry":{"attempts":6,"delay_ms":5000,"factor":2.0,"max_delay_ms":600000,"at_most_once":false},"timeout_ms":3600000},"second":{"agent":"echo","needs":["first"],"after":["first"],"input":{"wrapped":"${{ steps.first }}"},"retry":{"attempts":6,"delay_ms":5000,"factor":2.0,"max_delay_ms":600000,"at_most_once":false},"timeout_ms":3600000}},"description":"","input_schema":null}
a6214ed317371f8c	doomed	{"name":"doomed","steps":{"first":{"agent":"echo","needs":[],"after":[],"retry":{"attempts":6,"delay_ms":5000,"factor":2.0,"max_delay_ms":600000,"at_most_once":false},"timeout_ms":3600000},"second":{"agent":"broken","needs":["first"],"after":["first"],"retry":{"attempts":2,"delay_ms":10,"factor":2.0,"max_delay_ms":600000,"at_most_once":false},"timeout_ms":3600000},"third":{"agent":"echo","needs":["second"],"after":["second"],"retry":{"attempts":6,"delay_ms":5000,"factor":2.0,"max_delay_ms":600000,"at_most_once":false},"timeout_ms":3600000}},"description":"","input_schema":null}
0e693b5d1bca1526	join	{"name":"join","steps":{"left":{"agent":"echo","needs":[],"after":[],"retry":{"attempts":6,"delay_ms":5000,"factor":2.0,"max_delay_ms":600000,"at_most_once":false},"timeout_ms":3600000},"right":{"agent":"unserved","needs":[],"after":[],"retry":{"attempts":6,"delay_ms":5000,"factor":2.0,"max_delay_ms":600000,"at_most_once":false},"timeout_ms":3600000},"both":{"agent":"echo","needs":["left","right"],"after":["left","right"],"retry":{"attempts":6,"delay_ms":5000,"factor":2.0,"max_delay_ms":600000,"at_most_once":false},"timeout_ms":3600000}},"description":"","input_schema":null,"output":{"joined":"${{ steps.both }}"}}
9253c113c45f25f1	resumable	{"name":"resumable","steps":{"main":{"agent":"resumable","needs":[],"after":[],"retry":{"attempts":6,"delay_ms":5000,"factor":2.0,"max_delay_ms":600000,"at_most_once":false},"timeout_ms":3600000}},"description":"","input_schema":null}
7207df7d2b12e1fb	flaky	{"name":"flaky","steps":{"main":{"agent":"flaky","needs":[],"after":[],"retry":{"attempts":6,"delay_ms":20000,"factor":2.0,"max_delay_ms":600000,"at_most_once":false},"timeout_ms":3600000}},"description":"","input_schema":null}
\.
COPY frozen.migrations (number, applied_at) FROM stdin;
1	2026-12-25 19:05:56.843871+00
\.
COPY frozen.notes (run, task, name, value) FROM stdin;
1798225565057003	0	once:ticket	{"z":"a\\\\u0000b \\351\\233\\252","a":[616581622363398142,18446744073709551617,0.1,null]}
1798225565057003	0	checkpoint	{"reached":{"z":"a\\\\u0000b \\351\\233\\252","a":[616581622363398142,18446744073709551617,0.1,null]}}
\.
COPY frozen.orders (id, partition, run, record) FROM stdin;
\.
COPY frozen.partitions (id, owner, term) FROM stdin;
11	892eb72b6530c944	1798225557320
9	892eb72b6530c944	1798225557321
15	892eb72b6530c944	1798225557321
3	892eb72b6530c944	1798225557321
5	892eb72b6530c944	1798225557321
4	892eb72b6530c944	1798225557321
0	892eb72b6530c944	1798225557321
10	892eb72b6530c944	1798225557321
6	892eb72b6530c944	1798225557321
14	892eb72b6530c944	1798225557321
13	892eb72b6530c944	1798225557321
2	892eb72b6530c944	1798225557321
7	892eb72b6530c944	1798225557321
12	892eb72b6530c944	1798225557321
1	892eb72b6530c944	1798225557321
8	892eb72b6530c944	1798225557321
\.
COPY frozen.payloads (run, number, value) FROM stdin;
1798225565057000	1	{"z":"a\\\\u0000b \\351\\233\\252","a":[616581622363398142,18446744073709551617,0.1,null]}
1798225565057001	1	1
1798225565057002	1	"unwanted"
1798225565057000	5	{"z":"a\\\\u0000b \\351\\233\\252","a":[616581622363398142,18446744073709551617,0.1,null]}
1798225565057000	6	{"wrapped":{"z":"a\\\\u0000b \\351\\233\\252","a":[616581622363398142,18446744073709551617,0.1,null]}}
1798225565057002	6	"unwanted"
1798225565057001	5	1
1798225565057000	8	{"wrapped":{"z":"a\\\\u0000b \\351\\233\\252","a":[616581622363398142,18446744073709551617,0.1,null]}}
1798225565057003	1	{"z":"a\\\\u0000b \\351\\233\\252","a":[616581622363398142,18446744073709551617,0.1,null]}
1798225565057004	1	{"z":"a\\\\u0000b \\351\\233\\252","a":[616581622363398142,18446744073709551617,0.1,null]}
1798225565057004	6	{"z":"a\\\\u0000b \\351\\233\\252","a":[616581622363398142,18446744073709551617,0.1,null]}
1798225565057005	1	2
1798225565057006	1	"backlog"
\.
COPY frozen.runs (number, id, flow, status, created_at, idempotency_key, record) FROM stdin;
1798225565057000	bcn97rrvfmjl8n70	pair	completed	1798225565039	ended 键	{"number":1798225565057000,"id":"bcn97rrvfmjl8n70","partition":6,"flow":"pair","flow_version":"a3b2806914339863","status":"completed","created_at":1798225565039,"finished_at":1798225565256,"output":8,"idempotency_key":"ended \\351\\224\\256"}
1798225565057001	hpfd155crs9pouj4	doomed	failed	1798225565152	18f4949fc3e7fbbc779a7a06cee71726de29	{"number":1798225565057001,"id":"hpfd155crs9pouj4","partition":8,"flow":"doomed","flow_version":"a6214ed317371f8c","status":"failed","created_at":1798225565152,"finished_at":1798225565310,"error":{"code":"agent_error","message":"step \\\\"second\\\\" failed: ValueError: a\\\\u0000b \\351\\224\\231\\\\n  at agents.py:12 in broken"},"idempotency_key":"18f4949fc3e7fbbc779a7a06cee71726de29"}
1798225565057002	1e47j6ioc87t0iqs	join	cancelled	1798225565171	18f4949fc5bd7d5326f2227eccddad79d60f	{"number":1798225565057002,"id":"1e47j6ioc87t0iqs","partition":3,"flow":"join","flow_version":"0e693b5d1bca1526","status":"cancelled","created_at":1798225565171,"finished_at":1798225565394,"idempotency_key":"18f4949fc5bd7d5326f2227eccddad79d60f"}
1798225565057003	e2gav99em84n37li	resumable	running	1798225565443	18f4949fd5de25dd5dd1b0a298b61e53ab28	{"number":1798225565057003,"id":"e2gav99em84n37li","partition":9,"flow":"resumable","flow_version":"9253c113c45f25f1","status":"running","created_at":1798225565443,"idempotency_key":"18f4949fd5de25dd5dd1b0a298b61e53ab28"}
1798225565057004	2h93org1obmrel56	join	running	1798225565511	open	{"number":1798225565057004,"id":"2h93org1obmrel56","partition":14,"flow":"join","flow_version":"0e693b5d1bca1526","status":"running","created_at":1798225565511,"idempotency_key":"open"}
1798225565057005	3iuukjp9elt91pml	flaky	running	1798225565604	18f4949fdf0b1c1e9b2b0ec3a65fa626867f	{"number":1798225565057005,"id":"3iuukjp9elt91pml","partition":10,"flow":"flaky","flow_version":"7207df7d2b12e1fb","status":"running","created_at":1798225565604,"idempotency_key":"18f4949fdf0b1c1e9b2b0ec3a65fa626867f"}
1798225565057006	m8tapkpfheb7rkdg	pair	pending	1798225565939	18f4949ff3747321b13a145849a3d1aeae33	{"number":1798225565057006,"id":"m8tapkpfheb7rkdg","partition":0,"flow":"pair","flow_version":"a3b2806914339863","status":"pending","created_at":1798225565939,"idempotency_key":"18f4949ff3747321b13a145849a3d1aeae33"}
\.
COPY frozen.tallies (partition, agent, name, count) FROM stdin;
\.
COPY frozen.tasks (run, number, partition, agent, status, fence, rank, due_at, record) FROM stdin;
1798225565057000	0	6	echo	completed	\N	\N	\N	{"number":0,"step":"first","agent":"echo","status":"completed","attempt":{"number":1,"queued_at":1798225565057,"worker":"host-12693-cd9ea9","started_at":1798225565193,"finished_at":1798225565213},"input":1,"input_bytes":75,"output":5,"fence":1}
1798225565057002	0	3	echo	completed	\N	\N	\N	{"number":0,"step":"left","agent":"echo","status":"completed","attempt":{"number":1,"queued_at":1798225565172,"worker":"host-12693-cd9ea9","started_at":1798225565222,"finished_at":1798225565227},"input":1,"input_bytes":10,"output":6,"fence":1}
1798225565057001	0	8	echo	completed	\N	\N	\N	{"number":0,"step":"first","agent":"echo","status":"completed","attempt":{"number":1,"queued_at":1798225565153,"worker":"host-12693-cd9ea9","started_at":1798225565217,"finished_at":1798225565227},"input":1,"input_bytes":1,"output":5,"fence":1}
1798225565057000	1	6	echo	completed	\N	\N	\N	{"number":1,"step":"second","agent":"echo","status":"completed","attempt":{"number":1,"queued_at":1798225565213,"worker":"host-12693-cd9ea9","started_at":1798225565241,"finished_at":1798225565256},"input":6,"input_bytes":87,"output":8,"fence":1}
1798225565057001	1	8	broken	failed	\N	\N	\N	{"number":1,"step":"second","agent":"broken","status":"failed","attempt":{"number":2,"queued_at":1798225565291,"worker":"host-12693-cd9ea9","started_at":1798225565299,"finished_at":1798225565310,"error":{"code":"agent_error","message":"ValueError: a\\\\u0000b \\351\\224\\231\\\\n  at agents.py:12 in broken"}},"input":5,"input_bytes":1,"error":{"code":"agent_error","message":"ValueError: a\\\\u0000b \\351\\224\\231\\\\n  at agents.py:12 in broken"},"fence":2,"failures":2}
1798225565057002	1	3	unserved	cancelled	\N	\N	\N	{"number":1,"step":"right","agent":"unserved","status":"cancelled","attempt":{"number":1,"queued_at":1798225565172},"input":1,"input_bytes":10,"fence":1}
1798225565057003	0	9	resumable	running	1	\N	\N	{"number":0,"step":"main","agent":"resumable","status":"running","attempt":{"number":1,"queued_at":1798225565447,"worker":"host-12693-cd9ea9","started_at":1798225565470,"last_seq":2},"input":1,"input_bytes":75,"fence":1,"sent":true,"has_notes":true}
1798225565057004	1	14	unserved	pending	1	\N	\N	{"number":1,"step":"right","agent":"unserved","status":"pending","attempt":{"number":1,"queued_at":1798225565517},"input":1,"input_bytes":75,"fence":1,"sent":true}
1798225565057004	0	14	echo	completed	\N	\N	\N	{"number":0,"step":"left","agent":"echo","status":"completed","attempt":{"number":1,"queued_at":1798225565517,"worker":"host-12693-cd9ea9","started_at":1798225565539,"finished_at":1798225565548},"input":1,"input_bytes":75,"output":6,"fence":1}
1798225565057005	0	10	flaky	retry_wait	\N	\N	1798225588197	{"number":0,"step":"main","agent":"flaky","status":"retry_wait","attempt":{"number":1,"queued_at":1798225565605,"worker":"host-12693-cd9ea9","started_at":1798225565622,"finished_at":1798225565623,"error":{"code":"agent_error","message":"ConnectionError: not yet\\\\n  at agents.py:18 in flaky"}},"input":1,"input_bytes":1,"error":{"code":"agent_error","message":"ConnectionError: not yet\\\\n  at agents.py:18 in flaky"},"fence":1,"due_at":1798225588197,"failures":1}
1798225565057006	0	0	echo	pending	\N	1798225565939	\N	{"number":0,"step":"first","agent":"echo","status":"pending","attempt":{"number":1,"queued_at":1798225565943},"input":1,"input_bytes":9}
\.
COPY frozen.workers (id, agents, record) FROM stdin;
host-12693-cd9ea9	{echo,broken,resumable,flaky}	{"agents":[{"name":"echo","kind":"python","description":"","input_schema":null,"output_schema":null},{"name":"broken","kind":"python","description":"","input_schema":null,"output_schema":null},{"name":"resumable","kind":"python","description":"","input_schema":null,"output_schema":null},{"name":"flaky","kind":"python","description":"","input_schema":null,"output_schema":null}],"flows":[{"name":"echo","steps":{"main":{"agent":"echo","needs":[],"after":[],"retry":{"attempts":6,"delay_ms":5000,"factor":2.0,"max_delay_ms":600000,"at_most_once":false},"timeout_ms":3600000}},"description":"","input_schema":null},{"name":"broken","steps":{"main":{"agent":"broken","needs":[],"after":[],"retry":{"attempts":2,"delay_ms":10,"factor":2.0,"max_delay_ms":600000,"at_most_once":false},"timeout_ms":3600000}},"description":"","input_schema":null},{"name":"resumable","steps":{"main":{"agent":"resumable","needs":[],"after":[],"retry":{"attempts":6,"delay_ms":5000,"factor":2.0,"max_delay_ms":600000,"at_most_once":false},"timeout_ms":3600000}},"description":"","input_schema":null},{"name":"flaky","steps":{"main":{"agent":"flaky","needs":[],"after":[],"retry":{"attempts":6,"delay_ms":20000,"factor":2.0,"max_delay_ms":600000,"at_most_once":false},"timeout_ms":3600000}},"description":"","input_schema":null}],"slots":16,"lease_ms":2000}
\.
SELECT pg_catalog.setval('frozen.orders_id_seq', 1, true);
ALTER TABLE ONLY frozen.attempts
    ADD CONSTRAINT attempts_pkey PRIMARY KEY (run, task, number);
ALTER TABLE ONLY frozen.coordinators
    ADD CONSTRAINT coordinators_pkey PRIMARY KEY (id);
ALTER TABLE ONLY frozen.counters
    ADD CONSTRAINT counters_pkey PRIMARY KEY (name);
ALTER TABLE ONLY frozen.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (run, last_seq);
ALTER TABLE ONLY frozen.flows
    ADD CONSTRAINT flows_pkey PRIMARY KEY (version);
ALTER TABLE ONLY frozen.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (number);
ALTER TABLE ONLY frozen.notes
    ADD CONSTRAINT notes_pkey PRIMARY KEY (run, task, name);
ALTER TABLE ONLY frozen.orders
    ADD CONSTRAINT orders_pkey PRIMARY KEY (id);
ALTER TABLE ONLY frozen.partitions
    ADD CONSTRAINT partitions_pkey PRIMARY KEY (id);
ALTER TABLE ONLY frozen.payloads
    ADD CONSTRAINT payloads_pkey PRIMARY KEY (run, number);
ALTER TABLE ONLY frozen.runs
    ADD CONSTRAINT runs_id_key UNIQUE (id);
ALTER TABLE ONLY frozen.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (number);
ALTER TABLE ONLY frozen.tallies
    ADD CONSTRAINT tallies_pkey PRIMARY KEY (partition, agent, name);
ALTER TABLE ONLY frozen.tasks
    ADD CONSTRAINT tasks_pkey PRIMARY KEY (run, number);
ALTER TABLE ONLY frozen.workers
    ADD CONSTRAINT workers_pkey PRIMARY KEY (id);
CREATE INDEX runs_by_age ON frozen.runs USING btree (created_at, number);
CREATE UNIQUE INDEX runs_by_key ON frozen.runs USING btree (flow, idempotency_key) WHERE (idempotency_key IS NOT NULL);
CREATE INDEX runs_not_completed ON frozen.runs USING btree (status, created_at, number) WHERE (status <> 'completed'::text);
CREATE INDEX tasks_backlog ON frozen.tasks USING btree (agent, rank) WHERE (rank IS NOT NULL);
CREATE INDEX tasks_due ON frozen.tasks USING btree (due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX tasks_sent ON frozen.tasks USING btree (partition) WHERE (fence IS NOT NULL);
