"""What a site gives the retriever."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Protocol

from flare.records import Passage

# Takes HTML and its URL.
HtmlReader = Callable[[str, str], Sequence[Passage]]
# The passages of one page in reading order; never empty.
Page = tuple[Passage, ...]


class Site(Protocol):
    """Its methods raise WebError."""

    name: str

    def find(self, query: str, count: int) -> list[Page]:
        """At most `count` pages, the best first."""
        ...

    def page(self, title: str) -> Page | None: ...


def stamped(
    passages: Sequence[Passage], *, url: str, title: str, accessed: str, date: str = ""
) -> Page | None:
    """The passages with what a citation of a web page needs."""
    page = tuple(
        replace(
            passage,
            id=f"{url}#{position}",
            document=url,
            location=url,
            title=title,
            heading="" if passage.heading == title else passage.heading,
            position=position,
            accessed=accessed,
            date=passage.date or date,
            image="",
        )
        for position, passage in enumerate(passages)
    )
    return page or None
