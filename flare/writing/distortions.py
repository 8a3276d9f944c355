"""Changes of meaning that an entailment model tends to pass when a sentence is rewritten."""

import re
from collections.abc import Sequence

from flare.records import Passage
from flare.text.facts import is_negated, missing_names, names, numbers
from flare.text.kin import relatives
from flare.text.references import subject
from flare.text.words import WORD, content_stems, coverage, is_content_word, stem
from flare.writing.strips import in_context

# A rewrite with a larger share of new words has made a point of its own.
MOST_ADDED = 0.5
# In content words.
ASIDE_REACH = 3
MANY_NAMES = 5
_HEDGE = re.compile(
    r"\b(?:may|might|could|possibl[ey]|perhaps|probabl[ey]|likely|thought|believed|said|alleged(?:ly)?|"
    r"reported(?:ly)?|estimat\w+|claim\w*|argu\w+|suggest\w*|suspect\w*|consider\w+|regarded|according|"
    r"propos\w+|expected|rumou?r\w*|partly|partially)\b"
)
_SUPERLATIVE = r"(?:\w{3,}est|most \w+|best|first|last)"
_RANKED_BY = re.compile(
    rf"\b({_SUPERLATIVE})\b[^,;.]{{0,40}}? (?:by|in terms of|after|outside) (?:the )?(\w+)"
)
_ONE_OF = re.compile(rf"\b(?:one of|among) (?:the |its |\w+'s )+({_SUPERLATIVE})\b", re.IGNORECASE)
_ASIDE = re.compile(r"\b([A-Z][\w'’]+)(?: \([^()]*\))?, (?:who|an?) ([^,;.]+)")
_RELATIVE_CLAUSE = re.compile(r"(\w+),? ((?:that|which|who) (\w+))")
_LIMITS = (
    "about|around|roughly|approximately|some|estimated(?: at)?|nearly|almost|close to",
    "over|more than|at least|above|exceed|exceeds|exceeding|in excess of",
    "under|less than|fewer than|up to|at most|below",
)


def distortion(text: str, note: str, passages: Sequence[Passage]) -> str:
    """What is wrong with `text` as a rewrite of `note`, or ""."""
    sources = " ".join(f"{passage.title} {passage.text}" for passage in passages)
    added = [word for word in WORD.findall(text) if content_stems(word) - content_stems(sources)]
    if len(added) > max(2, MOST_ADDED * len(content_stems(text))):
        return f"The source does not speak of: {', '.join(added)}."
    first = text.split()[0]
    actor = subject(text).split(" of ")[0] or ("" if first.endswith(("ed", "ing", "ly", "n")) else first)
    if content_stems(actor) and content_stems(actor).isdisjoint(content_stems(sources)):
        return f"The source does not speak of: {actor}."
    if coverage(note, text) >= 0.5 and (hedge := _HEDGE.search(note)) and not _HEDGE.search(text):
        return f'It states as fact what the source qualifies with "{hedge.group()}".'
    if absent := missing_names(text, " ".join(in_context(p, p.text) for p in passages)):
        return f"Not in the source: {', '.join(absent)}."
    if added := [kin for kin in relatives(text) if stem(kin) not in content_stems(note)]:
        return f"The source does not speak of: {', '.join(added)}."
    if is_negated(text) and not is_negated(sources):
        return "It denies something that the source does not."
    if qualifier := _lost_qualifier(text, note):
        return f'It drops part of "{qualifier}".'
    if head := _lost_head(text, note):
        return f'It gives to something else what the source says of "{head}".'
    if _shuffles_names(text, note):
        return "It moves names about, which can change who did what."
    narrow, wide = content_stems(subject(note)), content_stems(subject(text))
    if narrow and narrow <= content_stems(passages[0].title) and narrow.isdisjoint(content_stems(text)):
        return f'It leaves out what it is about, "{subject(note)}".'
    if wide and wide < narrow and wide == content_stems(passages[0].title):
        return f'It says of the whole subject what the source says of "{subject(note)}".'
    for number in numbers(text):
        # "38 kilometres away" is not "a 38-kilometre town".
        if re.search(rf"\b{re.escape(number.text)}-[a-z]", text) and f"{number.text}-" not in sources:
            return f"It changes what {number.text} measures."
        if (
            number.text in note
            and not number.is_year
            and _limit(number.text, note) != _limit(number.text, text)
        ):
            return f"It changes how exact {number.text} is."
    return ""


def _lost_qualifier(text: str, note: str) -> str:
    """The largest by area, one of the largest and the only road are not the largest or only the road."""
    for ranked in _RANKED_BY.finditer(note):
        if ranked[1] in text and content_stems(ranked[2]) - content_stems(text):
            return ranked.group()
    for one_of in _ONE_OF.finditer(note):
        if one_of[1] in text and not re.search(r"\b(?:one of|among)\b", text, re.IGNORECASE):
            return one_of.group()
    only = re.search(r"\bthe only \w+", note)
    return only.group() if only and re.search(r"(?<!the )(?<!'s )\bonly\b", text) else ""


def _lost_head(text: str, note: str) -> str:
    """In "A met B, a baker", the baker must stay beside B."""
    said = _content_sequence(text)
    for aside in _ASIDE.finditer(note):
        head, described = stem(aside[1]), [word for word in _content_sequence(aside[2])[:3] if word in said]
        if described and content_stems(aside[1]) and said.count(described[0]) == 1:
            place = said.index(described[0])
            if head not in said[max(0, place - ASIDE_REACH) : place + ASIDE_REACH + 1]:
                return aside[1]
    for clause in _RELATIVE_CLAUSE.finditer(note):
        if content_stems(clause[1]) and content_stems(clause[3]) and (start := text.find(clause[2])) > 0:
            before = _content_sequence(text[:start])[-ASIDE_REACH:]
            if stem(clause[1]) not in _content_sequence(text) and set(before) <= content_stems(note):
                return clause[1]
    return ""


def _shuffles_names(text: str, note: str) -> bool:
    own, given = (list(dict.fromkeys(map(stem, names(wording)))) for wording in (text, note))
    shared = set(own) & set(given)
    return len(shared) >= MANY_NAMES and [n for n in own if n in shared] != [n for n in given if n in shared]


def _content_sequence(text: str) -> list[str]:
    return [stem(word) for word in WORD.findall(text) if is_content_word(word)]


def _limit(number: str, text: str) -> int | None:
    """Whether the number is given as rough, as a floor or as a ceiling."""
    for kind, wording in enumerate(_LIMITS):
        if re.search(rf"\b(?:{wording})\s+(?:US)?[$£€]?{re.escape(number)}\b", text, re.IGNORECASE):
            return kind
    return 1 if re.search(rf"{re.escape(number)} (?:\w+ )?or more", text) else None
