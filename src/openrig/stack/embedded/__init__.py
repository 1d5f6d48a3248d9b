"""Embedded mode: real PostgreSQL and Valkey servers, installed on first use and kept in a data folder."""

from openrig.stack.embedded.programs import Programs, install
from openrig.stack.embedded.sharing import Servers, discard, embedded_servers

__all__ = ["Programs", "Servers", "discard", "embedded_servers", "install"]
