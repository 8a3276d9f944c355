"""A small HTTP server on loopback whose replies a test sets."""

import contextlib
import json
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Seen:
    path: str
    query: dict
    headers: dict
    at: float = field(default_factory=time.monotonic)


class Loopback(ThreadingHTTPServer):
    """`routes` maps a path to (status, headers, body) or to a function of the request that gives one.

    A body is text, bytes or a dict for JSON. A function may instead yield the raw bytes of the whole reply.
    """

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}"
        self.routes = {}
        self.seen = []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        seen = Seen(url.path, dict(parse_qsl(url.query)), {k.lower(): v for k, v in self.headers.items()})
        self.server.seen.append(seen)
        reply = self.server.routes.get(url.path, (404, {}, "Not here"))
        reply = reply(seen) if callable(reply) else reply
        with contextlib.suppress(ConnectionError):
            if isinstance(reply, tuple):
                self._send(*reply)
            else:
                self.wfile.writelines(reply)

    def _send(self, status, headers, body):
        kind = "application/json" if isinstance(body, dict) else "text/html; charset=utf-8"
        body = json.dumps(body) if isinstance(body, dict) else body
        body = body.encode() if isinstance(body, str) else body
        self.send_response(status)
        for name, value in {"Content-Type": kind, "Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass
