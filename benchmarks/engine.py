"""The embedded engine on the CPU: against stock transformers, by number type, and against memory bandwidth.

    python benchmarks/engine.py REQUESTS.jsonl [--model ID] [--limit N] [--only stock|types]

REQUESTS.jsonl holds a flare.records.Request a line, in the order of a real run (see `save_requests`).
"""

import argparse
import json
import resource
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from statistics import mean, median
from typing import Any

import msgspec
import torch
from transformers import AutoConfig

from flare.models.conversion import Checkpoint, converted
from flare.models.devices import cpu_threads, number_type
from flare.models.embedded import EmbeddedModel, load_network
from flare.models.hub import fetch_model
from flare.models.loading import default_model
from flare.models.reply import Reply
from flare.models.tokenizer import Tokenizer
from flare.records import Generation, Request, Token, Usage
from flare.settings import Settings

# The paper's threshold for searching.
THRESHOLD = 0.8


def save_requests(requests: Sequence[Request], path: Path) -> None:
    path.write_bytes(msgspec.json.Encoder().encode_lines(requests))


def load_requests(path: Path) -> list[Request]:
    return msgspec.json.Decoder(Request).decode_lines(path.read_bytes())


class StockModel:
    """Greedy `transformers.generate`, with the better number type for this processor and the same stops."""

    def __init__(self, name: str) -> None:
        from transformers import AutoModelForCausalLM

        self.name = name
        self._tokenizer = Tokenizer(fetch_model(name))
        self._model = AutoModelForCausalLM.from_pretrained(fetch_model(name), dtype=number_type("cpu"))

    def generate(self, request: Request) -> Generation:
        prompt = self._tokenizer.prompt(request)
        reply = Reply(request)
        spelled = len(prompt)

        def settled(ids: torch.Tensor, *_: Any, **__: Any) -> torch.Tensor:
            nonlocal spelled
            known, new = ids[0, :spelled].tolist(), ids[0, spelled:].tolist()
            if text := self._tokenizer.text_after(known, new, raw=request.raw):
                reply.add(Token(text, 0.0))
                spelled = ids.shape[1]
            return torch.tensor([reply.settled])

        ids = self._model.generate(
            torch.tensor([prompt]),
            max_new_tokens=request.max_tokens,
            do_sample=False,
            stopping_criteria=[settled],
        )[0].tolist()
        usage = Usage(1, len(prompt), 0, len(ids) - len(prompt))
        return reply.close(ended=ids[-1] in self._tokenizer.end_ids, usage=usage)


def against_stock(name: str, requests: Sequence[Request], quantize: Any = None) -> dict[str, float]:
    """The two take turns on each request, so that a busy machine slows both alike."""
    models = StockModel(name), EmbeddedModel(name, "cpu", Settings(quantize=quantize))
    for model in models:
        model.generate(Request((), "Warm up", max_tokens=2, raw=True))
    turns = [[_timed(partial(model.generate, request)) for model in models] for request in requests]
    result = {
        "median_speedup": median(stock[0] / own[0] for stock, own in turns),
        "same_text": mean(stock[1].text == own[1].text for stock, own in turns),
    }
    for side, runs in zip(("stock", "embedded"), zip(*turns, strict=True), strict=True):
        usage = sum((generation.usage for _, generation in runs), Usage())
        result[f"{side}_seconds"] = sum(seconds for seconds, _ in runs)
        result[f"{side}_computed_prompt_tokens"] = usage.prompt_tokens - usage.cached_tokens
        result[f"{side}_generated_tokens"] = usage.generated_tokens
    return result | {"total_speedup": result["stock_seconds"] / result["embedded_seconds"]}


