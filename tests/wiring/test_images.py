import base64
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from PIL import ExifTags, Image

from flare.documents import ocr
from flare.documents.reading import read_passages
from flare.errors import InputError, ModelError
from flare.settings import Settings
from flare.wiring.images import image_describer

REPLY = "**A red square.** A red square. It lies on a"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.answer(200, {"data": [{"id": "seer"}]})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers["Authorization"], body))
        status = self.server.statuses.pop(0) if self.server.statuses else 200
        self.answer(status, {"choices": [{"message": {"content": REPLY}}]})

    def answer(self, status, body):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.statuses, server.url = [], [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(autouse=True)
def photo(monkeypatch):
    monkeypatch.setattr(ocr, "is_installed", lambda: False)
    exif = Image.Exif()
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSMapDatum: "SECRET"}
    Image.new("RGB", (80, 80), "red").save("a.jpg", exif=exif)


def description(name="a.jpg", **settings):
    return next(read_passages(Path(name), describe=image_describer(Settings(**settings)))).text


def test_a_server_gets_the_key_and_pixels_only(server, monkeypatch):
    monkeypatch.setenv("FLARE_API_KEY", "k")
    assert description(vision_server=f"{server.url}/v1/") == "A red square."
    ((path, authorization, body),) = server.requests
    assert (path, authorization, body["model"]) == ("/v1/chat/completions", "Bearer k", "seer")
    sent = base64.b64decode(body["messages"][0]["content"][0]["image_url"]["url"].partition(",")[2])
    assert sent.startswith(b"\x89PNG")
    assert b"SECRET" not in sent


def test_descriptions_are_cached_by_content_and_model(server):
    description(vision_server=server.url)
    Path("a.jpg").rename("b.jpg")
    description("b.jpg", vision_server=server.url)
    assert len(server.requests) == 1
    description("b.jpg", vision_server=server.url, vision_model="other")
    assert len(server.requests) == 2


def test_a_busy_server_is_retried_and_a_refusal_stops_the_run(server):
    server.statuses = [503, 401]
    with pytest.raises(ModelError, match=r"401.*FLARE_API_KEY"):
        description(vision_server=server.url)


def test_the_model_is_looked_for_only_when_an_image_comes():
    describe = image_describer(Settings(vision_model="./no/such/folder"))
    with pytest.raises(InputError, match="no/such/folder"):
        describe(Path("a.jpg"))


@pytest.mark.real
def test_the_embedded_model_sees_the_image():
    assert "red" in description().lower()
