"""What every engine must do."""

import gzip
import json
import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from flare.protocols import Browsable
from flare.records import Passage
from flare.retrieval.changes import Library
from flare.retrieval.corpus import Corpus
from flare.retrieval.indexing import Indexer
from flare.retrieval.manifest import Recipe
from flare.retrieval.opening import open_sources
from flare.retrieval.places import Places
from flare.settings import Settings
from flare.wiring.corpus import build_index
from tests.retrieval.corpora import TOWN, documents, opened, write_files, write_records


def random_texts(count, seed=0):
    chance = random.Random(seed)
    words = [f"word{number}" for number in range(300)]
    weights = [1 / (rank + 1) for rank in range(300)]
    return {f"r{n}": " ".join(chance.choices(words, weights, k=chance.randint(15, 35))) for n in range(count)}


def test_title_heading_and_text_are_searched_by_stem(engine):
    corpus = opened(write_files("town", TOWN), engine=engine)
    assert documents(corpus, "harbours") == ["town/bridge.md"] * 2
    assert [found.text for found in corpus.search("repairing", 5)] == ["Its deck was replaced in 1952."]
    assert documents(corpus, "FLOODS") == ["town/mill.md"]
    assert corpus.search("volcano", 5) == corpus.search("mill", 0) == []
    assert len(corpus.search("bridge mill school", 10**9)) == 4


def test_every_field_is_kept(engine):
    source = write_files("a", {"x": "x"}).resolve() / "x"
    given = Passage(
        "i", "d", "T 😀", "https://a.test/", "A “lamp”\0\n😀", "H", "2020-01", 7, 0, "2021", "p.png", True
    )
    library = Library(lambda paths: (paths, []), lambda path: iter([given]), "1")
    member = open_sources(Indexer(Recipe((str(source),), engine), library), Places()).member
    (found,) = Corpus([member]).search("lamp", 3)
    assert found.score > 0
    assert replace(found, score=0) == given


def test_any_text_is_a_query(engine):
    corpus = opened(write_files("town", TOWN), engine=engine)
    for query in ["barley AND NOT (flood", "+barley -barley", "text:barley^9 ~", '"barley', "barley\0\ud800"]:
        assert documents(corpus, query)[0] == "town/mill.md"
    assert corpus.search("* ?? /.*/ [] {} \\", 5) == []
    assert documents(corpus, "barley " + "x" * 100_000 + " ".join(map(str, range(3000, 9000)))) == [
        "town/mill.md"
    ]

    @given(st.text(max_size=30))
    def still_finds(noise):
        assert "town/mill.md" in documents(corpus, f"{noise} barley")

    still_finds()


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("Die Verträge wurden von der Stadt mit den Fischern geschlossen.", "Vertrag"),
        ("Les chevaux sont dans le pré avec une chèvre.", "cheval"),
        ("Старые мосты были построены на реке и в городе.", "мост"),
        ("这座桥于一八八七年建成，连接两岸的渔村。", "渔村在哪里？"),
        ("この橋は明治時代に建設されました。", "建設"),
        ("이 다리는 오래전에 건설되었습니다.", "다리"),
        ("यह पुल बहुत पुराना है और नदी पर बना है।", "नदी"),
        ("The sign says 渔村 and is in the museum.", "渔村"),
        ("The ﬁshery paid 3.14 in the U.S. last year.", "fishery"),
        ("The rate was 3.14 in the U.S. last year.", "3.14"),
        ("The keeper's log is lost.", "keeper’s"),
        ("The Who played here.", "the who"),
    ],
)
def test_other_languages_and_spellings_beside_english(engine, text, query):
    write_files("mixed", TOWN | {"wanted.txt": text})
    assert documents(opened("mixed", engine=engine), query)[0] == "mixed/wanted.txt"


def test_accents_are_optional_and_capitals_mark_an_abbreviation():
    corpus = opened(
        write_records("r.jsonl", {"a": "The cafe\u0301 in Zürich.", "b": "IT budget", "c": "Food budget"})
    )
    assert documents(corpus, "cafe") == documents(corpus, "café") == documents(corpus, "Zurich") == ["a"]
    assert documents(corpus, "the budget of IT")[0] == "b"


def test_browsing(engine):
    records = {f"{n}-{part}": (f"Title {n}", f"Part {part} of {n}.") for n in range(40) for part in range(12)}
    corpus = opened(write_records("r.jsonl", records | {"late": ("Title 3", "Afterword.")}), engine=engine)
    assert isinstance(corpus, Browsable)
    assert [found.document for found in corpus.titled("Title 3", 99)] == [
        *(f"3-{n}" for n in range(12)),
        "late",
    ]
    assert [found.document for found in corpus.titled("Title 3", 2)] == ["3-0", "3-1"]
    assert corpus.titled("title 3", 5) == []
    assert [found.document for found in corpus.openings(100)] == [f"{n}-0" for n in range(40)]
    some = [int(found.document.removesuffix("-0")) for found in corpus.openings(10)]
    assert len(set(some)) == 10
    assert min(some) < 13 and max(some) > 26


def test_threads_get_the_same_results(engine):
    corpus = opened(write_records("r.jsonl", random_texts(100)), engine=engine)
    queries = [f"word{n} word{n + 9}" for n in range(60)]
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(lambda query: corpus.search(query, 5), queries))
    assert together == [corpus.search(query, 5) for query in queries]
    assert all(together)


def test_ranking_agrees_with_rank_bm25(engine):
    path = write_records("r.jsonl", random_texts(300))
    corpus, reference = opened(path, engine=engine), opened(path, engine="rank-bm25")
    shared = 0
    for query in (f"word{n} word{2 * n + 7} word{n + 100}" for n in range(30)):
        shared += len(set(documents(corpus, query, 5)) & set(documents(reference, query, 10)))
        # Pyserini has another k1 and b.
        tolerance = 0.2 if engine == "pyserini" else 1e-4
        assert corpus.search(query, 1)[0].score == pytest.approx(
            reference.search(query, 1)[0].score, rel=tolerance
        )
    assert shared >= 0.95 * 150


def test_a_small_index_and_a_large_folder_rank_like_one_corpus(engine):
    texts = random_texts(300)
    small = {name: texts.pop(name) for name in list(texts)[:20]}
    build_index([write_records("small.jsonl", small)], "index", Settings(engine=engine))
    apart = opened("index", write_records("large.jsonl", texts))
    whole = opened("small.jsonl", "large.jsonl")
    for query in ("word40 word7", "word3 word90 word11", "word1 word25"):
        scores = {found.document: found.score for found in whole.search(query, 300)}
        found = apart.search(query, 300)
        assert {each.document: each.score for each in found} == pytest.approx(scores, rel=0.25)
        assert [each.score for each in found] == sorted((each.score for each in found), reverse=True)


@pytest.mark.parametrize("name", ["xquad-de", "xquad-zh"])
def test_xquad_gold_paragraph_is_in_the_top_five(engine, data_folder, name):
    corpus = opened(data_folder / name / "corpus.jsonl.gz", engine=engine)
    lines = gzip.decompress(Path(data_folder, name, "questions.jsonl.gz").read_bytes()).splitlines()
    asked = [json.loads(line) for line in lines[::3]]
    found = [bool(set(documents(corpus, each["question"])) & set(each["gold_ids"])) for each in asked]
    assert sum(found) >= 0.9 * len(found)
