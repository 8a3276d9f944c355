"""Support, as judged by the writing model: `--checker writer`."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache

from flare.errors import ModelError
from flare.grading.classifier import CACHED_PAIRS
from flare.protocols import Entailment, Model
from flare.records import Message, Request

_QUESTION = (
    "Source: {evidence}\nClaim: {claim}\n"
    "Going by the source alone, is the claim true, false or unknown? Answer with one word."
)
_EXAMPLES = (
    ("The mill was built in 1840 and closed in 1951.", "The mill opened after 1900.", "false"),
    ("Copper conducts heat and electricity well.", "Copper is a good conductor of heat.", "true"),
    ("The ferry leaves at noon.", "The ferry carries 200 passengers.", "unknown"),
)
_ANSWERS = ("true", "false", "unknown")


class ModelJudge:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._cached = lru_cache(CACHED_PAIRS)(self._judge_one)

    def covers(self, language: str) -> bool:
        return True

    def judge(self, pairs: Sequence[tuple[str, str]]) -> list[Entailment]:
        with ThreadPoolExecutor(8) as pool:
            return list(pool.map(self._cached, pairs))

    def _judge_one(self, pair: tuple[str, str]) -> Entailment:
        messages = []
        for evidence, claim, answer in _EXAMPLES:
            messages.append(Message("user", _QUESTION.format(evidence=evidence, claim=claim)))
            messages.append(Message("assistant", answer))
        messages.append(Message("user", _QUESTION.format(evidence=pair[0], claim=pair[1])))
        tokens = self._model.generate(
            Request(tuple(messages), max_tokens=1, until="end", alternatives=10)
        ).tokens
        if not tokens:
            raise ModelError(f"{self._model.name} gave no verdict. Name an entailment model with --checker.")
        weights = dict.fromkeys(_ANSWERS, 0.0)
        for text, logprob in (dict(tokens[0].alternatives) | {tokens[0].text: tokens[0].logprob}).items():
            if (word := text.strip().lower()) in weights:
                weights[word] += math.exp(logprob)
        # A reply that is none of the three is not a vote for support.
        total = max(sum(weights.values()), 0.5)
        return Entailment(weights["true"] / total, weights["false"] / total)
