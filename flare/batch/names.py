"""File names that are safe on Linux, macOS and Windows, and distinct even where letter case is ignored."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from flare.batch.topics import Topic

# File systems allow 255 bytes, and macOS may spell a letter with several times its usual number.
_MOST_BYTES = 80
_OWN_FILES = {"index", "summary", "flare-batch"}
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\.|$)")
_REPORT_SUFFIX = re.compile(r"\.(md|markdown|txt|json|html?|docx|pdf)$", re.IGNORECASE)


def folded(name: str) -> str:
    """Equal for names that some file system takes for the same."""
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", name).upper().casefold())


def digest(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:12]


def asked_name(topic: Topic) -> str:
    """What the output column asks for, without its extension."""
    return _REPORT_SUFFIX.sub("", topic.output)


def preferred_name(topic: Topic) -> str:
    if asked := _only_safe(asked_name(topic), " _.()"):
        return asked
    # So that C, C++ and C# do not all become "c".
    text = re.sub(r"(?<=[A-Za-z])\+\+", "pp", re.sub(r"\b([A-Za-z])#", r"\1 sharp", topic.text))
    return _only_safe(re.sub(r"['’]", "", unicodedata.normalize("NFKC", text).lower()), "")


def choose_names(topics: Sequence[Topic], taken: set[str]) -> list[str]:
    """`taken` holds folded names. All who want one name get a suffix, so their order plays no part."""
    preferred = [preferred_name(topic) for topic in topics]
    claims = Counter(
        (folded(name), bool(topic.output)) for topic, name in zip(topics, preferred, strict=True)
    )
    taken = taken | _OWN_FILES
    names = []
    for topic, wanted in zip(topics, preferred, strict=True):
        key = folded(wanted)
        contested = claims[key, True] + (0 if topic.output else claims[key, False]) > 1
        usable = wanted and wanted == _shortened(wanted) and not _WINDOWS_DEVICE.match(key)
        name = wanted if usable and not contested else _with_suffix(wanted, topic, 0)
        attempt = 0
        while folded(name) in taken:
            name = _with_suffix(wanted, topic, attempt)
            attempt += 1
        taken.add(folded(name))
        names.append(name)
    return names


def _with_suffix(wanted: str, topic: Topic, attempt: int) -> str:
    identity = f"{topic.text}\n{topic.words}\n{topic.outline}\n{topic.corpus}\n{topic.instructions}"
    suffix = digest(f"{identity}\n{topic.output}\n{attempt}")[:6]
    return f"{_shortened(re.sub(r' *[.]', '-', wanted)) or 'topic'}-{suffix}"


def _only_safe(text: str, punctuation: str) -> str:
    kept = "".join(c if unicodedata.category(c)[0] in "LMN" or c in punctuation else "-" for c in text)
    name = re.sub(r"-+", "-", re.sub(r"\.{2,}", "-", kept)).strip("-. ")
    return name if any(map(str.isalnum, name)) else ""


def _shortened(name: str) -> str:
    if len(name.encode()) <= _MOST_BYTES:
        return name
    cut = name.encode()[:_MOST_BYTES].decode("utf-8", "ignore")
    whole_words = cut.rpartition("-")[0]
    return (whole_words if len(whole_words) > len(cut) // 2 else cut).rstrip("-. ")
