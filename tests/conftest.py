import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def isolated_home(tmp_path, monkeypatch):
    """No test sees the user's settings, cache or runs."""
    for variable in list(os.environ):
        if variable.startswith("FLARE_") and not variable.startswith("FLARE_TEST_"):
            monkeypatch.delenv(variable)
    monkeypatch.setenv("FLARE_HOME", str(tmp_path / ".flare-home"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def data_folder():
    """Public evaluation sets and documents, which the repository does not hold."""
    if not (folder := os.environ.get("FLARE_TEST_DATA")):
        pytest.skip("FLARE_TEST_DATA is not set")
    return Path(folder)


@pytest.fixture
def run_flare():
    """Runs the command in a process of its own, as a user would."""

    def run(*arguments, input=None, timeout=600):
        command = [sys.executable, "-m", "flare", *map(str, arguments)]
        return subprocess.run(command, input=input, capture_output=True, encoding="utf-8", timeout=timeout)

    return run


@pytest.fixture
def shared_home(isolated_home, tmp_path_factory, monkeypatch):
    """One cache for many tests, so that a model is converted once."""
    monkeypatch.setenv("FLARE_HOME", str(tmp_path_factory.getbasetemp() / "shared-home"))
