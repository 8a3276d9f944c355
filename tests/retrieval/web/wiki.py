"""A real MediaWiki on loopback: SQLite, PHP's own server and a few pages."""

import os
import re
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import httpx

SAMPLE = Path(__file__).parents[3] / "corpora" / "sample" / "marrowby"
ARTICLES = {"Marrowby": "overview", "Heron Bridge": "bridge", "Lantern Tide": "festival"}
BOT = "Admin%40reader"
BOT_PASSWORD = "0123456789abcdefghijklmnopqrstuv"
# The same pages are served twice, the second time only to those who log in.
SETTINGS = """
wfLoadExtension('Cite');
if (getenv('WIKI_CLOSED')) { $wgGroupPermissions['*']['read'] = false; }
"""


def pages():
    for title, name in ARTICLES.items():
        body = (SAMPLE / f"{name}.md").read_text(encoding="utf-8").partition("\n\n")[2]
        body = re.sub(r"(?m)^## (.*)", r"== \1 ==", body).replace(".\n", ".<ref>Town records.</ref>\n", 1)
        yield title, f"{body}\n== See also ==\n* [[Corve]]\n== References ==\n<references/>"
    yield "The swing bridge", "#REDIRECT [[Heron Bridge]]"
    yield "Große Straße & Co", "Die Große Straße ist die älteste Straße der Stadt."
    for number in range(12):
        yield f"Buoy {number}", f"This buoy marks the channel and is painted in pattern {number}."


def install(source, folder):
    def script(name, *arguments):
        command = ["php", source / "maintenance" / f"{name}.php", *arguments]
        done = subprocess.run(command, capture_output=True, text=True, env=_environment(folder))
        assert done.returncode == 0, done.stdout + done.stderr

    script(
        "install",
        *("--dbtype=sqlite", f"--dbpath={folder}", f"--confpath={folder}", "--scriptpath=", "--skins=Vector"),
        *("--pass=a-long-test-password", "Test wiki", "Admin"),
    )
    with (folder / "LocalSettings.php").open("a") as settings:
        settings.write(f"{SETTINGS}$wgServer = '//' . ($_SERVER['HTTP_HOST'] ?? '127.0.0.1');\n")
        settings.write(f"$wgCacheDirectory = '{folder}/cache';\n")
    files = []
    for title, text in pages():
        files.append(folder / f"{title}.txt")
        files[-1].write_text(text, encoding="utf-8")
    script("importTextFiles", *files)
    script("rebuildtextindex")
    script("createBotPassword", "--appid=reader", "--grants=basic", "Admin", BOT_PASSWORD)


@contextmanager
def serving(source, folder, **variables):
    """Gives the server's host and port."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        host = f"127.0.0.1:{probe.getsockname()[1]}"
    command = ["php", "-d", "opcache.enable_cli=1", "-S", host, "-t", source]
    with subprocess.Popen(command, env=_environment(folder) | variables, stderr=subprocess.DEVNULL) as php:
        try:
            for _ in range(300):
                try:
                    httpx.get(f"http://{host}/api.php?action=query&format=json", timeout=120, trust_env=False)
                    break
                except httpx.ConnectError:
                    time.sleep(0.1)
            yield host
        finally:
            php.terminate()


def _environment(folder):
    return os.environ | {"MW_CONFIG_FILE": str(folder / "LocalSettings.php")}
