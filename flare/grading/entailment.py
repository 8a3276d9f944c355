"""Support, as judged by a natural-language-inference model."""

import math
from collections.abc import Sequence

from flare.errors import InputError
from flare.grading.classifier import PairClassifier
from flare.loading import Lazy
from flare.protocols import Entailment

_MULTILINGUAL_MARKS = ("xnli", "multilingual", "mdeberta", "xlm")
# The languages of XNLI, on which multilingual entailment models are tested.
_XNLI_LANGUAGES = ("ar", "bg", "de", "el", "en", "es", "fr", "hi", "ru", "sw", "th", "tr", "ur", "vi", "zh")


class EntailmentChecker:
    def __init__(self, name: str, classifier: Lazy[PairClassifier]) -> None:
        self._name = name
        self._classifier = classifier

    def covers(self, language: str) -> bool:
        multilingual = any(mark in self._name.lower() for mark in _MULTILINGUAL_MARKS)
        return language == "en" or (multilingual and language in _XNLI_LANGUAGES)

    def judge(self, pairs: Sequence[tuple[str, str]]) -> list[Entailment]:
        classifier = self._classifier.get()
        labels = classifier.labels
        entails = next((i for i, label in enumerate(labels) if label.startswith(("entail", "support"))), None)
        contradicts = next(
            (i for i, label in enumerate(labels) if label.startswith(("contra", "refut"))), None
        )
        if entails is None:
            raise InputError(
                f"{self._name} is not an entailment model: its labels are {', '.join(labels)}. "
                "Give --checker one with an `entailment` label."
            )
        rows = map(_softmax, classifier.logits(pairs))
        return [Entailment(row[entails], 0.0 if contradicts is None else row[contradicts]) for row in rows]


def _softmax(logits: Sequence[float]) -> list[float]:
    weights = [math.exp(logit - max(logits)) for logit in logits]
    return [weight / sum(weights) for weight in weights]
