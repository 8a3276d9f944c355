"""Paragraphs put in order and grouped under headings."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby, pairwise
from statistics import median

from flare.records import Request
from flare.text.facts import missing_names, missing_numbers, numbers
from flare.text.language import detect_language
from flare.text.references import capitalised
from flare.text.words import WORD, content_stems, coverage, is_content_word
from flare.writing.prompts import Examples, Prompts, conversation, fill
from flare.writing.selection import Paragraph
from flare.writing.tools import Tools

Group = tuple[str, list[Paragraph]]

HEADING_WORDS = 8
NOTE_WORDS = 40
FEW_PARAGRAPHS = 6
# A longer heading must take half of its words from its section.
FREE_HEADING_WORDS = 3
_STATES_SOMETHING = re.compile(r"\b(?:is|are|was|were|has|have|had|heading|section)\b|[.!?] ", re.IGNORECASE)


def sections(paragraphs: Sequence[Paragraph], subject: str, section_words: int) -> list[Group]:
    """Sources' own titles and headings where they have them; "" where one must be written."""
    by_title: dict[str, list[Paragraph]] = {}
    for paragraph in paragraphs:
        by_title.setdefault(paragraph.material.passage.title, []).append(paragraph)
    groups: list[Group] = []
    for title, own in sorted(by_title.items(), key=lambda item: _reading_order(item[1])):
        own.sort(key=lambda paragraph: paragraph.place)
        names_a_part = len(by_title) > 1 and own[0].material.weight < 1
        if names_a_part and title and sum(paragraph.words for paragraph in own) <= 3 * section_words:
            groups.append((_without_subject(title, subject), own))
            continue
        for heading, run in groupby(own, key=lambda paragraph: paragraph.material.passage.heading):
            if heading:
                groups.append((heading, list(run)))
            else:
                parts = _split(_by_date(list(run)), section_words)
                groups += [(title if names_a_part and part is parts[0] else "", part) for part in parts]
    return groups


def with_headings(groups: Sequence[Group], subject: str, prompts: Prompts, tools: Tools) -> list[Group]:
    """Sections that end up with one heading become one section."""
    unnamed = [paragraphs for heading, paragraphs in groups if not heading]
    requests = [
        Request(
            conversation("", prompts.heading_examples, fill(prompts.heading, note=_digest(paragraphs))),
            max_tokens=12,
            until="line",
        )
        for paragraphs in unnamed
    ]
    proposals = iter(tools.generate_all(requests))
    named: dict[str, Group] = {}
    for heading, paragraphs in groups:
        if not heading:
            text = " ".join(paragraph.text for paragraph in paragraphs)
            heading = _accepted(next(proposals).text, text, subject, prompts.heading_examples)
            heading = heading or _key_phrase(text, subject)
        named.setdefault(heading.lower(), (heading, []))[1].extend(paragraphs)
    return list(named.values())


def _without_subject(title: str, subject: str) -> str:
    """Under the title "Honey bees", "Threats to honey bees" can be "Threats"."""
    for joint in re.finditer(r",\s| (?:of|in|to|by|at|for) ", title):
        if subject and content_stems(title[joint.end() :]) == content_stems(subject):
            return title[: joint.start()]
    return title


def _reading_order(paragraphs: Sequence[Paragraph]) -> tuple[bool, float]:
    """The document on the topic itself, then what is timeless, then the rest by their years."""
    return paragraphs[0].material.weight < 1, _year(" ".join(paragraph.text for paragraph in paragraphs))


def _year(text: str) -> float:
    years = [number.value for number in numbers(text) if number.is_year]
    return median(years) if years else 0


def _by_date(paragraphs: list[Paragraph]) -> list[Paragraph]:
    """A few paragraphs picked from a long document have lost its order, so dated ones go by date."""
    years = [_year(paragraph.text) for paragraph in paragraphs]
    if len(paragraphs) > FEW_PARAGRAPHS or not all(years):
        return paragraphs
    return sorted(paragraphs, key=lambda paragraph: _year(paragraph.text))


def _split(paragraphs: list[Paragraph], section_words: int) -> list[list[Paragraph]]:
    """Joins the most alike neighbours until the sections are long enough."""
    wanted = max(1, round(sum(paragraph.words for paragraph in paragraphs) / section_words))
    likeness = [
        coverage(one.material.passage.text, other.material.passage.text)
        + 0.3 / max(1, abs(other.material.passage.position - one.material.passage.position))
        for one, other in pairwise(paragraphs)
    ]
    parts = [[paragraph] for paragraph in paragraphs]
    while len(parts) > wanted:
        sizes = [sum(paragraph.words for paragraph in part) / section_words for part in parts]
        seam = max(range(len(likeness)), key=lambda i: likeness[i] - 0.15 * (sizes[i] + sizes[i + 1]))
        parts[seam : seam + 2] = [parts[seam] + parts[seam + 1]]
        del likeness[seam]
    return parts


def _digest(paragraphs: Sequence[Paragraph]) -> str:
    share = max(20, NOTE_WORDS // len(paragraphs))
    return " ".join(" ".join(p.text.split()[:share])[: 8 * share].rstrip(".,") + "." for p in paragraphs[:4])


def _accepted(proposal: str, text: str, subject: str, examples: Examples) -> str:
    """A heading is not checked like a sentence, so it may bring no name, number or claim of its own."""
    heading = proposal.strip().strip("#*\"'.: ")
    known = f"{subject} {text}"
    if all(not word[0].islower() for word in heading.split() if is_content_word(word)):
        heading = " ".join(
            w if re.search(rf"\w,? {re.escape(w)}\b", f"on {known}") else w.lower() for w in heading.split()
        )
    heading = re.sub(r"^(?:Summary|Description|Overview|Background information) o[fn] (?:the )?", "", heading)
    # Small models call nearly everything a history.
    heading = capitalised(
        _without_subject(re.sub(r"^[Hh]istory of (?:the )?(?=[A-Z])", "", heading), subject)
    )
    own = content_stems(heading) - content_stems(subject)
    is_free = len(own) <= FREE_HEADING_WORDS and detect_language(text) in ("en", "")
    is_grounded = len(own & content_stems(text)) >= len(own) / 2
    is_borrowed = heading in (answer for _, answer in examples) and not is_grounded
    invents = (
        missing_numbers(heading, known) or missing_names(heading, known) or _STATES_SOMETHING.search(heading)
    )
    is_cut_off = not is_content_word(heading.rpartition(" ")[2])
    fits = own and not is_cut_off and (is_free or is_grounded) and len(heading.split()) <= HEADING_WORDS
    return heading if fits and not invents and not is_borrowed else ""


def _key_phrase(text: str, subject: str) -> str:
    """The run of content words that the section dwells on most."""
    counts = Counter(
        stem for word in WORD.findall(text) for stem in content_stems(word) - content_stems(subject)
    )
    phrases = []
    for stretch in re.split(r'[,.;:()"“”，。、]', text):
        for is_content, run in groupby(
            stretch.split(),
            key=lambda w: is_content_word(w) and not w.endswith(("ed", "ly")) and not w[0].isdigit(),
        ):
            if is_content:
                phrases.append(" ".join(list(run)[-3:])[:40])
    best = max(
        phrases, key=lambda phrase: sum(counts[stem] for stem in content_stems(phrase)), default="Details"
    )
    return capitalised(best.strip("'"))
