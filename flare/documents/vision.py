"""Vision-language models that describe an image, embedded or served, and a cache of what they said."""

import base64
import hashlib
import re
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import httpx
import tenacity

from flare.documents.cleaning import clean, ends_sentence
from flare.errors import FlareError, InputError, ModelError, ServerUnavailableError
from flare.files import cache_folder, write_atomically
from flare.text.safe import one_line
from flare.text.sentences import join_sentences, split_sentences

PROMPT = "Describe this image in detail."
# A small model's later sentences are mostly guesses.
_EMBEDDED_TOKENS = 64
_SERVED_TOKENS = 200
_CACHE = "descriptions-1"


def cached(describe: Callable[[Path], str], model: str) -> Callable[[Path], str]:
    def describe_once(image: Path) -> str:
        key = hashlib.sha256(f"{model}\0{PROMPT}\0".encode() + image.read_bytes()).hexdigest()
        entry = cache_folder(_CACHE) / f"{key}.txt"
        if entry.is_file():
            return entry.read_text("utf-8", "replace")
        if description := _whole_sentences(describe(image)):
            write_atomically(entry, description)
        return description

    return describe_once


def _whole_sentences(reply: str) -> str:
    """Without Markdown, repeats, and the sentence that the token limit cut short."""
    reply = re.sub(r"(?s)<think>.*?(?:</think>|$)", "", reply)
    reply = re.sub(r"(?m)^\s*(?:#.*|[-*] |\d+\. )|\*\*", "", reply)
    sentences = [sentence for line in reply.split("\n") for sentence in split_sentences(clean(line))]
    whole = [sentence for sentence in sentences if ends_sentence(sentence)]
    return join_sentences(list(dict.fromkeys(whole or sentences[:1])))


class EmbeddedVision:
    """`locate` gives the model's folder and the device. It is called when the first image comes."""

    def __init__(self, name: str, locate: Callable[[], tuple[Path, str]]) -> None:
        self._name = name
        self._locate = locate
        self._lock = threading.Lock()
        self._processor: Any = None
        self._model: Any = None

    def describe(self, path: Path) -> str:
        import torch
        from PIL import Image

        with self._lock, Image.open(path) as image, torch.inference_mode():
            if self._model is None:
                self._load()
            turn = {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": PROMPT}]}
            prompt = self._processor.apply_chat_template([turn], add_generation_prompt=True)
            inputs = self._processor(text=prompt, images=[image.convert("RGB")], return_tensors="pt")
            inputs = inputs.to(self._model.device, self._model.dtype)
            try:
                output = self._model.generate(**inputs, max_new_tokens=_EMBEDDED_TOKENS, do_sample=False)
            except RuntimeError as error:
                raise ModelError(f"{self._name} failed: {error}. Try --device cpu.") from error
        return str(
            self._processor.decode(output[0, inputs["input_ids"].shape[1] :], skip_special_tokens=True)
        )

    def _load(self) -> None:
        folder, device = self._locate()
        from transformers import AutoModelForImageTextToText, AutoProcessor

        try:
            self._processor = AutoProcessor.from_pretrained(folder)
            dtype = "auto" if device.startswith("cuda") else "float32"
            self._model = AutoModelForImageTextToText.from_pretrained(folder, dtype=dtype).to(device).eval()
        except (ValueError, OSError, ImportError) as error:
            raise InputError(
                f"{self._name} cannot be loaded as a vision-language model: {one_line(str(error))[:160]} "
                "Choose another vision_model, or serve it and set vision_server."
            ) from error
        # Splitting an image into tiles costs up to 17 times as much.
        if hasattr(self._processor.image_processor, "do_image_splitting"):
            self._processor.image_processor.do_image_splitting = False


class ServedVision:
    """Any server with OpenAI's chat API."""

    def __init__(self, url: str, model: str | None, *, key: str, timeout: float, retries: int) -> None:
        if not re.match(r"https?://[^/\s]", url):
            raise InputError("vision_server must be a URL such as http://localhost:8000.")
        self._url = f"{url.rstrip('/').removesuffix('/v1')}/v1"
        self._shown = re.sub(r"//[^/]*@", "//", url)
        self._model = model
        self._key = key
        self._timeout = timeout
        self._retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(ServerUnavailableError),
            stop=tenacity.stop_after_attempt(retries + 1),
            wait=tenacity.wait_exponential(0.5, max=10),
            reraise=True,
        )

    def model(self) -> str:
        """The one that was named, else the first that the server lists."""
        if not self._model:
            self._model = self._ask("models", None, lambda reply: reply["data"][0]["id"])
        return self._model

    def describe(self, path: Path) -> str:
        kind = "png" if path.suffix == ".png" else "jpeg"
        address = f"data:image/{kind};base64,{base64.b64encode(path.read_bytes()).decode()}"
        content = [{"type": "image_url", "image_url": {"url": address}}, {"type": "text", "text": PROMPT}]
        body = {
            "model": self.model(),
            "messages": [{"role": "user", "content": content}],
            "max_tokens": _SERVED_TOKENS,
            "temperature": 0,
        }
        return self._ask(
            "chat/completions", body, lambda reply: reply["choices"][0]["message"]["content"] or ""
        )

    def _ask(self, route: str, body: dict[str, Any] | None, pick: Callable[[Any], str]) -> str:
        response = self._retrying(self._send, route, body)
        try:
            return str(pick(response.json()))
        except (ValueError, LookupError, TypeError) as error:
            raise ModelError(
                f"{self._shown} did not answer as OpenAI's API does. Check vision_server."
            ) from error

    def _send(self, route: str, body: dict[str, Any] | None) -> httpx.Response:
        headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        try:
            response = httpx.request(
                "POST" if body else "GET",
                f"{self._url}/{route}",
                json=body,
                headers=headers,
                timeout=self._timeout,
            )
        except (httpx.InvalidURL, httpx.LocalProtocolError, UnicodeError) as error:
            raise InputError(
                "vision_server or FLARE_API_KEY holds characters that cannot be sent."
            ) from error
        except httpx.HTTPError as error:
            raise ServerUnavailableError(
                f"Cannot reach the vision server at {self._shown}: {error}. Start it, or unset vision_server."
            ) from error
        if response.is_success:
            return response
        status = response.status_code
        detail = one_line(response.text.replace(self._key, "…") if self._key else response.text)[:200]
        fix = (
            "Set FLARE_API_KEY."
            if status in (401, 403)
            else "Check that it serves a model that takes images."
        )
        failure: type[FlareError] = ServerUnavailableError if status == 429 or status >= 500 else ModelError
        raise failure(f"The vision server at {self._shown} answered {status}: {detail}. {fix}")
