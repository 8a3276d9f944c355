import os

import pytest

from tests.retrieval.web.loopback import Loopback


@pytest.fixture(autouse=True)
def direct_and_quick(monkeypatch):
    for variable in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(variable)
    monkeypatch.setattr("flare.retrieval.web.api.FIRST_BACKOFF_SECONDS", 0.0)


@pytest.fixture
def server():
    server = Loopback()
    yield server
    server.stop()


@pytest.fixture
def other_server():
    server = Loopback()
    yield server
    server.stop()


@pytest.fixture
def waits(monkeypatch):
    """The pauses that were asked for, which are not taken."""
    asked = []
    monkeypatch.setattr("time.sleep", lambda seconds: seconds > 0 and asked.append(round(seconds)))
    return asked
