"""Second attempts that keep the start of the first, and take another of the model's choices at one word.

Asked again, a greedy model makes the same mistake again. Branching cannot, and costs half a sentence.
"""

import math
import re
from collections import Counter

from flare.records import Generation, Token
from flare.text.words import content_stems, is_content_word, stem, words

LEAST_SECOND_CHOICE = 0.04
_WORD_START = re.compile(r" [^\W_]+")


def away_from_copy(copy: Generation) -> Generation | None:
    """Branches in the middle, at the word where the model came nearest to choosing another."""
    tokens = copy.tokens
    choices = [
        (logprob, position, text)
        for position in range(len(tokens) // 5 + 1, len(tokens) * 4 // 5)
        for text, logprob in tokens[position].alternatives
        if text != tokens[position].text
        and re.fullmatch(r" [a-z]+", text)
        and re.fullmatch(r" [a-z]+|,", tokens[position].text)
    ]
    if not choices or max(choices)[0] < math.log(LEAST_SECOND_CHOICE):
        return None
    logprob, position, text = max(choices)
    return Generation((*tokens[:position], Token(text, logprob)))


def back_to_note(draft: Generation, note: str) -> Generation | None:
    """Branches at the word most likely to be the mistake, to a word that the note has."""
    for position in _suspects(draft, note):
        token = draft.tokens[position]
        for text, logprob in sorted(token.alternatives, key=lambda choice: -choice[1]):
            if text != token.text and _WORD_START.fullmatch(text) and text in f" {note}":
                return Generation((*draft.tokens[:position], Token(text, logprob)))
    return None


def _suspects(draft: Generation, note: str) -> list[int]:
    """Words that the note lacks or has fewer of: names and repeats first, then the least likely."""
    unused = Counter(map(stem, words(note)))
    found = []
    for position, token in enumerate(draft.tokens):
        if position and not token.text.startswith(" "):
            continue
        word = next(iter(words("".join(later.text for later in draft.tokens[position : position + 6]))), "")
        unused[stem(word)] -= 1
        if position and word and is_content_word(word) and unused[stem(word)] < 0:
            is_plain = token.text.islower() and stem(word) not in content_stems(note)
            found.append((is_plain, token.logprob, position))
    return [position for _, _, position in sorted(found)[:2]]
