import logging

import pytest


@pytest.fixture(autouse=True)
def notices(monkeypatch, caplog):
    """The command line, if a test ran it in this process, keeps flare's log from pytest."""
    monkeypatch.setattr(logging.getLogger("flare"), "propagate", True)
    caplog.set_level(logging.INFO, "flare")
