"""One HTTP exchange, within limits on size, time and redirects."""

import contextlib
import socket
import ssl
import threading
import time
import urllib.request
import zlib
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

import httpx

from flare.retrieval.web.addresses import host_and_port, is_listed, public_address, web_url
from flare.retrieval.web.errors import BusyError, WebError


@dataclass(frozen=True)
class Limits:
    bytes: int = 5_000_000
    # For the whole download, redirects included.
    seconds: float = 15.0
    redirects: int = 5


@dataclass(frozen=True)
class Reply:
    # After redirects.
    url: httpx.URL
    status: int
    headers: httpx.Headers
    body: bytes


def user_agent(contact: str = "") -> str:
    """In the form that Wikimedia's policy asks for."""
    about = quote(contact.strip(), safe=" @:/;+~?=&%") or "a report writer run by its user"
    return f"flare-writer/{version('flare-writer')} ({about}) httpx/{httpx.__version__}"


@dataclass(frozen=True)
class Downloader:
    agent: str
    # These may be private.
    trusted_hosts: Collection[str] = ()
    limits: Limits = Limits()

    def fetch(
        self, address: str, headers: Mapping[str, str] | None = None, form: Mapping[str, str] | None = None
    ) -> Reply:
        """`headers` and `form` may hold secrets, so they follow no redirect to another host or port."""
        url = web_url(address)
        deadline = time.monotonic() + self.limits.seconds
        for _ in range(self.limits.redirects + 1):
            reply = self._exchange(url, headers or {}, form, deadline)
            if not httpx.codes.is_redirect(reply.status) or "location" not in reply.headers:
                return reply
            try:
                target = web_url(str(url.join(reply.headers["location"])))
            except (httpx.InvalidURL, ValueError) as error:
                raise WebError("it redirects to a broken address") from error
            if host_and_port(target) not in (
                host_and_port(url),
                host_and_port(url.copy_with(scheme="https")),
            ):
                headers, form = None, None
            url = target
        raise WebError(f"it redirects more than {self.limits.redirects} times")

    def _exchange(
        self, url: httpx.URL, headers: Mapping[str, str], form: Mapping[str, str] | None, deadline: float
    ) -> Reply:
        proxied = _uses_proxy(url)
        target = url
        if not is_listed(url, self.trusted_hosts):
            address = public_address(url)
            # Connect to the address that was checked: a second look-up could give another.
            target = url if proxied else url.copy_with(host=address)
        sent = {"Host": url.netloc.decode(), "User-Agent": self.agent, "Accept-Encoding": "gzip", **headers}
        seconds = max(0.001, deadline - time.monotonic())
        too_slow = WebError(f"it took more than {self.limits.seconds:g} seconds")
        try:
            with (
                httpx.Client(verify=_tls(), timeout=seconds, trust_env=proxied) as client,
                _cut_after(seconds) as watch,
            ):
                extensions = {"trace": watch} | ({} if proxied else {"sni_hostname": url.raw_host.decode()})
                method = "POST" if form else "GET"
                with client.stream(
                    method, target, headers=sent, data=form, extensions=extensions
                ) as response:
                    body = self._body(response)
        except (httpx.HTTPError, httpx.InvalidURL, zlib.error, UnicodeError) as error:
            if isinstance(error, httpx.TimeoutException) or time.monotonic() >= deadline:
                raise too_slow from error
            raise BusyError(f"the connection failed ({error})") from error
        if time.monotonic() >= deadline:
            raise too_slow
        return Reply(url, response.status_code, response.headers, body)

    def _body(self, response: httpx.Response) -> bytes:
        # Unpacked here, because httpx would unpack a small reply to any size.
        packed = response.headers.get("content-encoding", "identity").lower() != "identity"
        unpacker = zlib.decompressobj(zlib.MAX_WBITS | 32)
        body = bytearray()
        for chunk in response.iter_raw():
            body += unpacker.decompress(chunk, self.limits.bytes + 1 - len(body)) if packed else chunk
            if max(len(body), response.num_bytes_downloaded) > self.limits.bytes:
                raise WebError(f"it is larger than {self.limits.bytes / 1e6:g} MB")
        return bytes(body)


@contextlib.contextmanager
def _cut_after(seconds: float) -> Iterator[Callable[[str, dict[str, Any]], None]]:
    """An httpx trace hook. A time-out covers each read, so alone it lets a server drip bytes for ever."""
    connections: list[socket.socket] = []

    def watch(event: str, info: dict[str, Any]) -> None:
        if event == "connection.connect_tcp.complete":
            # A copy, because TLS takes the original over.
            connections.append(info["return_value"].get_extra_info("socket").dup())

    def cut() -> None:
        for connection in connections:
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    timer = threading.Timer(seconds, cut)
    timer.daemon = True
    timer.start()
    try:
        yield watch
    finally:
        timer.cancel()
        for connection in connections:
            connection.close()


def _uses_proxy(url: httpx.URL) -> bool:
    proxies = urllib.request.getproxies()
    return (url.scheme in proxies or "all" in proxies) and not urllib.request.proxy_bypass(url.host)


@cache
def _tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()
