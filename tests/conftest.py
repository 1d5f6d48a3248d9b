import signal
from contextlib import contextmanager

import pytest

from openrig.stack.embedded import discard, embedded_servers

# A shell starts a background job with Ctrl-C ignored, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@contextmanager
def throwaway_servers(data_dir):
    try:
        with embedded_servers(data_dir) as started:
            yield started
    finally:
        discard(data_dir)


@pytest.fixture(scope="session")
def servers(tmp_path_factory):
    """One PostgreSQL and one Valkey for all tests of this process. Use a namespace of your own in them."""
    with throwaway_servers(tmp_path_factory.mktemp("servers")) as started:
        yield started


@pytest.fixture
def own_servers(tmp_path_factory):
    """A private pair, which the test may stop, kill or wipe."""
    with throwaway_servers(tmp_path_factory.mktemp("own-servers")) as started:
        yield started
