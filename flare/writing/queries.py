"""FLARE's two ways to turn a doubtful draft into queries."""

import re
from collections.abc import Sequence
from itertools import chain, zip_longest

from flare.records import Passage, Request, Search, Token
from flare.text.words import content_stems
from flare.writing.prompts import Prompts, conversation, fill
from flare.writing.tools import Tools
from flare.writing.trigger import token_spans, under, word_spans

# The paper's code joins unlikely tokens that are fewer than this many positions apart.
SPAN_GAP = 5
MOST_QUESTIONS = 4


def masked_query(tokens: Sequence[Token], mask_threshold: float, topic: str) -> str:
    """The draft without its unlikely words. If nothing worth searching is left, the topic."""
    text = "".join(token.text for token in tokens)
    for word in reversed(under(word_spans(tokens), mask_threshold)):
        text = f"{text[: word.start]} {text[word.end :]}"
    return " ".join(text.split()) if content_stems(text) else topic


def doubtful_terms(tokens: Sequence[Token], mask_threshold: float) -> list[str]:
    """Runs of unlikely tokens, widened to whole words and names."""
    text = "".join(token.text for token in tokens)
    groups: list[list[int]] = []
    spans = token_spans(tokens)
    for position, span in enumerate(spans):
        if span.probability < mask_threshold:
            if groups and position - groups[-1][-1] < SPAN_GAP:
                groups[-1].append(position)
            else:
                groups.append([position])
    units = [match.span() for match in re.finditer(r"[A-Z]\w*(?: [A-Z]\w*)+|\w+(?:[.,'’-]\w+)*", text)]
    terms = []
    for group in groups:
        start, end = spans[group[0]].start, spans[group[-1]].end
        if touched := [unit for unit in units if unit[0] < end and unit[1] > start]:
            terms.append(text[touched[0][0] : touched[-1][1]])
    return [term for term in dict.fromkeys(terms) if content_stems(term)]


def question_queries(
    tokens: Sequence[Token], mask_threshold: float, before: str, prompts: Prompts, tools: Tools
) -> list[str]:
    """One question for each doubtful term. With no usable question, the draft itself."""
    draft = "".join(token.text for token in tokens).strip()
    sentence = f"{before} {draft}".strip()
    requests = [
        Request(
            conversation("", prompts.question_examples, fill(prompts.question, sentence=sentence, span=term)),
            max_tokens=40,
            until="line",
            stop=("?", "？"),
        )
        for term in doubtful_terms(tokens, mask_threshold)[:MOST_QUESTIONS]
    ]
    replies = (generation.text.strip().strip('"') for generation in tools.generate_all(requests))
    return list(dict.fromkeys(reply for reply in replies if reply.endswith(("?", "？")))) or [draft]


def interleaved(searches: Sequence[Search], top_k: int) -> list[Passage]:
    """Every list's first, then every list's second, without repeats."""
    ranked = chain.from_iterable(zip_longest(*(search.passages for search in searches)))
    return distinct([passage for passage in ranked if passage])[:top_k]


def distinct(passages: Sequence[Passage]) -> list[Passage]:
    first_seen: dict[str, Passage] = {}
    for passage in passages:
        first_seen.setdefault(passage.id, passage)
    return list(first_seen.values())
