"""One small request that shows whether a model can do what flare needs."""

from flare.errors import ModelError
from flare.protocols import Model
from flare.records import Message, Request

_COUNTING = Request(
    (Message("user", "Count from one to ten in words."),),
    prefix="One, two, three, four, five,",
    max_tokens=6,
    until="end",
)


def probe(model: Model) -> None:
    """Generating already fails on missing or misaligned log-probabilities, and on thinking."""
    text = model.generate(_COUNTING).text
    if not text.strip().lower().startswith(("six", "6", "and six")):
        raise ModelError(
            f"{model.name} went on from {_COUNTING.prefix!r} with {text!r}, so it does not continue the text "
            "so far. Use a chat model, on a server that can prefill a reply, such as `flare serve`."
        )
