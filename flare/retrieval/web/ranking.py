"""A service ranks pages; this ranks the passages on them."""

from collections.abc import Sequence
from dataclasses import replace

from flare.records import Passage
from flare.retrieval.analysis import analyze, query_words, searched_text
from flare.retrieval.web.pages import Page
from flare.text.language import detect_language
from flare.text.words import coverage

# What each place in the service's order costs: it knows more about a page than its words.
PLACE_DISCOUNT = 0.85
# A page's title says what all its passages are about, though few repeat it.
TITLE_WEIGHT = 1.0


def best_passages(query: str, pages: Sequence[Page], top_k: int) -> list[Passage]:
    """By BM25. The best page's opening is always among two or more, since it says what the rest is about."""
    from rank_bm25 import BM25Plus

    if not pages:
        return []
    passages = [passage for page in pages for passage in page]
    language = detect_language(" ".join(passage.text for passage in passages[:5])) or "en"
    # Its word weights stay positive among a few passages that all share the topic's words.
    index = BM25Plus([analyze(searched_text(p), language) or [""] for p in passages], delta=0)
    matches = iter(index.get_scores(analyze(" ".join(query_words(query, language)), language)))
    scored = []
    for place, page in enumerate(pages):
        named = TITLE_WEIGHT * coverage(page[0].title, query) * coverage(query, page[0].title)
        scored += [replace(p, score=float(next(matches) + named) * PLACE_DISCOUNT**place) for p in page]
    ranked = sorted(scored, key=lambda passage: -passage.score)

    openings = [passage for passage in scored if passage.position == 0]
    # A query that only names a page asks for its opening.
    if asked := next((p for p in openings if coverage(query, p.title) == 1), None):
        return [replace(asked, score=ranked[0].score), *(p for p in ranked if p is not asked)][:top_k]
    opening = next(passage for passage in openings if passage.document == ranked[0].document)
    best = [passage for passage in ranked if passage.score > 0][:top_k]
    return best if top_k == 1 or opening in best else [*best[: top_k - 1], opening]
