-- How far each schedule has come. When it ticks is in the rig.
CREATE TABLE schedules (
    name text COLLATE "C" PRIMARY KEY,
    -- Of its definition in the rig that started last. Null if that rig does not have it.
    version text,
    -- Every tick up to this time is claimed, skipped, or older than the definition.
    settled_until bigint NOT NULL,
    -- A tick whose run may not exist yet, and what to submit for it.
    claimed_at bigint,
    claimed_flow text,
    claimed_input bytea,
    last_at bigint,
    last_run text COLLATE "C"
);
