"""Relevance, as judged by a small cross-encoder."""

import math
from collections.abc import Sequence

from flare.grading.classifier import PairClassifier
from flare.loading import Lazy


class CrossEncoderEvaluator:
    def __init__(self, classifier: Lazy[PairClassifier]) -> None:
        self._classifier = classifier

    def relevance(self, query: str, texts: Sequence[str]) -> list[float]:
        rows = self._classifier.get().logits([(query, text) for text in texts])
        return [1 / (1 + math.exp(-row[-1])) for row in rows]
