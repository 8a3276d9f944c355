from pathlib import Path

import pytest

from flare.render.links import link_to


@pytest.mark.parametrize(
    "location",
    [
        "",
        "javascript:x",
        " JavaScript:x",
        "java\tscript:x",
        "\x01javascript:x",
        "data:,x",
        "//host/a",
        r"\\host\a",
    ],
)
def test_only_web_pages_and_files_become_links(location):
    assert link_to(location, None) == ""


@pytest.mark.parametrize(
    ("location", "folder", "link"),
    [
        ("https://example.org/a b(c)?d=1#e", "out", "https://example.org/a%20b%28c%29?d=1#e"),
        ("reports/q3.pdf#page=4", None, "reports/q3.pdf#page=4"),
        ("reports/q3.pdf#page=4", "out/deep", "../../reports/q3.pdf#page=4"),
        ("C# notes/50%?.md#L2", ".", "C%23%20notes/50%25%3F.md#L2"),
        ("C#/a.md", None, "C%23/a.md"),
        ("/srv/docs/a.md#L1", "out", "/srv/docs/a.md#L1"),
    ],
)
def test_links_work_from_where_the_report_is_saved(location, folder, link):
    assert link_to(location, folder and Path(folder)) == link


def test_a_hash_in_a_file_name_is_not_a_fragment():
    Path("memo #4.txt").touch()
    assert link_to("memo #4.txt", None) == "memo%20%234.txt"
