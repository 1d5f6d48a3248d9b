"""A supervisor that holds the lease, and child processes that run the agents."""
