"""Queries for a wiki, whose search wants every word to match and gives meaning to punctuation."""

import unicodedata
from itertools import groupby

from flare.text.words import is_content_word

MOST_KEYWORDS = 8
# Wikipedia's search takes 300 characters, and a title has at most 255 bytes.
LONGEST_QUERY = 250
MOST_NAMES = 4


def loosening_queries(query: str) -> list[str]:
    """To be tried in order until one finds something."""
    keywords = list(dict.fromkeys(word.lower() for word in _words(query) if is_content_word(word)))
    # Long words tend to be the rare ones.
    rare = sorted(keywords, key=len, reverse=True)
    named = " ".join(_names(query)).lower().split()
    choices = [keywords[:MOST_KEYWORDS], named, rare[:3], keywords[:2], rare[:1], keywords[:1]]
    by_words = {frozenset(choice): " ".join(choice)[:LONGEST_QUERY] for choice in choices if choice}
    return list(by_words.values()) or [" ".join(_words(query)).lower()[:LONGEST_QUERY]]


def likely_titles(query: str) -> list[str]:
    """The query itself, then the names in it."""
    whole = " ".join("".join(c if c.isprintable() and c not in "#<>[]|{}" else " " for c in query).split())
    titles = [whole, whole.capitalize(), whole.title(), *_names(query)[:MOST_NAMES]]
    return [title for title in dict.fromkeys(titles) if 0 < len(title.encode()) <= LONGEST_QUERY]


def _names(query: str) -> list[str]:
    runs = groupby(_words(query), key=lambda word: word[0].isupper() and is_content_word(word))
    return sorted((" ".join(run) for is_name, run in runs if is_name), key=lambda name: -name.count(" "))


def _words(text: str) -> list[str]:
    # Letters, marks and numbers: `\w` would break Hindi or Thai words at their vowel signs.
    kept = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in text)
    return kept.split()
