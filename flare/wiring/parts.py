"""Chooses the real parts that the settings name."""

import logging
from collections.abc import Sequence

from flare.errors import ModelError
from flare.grading.classifier import PairClassifier
from flare.grading.entailment import EntailmentChecker
from flare.grading.model_judge import ModelJudge
from flare.grading.relevance import CrossEncoderEvaluator
from flare.loading import Lazy
from flare.protocols import Checker, Evaluator, Model, Retriever
from flare.records import Generation, Passage, Request
from flare.settings import Settings
from flare.writing.job import Parts

log = logging.getLogger(__name__)

WRITER_AS_CHECKER = "writer"
_TURN_TO_THE_WEB = ("verified", "crag")


class NoDocuments:
    def search(self, query: str, top_k: int) -> Sequence[Passage]:
        return ()


class NoWriter:
    def __init__(self, name: str) -> None:
        self.name = name

    def generate(self, request: Request) -> Generation:
        raise ModelError("Checking a text loads no writing model.")


def load_parts(
    settings: Settings, *, model: Model | None = None, retriever: Retriever | None = None
) -> Parts:
    """The corpus opens first: it is quicker than the model to show a mistake."""
    from flare.models.loading import load_model

    web = load_web(settings)
    if retriever is None:
        retriever = load_retriever(settings)
        # Methods with no step that turns to the web get it as their only source.
        if web and not settings.corpus and settings.method not in _TURN_TO_THE_WEB:
            retriever = web
        elif web and settings.method not in (*_TURN_TO_THE_WEB, "self-rag"):
            log.warning(
                "--method %s searches only the corpus. verified and crag also use --web.", settings.method
            )
    if model is None:
        model = load_model(settings)
    return Parts(model, retriever, load_evaluator(settings), load_checker(settings, model), web)


def load_retriever(settings: Settings) -> Retriever:
    from flare.wiring.corpus import open_corpus

    needs_no_sample = settings.web or settings.method == "none"
    return NoDocuments() if needs_no_sample and not settings.corpus else open_corpus(settings)


def load_web(settings: Settings) -> Retriever | None:
    if not settings.web:
        return None
    from flare.wiring.web import open_web

    return open_web(settings)


def load_evaluator(settings: Settings) -> Evaluator:
    return CrossEncoderEvaluator(lazy_classifier(settings.evaluator, settings))


def load_checker(settings: Settings, model: Model | None = None) -> Checker:
    if settings.checker == WRITER_AS_CHECKER:
        from flare.models.loading import load_model

        return ModelJudge(model or load_model(settings))
    return EntailmentChecker(settings.checker, lazy_classifier(settings.checker, settings))


def lazy_classifier(name: str, settings: Settings) -> Lazy[PairClassifier]:
    def load() -> PairClassifier:
        from flare.models.devices import choose_device
        from flare.models.hub import fetch_model

        return PairClassifier(fetch_model(name), choose_device(settings.device))

    return Lazy(load)
