"""EPUB: the chapters in reading order."""

import posixpath
import zipfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from urllib.parse import unquote

from lxml import etree

from flare.documents.blocks import Block, Document, Picture
from flare.documents.cleaning import clean
from flare.documents.dates import parse_date
from flare.documents.html import decode_html, remove_furniture
from flare.documents.limits import UnreadableError, check_archive
from flare.documents.markup import Place, parse_html, walk
from flare.documents.office import parse_xml, real_title


def read_epub(path: Path) -> Document:
    check_archive(path)
    with zipfile.ZipFile(path) as archive:
        package_name = parse_xml(archive.read("META-INF/container.xml")).xpath("string(//@full-path)")
        package = parse_xml(archive.read(package_name))
        files = {
            item.get("id"): _resolve(package_name, item.get("href", ""))
            for item in package.iter("{*}item")
            if "html" in item.get("media-type", "") and "nav" not in item.get("properties", "").split()
        }
        chapters = [
            files[name] for item in package.iter("{*}itemref") if (name := item.get("idref")) in files
        ]
        if "META-INF/encryption.xml" in archive.namelist():
            # Fonts are often obfuscated in books that are free to read.
            locked = parse_xml(archive.read("META-INF/encryption.xml")).xpath("//@URI")
            if not set(chapters).isdisjoint(map(unquote, locked)):
                raise UnreadableError("it is encrypted (DRM); use a copy without it")
    title = real_title(clean(package.findtext(".//{*}title") or ""))
    date = parse_date(package.findtext(".//{*}date"))
    return Document(_parts(path, list(dict.fromkeys(chapters))), title, date)


def _parts(path: Path, chapters: list[str]) -> Iterator[Block | Picture]:
    with zipfile.ZipFile(path) as archive:
        for number, name in enumerate(chapters, 1):
            root = parse_html(_as_html(archive.read(name)))
            remove_furniture(root)
            locate = partial(_location, path, number)
            yield Block("heading", "", locate(Place()), level=1)
            yield from walk(root, locate, lambda src, name=name: partial(archive.read, _resolve(name, src)))  # type: ignore[misc]


def _as_html(data: bytes) -> str:
    """An HTML parser takes XHTML's <title/> and <script/> for elements that never end."""
    try:
        return str(etree.tostring(parse_xml(data), method="html", encoding="unicode"))
    except etree.XMLSyntaxError:
        return decode_html(data)


def _location(path: Path, chapter: int, place: Place) -> str:
    return f"{path}#heading={place.heading}" if place.heading else f"{path}#chapter={chapter}"


def _resolve(base: str, address: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(base), unquote(address)))