def by_number_type(
    name: str, requests: Sequence[Request], kinds: Sequence[str] = ("int8", "int4")
) -> dict[str, dict[str, float]]:
    """Drift is measured on the unquantised model's own replies, token by token."""
    reference, replies, exact = _in_own_process(name, "none", requests, None)
    results = {"none": reference}
    for kind in kinds:
        figures, _, rounded = _in_own_process(name, kind, requests, replies)
        pairs = list(zip(exact, rounded, strict=True))
        results[kind] = figures | {
            "mean_confidence_drift": mean(abs(a[0] - b[0]) for a, b in pairs),
            "crossed_threshold": mean((a[0] < THRESHOLD) != (b[0] < THRESHOLD) for a, b in pairs),
            "same_best_token": mean(a[1] == b[1] for a, b in pairs),
        }
    return results


def memory_bandwidth() -> float:
    """Bytes a second: the best of two ways to read far more than any cache holds."""
    matrix, vector = torch.ones(32768, 4096), torch.ones(4096)
    return matrix.nbytes / min(_timed(read)[0] for read in [matrix.sum, partial(matrix.mv, vector)] * 5)


def _in_own_process(*arguments: Any) -> Any:
    # Peak memory belongs to a process.
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        return pool.submit(_measure, *arguments).result()


def _measure(name: str, kind: Any, requests: Sequence[Request], replies: list[str] | None) -> Any:
    seconds, own = _replay(EmbeddedModel(name, "cpu", Settings(quantize=kind)), requests)
    peak = _peak_bytes()
    folder = fetch_model(name)
    config, tokenizer = AutoConfig.from_pretrained(folder), Tokenizer(folder)
    network, _ = load_network(folder, config, "cpu", kind)
    scores: list[tuple[float, int]] = []
    rates = []
    with torch.inference_mode():
        for request, text in zip(requests, replies or own, strict=True):
            if reply := tokenizer.encode(text):
                ids = tokenizer.prompt(request) + reply[:-1]
                spent, logits = _timed(partial(network.forward, ids, 0, len(reply)))
                rates.append(len(ids) / spent)
                chances = logits.softmax(-1)[range(len(reply)), reply]
                scores += zip(chances.tolist(), logits.argmax(-1).tolist(), strict=True)
        step = median(_timed(partial(network.forward, [1], position, 1))[0] for position in range(16))
    bandwidth = memory_bandwidth()
    figures = {
        "seconds": seconds,
        "peak_gb": peak / 1e9,
        "prompt_tokens_per_second": median(rates),
        "plain_decoding_tokens_per_second": 1 / step,
        "bandwidth_gb_per_second": bandwidth / 1e9,
        "share_of_bandwidth": _weight_bytes(Checkpoint(folder, config), kind) / step / bandwidth,
    }
    return figures, own, scores


def _peak_bytes() -> int:
    if sys.platform == "darwin":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    # On Linux, ru_maxrss starts from the parent's peak.
    return 1024 * int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])


def _replay(model: EmbeddedModel, requests: Sequence[Request]) -> tuple[float, list[str]]:
    return _timed(lambda: [model.generate(request).text for request in requests])


def _weight_bytes(checkpoint: Checkpoint, kind: str) -> int:
    """What one step of decoding must read, at a short context."""
    if kind != "none":
        return converted(checkpoint, kind).with_name("weights.bin").stat().st_size
    from transformers import AutoModelForCausalLM

    with torch.device("meta"):
        layers = AutoModelForCausalLM.from_config(checkpoint.config).modules()
    weights = sum(layer.weight.numel() for layer in layers if isinstance(layer, torch.nn.Linear))
    return weights * getattr(torch, number_type("cpu")).itemsize


def _timed(work: Callable[[], Any]) -> tuple[float, Any]:
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("requests", type=Path)
    parser.add_argument("--model", default=default_model("cpu"))
    parser.add_argument("--limit", type=int)
    parser.add_argument("--only", choices=("stock", "types"))
    given = parser.parse_args()
    requests = load_requests(given.requests)[: given.limit]
    results: dict[str, Any] = {"model": given.model, "threads": cpu_threads(), "requests": len(requests)}
    if given.only != "stock":
        results["by_number_type"] = by_number_type(given.model, requests)
    if given.only != "types":
        results["against_stock"] = against_stock(given.model, requests)
    print(json.dumps(results, indent=2))


if __name__ == "__main__":
    main()
