import gzip
import shutil
import socket
import ssl
import subprocess
import threading

import pytest

from flare.retrieval.web import download
from flare.retrieval.web.addresses import is_listed, is_public, web_url
from flare.retrieval.web.download import Downloader, Limits, user_agent
from flare.retrieval.web.errors import RefusedError, WebError


def trusting(*servers, **limits):
    return Downloader(user_agent(), [server.host for server in servers], Limits(**limits))


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.0.7", "100.64.0.1", "0.0.0.0"),
        *("224.0.0.1", "::1", "::", "fe80::1", "fd00::1", "fec0::1", "ff02::1"),
        *("::ffff:10.0.0.1", "64:ff9b::10.0.0.1", "2002:0a00:0001::", "::10.0.0.1"),
    ],
)
def test_private_addresses_are_known(address):
    assert not is_public(address)


@pytest.mark.parametrize("address", ["93.184.216.34", "2a02:ec80:300::1", "64:ff9b::93.184.216.34"])
def test_public_addresses_are_known(address):
    assert is_public(address)


@pytest.mark.parametrize(
    "url", ["file:///notes.txt", "ftp://example.org/a", "javascript:1", "//a", "http://", ""]
)
def test_only_http_is_taken(url):
    with pytest.raises(RefusedError, match="only http"):
        web_url(url)


def test_a_listed_host_may_name_a_port():
    url = web_url("https://Wiki.Example.org/a")
    assert is_listed(url, ["WIKI.example.org"]) and is_listed(url, ["wiki.example.org:443"])
    assert not is_listed(url, ["wiki.example.org:8443", "example.org"])


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_a_private_host_gets_no_request(server, host):
    with pytest.raises(RefusedError, match="web_hosts"):
        trusting().fetch(f"http://{host}:{server.server_port}/")
    assert not server.seen


def test_a_redirect_cannot_reach_a_private_host(server, other_server):
    server.routes["/"] = (302, {"Location": other_server.url}, "")
    with pytest.raises(RefusedError):
        trusting(server).fetch(server.url)
    assert not other_server.seen


def test_the_checked_address_is_the_one_connected_to(server, monkeypatch):
    looked_up = []
    resolve = socket.getaddrinfo

    def only_loopback(host, *rest, **options):
        looked_up.append(host)
        return resolve("127.0.0.1", *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
    monkeypatch.setattr(download, "public_address", lambda url: "127.0.0.1")
    trusting().fetch(f"http://news.test:{server.server_port}/")
    assert looked_up == ["127.0.0.1"]
    assert server.seen[0].headers["host"] == f"news.test:{server.server_port}"


def test_secrets_stay_with_their_host(server, other_server):
    server.routes = {"/": (301, {"Location": "/b"}, ""), "/b": (302, {"Location": other_server.url}, "")}
    trusting(server, other_server).fetch(server.url, {"X-Key": "secret"})
    assert [seen.headers.get("x-key") for seen in server.seen + other_server.seen] == [
        "secret",
        "secret",
        None,
    ]


def test_redirects_are_limited(server):
    server.routes["/"] = (302, {"Location": "/"}, "")
    with pytest.raises(WebError, match="more than 5 times"):
        trusting(server).fetch(server.url)
    assert len(server.seen) == 6


@pytest.mark.parametrize("location", ["file:///notes.txt", "http://[", "http://127.0.0.1:port/"])
def test_a_redirect_to_anything_but_the_web_fails(server, location):
    server.routes["/"] = (302, {"Location": location}, "")
    with pytest.raises(WebError):
        trusting(server).fetch(server.url)


@pytest.mark.parametrize("packed", [False, True])
def test_size_is_limited_after_unpacking(server, packed):
    for path, size in (("/fits", 10_000), ("/large", 10_001)):
        body = b"a" * size
        server.routes[path] = (
            (200, {"Content-Encoding": "gzip"}, gzip.compress(body)) if packed else (200, {}, body)
        )
    downloader = trusting(server, bytes=10_000)
    assert downloader.fetch(f"{server.url}/fits").body == b"a" * 10_000
    with pytest.raises(WebError, match="larger than"):
        downloader.fetch(f"{server.url}/large")


@pytest.mark.parametrize("start", [b"HTTP/1.1 200 OK\r\n\r\n", b"HTTP/1.1 200 OK\r\nX-Slow: "])
def test_a_dripping_server_is_cut_off(server, start):
    over = threading.Event()

    def drip(seen):
        yield start
        while not over.wait(0.02):
            yield b"a"

    server.routes["/"] = drip
    with pytest.raises(WebError, match="took more than"):
        trusting(server, seconds=0.4).fetch(server.url)
    over.set()


def test_the_proxy_of_the_environment_is_used(server, other_server, monkeypatch):
    monkeypatch.setenv("http_proxy", other_server.url)
    trusting(server).fetch(f"{server.url}/page")
    assert [seen.path for seen in other_server.seen] == ["/page"] and not server.seen


def test_the_user_agent_names_the_program_and_a_contact():
    agent = user_agent("ops@example.org\r\nX: é")
    assert agent.startswith("flare-writer/") and "(ops@example.org" in agent
    assert agent.isascii() and agent.isprintable()


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not installed")
def test_a_certificate_is_checked_against_the_name_though_an_address_is_dialled(server, monkeypatch):
    make = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem"
    names = ["-subj", "/CN=news.test", "-addext", "subjectAltName=DNS:news.test"]
    subprocess.run(["openssl", *make.split(), *names], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("cert.pem", "key.pem")
    server.socket = context.wrap_socket(server.socket, server_side=True)
    server.routes["/"] = (200, {}, "Secure")
    monkeypatch.setattr(download, "_tls", lambda: ssl.create_default_context(cafile="cert.pem"))
    monkeypatch.setattr(download, "public_address", lambda url: "127.0.0.1")
    assert trusting().fetch(f"https://news.test:{server.server_port}/").body == b"Secure"
    with pytest.raises(WebError, match="certificate"):
        trusting().fetch(f"https://other.test:{server.server_port}/")
