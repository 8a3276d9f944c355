"""Names in a text, and the passages that are about them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from flare.records import Passage
from flare.text.facts import MONTHS
from flare.text.words import WORD, is_content_word, stem

_PIECE = re.compile(r"(?:[^\W\d_]\.)+|(?:St|Mr|Mrs|Dr|Jr|Mt)\.|\w+(?:['’&-]\w+)*|\([^()]*\)|\S")
_JOINERS = (
    "of",
    "the",
    "de",
    "del",
    "della",
    "di",
    "da",
    "du",
    "la",
    "le",
    "van",
    "von",
    "der",
    "den",
    "bin",
)
_QUALIFIER = re.compile(r"\s*\([^()]*\)$")


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    text: str

    def overlaps(self, other: "Mention") -> bool:
        return self.start < other.end and other.start < self.end


def names_in(text: str) -> list[Mention]:
    """Runs of capitalised words, as in "Ida of Lorraine" and "G. Aravindan"."""
    runs: list[list[re.Match[str]]] = [[]]
    for piece in _PIECE.finditer(text):
        word = piece.group()
        opens = word[0].isupper() and (piece.start() > 0 or not _only_opens_a_sentence(word, text))
        if opens or (runs[-1] and (word in _JOINERS or word[0].isdigit())):
            runs[-1].append(piece)
        elif runs[-1]:
            runs.append([])
    found = []
    for run in runs:
        while run and run[-1].group() in _JOINERS:
            run.pop()
        if run and not all(p.group() in MONTHS or p.group().isdigit() for p in run):
            name = re.sub(r"['’]s$", "", text[run[0].start() : run[-1].end()])
            found.append(Mention(run[0].start(), run[0].start() + len(name), name))
    return found


def _only_opens_a_sentence(word: str, text: str) -> bool:
    participle = re.match(r"\w{3,}(ed|ing) [a-z]", text)
    return not word.endswith(".") and (not is_content_word(word) or bool(participle))


def bare_title(title: str) -> str:
    """Without a qualifier such as "(1958 film)"."""
    return _QUALIFIER.sub("", title) or title


def locate(phrase: str, text: str) -> Mention | None:
    """Whatever the case, accents, punctuation and word endings."""
    wanted, found = _stems(phrase), list(WORD.finditer(text))
    stems = [stem(match.group()) for match in found]
    for first in range(len(stems) - len(wanted) + 1 if wanted else 0):
        if stems[first : first + len(wanted)] == wanted:
            start, end = found[first].start(), found[first + len(wanted) - 1].end()
            end += phrase.endswith(")") and text[end : end + 1] == ")"
            end -= 2 * (text[start:end].endswith(("'s", "’s")) and not phrase.endswith(("'s", "’s")))
            return Mention(start, end, text[start:end])
    return None


def titles_in(text: str, passages: Sequence[Passage]) -> dict[Mention, str]:
    """The titles that `text` names, in its order. Of two that overlap, the longer."""
    located = [
        (mention, title)
        for title in dict.fromkeys(passage.title for passage in passages)
        if (mention := locate(title, text) or locate(bare_title(title), text))
    ]
    chosen: dict[Mention, str] = {}
    for mention, title in sorted(
        located, key=lambda pair: (-len(pair[0].text), pair[1] != bare_title(pair[1]))
    ):
        if not any(map(mention.overlaps, chosen)):
            chosen[mention] = title
    return dict(sorted(chosen.items(), key=lambda pair: pair[0].start))


def title_for(name: str, passages: Sequence[Passage]) -> str | None:
    """The title of the passage that is about `name`, perhaps under a longer or shorter form of it."""
    wanted = _stems(name)
    for passage in passages:
        if _stems(bare_title(passage.title)) == wanted:
            return passage.title
    for passage in passages if len(wanted) > 1 else ():
        title = set(_stems(bare_title(passage.title)))
        opening = set(_stems(passage.text[: 2 * len(name) + 10]))
        if set(wanted) <= title | opening or (len(title) > 1 and title <= set(wanted)):
            return passage.title
    return None


def _stems(text: str) -> list[str]:
    return [stem(word) for word in WORD.findall(text)]
