"""The fault drill: break a private stack on purpose, and audit it against what its agents recorded."""
