import shutil
from dataclasses import fields
from pathlib import Path

import pytest

from flare.errors import InputError
from flare.settings import Settings, load_settings

TESTS = Path(__file__).parent


def test_flags_beat_variables_which_beat_the_file(monkeypatch):
    Path("flare.toml").write_text('words = 1\ntop-k = 1\nseed = 1\ncorpus = "notes"')
    monkeypatch.setenv("FLARE_WORDS", "2")
    monkeypatch.setenv("FLARE_TOP_K", "2")
    settings = load_settings(words=3, top_k=None, threshold=0.0)
    assert (settings.words, settings.top_k, settings.seed, settings.corpus) == (3, 2, 1, ("notes",))
    assert settings.threshold == 0


def test_a_version_1_file_opens():
    shutil.copy(TESTS / "settings-v1.toml", "flare.toml")
    settings = load_settings()
    assert (settings.corpus, settings.support_weight, settings.method) == (("notes", "reports"), 2, "flare")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows_open(encoding):
    Path("flare.toml").write_text("words = 7\r\n", encoding)
    assert load_settings().words == 7


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("wrods = 5", "Did you mean `words`"),
        ('method = "best"', "Choose from verified, flare"),
        ("threshold = 2", "<= 1"),
        ("version = 9", "Upgrade flare"),
        ("words = ", "Cannot read flare.toml"),
    ],
)
def test_mistakes_are_named(content, message):
    Path("flare.toml").write_text(content)
    with pytest.raises(InputError, match=message):
        load_settings()


def test_passwords_in_urls_stay_out_of_traces():
    settings = Settings(server=("http://me:secret@host:8000/v1?key=secret",)).without_secrets()
    assert settings.server == ("http://host:8000/v1",)


def test_every_setting_is_documented():
    page = (TESTS.parent / "docs/settings.md").read_text("utf-8")
    assert [field.name for field in fields(Settings) if f"`{field.name}`" not in page] == []
