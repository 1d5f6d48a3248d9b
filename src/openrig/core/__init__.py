"""States, commands, events and the state machine: no I/O, clock or randomness."""
