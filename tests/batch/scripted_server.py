"""An OpenAI-style server on loopback that writes numbered sentences, and breaks on demand."""

import contextlib
import json
import random
import re
import socket
import struct
import threading
import time
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

FAULTS = ("error", "reset", "stall", "cut")
WORDS_PER_SENTENCE = 6


def sentence(topic, number):
    return f"Fact {number} about {topic} is here."


class ScriptedServer:
    """Topics are known by a word like T12. The reply depends only on the topic and the text so far."""

    def __init__(self, *, model="scripted", delay=0.0, fault_rate=0.0, stall=1.0, keep_log=True):
        self.model, self.delay, self.fault_rate, self.stall = model, delay, fault_rate, stall
        self.port = 0
        self.broken_topics = set()
        # Requests for later sentences wait here while it is closed.
        self.gate = threading.Event()
        self.gate.set()
        self.gate_from_sentence = 1
        self.log = [] if keep_log else None
        self.faults = Counter()
        self.in_flight = self.most_in_flight = 0
        self._random = random.Random(6)
        self._lock = threading.Lock()
        self._http = None
        self._sockets = set()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def start(self):
        """Again on the same port, after `stop`."""
        self._http = _Http(("127.0.0.1", self.port), _Handler)
        self._http.script = self
        self.port = self._http.server_address[1]
        threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def stop(self):
        if self._http:
            self._http.shutdown()
            self._http.server_close()
            self._http = None
            for connection in list(self._sockets):
                with contextlib.suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()
        self.gate.set()

    def topics(self):
        return {topic for topic, _, _ in self.log}

    def _fault(self):
        with self._lock:
            if self._random.random() < self.fault_rate:
                fault = self._random.choice(FAULTS)
                self.faults[fault] += 1
                return fault
        return None

    def _work(self, topic, number, rank):
        with self._lock:
            self.in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self.in_flight)
            if topic and self.log is not None:
                self.log.append((topic, number, rank))
        if topic and number >= self.gate_from_sentence:
            self.gate.wait()
        time.sleep(self.delay)
        with self._lock:
            self.in_flight -= 1


class _Http(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request, client_address):
        pass  # Clients are killed in the middle of requests.


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.script._sockets.add(self.connection)
        try:
            super().handle()
        finally:
            self.server.script._sockets.discard(self.connection)

    def log_message(self, *_):
        pass

    def do_GET(self):
        self._send(200, json.dumps({"data": [{"id": self.server.script.model}]}))

    def do_POST(self):
        script = self.server.script
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        said = {message["role"]: message["content"] for message in body["messages"]}
        topic = next(iter(re.findall(r"\bT\d+\b", said["user"])), "")
        number = said.get("assistant", "").count("is here.") + 1
        script._work(topic, number, self.headers.get("X-data-parallel-rank"))
        fault = "error" if topic in script.broken_topics else script._fault()
        if fault == "error":
            return self._send(500, json.dumps({"error": {"message": "the engine broke"}}))
        if fault == "stall":
            time.sleep(script.stall)
        if fault in ("reset", "stall"):
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.close_connection = True
            return self.connection.close()
        text = f"{' ' * (number > 1)}{sentence(topic, number)} Fact"
        tokens = re.findall(r"\s*\w+|\.", text)[: 3 if fault == "cut" else None]
        choice = {
            "delta": {"content": "".join(tokens)},
            "logprobs": {"content": [{"token": token, "logprob": -0.01} for token in tokens]},
            "finish_reason": None if fault == "cut" else "length",
        }
        event = {"choices": [choice], "usage": {"prompt_tokens": 50, "completion_tokens": len(tokens)}}
        return self._send(200, f"data: {json.dumps(event)}\n\n", "text/event-stream")

    def _send(self, status, text, kind="application/json"):
        data = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)
