"""The document properties that DOCX, PPTX and XLSX share."""

import re
import zipfile
from dataclasses import dataclass
from pathlib import Path

from lxml import etree

from flare.documents.cleaning import clean
from flare.documents.dates import property_date
from flare.documents.limits import check_archive

_PLACEHOLDER_TITLE = re.compile(
    r"(?:untitled|unnamed|document|word document|powerpoint[- ]pr[eä]sentation|presentation|slide|title"
    r"|\(?anonymous\)?)\s*\d*|microsoft \w+ - .*"
    r"|.*\.(?:docx?|pdf|dvi|tex|indd|qxd|pptx?|xlsx?|html?|rtf|odt)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Properties:
    title: str = ""
    date: str = ""
    comments: str = ""


def read_properties(path: Path) -> Properties:
    """Read from the archive, since the libraries make up values for a file that has none."""
    check_archive(path)
    with zipfile.ZipFile(path) as archive:
        if "docProps/core.xml" not in archive.namelist():
            return Properties()
        root = parse_xml(archive.read("docProps/core.xml"))

    def text(name: str) -> str:
        return clean(root.findtext(f"{{*}}{name}") or "")

    date = property_date(text("created"), text("modified"))
    return Properties(real_title(text("title")), date, text("description"))


def real_title(title: str) -> str:
    """Empty for what programs fill in when the author gave no title."""
    return "" if _PLACEHOLDER_TITLE.fullmatch(title) else title


def parse_xml(data: bytes) -> etree._Element:
    return etree.fromstring(data, etree.XMLParser(resolve_entities=False, no_network=True))
