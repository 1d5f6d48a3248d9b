"""OpenRig weaves AI agents that were written apart into one durable system."""
