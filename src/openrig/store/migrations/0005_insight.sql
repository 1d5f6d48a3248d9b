-- The dead letters. A task that does not fail never enters this index.
CREATE INDEX tasks_failed ON tasks (run, number) WHERE status = 'failed';
