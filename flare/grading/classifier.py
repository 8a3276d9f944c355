"""A transformer that scores pairs of texts. It batches calls across threads and caches answers."""

import threading
from collections import OrderedDict
from collections.abc import Sequence
from concurrent.futures import Future
from pathlib import Path

from flare.errors import InputError

Pair = tuple[str, str]
Logits = tuple[float, ...]

CACHED_PAIRS = 20_000
MOST_TOKENS = 512
# Padding is wasted work, so a batch holds pairs of about one length.
MOST_PADDING = 1.25


class PairClassifier:
    def __init__(self, folder: Path, device: str) -> None:
        from transformers import AutoModelForSequenceClassification, AutoTokenizer

        from flare.grading.deberta import in_float32, spare_position_work

        try:
            self._tokenizer = AutoTokenizer.from_pretrained(folder)
            network, loading = AutoModelForSequenceClassification.from_pretrained(
                folder, dtype="auto", output_loading_info=True
            )
            if loading["missing_keys"]:
                raise ValueError("it has no trained classifier")
        except (OSError, ValueError) as error:
            raise InputError(
                f"Cannot use {folder} to score pairs of texts: {str(error).splitlines()[0]}. "
                "Name a sequence-classification model."
            ) from error
        self.labels = [label.lower() for _, label in sorted(network.config.id2label.items())]
        self._network = in_float32(network).eval().to(device)
        spare_position_work(self._network)
        self._device = device
        self._batch_tokens = 2048 if device == "cpu" else 32_768
        self._cache: OrderedDict[Pair, Logits] = OrderedDict()
        self._waiting: list[tuple[Sequence[Pair], Future[list[Logits]]]] = []
        self._queue_lock = threading.Lock()
        self._network_lock = threading.Lock()

    def logits(self, pairs: Sequence[Pair]) -> list[Logits]:
        """Whichever caller gets the network next scores the pairs of all who are waiting."""
        answer: Future[list[Logits]] = Future()
        with self._queue_lock:
            self._waiting.append((pairs, answer))
        with self._network_lock:
            if not answer.done():
                self._serve_waiting()
        return answer.result()

    def _serve_waiting(self) -> None:
        with self._queue_lock:
            callers, self._waiting = self._waiting, []
        try:
            self._score(
                [pair for pair in {p: None for pairs, _ in callers for p in pairs} if pair not in self._cache]
            )
        except BaseException as error:
            for _, answer in callers:
                answer.set_exception(error)
            return
        for pairs, answer in callers:
            answer.set_result([self._cache[pair] for pair in pairs])
        while len(self._cache) > CACHED_PAIRS:
            self._cache.popitem(last=False)

    def _score(self, pairs: list[Pair]) -> None:
        import torch

        limit = min(MOST_TOKENS, self._tokenizer.model_max_length)
        encoded = {pair: self._tokenizer(*pair, truncation=True, max_length=limit) for pair in pairs}
        for batch in self._batches({pair: len(tokens["input_ids"]) for pair, tokens in encoded.items()}):
            inputs = self._tokenizer.pad([encoded[pair] for pair in batch], return_tensors="pt").to(
                self._device
            )
            with torch.inference_mode():
                rows = self._network(**inputs).logits.float().tolist()
            self._cache.update(zip(batch, map(tuple, rows), strict=True))

    def _batches(self, lengths: dict[Pair, int]) -> list[list[Pair]]:
        batches: list[list[Pair]] = []
        for pair in sorted(lengths, key=lengths.__getitem__):
            length = lengths[pair]
            if (
                batches
                and length <= MOST_PADDING * lengths[batches[-1][0]]
                and length * len(batches[-1]) < self._batch_tokens
            ):
                batches[-1].append(pair)
            else:
                batches.append([pair])
        return batches
