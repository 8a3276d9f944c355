from contextlib import ExitStack

import pytest

from flare.models import connection
from flare.models.server import ServerModel
from flare.settings import Settings
from tests.models.servers import Script, serving


@pytest.fixture
def scripted(monkeypatch):
    """A model on a scripted server, and that server's script."""
    monkeypatch.setattr(connection, "FIRST_WAIT_SECONDS", 0.001)
    with ExitStack() as stack:

        def start(*answers, settings=None, address="{}", **options):
            script = Script(*answers, **options)
            host = stack.enter_context(serving(script)).removeprefix("http://")
            return ServerModel("http://" + address.format(host), Settings(**settings or {})), script

        yield start
