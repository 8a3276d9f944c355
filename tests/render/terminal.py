"""A real terminal, through tmux."""

import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest


class Terminal:
    def __init__(self, socket):
        self._command = ["tmux", "-u", "-f", "/dev/null", "-S", str(socket)]

    def tmux(self, *arguments):
        command = [*self._command, *map(str, arguments)]
        return subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def wait_for(self, words):
        deadline = time.monotonic() + 90
        while words not in (screen := self.tmux("capture-pane", "-p")):
            assert time.monotonic() < deadline, f"{words!r} never appeared:\n{screen}"
            time.sleep(0.1)
        return screen

    def with_colours(self):
        return self.tmux("capture-pane", "-p", "-e")


@contextmanager
def in_terminal(*command, rows=24):
    """Runs the command at 80 columns, then prints its exit code."""
    if not shutil.which("tmux"):
        pytest.skip("tmux is not installed")
    # Not under tmp_path: a socket's path must be short.
    with tempfile.TemporaryDirectory() as folder:
        terminal = Terminal(Path(folder) / "socket")
        script = '"$@"; echo "exit $?"; read _'
        terminal.tmux("new-session", "-d", "-x", 80, "-y", rows, "sh", "-c", script, "sh", *command)
        try:
            yield terminal
        finally:
            terminal.tmux("kill-session")
