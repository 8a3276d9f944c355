"""What the topic and the instructions ask for."""

import re
from dataclasses import dataclass

from flare.text.references import capitalised
from flare.text.words import content_stems

_LANGUAGE_LIST = """
ar:Arabic bg:Bulgarian cs:Czech da:Danish de:German:Deutsch el:Greek en:English es:Spanish:español
fa:Persian fi:Finnish fr:French:français he:Hebrew hi:Hindi hu:Hungarian id:Indonesian
it:Italian:italiano ja:Japanese:日本語 ko:Korean nl:Dutch:Nederlands no:Norwegian pl:Polish:polsku
pt:Portuguese:português ro:Romanian ru:Russian:русском sv:Swedish:svenska th:Thai tr:Turkish
uk:Ukrainian vi:Vietnamese zh:Chinese:中文
"""
LANGUAGE_NAMES = {entry.split(":")[0]: entry.split(":")[1:] for entry in _LANGUAGE_LIST.split()}

_REQUEST = re.compile(
    r"^(?:please\s+)?(?:(?:write|give|draft|prepare)(?: me| us)?\s+)?"
    r"(?:(?:an?\s+)?(?:\w+\s+)?(?:report|article|essay|overview|summary|briefing|introduction)\s+(?:on|about|of|to)"
    r"|(?<=\s)about|tell (?:me|us) about|describe|explain|summari[sz]e|what (?:is|do we) known? about)\s+",
    re.IGNORECASE,
)
_QUESTION = re.compile(
    r"^(?:who|whom|whose|what|when|where|which|why|how)\s+"
    r"(?:is|are|was|were|do|does|did|has|have|had|can|will|built|made|wrote|won|led|many|much|long|old|far|often|\w+ed)\b|[?？]\s*$",
    re.IGNORECASE,
)
_SUMMARY_WORDS = content_stems(
    "summarise summarize summary overview documents docs files notes sources papers reports corpus folder "
    "collection texts material contents key main points findings everything please give write brief short say"
)
_CLAUSE = r"\s+(?:the\s+)?([^.;]+)"
_FOCUS = re.compile(
    r"\b(?:focus(?:ing|ed)? on|concentrat\w+ on|emphasi[sz]\w+(?: on)?|highlight|especially|"
    rf"(?:only|mainly|mostly) (?:about|cover|discuss)|(?:cover|discuss) only){_CLAUSE}",
    re.IGNORECASE,
)
_AVOID = re.compile(
    r"\b(?:(?:do not|don't|never) (?:mention|discuss|cover|include)|"
    rf"leave out|omit|skip|ignore|exclude){_CLAUSE}",
    re.IGNORECASE,
)
_NEXT_INSTRUCTION = re.compile(
    r",? (?:and |but )?(?:write|use|keep|do not|don't|leave|skip|omit|for an?)\b.*"
)


@dataclass(frozen=True)
class Brief:
    title: str
    # What to search for; empty when the report is about the documents as a whole.
    subject: str
    is_question: bool
    focus: str
    # Each is a set of stems; a sentence with all of one set is left out.
    avoid: tuple[frozenset[str], ...]
    # ISO 639-1; empty for the language of the sources.
    language: str


def read_brief(topic: str, instructions: str) -> Brief:
    stripped = _REQUEST.sub("", topic.strip())
    is_summary = content_stems(topic) <= _SUMMARY_WORDS and bool(content_stems(topic) or "these" in topic)
    is_question = not is_summary and bool(_QUESTION.search(stripped)) and stripped == topic.strip()
    subject = "" if is_summary else stripped if is_question else stripped.rstrip(".?")
    avoided = re.split(r",|\bor\b|\band\b", _clause(_AVOID, instructions))
    return Brief(
        title=capitalised(subject) or "Summary of the documents",
        subject=subject,
        is_question=is_question,
        focus=_clause(_FOCUS, instructions),
        avoid=tuple(filter(None, map(content_stems, avoided))),
        language=_language(instructions),
    )


def unchecked_warning(language: str) -> str:
    name = LANGUAGE_NAMES.get(language, [language])[0]
    return f"The checker does not read {name}, so sentences are unchecked except for their numbers."


def _clause(pattern: re.Pattern[str], instructions: str) -> str:
    return ", ".join(_NEXT_INSTRUCTION.sub("", found) for found in pattern.findall(instructions))


def _language(instructions: str) -> str:
    for code, (english, *own) in LANGUAGE_NAMES.items():
        # "in French" and "language: French", but not "in French history".
        before = r"(?:^|\b(?:in|into|language:?|use) (?:plain |simple |formal )?)"
        asked = rf"{before}{english}(?=\s*(?:$|[.,;!]|for|and|only|please|with))"
        if re.search("|".join([asked, *own]), instructions, re.IGNORECASE):
            return code
    return ""
