"""Scripted runs with every kind of sentence in them."""

import math
import re
from dataclasses import replace

from flare.records import (
    Candidate,
    Citation,
    Doubt,
    End,
    Header,
    Passage,
    Plan,
    Search,
    Sentence,
    Step,
    Token,
    Usage,
)
from flare.trace import TraceWriter

HOSTILE = (
    "<script>alert(1)</script> [/bold] \x1b[31m\x1b]0;title\x07 \x9b2J [x](javascript:alert(1)) "
    '#panic("x") $x$ {{7*7}} "><img src=//example.invalid/a onerror=alert(1)>'
)
FOUNDING = "Ada Voss founded Marrowby in 1742."
HISTORY = Passage(
    "history#0",
    "history.md",
    "Marrowby",
    "town/history.md#L3",
    f"The valley was empty for centuries. {FOUNDING} Its first mill opened two years later.",
    heading="Origins",
    date="2019-04",
    score=7.25,
)
CENSUS = Passage(
    "web#0",
    "census",
    "Census",
    "https://example.org/census_(2021)?a=1&b=2",
    "In 2021 the town had 4,310 people.",
    accessed="2026-03-01",
    score=3.5,
)


def tokens(text, **unsure):
    pieces = re.findall(r"\s*\S+", text)
    return tuple(Token(piece, math.log(unsure.get(piece.strip(" ."), 0.95))) for piece in pieces)


def run_of(*sentences, topic="Marrowby", method="verified", end="length"):
    steps = [Step(n, "committed", sentence) for n, sentence in enumerate(sentences, 1)]
    return [Header(topic, method, "tiny-model"), Plan(topic), *steps, *([End(end)] if end else [])]


def cited(text, passage=HISTORY, verdict="supported", **fields):
    return Sentence(text, (Citation(passage, (passage.text,)),), verdict, **fields)


def town_run():
    draft = "Marrowby was founded by Romans."
    founded = "Marrowby was founded by Ada Voss in 1742."
    return [
        Header("Marrowby", "verified", "tiny-model", {"words": 60}, started="2026-03-01T10:00:00"),
        Plan("Marrowby", searches=(Search("Marrowby", (HISTORY,)),), notes=("The sources are thin.",)),
        Step(
            1,
            "committed",
            Sentence(founded, (Citation(HISTORY, (FOUNDING,)),), "supported", False, 0.9, True),
            draft=tokens(draft, Romans=0.12),
            draft_confidence=0.12,
            threshold=0.5,
            doubts=(Doubt(23, 27, 0.3), Doubt(27, 29, 0.12)),
            searches=(Search("Marrowby was founded by", (HISTORY, CENSUS), "correct", (0.97, 0.08)),),
            candidates=(
                Candidate(draft, "draft", (), "unsupported", {"support": 0.02}, "no source names Romans"),
                Candidate(founded, "repair", tokens(founded), "supported", {"support": 0.98}),
            ),
            usage=Usage(2, 400, 300, 20),
            seconds={"model": 1.5, "search": 0.1, "check": 0.4},
        ),
        Step(
            2,
            "committed",
            cited(CENSUS.text, CENSUS, quoted=True, confidence=0.7),
            draft=tokens(CENSUS.text, people=0.7),
            draft_confidence=0.7,
            threshold=0.5,
        ),
        Step(
            3,
            "withheld",
            heading="Industry",
            candidates=(Candidate("It exports zeppelins.", objection="not in the sources"),),
        ),
        Step(
            4,
            "committed",
            cited(
                "The mill opened in 1790.", verdict="unsupported", confidence=0.3, note="No source says 1790."
            ),
            heading="Industry",
            draft=tokens("The mill opened in 1790."),
            draft_confidence=0.55,
            threshold=0.5,
        ),
        Step(5, "committed", cited("So the town is old.", verdict="inferred"), "Industry", True),
        End("length"),
    ]


def hostile_run(method="verified"):
    passage = Passage(
        "p", HOSTILE, HOSTILE, "javascript:alert(1)", HOSTILE, HOSTILE, HOSTILE, accessed=HOSTILE
    )
    search = Search(HOSTILE, (passage,))
    step = Step(
        1,
        "committed",
        cited(HOSTILE, passage, "unsupported", note=HOSTILE),
        HOSTILE,
        draft=tokens("So " + HOSTILE),
        doubts=(Doubt(0, 60, 0.1),),
        searches=(search,),
        candidates=(Candidate(HOSTILE, HOSTILE, scores={HOSTILE: 1.0}, objection=HOSTILE),),
        memo={"location": HOSTILE},
        seconds={HOSTILE: 1.0},
    )
    plan = Plan(HOSTILE, searches=(search,), notes=(HOSTILE,))
    return [Header(HOSTILE, method, HOSTILE, started=HOSTILE), plan, step, End("length", (HOSTILE,))]


def check_run():
    wrong = Sentence(
        "Ada Voss founded Marrowby in 1842.",
        (Citation(HISTORY, (FOUNDING,)),),
        "unsupported",
        note="The source says 1742, not 1842.",
    )
    events = run_of(cited(CENSUS.text, CENSUS), wrong, topic="draft.md", method="check", end="finished")
    return [
        replace(e, memo={"location": f"draft.md#L{e.number}"}) if isinstance(e, Step) else e for e in events
    ]


def long_run(steps):
    header, plan, first, *_ = town_run()
    body = [
        replace(first, number=n, sentence=replace(first.sentence, text=f"Fact number {n} is about Marrowby."))
        for n in range(1, steps + 1)
    ]
    return [header, plan, *body, End("length")]


def save(events, path):
    with TraceWriter(path) as writer:
        for event in events:
            writer.write(event)
    return path
