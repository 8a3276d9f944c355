"""The passage that a question leads to from another."""

import re
from collections.abc import Mapping, Sequence, Set
from typing import NamedTuple

from flare.records import Passage
from flare.text.words import WORD, content_stems, is_content_word, stem
from flare.writing.reasoning.mentions import Mention, bare_title, locate, names_in, titles_in
from flare.writing.strips import cut, in_context

# How many words before a name may say what part it plays.
CUE_WORDS = 4
MOST_NAMES_TRIED = 8
# What a link is worth before its passage is read. Each word of the question that the passage adds is worth 1.
CUED = 3.0
NAMED_FIRST = 1.0
CITING = -0.5
EXPLAINED = 0.75


class Link(NamedTuple):
    passage: Passage
    worth: float


def cues_in(question: str, named: Sequence[Mention]) -> set[str]:
    """The question's words for relations. One before a name, or after "Which", only names a kind."""
    kinds = {stem(word) for name in named for word in WORD.findall(question[: name.start])[-1:]}
    kinds.update(map(stem, re.findall(r"^wh(?:ich|at) (\w+)", question, re.IGNORECASE)))
    for name in named:
        question = question.replace(name.text, " ")
    return set(content_stems(question)) - kinds


def cued_names(texts: Sequence[str], cues: Set[str], title: str) -> list[str]:
    """Names soon after a word of the question, as "founded by" answers "founder"; nearest first."""
    distances: dict[str, int] = {}
    for text in texts:
        start = 0
        for name in names_in(text):
            before = [
                word for word in WORD.findall(text[start : name.start])[-CUE_WORDS:] if is_content_word(word)
            ]
            start = name.end
            near = [
                n for n, word in enumerate(reversed(before)) if any(_related(stem(word), c) for c in cues)
            ]
            if near and not locate(name.text, bare_title(title)):
                distances.setdefault(name.text, near[0])
    return sorted(distances, key=distances.__getitem__)


def new_names(question: str, passage: Passage, cues: Set[str]) -> dict[str, bool]:
    """The passage's names that the question lacks, the likeliest first, and whether each is cued."""
    texts = [strip.text for strip in cut(passage)]
    cued = cued_names(texts, cues, passage.title)
    # One capitalised word is more often a nationality or a sentence's start than a subject.
    others = [name.text for text in texts for name in names_in(text) if " " in name.text]
    known = f"{question} {passage.title}"
    fresh = [name for name in dict.fromkeys([*cued, *others]) if not locate(name, known)]
    return {name: name in cued for name in fresh[:MOST_NAMES_TRIED]}


def links_from(
    start: Passage,
    names: Mapping[str, bool],
    by_name: Mapping[str, Sequence[Passage]],
    citing: Sequence[Passage],
) -> list[Link]:
    """A passage names its closest ties first. One that only mentions `start` must earn its place."""
    links = [
        Link(by_name[name][0], CUED * is_cued + NAMED_FIRST / place)
        for place, (name, is_cued) in enumerate(names.items(), 1)
        if by_name[name]
    ]
    # A long title, such as "Ada Renn, 2nd Countess of Orley", is not one run of capitals.
    named = [title for title in titles_in(start.text, citing).values() if " " in bare_title(title)]
    for passage in citing:
        if passage.title in named:
            links.append(Link(passage, NAMED_FIRST / 2))
        elif passage.title and locate(bare_title(start.title), passage.text):
            links.append(Link(passage, CITING))
    return [link for link in links if bare_title(link.passage.title) != bare_title(start.title)]


def best_link(
    question: str, start: Passage, links: Sequence[Link], relevance: Sequence[float]
) -> Passage | None:
    lacking = len(unexplained(question, [start]))
    worths = [
        link.worth + score + lacking - len(unexplained(question, [start, link.passage]))
        for link, score in zip(links, relevance, strict=True)
    ]
    return links[worths.index(max(worths))].passage if max(worths, default=0) > 0 else None


def explains(question: str, passages: Sequence[Passage]) -> bool:
    """Whether they have most of the question's words, and the first alone has fewer."""
    left, left_before = (len(unexplained(question, chain)) for chain in (passages, passages[:1]))
    return left < left_before and left <= (1 - EXPLAINED) * len(content_stems(question))


def unexplained(question: str, passages: Sequence[Passage]) -> list[str]:
    """The question's content words that none of the passages has."""
    known = {word for passage in passages for word in content_stems(in_context(passage, passage.text))}
    return [
        word
        for word in WORD.findall(question)
        if is_content_word(word) and not any(stem(word) == k or _related(stem(word), k) for k in known)
    ]


def _related(one: str, other: str) -> bool:
    return min(len(one), len(other)) >= 4 and (one.startswith(other) or other.startswith(one))
