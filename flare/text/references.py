"""English words that point back: "he", "it", "this", "However". These rules say when they are unsure."""

import re

from flare.text.words import is_content_word

_CONNECTIVE = re.compile(
    r"^(?:(?:However|Moreover|Furthermore|Additionally|In addition|Also|Nevertheless|Nonetheless|Meanwhile|"
    r"Similarly|Likewise|Consequently|As a result|Therefore|Thus|Hence|Instead|In contrast|By contrast|"
    r"Indeed|Conversely|On the other hand|In fact|Finally|Overall|Notably|Even so|Still|Again|In turn|"
    r"For example|For instance|In particular|Accordingly|Besides|Subsequently|In conclusion|In summary|"
    r"As such|Yes|No),|But|And|Yet|Thus|Therefore|Hence)\s+"
)
_INNER_CONNECTIVE = re.compile(r",\s(?:however|though|therefore|moreover|for example|by contrast|in turn),")
_FRONTED = re.compile(
    r"^(?:In|On|At|By|After|Before|During|From|Since|Until|Between|Following|With|Under|For|Over|Throughout|"
    r"Within|Around|As of|Today|Later)\b(?:[^,]|, \d{4}){0,70},\s+(?!\d{4})"
    r"|^(?:In|By|From|Since) (?:\w+ )?\d{4}\s+"
)
_PRONOUN = re.compile(r"(he|she|it|they|his|her|its|their)\b(?!['’])", re.IGNORECASE)
_EMPTY_IT = re.compile(
    r"it (?:is|was|has been|can be|may be|seems|became)\b(?: \w+){0,3} (?:that|whether)\b"
    r"|it (?:is|was) (?:\w+ )?(?:possible|important|necessary|difficult|hard|easy|common) (?:to|for)\b",
    re.IGNORECASE,
)
_POINTER = re.compile(
    r"(?:this|these|that|those|such|both|another|others?|each|"
    r"the (?:latter|former|other|same|rest|second|third|previous|next)|"
    r"(?:some|many|most|one|two|all|none|each) of (?:these|them|those)|then|here|afterwards?|thereafter|"
    r"examples|so|in response|in return)\b",
    re.IGNORECASE,
)
_INNER_POINTER = re.compile(
    r"\b(?:this(?! day)|these|here|the latter|(?:that|the same|the following|the next|the previous) "
    r"(?:year|time|day|month|period)|(?:years?|months?|weeks?|days?) (?:later|earlier)|"
    r"(?:to|of|in|on|at|for|from|by) (?:that|those(?! who| that| which| of| in| with))|"
    r"(?<=\w )there(?! (?:is|are|was|were|has|have|had|will|would|can|may|must)\b))\b",
    re.IGNORECASE,
)
_VERB_LIST = """
is are was were has have had does do did can could may might must shall should will would became began built
came drew fell flew found gave got grew held kept knew lay led left lost made met paid put ran rose said sat
saw sent set sold spent spoke stood struck taught thought told took won wrote went brought bought chose
also then later now first never often still soon once
"""
_VERBS = frozenset(_VERB_LIST.split())
_NAME = re.compile(r"(?:[Tt]he )?[A-Z][\w.'’-]*(?: (?:of |the |de |von |van )*[A-Z\d][\w.'’-]*)*")


def without_connective(sentence: str) -> str:
    bare = _INNER_CONNECTIVE.sub("", _CONNECTIVE.sub("", sentence), count=1)
    return capitalised(bare) if bare != sentence else sentence


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def _main_clause_start(sentence: str) -> int:
    fronted = _FRONTED.match(sentence)
    return fronted.end() if fronted else 0


def leading_pronoun(sentence: str) -> re.Match[str] | None:
    """The pronoun that opens the main clause, unless it stands for nothing, as in "It is said that"."""
    start = _main_clause_start(sentence)
    return None if _EMPTY_IT.match(sentence, start) else _PRONOUN.match(sentence, start)


def opens_with_pointer(sentence: str) -> bool:
    return bool((_PRONOUN.match(sentence) and not _EMPTY_IT.match(sentence)) or _POINTER.match(sentence))


def points_back(sentence: str) -> bool:
    """Whether a reader needs the sentence before this one."""
    if leading_pronoun(sentence) or _POINTER.match(sentence) or _INNER_POINTER.search(sentence):
        return True
    start = _main_clause_start(sentence)
    if start and _POINTER.match(sentence, start):
        return True
    # "Critics called him a fraud": nobody is named before the pronoun.
    personal = re.search(r"\b(he|she|him|his|her)\b", sentence, re.IGNORECASE)
    if not personal or personal.start() < start:
        return False
    before = sentence[: personal.start()]
    # A subject can be "his" owner, but cannot be "him".
    opens_with_name = _NAME.fullmatch(subject(sentence)) and personal[1] != "him"
    return not opens_with_name and not re.search(r" [A-Z]", before)


def subject(sentence: str) -> str:
    """The short noun phrase that opens the main clause, or "" when it cannot be told."""
    clause = re.sub(r" \([^)]*\)", "", sentence[_main_clause_start(sentence) :])
    taken: list[str] = []
    for word in clause.split()[:7]:
        after_name = bool(taken) and taken[-1][0].isupper() and is_content_word(taken[-1])
        after_noun = bool(taken) and is_content_word(taken[-1])
        is_verb = word in _VERBS or (word.islower() and word.endswith("ed") and after_noun)
        present = (
            word.islower()
            and re.search(r"[^su']s$", word)
            and (after_name or (after_noun and len(taken) > 1))
        )
        if is_verb or present:
            break
        taken.append(word.rstrip(","))
        if word.endswith(","):
            break
    else:
        return ""
    phrase = " ".join(taken)
    if (
        not taken
        or _PRONOUN.match(phrase)
        or _POINTER.match(phrase)
        or taken[0].endswith(("ing", "ed", "ly"))
    ):
        return ""
    inner = [word for word in taken[1:] if word.islower() and not is_content_word(word)]
    opens_well = is_content_word(taken[0]) or taken[0].lower() in ("the", "a", "an")
    return phrase if opens_well and set(inner) <= {"of", "the"} and is_content_word(taken[-1]) else ""


def resolved(sentence: str, antecedent: str) -> str:
    """With `antecedent` in place of its leading pronoun, if the two can agree."""
    pronoun = leading_pronoun(sentence)
    if not pronoun or not antecedent or not _agrees(pronoun[1].lower(), antecedent):
        return sentence
    phrase = re.sub(r"^(The|An?|an?) ", "the ", antecedent)
    if pronoun[1].lower() in ("his", "her", "its", "their"):
        phrase += "'" if phrase.endswith("s") else "'s"
    return capitalised(sentence[: pronoun.start()] + phrase + sentence[pronoun.end() :])


def _agrees(pronoun: str, antecedent: str) -> bool:
    head = antecedent.split(" of ")[0]
    plural = bool(re.search(r"[^sui]s$", head))
    if pronoun in ("they", "their"):
        return plural
    if pronoun in ("it", "its"):
        return not plural
    return bool(_NAME.fullmatch(antecedent)) and not antecedent.lower().startswith("the ")


def carried_subjects(sentences: list[str]) -> list[str]:
    """For each sentence, what a pronoun at its start would stand for."""
    carried, antecedents = "", []
    for sentence in map(without_connective, sentences):
        antecedents.append(carried)
        if not leading_pronoun(sentence):
            carried = subject(sentence)
        elif resolved(sentence, carried) == sentence:
            carried = ""
    return antecedents
