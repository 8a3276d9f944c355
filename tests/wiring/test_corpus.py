import gzip
import logging
import os
from pathlib import Path

import pytest
from PIL import Image

from flare.errors import InputError
from flare.files import cache_folder
from flare.settings import Settings
from flare.wiring.corpus import build_index, sample_folder
from tests.retrieval.corpora import TOWN, documents, opened, spoil, write_files


def test_the_sample_is_used_with_a_notice(caplog, monkeypatch):
    caplog.set_level(logging.INFO, "flare")
    monkeypatch.chdir(sample_folder().parent.parent)
    openings = opened().openings(5)
    assert len(openings) == 5
    assert all(found.location.startswith("corpora/sample/") for found in openings)
    assert "sample corpus" in caplog.text and "--corpus" in caplog.text


def test_locations_open_from_wherever_the_user_is(monkeypatch, tmp_path):
    build_index([write_files("town", TOWN)], "index", Settings())
    assert documents(opened(tmp_path / "town"), "barley") == [str(tmp_path / "town/mill.md")]
    monkeypatch.chdir("town/school")
    assert documents(opened(".."), "barley") == ["../mill.md"]
    assert documents(opened("../../index"), "captain") == ["history.txt"]
    assert documents(opened("../../index"), "barley") == [str(tmp_path.resolve() / "town/mill.md")]


def test_overlapping_corpora_give_each_passage_once():
    build_index([write_files("town", TOWN)], "index", Settings())
    Path("more.jsonl.gz").write_bytes(gzip.compress(b'{"id": "m", "text": "Barley was dear."}\n'))
    corpus = opened("index", "town", "town/mill.md", "more.jsonl.gz", "index")
    assert sorted(documents(corpus, "barley")) == ["m", "town/mill.md"]
    assert len(corpus.titled("Harbour Bridge", 9)) == 2


def test_the_cached_index_is_reused_until_it_has_lain_unused(monkeypatch):
    opened(write_files("town", TOWN))
    (cached,) = cache_folder("indexes").iterdir()
    with monkeypatch.context() as patch:
        patch.setattr("flare.wiring.library.read_passages", None)
        assert len(opened("town")) == 4
    os.utime(cached, (0, 0))
    opened("town/mill.md")
    assert not cached.exists()


def test_a_damaged_cache_is_built_again():
    opened(write_files("town", TOWN))
    for path in cache_folder("indexes").glob("*/data-*/en/*"):
        spoil(path)
    assert documents(opened("town"), "barley") == ["town/mill.md"]


@pytest.mark.parametrize(
    ("corpus", "message"),
    [
        ("missing", "missing does not exist"),
        ("bare", "no text in bare"),
        ("junk", "junk/a.md: it is empty"),
        ("", "empty"),
    ],
)
def test_a_missing_or_empty_corpus_is_explained(corpus, message):
    Path("bare").mkdir()
    write_files("junk", {"a.md": ""})
    with pytest.raises(InputError, match=message):
        opened(corpus)


def test_skipped_files_are_named_on_every_run(caplog):
    write_files("town", TOWN | {"broken.docx": "not a zip", os.fsdecode(b"caf\xe9.txt"): "Coffee."})
    for _ in range(2):
        caplog.clear()
        assert len(opened("town")) == 4
        assert "town/broken.docx: " in caplog.text and "not UTF-8" in caplog.text


def test_the_language_can_be_set():
    write_files("list", {"a.txt": "Verträge"})
    assert documents(opened("list"), "Verträgen") == []
    assert documents(opened("list", language="de-CH"), "Verträgen") == ["list/a.txt"]
    with pytest.raises(InputError, match="two-letter"):
        opened("list", language="../x")


def test_an_index_with_images_keeps_them_when_refreshed(monkeypatch):
    used = []

    def describer(settings):
        used.append((settings.vision_model, settings.vision_server))
        return lambda image: "A lighthouse." if Image.open(image).width == 80 else "A windmill."

    monkeypatch.setattr("flare.wiring.images.image_describer", describer)
    monkeypatch.setattr("flare.documents.pictures.ocr.is_installed", lambda: False)
    Image.new("RGB", (80, 80)).save(write_files("town", TOWN) / "a.png")
    build_index(["town"], "index", Settings(images=True, vision_model="seer"))
    Image.new("RGB", (90, 90)).save("town/b.png")
    assert documents(opened("index"), "windmill") == ["town/b.png"]
    assert build_index(["town"], "index", Settings()).deleted == 0
    assert opened("index").search("lighthouse", 1)[0].described
    assert used == [("seer", None)] * 2
