"""HTTP to a model server: its address, the key, retries, and what each failure means to a user."""

import json
import os
import re
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

import httpx
import tenacity

from flare.errors import ContextOverflowError, InputError, ModelError, ServerUnavailableError
from flare.settings import Settings

T = TypeVar("T")

FIRST_WAIT_SECONDS = 0.25
_LONGEST_WAIT_SECONDS = 20.0
_CONNECT_SECONDS = 10.0
_OVERFLOW = re.compile(
    r"maximum (context|model) length|exceed_context_size|context_length_exceeded|"
    r"(exceeds|longer than) the .{0,20}context",
    re.IGNORECASE,
)


class RefusedError(ModelError):
    """The server is up and turned this request down."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class _BusyError(ServerUnavailableError):
    retry_after = 0.0


class Connection:
    def __init__(self, url: str, settings: Settings) -> None:
        address = _parse(url)
        path = re.sub(r"(/v1(/models|/completions|/chat/completions)?)?/*$", "", address.path)
        # Safe to show: no password and no query.
        self.url = str(address.copy_with(userinfo=b"", path=path, query=None, fragment=None))
        key = os.environ.get("FLARE_API_KEY", "").strip()
        if not (key.isascii() and key.isprintable()):
            raise InputError("FLARE_API_KEY holds characters that no key has. Copy the key again.")
        secrets = (key, address.password or address.username, *address.params.values())
        self._secrets = [secret for secret in secrets if len(secret) > 3]
        self._settings = settings
        self._client = httpx.Client(
            headers={"Authorization": f"Bearer {key}"} if key else {},
            auth=(address.username, address.password) if address.userinfo and not key else None,
            params=address.params,
            timeout=httpx.Timeout(settings.timeout, connect=min(settings.timeout, _CONNECT_SECONDS)),
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=256, keepalive_expiry=4),
            # A proxy from the environment would take prompts meant for this machine elsewhere.
            trust_env=address.host not in ("localhost", "::1") and not address.host.startswith("127."),
        )

    def retrying(self, attempt: Callable[[], T]) -> T:
        return tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(ServerUnavailableError),
            stop=tenacity.stop_after_attempt(self._settings.retries + 1),
            wait=_back_off,
            reraise=True,
        )(attempt)

    def json(
        self, path: str, body: Mapping[str, Any] | None = None, *, quick: bool = False
    ) -> dict[str, Any]:
        """One attempt: GET, or POST when there is a body."""
        seconds = min(self._settings.timeout, _CONNECT_SECONDS) if quick else self._settings.timeout
        with self._open(path, body, timeout=seconds) as response:
            return self._decode(response.read().decode("utf-8", "replace"))

    def events(self, path: str, body: Mapping[str, Any], headers: Mapping[str, str]) -> Generator[Any]:
        """One attempt at a stream. Closing the iterator hangs up, which stops the server's work."""
        with self._open(path, body, headers=headers) as response:
            if "event-stream" not in response.headers.get("content-type", ""):
                # Some gateways answer in one piece.
                yield self._decode(response.read().decode("utf-8", "replace"))
                return
            for line in _lines(response):
                field, _, data = line.partition(":")
                if field in ("data", "error") and data.strip() not in ("", "[DONE]"):
                    try:
                        event = json.loads(data)
                    except ValueError as error:
                        raise self.broken_stream() from error
                    yield self._checked({"error": event} if field == "error" else event)

    def broken_stream(self) -> ServerUnavailableError:
        return ServerUnavailableError(
            f"The server at {self.url} broke off its reply. See its log, then run the command again."
        )

    def not_a_model_server(self, what: str) -> ModelError:
        return ModelError(
            f"{self.url} answered with {what}, not as a model server does. "
            "Check the address and port in --server, and any proxy or sign-in page in front of it."
        )

    @contextmanager
    def _open(self, path: str, body: Mapping[str, Any] | None, **options: Any) -> Iterator[httpx.Response]:
        method = "GET" if body is None else "POST"
        try:
            with self._client.stream(method, self.url + path, json=body, **options) as response:
                if not response.is_success:
                    text = response.read().decode("utf-8", "replace")
                    raise self._failure(response.status_code, text, response.headers.get("retry-after", ""))
                yield response
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            raise ServerUnavailableError(
                f"Cannot reach the server at {self.url}: {self._scrub(str(error))}. "
                "Start it (`flare serve`) or correct --server."
            ) from error
        except httpx.TimeoutException as error:
            raise ServerUnavailableError(
                f"The server at {self.url} timed out. See its log, or allow more seconds with FLARE_TIMEOUT."
            ) from error
        except httpx.HTTPError as error:
            raise self.broken_stream() from error

    def _decode(self, text: str) -> dict[str, Any]:
        try:
            return self._checked(json.loads(text))
        except ValueError:
            raise self.not_a_model_server(
                "an HTML page" if _is_html(text) else "text that is not JSON"
            ) from None

    def _checked(self, reply: Any) -> dict[str, Any]:
        if not isinstance(reply, dict):
            raise self.not_a_model_server("JSON of another shape")
        if error := reply.get("error"):
            code = error.get("code") if isinstance(error, dict) else None
            raise self._failure(code if isinstance(code, int) else 500, json.dumps(reply))
        return reply

    def _failure(self, status: int, body: str, retry_after: str = "") -> Exception:
        reason = self._scrub("an HTML page" if _is_html(body) else _reason(body))[:300].rstrip(".")
        said = f"The server at {self.url} answered {status}" + (f" ({reason})." if reason else ".")
        if _OVERFLOW.search(body):
            return ContextOverflowError(f"{said} Use fewer passages (--top-k) or a longer context.")
        if status in (408, 429) or (status >= 500 and status != 501):
            busy = _BusyError(f"{said} See its log, then run the command again.")
            busy.retry_after = float(retry_after) if retry_after.isdecimal() else 0.0
            return busy
        if status in (401, 403):
            return RefusedError(f"{said} Set FLARE_API_KEY to a key that it accepts.", status)
        if status in (404, 405) or status < 400:
            return RefusedError(f"{said} Check the address in --server and the name in --model.", status)
        return RefusedError(f"{said} `flare doctor` shows what this server can do.", status)

    def _scrub(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "***")
        return " ".join(text.split())


