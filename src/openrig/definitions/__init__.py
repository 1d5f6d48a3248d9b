"""Agents, flows, the rig file's loader, and their checks."""
