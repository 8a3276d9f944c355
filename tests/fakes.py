"""Scripted parts, for testing logic and faults. Behaviour of real parts is tested on real parts."""

import math
import re
from dataclasses import replace

from flare.protocols import Entailment
from flare.records import Generation, Passage, Token, Usage
from flare.text.words import coverage
from flare.writing.job import Parts


def tokens_of(text, sure=0.99, unsure=0.1):
    """A token for each word. A word written as ~word gets the low probability."""
    pieces = re.findall(r"\s*~?\w+|\s*[^\w\s]|\s+", text)
    return tuple(
        Token(piece.replace("~", ""), math.log(unsure if "~" in piece else sure)) for piece in pieces
    )


class ScriptedModel:
    """Gives its replies (text, a Generation, an error or a function) in order, then ends the text."""

    name = "scripted"

    def __init__(self, *replies):
        self.replies = list(replies)
        self.requests = []

    def generate(self, request):
        self.requests.append(request)
        reply = self.replies.pop(0) if self.replies else Generation((), "end")
        if callable(reply):
            reply = reply(request)
        if isinstance(reply, BaseException):
            raise reply
        if isinstance(reply, Generation):
            return reply
        tokens = tokens_of(reply)
        return Generation(tokens, "stop", Usage(1, 10, 0, len(tokens)))


def passage(id, text, title="Notes", **more):
    return Passage(id=id, document=f"{id}.md", title=title, location=f"{id}.md#L1", text=text, **more)


class ListRetriever:
    """Ranks by the number of words shared with the query."""

    def __init__(self, *passages):
        self.passages = passages
        self.queries = []

    def search(self, query, top_k):
        self.queries.append(query)
        wanted = set(re.findall(r"\w+", query.lower()))

        def shared(candidate):
            return len(wanted & set(re.findall(r"\w+", f"{candidate.title} {candidate.text}".lower())))

        return sorted(filter(shared, self.passages), key=shared, reverse=True)[:top_k]


class WordChecker:
    """Entails a claim whose content words are all in the evidence; contradicts one that nearly is."""

    def __init__(self):
        self.pairs = []

    def covers(self, language):
        return language == "en"

    def judge(self, pairs):
        self.pairs += pairs
        shares = [coverage(claim, evidence) for evidence, claim in pairs]
        return [Entailment(0.99 * (share == 1), 0.9 * (0.6 <= share < 1)) for share in shares]


class WordEvaluator:
    def relevance(self, query, texts):
        return [coverage(query, text) ** 3 for text in texts]


def parts_with(model, *passages, **changes):
    return replace(Parts(model, ListRetriever(*passages), WordEvaluator(), WordChecker()), **changes)
