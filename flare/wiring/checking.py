"""Reads a text to be checked, and loads only the parts that checking needs."""

import re
from collections.abc import Iterator
from pathlib import Path

from flare.documents.reading import UnreadableError, read_blocks
from flare.errors import InputError
from flare.protocols import Retriever
from flare.records import Event, Passage
from flare.settings import Settings
from flare.text.sentences import split_sentences
from flare.text.words import count_words
from flare.wiring.parts import NoWriter, load_checker, load_evaluator, load_retriever, load_web
from flare.writing.checking import Claim, check_claims
from flare.writing.job import Job, Parts
from flare.writing.prose import is_complete, plain_sentence

SHORTEST_FRAGMENT = 4
_SOURCE_LISTS = re.compile(
    r"(?:sources|references|bibliography|works cited|to review|needs review)", re.IGNORECASE
)


def check_file(path: Path, settings: Settings, retriever: Retriever | None = None) -> Iterator[Event]:
    claims = read_claims(path)
    retriever = retriever or load_retriever(settings)
    parts = Parts(
        NoWriter(settings.checker),
        retriever,
        load_evaluator(settings),
        load_checker(settings),
        load_web(settings),
    )

    def is_own(passage: Passage) -> bool:
        file = passage.location.rpartition("#")[0] or passage.location
        return Path(file).name == path.name and Path(file).resolve() == path.resolve()

    return check_claims(Job(path.name, settings), claims, parts, is_own)


def read_claims(path: Path) -> list[Claim]:
    """Headings, code, source lists, questions and labels state nothing, so they are skipped."""
    if not path.is_file():
        raise InputError(f"There is no file {path}. Name a Markdown, text, DOCX or PDF file.")
    try:
        blocks = list(read_blocks(path))
    except UnreadableError as error:
        raise InputError(f"Cannot read {path}: {error}. Give a Markdown, text, DOCX or PDF file.") from error
    claims: list[Claim] = []
    heading = ""
    for block in blocks:
        if block.kind == "heading":
            heading = block.text
        elif block.kind in ("paragraph", "item", "row") and not _SOURCE_LISTS.fullmatch(heading):
            sentences = filter(_states_something, map(_bare, split_sentences(" ".join(block.text.split()))))
            claims += [Claim(text, heading, block.location, n == 0) for n, text in enumerate(sentences)]
    if not claims:
        raise InputError(f"{path} has no sentences to check: headings and code are skipped. Check the path.")
    return claims


def _bare(sentence: str) -> str:
    return re.sub(r'^[“"]([^“”"]+)[”"]$', r"\1", plain_sentence(sentence))


def _states_something(sentence: str) -> bool:
    shortest = 2 if is_complete(sentence) or any(map(str.isdigit, sentence)) else SHORTEST_FRAGMENT
    return count_words(sentence) >= shortest and not sentence.endswith(("?", "？", ":"))
