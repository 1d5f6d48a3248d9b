"""Turns texts into vectors, in another process or on another host, and so never on the coordinator's loop."""
