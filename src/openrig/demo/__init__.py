"""The starter rig, which turns a git repository into release notes."""
