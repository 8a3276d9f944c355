"""Measures of a report. They ignore the verdicts that the writer gave its own sentences."""

from collections.abc import Sequence

from flare.evaluation.datasets import Fact
from flare.evaluation.judge import Judge, Pair
from flare.evaluation.statistics import Ratio
from flare.records import Passage
from flare.report import Report
from flare.text.words import content_stems, count_words, coverage, is_copied, words

QUESTION_WORDS = 2
# Shares of a sentence's content words that one earlier sentence has.
SAME_WORDING = 0.9
WORTH_JUDGING = 0.4


def wording_measures(report: Report, retrieved: Sequence[Passage], facts: Sequence[Fact]) -> dict[str, Ratio]:
    sentences = [sentence.text for sentence in report.sentences]
    length = sum(map(count_words, sentences))
    sources = {passage.text for passage in retrieved}
    copied = sum(any(_copies(sentence, source) for source in sources) for sentence in sentences)
    return {
        "gold_facts_per_100_words": Ratio(100 * len(gold_facts(sentences, facts)), length if facts else 0),
        "copied": Ratio(copied, len(sentences)),
        "words": Ratio(length),
    }


def judged_measures(report: Report, judge: Judge) -> dict[str, Ratio]:
    """Citation recall and precision follow ALCE (Gao et al., 2023)."""
    claims = cited_claims(report)
    supported = support(claims, judge)
    needed = sum(
        _needed_citations(claim, cited, judge)
        for (claim, cited), holds in zip(claims, supported, strict=True)
        if holds
    )
    return {
        "support": Ratio(sum(supported), len(claims)),
        "citation_precision": Ratio(needed, sum(len(cited) for _, cited in claims)),
        "repeats": Ratio(repeats([claim for claim, _ in claims], judge), len(claims)),
    }


def cited_claims(report: Report) -> list[tuple[str, list[Passage]]]:
    passages = {source.n: source.passage for source in report.sources}
    return [(sentence.text, [passages[n] for n in sentence.citations]) for sentence in report.sentences]


def support(claims: Sequence[tuple[str, Sequence[Passage]]], judge: Judge) -> list[bool]:
    """One cited passage may do alone: together they can be longer than the judge reads."""
    judge.entails([_pair([passage], claim) for claim, cited in claims for passage in cited])  # One batch.
    return [
        any(_entailed([passage], claim, judge) for passage in cited) or _entailed(cited, claim, judge)
        for claim, cited in claims
    ]


def gold_facts(sentences: Sequence[str], facts: Sequence[Fact]) -> set[str]:
    """The distinct answers that stand in a sentence with two content words of their question."""
    found = set()
    spelled = [(content_stems(sentence), _spaced(sentence)) for sentence in sentences]
    for fact in facts:
        asked = content_stems(fact.question)
        related = [text for stems, text in spelled if len(asked & stems) >= QUESTION_WORDS]
        answers = (answer for answer in map(_spaced, fact.answers) if answer.strip())
        if stated := [answer for answer in answers if any(answer in text for text in related)]:
            found.add(max(stated, key=len).strip())
    return found


def repeats(sentences: Sequence[str], judge: Judge) -> int:
    """Sentences whose content words are in one earlier sentence, or which an earlier one entails."""
    count = 0
    for position, sentence in enumerate(sentences):
        shares = {earlier: coverage(sentence, earlier) for earlier in sentences[:position]}
        close = [(earlier, sentence) for earlier, share in shares.items() if share >= WORTH_JUDGING]
        count += max(shares.values(), default=0) >= SAME_WORDING or any(judge.entails(close))
    return count


def _needed_citations(claim: str, cited: Sequence[Passage], judge: Judge) -> int:
    """A citation is needless if it fails alone and the others suffice."""
    return sum(
        _entailed([passage], claim, judge)
        or not support([(claim, [other for other in cited if other is not passage])], judge)[0]
        for passage in cited
    )


def _entailed(passages: Sequence[Passage], claim: str, judge: Judge) -> bool:
    return bool(passages) and judge.entails([_pair(passages, claim)])[0]


def _pair(passages: Sequence[Passage], claim: str) -> Pair:
    return "\n".join(f"{passage.title}. {passage.text}" for passage in passages), claim


def _copies(sentence: str, source: str) -> bool:
    # The first test is far quicker, and no copy fails it.
    shares_words = not content_stems(sentence) or coverage(sentence, source) > 0.25
    return shares_words and is_copied(sentence, source)


def _spaced(text: str) -> str:
    return f" {' '.join(word for word in words(text) if word not in ('a', 'an', 'the'))} "
