"""Runs the state machine over batches of commands: commit first, then dispatch."""
