"""How passages and queries become terms. A change here needs a new ANALYSIS_VERSION."""

import re
import threading
import unicodedata

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

from flare.records import Passage
from flare.text.language import detect_language, function_words

ANALYSIS_VERSION = 1
MAX_QUERY_WORDS = 500

_THREAD = threading.local()
_STEMMERS = {
    "ar": "arabic",
    "da": "danish",
    "de": "german",
    "el": "greek",
    "es": "spanish",
    "fi": "finnish",
    "fr": "french",
    "hu": "hungarian",
    "it": "italian",
    "nl": "dutch",
    "no": "norwegian",
    "pt": "portuguese",
    "ro": "romanian",
    "ru": "russian",
    "sv": "swedish",
    "ta": "tamil",
    "tr": "turkish",
}
# Thai, Lao, Burmese, Khmer, kana, Han and Hangul: spaces don't mark the words that people search for.
_UNSPACED_RUN = (
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
    "\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f]+"
)
_INVISIBLE = frozenset("\u00ad\u200c\u200d\u2060\ufeff")
_ASCII = bytes(range(128))
# A quarter of English text. Other function words are indexed, so that "IT" and "The Who" can be found.
_NEVER_INDEXED = "and are as by for from in is of on that the to was were which with"
# Engines differ on "3.14", "U.S." and "it's", so each is handed these whole.
_QUERY_WORD = re.compile(
    r"[^\s\x00-&(-+\-/:-@\[-^`{-\x7f\u2010-\u2018\u201a-\u206f\u3001-\u3004\u3008-\u3020]+"
)


def analyzer_for(language: str) -> TextAnalyzer:
    builder = (
        TextAnalyzerBuilder(Tokenizer.simple()).filter(Filter.remove_long(100)).filter(Filter.lowercase())
    )
    if language in _STEMMERS:
        return builder.filter(Filter.stemmer(_STEMMERS[language])).filter(Filter.ascii_fold()).build()
    builder = builder.filter(Filter.custom_stopword(_NEVER_INDEXED.split()))
    return builder.filter(Filter.ascii_fold()).filter(Filter.stemmer("english")).build()


def analyze(text: str, language: str) -> list[str]:
    # An analyzer has state, so threads can't share one.
    analyzers = vars(_THREAD)
    if language not in analyzers:
        analyzers[language] = analyzer_for(language)
    return analyzers[language].analyze(text)


def searched_text(passage: Passage) -> str:
    return _prepare(f"{passage.title}\n{passage.heading}\n{passage.text}")


def query_words(query: str, corpus_language: str) -> list[str]:
    """The words worth searching for. Operators, quotes and wildcards mean nothing."""
    text = _prepare(query.encode("utf-8", "replace").decode())
    words = [re.sub(r"'s$", "", word.strip(".,'_")) for word in _QUERY_WORD.findall(text.replace("’", "'"))]
    words = [word for word in words if any(map(str.isalnum, word))]
    common = function_words(detect_language(query) or corpus_language)
    shouted = query.isupper()
    telling = [
        word
        for index, word in enumerate(words)
        if word.lower() not in common or (word.isupper() and not shouted and (index or len(word) > 1))
    ]
    return (telling or words)[:MAX_QUERY_WORDS]


def _prepare(text: str) -> str:
    if text.isascii():
        return text
    text = unicodedata.normalize("NFKC", text)
    # Most texts have only a few such characters, and scanning those is much quicker.
    beyond_ascii = text.encode().translate(None, _ASCII).decode()
    for character in _INVISIBLE.intersection(beyond_ascii):
        text = text.replace(character, "")
    return (
        re.sub(_UNSPACED_RUN, _characters_and_pairs, text) if re.search(_UNSPACED_RUN, beyond_ascii) else text
    )


def _characters_and_pairs(run: re.Match[str]) -> str:
    characters = run[0]
    pairs = map(str.__add__, characters, characters[1:])
    return f" {' '.join(characters)} {' '.join(pairs)} "
