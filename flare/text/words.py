"""Words, and which of them carry meaning."""

import re
import unicodedata
from difflib import SequenceMatcher
from functools import lru_cache

import Stemmer

_CJK = r"\u3040-\u30ff\u3400-\u9fff"
# Chinese and Japanese have no spaces, so each character stands for a word.
WORD = re.compile(rf"[{_CJK}]|\d+(?:[.,]\d+)+|[^\W_{_CJK}]+(?:['’][^\W_{_CJK}]+)?")
_CJK_CHARACTER = re.compile(f"[{_CJK}]")

_FUNCTION_WORD_LIST = """
a about above according across additionally after afterwards again against all almost along already also
although always am among an and another any anyone anything are around as at be became because become
becomes been before behind being below beside besides between beyond both but by can consequently could
despite did do does doing done down due during each either else etc even ever every finally for from further
furthermore had has have having he hence her here hers herself him himself his how however i if in including
indeed instead into is it its itself just later least less like likewise many may me meanwhile might more
moreover most much must my near neither never nevertheless no nonetheless nor not now of off often on once
one only onto or other others otherwise our ours out over overall own per rather s same several shall she
should similarly since so some still such than that the their theirs them themselves then there thereby
therefore these they this those though through throughout thus to together too toward towards under unless
unlike until up upon us various very via was we were what whatever when whenever where whereas whether which
while who whom whose why will with within without would yet you your
"""
FUNCTION_WORDS = frozenset(_FUNCTION_WORD_LIST.split())
_SPELLINGS = (
    (re.compile(r"(?<=\w\wt)re(?=s?$)"), "er"),
    (re.compile(r"(?<=\w{3})our"), "or"),
    (re.compile(r"(?<=\w{3}i)s(?=(?:e|es|ed|ing|ations?)$)"), "z"),
)
COPIED_SHARE = 0.8


def words(text: str) -> list[str]:
    """In lower case, without punctuation."""
    return WORD.findall(text.lower())


def count_words(text: str) -> int:
    """As a word processor counts them; two Chinese or Japanese characters make a word."""
    spaced, characters = _CJK_CHARACTER.subn(" ", text)
    return sum(any(map(str.isalnum, piece)) for piece in spaced.split()) + (characters + 1) // 2


@lru_cache(maxsize=100_000)
def is_content_word(word: str) -> bool:
    return re.sub(r"['’]s$", "", word.lower()) not in FUNCTION_WORDS or (word.isupper() and len(word) > 1)


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    letters = unicodedata.normalize("NFKD", word.lower().replace("’", "'"))
    for british, american in _SPELLINGS:
        letters = british.sub(american, letters)
    # A stemmer holds state, so threads cannot share one.
    return str(
        Stemmer.Stemmer("english", 0).stemWord("".join(c for c in letters if not unicodedata.combining(c)))
    )


@lru_cache(maxsize=20_000)
def content_stems(text: str) -> frozenset[str]:
    return frozenset(stem(word) for word in WORD.findall(text) if is_content_word(word))


def coverage(text: str, by: str) -> float:
    """The share of the content words of `text` that `by` also has."""
    wanted = content_stems(text)
    return len(wanted & content_stems(by)) / len(wanted) if wanted else 0.0


def longest_run_share(sentence: str, source: str) -> float:
    """The share of the sentence's words that are one unbroken run from the source."""
    own = words(sentence)
    if not own:
        return 0.0
    return SequenceMatcher(None, own, words(source), autojunk=False).find_longest_match().size / len(own)


def is_copied(sentence: str, source: str) -> bool:
    return longest_run_share(sentence, source) >= COPIED_SHARE