def _parse(url: str) -> httpx.URL:
    url = url.strip()
    try:
        address = httpx.URL(url if "://" in url else f"http://{url}")
        usable = address.scheme in ("http", "https") and re.fullmatch(r"[\w.:-]+", address.host)
        if usable and 0 <= (address.port or 0) < 65536:
            return address
    except (httpx.InvalidURL, ValueError):
        pass
    shown = re.sub(r"(?<=://).*@|^[^/]*@|\?.*", "", url)
    raise InputError(f"--server {shown!r} is not an address. Give one like http://127.0.0.1:8000.")


def _lines(response: httpx.Response) -> Iterator[str]:
    # httpx's own splitting also breaks at U+2028 and U+0085, which JSON may hold unescaped.
    rest = b""
    for chunk in response.iter_bytes():
        *lines, rest = (rest + chunk).split(b"\n")
        yield from (line.decode("utf-8", "replace") for line in lines)
    yield rest.decode("utf-8", "replace")


def _back_off(state: tenacity.RetryCallState) -> float:
    asked = getattr(state.outcome and state.outcome.exception(), "retry_after", 0.0)
    wait = tenacity.wait_exponential(FIRST_WAIT_SECONDS) + tenacity.wait_random(0, FIRST_WAIT_SECONDS)
    return min(_LONGEST_WAIT_SECONDS, max(asked, wait(state)))


def _is_html(text: str) -> bool:
    return text.lstrip().startswith("<")


def _reason(body: str) -> str:
    try:
        found = json.loads(body)
    except ValueError:
        return body
    for key in ("error", "detail", "message"):
        if isinstance(found, dict) and key in found:
            found = found[key]
    return str(found)
