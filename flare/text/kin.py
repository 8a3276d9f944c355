"""Words for relatives, which entailment models take one for another."""

import re

_CLOSE = "father|mother|son|daughter|brother|sister|husband|wife"
_DISTANT = "grand(?:father|mother|parent|son|daughter|child)|uncle|aunt|nephew|niece|cousin"


def relatives(text: str) -> list[str]:
    return re.findall(rf"\b(?:{_CLOSE}|{_DISTANT})\b", text)


def names_distant_relative(text: str) -> bool:
    """One who is two steps away, so that no source on a parent or a spouse can state the relation."""
    return bool(re.search(rf"\b(?:{_DISTANT})|-in-law", text))
