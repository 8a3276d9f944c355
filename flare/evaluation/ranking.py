"""Retrieval against qrels, measured by trec_eval's own code."""

import time
from collections.abc import Iterable
from pathlib import Path

from flare.errors import InputError
from flare.evaluation.datasets import Item
from flare.evaluation.scoring import Scored
from flare.evaluation.statistics import Ratio
from flare.files import write_atomically
from flare.protocols import Retriever

DEPTH = 100
# A long document is several passages.
PASSAGES_FOR_EACH_DOCUMENT = 3
_MEASURES = {"ndcg_at_10": "ndcg_cut_10", "recall_at_100": "recall_100", "mrr": "recip_rank"}


def rank(items: Iterable[Item], retriever: Retriever, run_file: Path) -> list[Scored]:
    """A document ranks where its best passage does. The ranking is saved in TREC's format."""
    try:
        from pytrec_eval import RelevanceEvaluator
    except ImportError as error:
        raise InputError(
            "Measuring retrieval needs trec_eval. Run: pip install pytrec-eval-terrier"
        ) from error
    scored, lines = [], []
    for item in items:
        started = time.perf_counter()
        passages = retriever.search(item.text, DEPTH * PASSAGES_FOR_EACH_DOCUMENT)
        seconds = time.perf_counter() - started
        documents = list(dict.fromkeys(passage.document for passage in passages))[:DEPTH]
        # By rank, since trec_eval would reorder equal scores.
        scores = {document: float(DEPTH - place) for place, document in enumerate(documents)}
        evaluator = RelevanceEvaluator({item.id: item.relevant}, set(_MEASURES.values()))
        values = evaluator.evaluate({item.id: scores}).get(item.id, {})
        measures = {name: Ratio(values.get(key, 0.0)) for name, key in _MEASURES.items()}
        scored.append(Scored(item, " ".join(documents[:10]), measures | {"seconds": Ratio(seconds)}))
        lines += [f"{item.id} Q0 {d} {n} {scores[d]:g} flare\n" for n, d in enumerate(documents, start=1)]
    write_atomically(run_file, "".join(lines))
    return scored
