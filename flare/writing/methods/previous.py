"""The paper's two baselines that search at fixed intervals, with what was last written as the query."""

from flare.records import Generation, Search
from flare.writing.continuation import SENTENCE_TOKENS
from flare.writing.method import Draft
from flare.writing.methods.piecewise import Piecewise, joined, written

WINDOW_TOKENS = 16


class PreviousSentence(Piecewise):
    def draft(self) -> Draft:
        previous = self.steps[-1].sentence if self.steps else None
        searches = [self.tools.search(previous.text, self.top_k)] if previous else []
        return written(self.write(self.newest(searches)), searches)


class PreviousWindow(Piecewise):
    """Windows run on across sentences, so each step hands its unfinished window to the next."""

    def draft(self) -> Draft:
        window: list[str] = list(self.steps[-1].memo["window"]) if self.steps else []
        full = len(window) >= WINDOW_TOKENS
        searches: list[Search] = []
        sentence = Generation((), "length")
        for _ in range(SENTENCE_TOKENS // WINDOW_TOKENS):
            if full:
                searches.append(self.tools.search("".join(window).strip(), self.top_k))
                window = []
            begun = sentence.tokens
            piece = self.write(self.newest(searches), begun=begun, max_tokens=WINDOW_TOKENS - len(window))
            sentence = joined(begun, piece)
            window += (token.text for token in sentence.tokens[len(begun) :])
            if not (full := sentence.finish == "length"):
                break
        return written(sentence, searches, window=window)
