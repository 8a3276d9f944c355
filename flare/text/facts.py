"""Numbers, dates and names: the parts of a sentence that must match a source exactly."""

import re
from dataclasses import dataclass

from flare.text.words import WORD, is_content_word, stem

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth"
_NUMBER_WORDS = (
    {word: n for n, word in enumerate(f"{_SMALL} seventeen eighteen nineteen".split())}
    | {word: 10 * n for n, word in enumerate(_TENS.split(), 2)}
    | {word: n for n, word in enumerate(f"{_ORDINALS} fourteenth fifteenth sixteenth seventeenth".split(), 1)}
    | {"eighteenth": 18, "nineteenth": 19, "twentieth": 20, "dozen": 12, "twice": 2}
)
_SCALES = {"hundred": 1e2, "thousand": 1e3, "million": 1e6, "billion": 1e9, "bn": 1e9, "trillion": 1e12}
_SPELLED = "|".join(sorted(_NUMBER_WORDS, key=len, reverse=True))
_NUMBER = re.compile(
    r"(?P<minus>(?<![\w%°)])[-−](?=\d))?"
    r"(?:(?<![\d.])(?P<digits>\d{1,3}(?:[,\u202f\u00a0]\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?)(?:st|nd|rd|th)?"
    rf"|\b(?P<spelled>(?:(?:{_TENS.replace(' ', '|')})[- ])?(?:{_SPELLED})|a(?= (?:{'|'.join(_SCALES)})))\b)"
    rf"(?P<scales>(?:\s?(?:{'|'.join(_SCALES)})\b)*)",
    re.IGNORECASE,
)
_UNIT = re.compile(r"\s?(%|per ?cent\b)|[- ]([^\W\d]+)")
# These are as often a pronoun, an adverb or a unit of time as a count.
_LOOSE_NUMBER_WORDS = ("one", "first", "second", "twice")
_MONTH_LIST = "January February March April May June July August September October November December"
MONTHS = tuple(_MONTH_LIST.split())
_MONTH = re.compile(rf"\b({'|'.join(f'{m}|{m[:3]}' for m in MONTHS)}|Sept)\b")
_ISO_DATE = re.compile(r"\b\d{4}-(0[1-9]|1[0-2])-\d\d\b")
_SHORT_RANGE = re.compile(r"\b(\d\d)\d\d\s?[–/-]\s?(\d\d)\b(?!-)")
_NAME_RUN = re.compile(r"[A-Z][\w'’]+(?: [A-Z][\w'’]+)+")
_NEGATION = re.compile(r"\b(not|no|never|none|neither|nor|cannot|without)\b(?! only\b|\. \d)|n['’]t\b", re.I)


@dataclass(frozen=True)
class Number:
    text: str
    value: float
    # A currency sign, "%", or the stem of the next word.
    unit: str

    @property
    def is_year(self) -> bool:
        return self.text.isdigit() and len(self.text) == 4 and 1000 <= self.value <= 2100

    @property
    def is_loose(self) -> bool:
        return self.text.lower() in _LOOSE_NUMBER_WORDS


def numbers(text: str) -> list[Number]:
    found = []
    for match in _NUMBER.finditer(text):
        if match["digits"]:
            value = float(re.sub(r"[^\d.]", "", match["digits"]))
        else:
            value = sum(_NUMBER_WORDS.get(part, 1) for part in re.split("[- ]", match["spelled"].lower()))
        for scale in match["scales"].lower().split():
            value *= _SCALES.get(scale, 1)
        found.append(Number(match.group(), round(-value if match["minus"] else value, 6), _unit(text, match)))
    return found


def _unit(text: str, number: re.Match[str]) -> str:
    if (sign := text[max(0, number.start() - 1) : number.start()]) in ("$", "£", "€", "¥"):
        return sign
    if not (after := _UNIT.match(text, number.end())):
        return ""
    return "%" if after[1] else stem(after[2]) if is_content_word(after[2]) else ""


def months(text: str) -> set[str]:
    named = {month for match in _MONTH.finditer(text) for month in MONTHS if month.startswith(match[1])}
    return named | {MONTHS[int(match[1]) - 1] for match in _ISO_DATE.finditer(text)}


def names(text: str) -> list[str]:
    """Capitalised words. A sentence's first word counts only if it is an acronym or starts a longer name."""
    found = []
    for match in WORD.finditer(text):
        word = re.sub(r"['’]s$", "", match.group())
        if not word[0].isupper() or len(word) < 2 or not is_content_word(word) or _MONTH.fullmatch(word):
            continue
        opens = not re.search(r"[\w,;)%&][\s\-–—/(\"“‘']*$", text[max(0, match.start() - 6) : match.start()])
        starts_name = re.match(r" [A-Z]", text[match.end() :]) and not word.endswith(("ing", "ed"))
        if not opens or word.isupper() or starts_name:
            found.append(word)
    return found


def is_negated(text: str) -> bool:
    return bool(_NEGATION.search(text))


def missing_numbers(claim: str, evidence: str) -> list[str]:
    """The claim's numbers and months that the evidence lacks."""
    known = {number.value for number in numbers(evidence)}
    known |= {float(match[1] + match[2]) for match in _SHORT_RANGE.finditer(evidence)}
    short_ends = {match[2]: float(match[1] + match[2]) for match in _SHORT_RANGE.finditer(claim)}
    absent = [
        number.text
        for number in numbers(claim)
        if not number.is_loose and number.value not in known and short_ends.get(number.text) not in known
    ]
    return absent + sorted(months(claim) - months(evidence))


def missing_names(claim: str, evidence: str) -> list[str]:
    """Allows for endings ("Egypt", "Egyptian") and for initials ("US", "United States")."""
    known = {stem(word) for word in WORD.findall(evidence)} | {
        stem(w) for w in evidence.replace(".", "").split()
    }
    initials = "".join(
        word[0] if word[0].isupper() else " " for word in WORD.findall(evidence) if is_content_word(word)
    )
    abbreviations = tuple(re.findall(r"\b(?:Ave|St|Univ|Prof|Gen|Gov|Sen|Corp|Inc|Co)(?=\.)", evidence))
    spelled_out = {
        stem(word)
        for run in _NAME_RUN.findall(claim)
        if stem("".join(word[0] for word in run.split())) in known
        for word in run.split()
    }
    return [
        name
        for name in dict.fromkeys(names(claim))
        if stem(name) not in known | spelled_out
        and not (name.isupper() and name in initials)
        and not (name[0] + name[1:].lower()).startswith(abbreviations)
        and not any(_same_root(stem(name), other) for other in known)
    ]


def first_name_run(text: str) -> str:
    run = _NAME_RUN.search(text)
    return run.group() if run else ""


def first_names(claim: str, evidence: str) -> set[str]:
    """Words like "Steve" in "Steve Ditko", where the evidence says only "Ditko" and so cannot disagree."""
    found: set[str] = set()
    for run in _NAME_RUN.findall(claim):
        *given, surname = re.sub(r"['’]s$", "", run).split()
        before = re.findall(rf"(\S*) ?\b{surname}\b", evidence)
        if before and not any(word.istitle() and word.isalpha() and is_content_word(word) for word in before):
            found.update(given)
        # "Tim Roth" for "Timothy Simon Roth".
        found.update(name for name in given if re.search(rf"\b{name}\w+ (?:[A-Z]\S+ )*{surname}\b", evidence))
    return found


def _same_root(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    return (
        len(short) >= 4
        and long.startswith(short)
        and long[len(short) :] in ("n", "an", "ean", "ian", "es", "ern", "i")
    )
