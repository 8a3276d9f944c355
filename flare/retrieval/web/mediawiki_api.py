"""MediaWiki's Action API: its errors, its lag protocol and logging in."""

import base64
import re
from dataclasses import dataclass, field
from typing import Any

import httpx

from flare.errors import InputError
from flare.retrieval.web.addresses import web_url
from flare.retrieval.web.api import Api, check_status, parsed
from flare.retrieval.web.cache import ReplyCache
from flare.retrieval.web.download import Downloader, Reply
from flare.retrieval.web.errors import BusyError, RefusedError, WebError

_LANGUAGE = re.compile(r"simple|[a-z]{2,3}(-[a-z]+)*")
_BUSY = ("maxlag", "ratelimited", "readonly", "cirrussearch-too-busy-error", "cirrussearch-backend-error")
# These are answers about one page, not failures.
_NO_SUCH_PAGE = ("missingtitle", "invalidtitle", "nosuchpageid", "pagecannotexist", "permissiondenied")
_MUST_LOG_IN = "readapidenied"
_HOW_TO_LOG_IN = "Put a bot password in the `wiki` setting: https://NAME:PASSWORD@HOST/w/api.php"


@dataclass(frozen=True)
class _Error:
    code: str = ""
    info: str = ""


@dataclass(frozen=True)
class _Outcome:
    error: _Error = _Error()
    query: dict[str, Any] | list[Any] = field(default_factory=dict)
    login: dict[str, Any] = field(default_factory=dict)


def api_url(wiki: str) -> httpx.URL:
    if _LANGUAGE.fullmatch(code := wiki.strip().lower()):
        return httpx.URL(f"https://{code}.wikipedia.org/w/api.php")
    try:
        url = web_url(wiki.strip())
    except RefusedError as error:
        raise InputError(
            "The `wiki` setting must be a Wikipedia language code, such as de, or the address of a wiki's "
            "API, such as https://wiki.example.org/w/api.php."
        ) from error
    return url if url.path.endswith(".php") else url.copy_with(path=f"{url.path.rstrip('/')}/api.php")


class MediaWikiApi(Api):
    def __init__(self, url: httpx.URL, downloader: Downloader, cache: ReplyCache) -> None:
        # With maxlag, a wiki whose databases are behind turns us away before its readers.
        super().__init__(
            url.copy_merge_params({"format": "json", "formatversion": 2, "maxlag": 5}), downloader, cache
        )
        self._name, self._password = url.username, url.password
        self._cookies: dict[str, str] = {}
        if self._name:
            # For a wiki behind a web server's own password prompt.
            pair = base64.b64encode(f"{self._name}:{self._password}".encode()).decode()
            self.headers["Authorization"] = f"Basic {pair}"

    def ask(self, url: str) -> Reply:
        reply = self.send(url)
        if self._name and reply.headers.get("mediawiki-api-error") == _MUST_LOG_IN:
            self._log_in()
            reply = self.send(url)
        self.check(reply)
        return reply

    def check(self, reply: Reply) -> None:
        check_status(reply, ". The `wiki` setting must name its api.php" if reply.status == 404 else "")
        error = parsed(reply.body, _Outcome).error
        if error.code == _MUST_LOG_IN:
            raise WebError(f"it can only be read after logging in. {_HOW_TO_LOG_IN}")
        if error.code and error.code not in _NO_SUCH_PAGE:
            kind = BusyError if error.code in _BUSY else WebError
            raise kind(f"it answered {error.code}: {error.info[:200].rstrip('.')}")

    def _log_in(self) -> None:
        query = self._post(action="query", meta="tokens", type="login").query
        token = query.get("tokens", {}).get("logintoken", "") if isinstance(query, dict) else ""
        outcome = self._post(action="login", lgname=self._name, lgpassword=self._password, lgtoken=token)
        if outcome.login.get("result") != "Success":
            raise WebError(f"it did not accept the name and password. {_HOW_TO_LOG_IN}")

    def _post(self, **form: str) -> _Outcome:
        reply = self.send(str(self.url), form)
        self.check(reply)
        for line in reply.headers.get_list("set-cookie"):
            name, _, value = line.partition(";")[0].partition("=")
            self._cookies[name] = value
        self.headers["Cookie"] = "; ".join(f"{name}={value}" for name, value in self._cookies.items())
        return parsed(reply.body, _Outcome)
