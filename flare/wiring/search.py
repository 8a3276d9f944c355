"""One search of the sources that the settings name."""

from itertools import zip_longest

from flare.records import Passage
from flare.settings import Settings
from flare.wiring.corpus import open_corpus


def search_sources(settings: Settings, query: str, top_k: int) -> list[Passage]:
    if not settings.web:
        return open_corpus(settings).search(query, top_k)
    from flare.wiring.web import open_web

    local = open_corpus(settings).search(query, top_k) if settings.corpus else []
    # Their scores don't compare, so they take turns.
    turns = zip_longest(local, open_web(settings).search(query, top_k))
    return [passage for turn in turns for passage in turn if passage][:top_k]
