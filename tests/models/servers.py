"""Servers for tests, on loopback: one that says what it is told to, and a gateway to a real one."""

import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@dataclass
class Answer:
    # A dict is JSON and a list is a stream of events.
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Seen:
    path: str
    body: dict
    headers: object


@contextmanager
def serving(respond):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            with suppress(ConnectionError):
                respond(self, Seen(self.path, json.loads(body or "{}"), self.headers))

        do_GET = do_POST

        def begin(self, status, headers):
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.server_port}"
    finally:
        server.shutdown()
        server.server_close()


def gateway(upstream):
    """Forwards /v1 and nothing else."""

    def respond(handler, seen):
        if not seen.path.startswith("/v1/"):
            return handler.begin(404, {})
        with httpx.stream(
            handler.command, upstream + seen.path, json=seen.body or None, timeout=300
        ) as reply:
            handler.begin(reply.status_code, {"content-type": reply.headers["content-type"]})
            for chunk in reply.iter_bytes():
                handler.wfile.write(chunk)
        return None

    return serving(respond)


class Script:
    """Gives its answers to generation requests in order, and then the last one again."""

    def __init__(self, *answers, owner="vllm", routes=None, context=4096):
        self.answers = list(answers)
        self.routes = {"/v1/models": {"data": [{"id": "m", "owned_by": owner, "max_model_len": context}]}}
        self.routes |= routes or {}
        self.seen = []

    @property
    def generations(self):
        return [seen for seen in self.seen if "completions" in seen.path]

    def __call__(self, handler, seen):
        self.seen.append(seen)
        if "completions" in seen.path:
            answer = self.answers.pop(0) if len(self.answers) > 1 else self.answers[0]
        else:
            answer = self.routes.get(seen.path.partition("?")[0], Answer({"detail": "Not Found"}, 404))
        answer = answer(seen) if callable(answer) else answer
        answer = answer if isinstance(answer, Answer) else Answer(answer)
        if isinstance(answer.body, list):
            kind = "text/event-stream"
            text = "".join(f"data: {_text(event)}\n\n" for event in answer.body)
        else:
            kind, text = (
                "application/json" if isinstance(answer.body, dict) else "text/html",
                _text(answer.body),
            )
        handler.begin(answer.status, {"content-type": kind} | answer.headers)
        handler.wfile.write(text.encode())


def _text(value):
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def entry(token, logprob=-0.5, **more):
    return {"token": token, "logprob": logprob} | more


def chunk(text, *entries, finish=None, **more):
    """A chat event. Without entries, the text is its own one token."""
    logprobs = {"content": list(entries) or ([entry(text)] if text else [])}
    return {"choices": [{"delta": {"content": text}, "logprobs": logprobs, "finish_reason": finish} | more]}


def saying(*tokens, finish="stop"):
    return [*map(chunk, tokens), chunk("", finish=finish), "[DONE]"]
