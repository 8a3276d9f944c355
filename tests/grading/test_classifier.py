import pytest
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from flare.grading.classifier import PairClassifier
from flare.models.hub import fetch_model
from flare.settings import Settings

SOURCE = "Orley Mill was built in 1840 by Jonas Pike, and ground wheat until the flood of 1953. "
PAIRS = [
    (SOURCE, "Pike built the mill."),
    (SOURCE, "The flood came first."),
    (SOURCE * 9, "The mill ground barley."),
    (SOURCE * 18, "Pike was a builder."),
    ("It rained.", "It was dry."),
]


@pytest.mark.real
@pytest.mark.parametrize("name", [Settings().checker, Settings().evaluator])
def test_the_short_cuts_leave_the_stock_models_scores(name):
    folder = fetch_model(name)
    tokenizer = AutoTokenizer.from_pretrained(folder)
    stock = AutoModelForSequenceClassification.from_pretrained(folder, dtype=torch.float32)
    for pair, logits in zip(PAIRS, PairClassifier(folder, "cpu").logits(PAIRS), strict=True):
        with torch.inference_mode():
            expected = stock(**tokenizer(*pair, return_tensors="pt")).logits[0].tolist()
        assert logits == pytest.approx(expected, abs=1e-3)
