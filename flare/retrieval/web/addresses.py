"""Which addresses may be opened. A search result or a redirect can name any, a private one too."""

import ipaddress
import socket
from collections.abc import Collection

import httpx

from flare.retrieval.web.errors import RefusedError, WebError

_DEFAULT_PORTS = {"http": 80, "https": 443}
_NAT64 = ipaddress.IPv6Network("64:ff9b::/96")


def web_url(text: str) -> httpx.URL:
    try:
        url = httpx.URL(text)
        usable = url.scheme in _DEFAULT_PORTS and url.host and (url.port or 0) < 2**16
    except (httpx.InvalidURL, UnicodeError):
        usable = False
    if not usable:
        raise RefusedError("only http and https addresses are opened")
    return url


def host_and_port(url: httpx.URL) -> str:
    host = f"[{url.host}]" if ":" in url.host else url.host
    return f"{host}:{url.port or _DEFAULT_PORTS[url.scheme]}"


def is_listed(url: httpx.URL, hosts: Collection[str]) -> bool:
    """An entry is a host, for all its ports, or host:port."""
    names = (url.host, f"[{url.host}]", host_and_port(url))
    return any(host.strip().lower() in names for host in hosts)


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        # These forms carry an IPv4 address, and reach whatever that one reaches.
        translated = ipaddress.IPv4Address(ip.packed[-4:]) if ip in _NAT64 else None
        if inner := ip.ipv4_mapped or ip.sixtofour or translated:
            return is_public(str(inner))
        if ip.is_site_local:
            return False
    return ip.is_global and not ip.is_multicast and not ip.is_reserved


def public_address(url: httpx.URL) -> str:
    """The address to connect to. Every address of the host must be public."""
    try:
        found = socket.getaddrinfo(url.raw_host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        raise WebError(f"the name {url.host} was not found") from error
    addresses = [str(entry[4][0]) for entry in found]
    if not all(map(is_public, addresses)):
        raise RefusedError(f"{url.host} is a private address. To allow it, add it to `web_hosts`")
    # IPv4 first: more networks have it.
    return min(addresses, key=lambda address: ":" in address)
