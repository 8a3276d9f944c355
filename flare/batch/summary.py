"""index.md and summary.csv: every topic accounted for, with what needs a person first."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from urllib.parse import quote

from flare.batch.folder import INDEX_NAME, SUMMARY_NAME, Folder
from flare.batch.manifest import HAS_REPORT, Entry
from flare.files import write_atomically
from flare.render.layout import counted
from flare.render.markdown import escape
from flare.text.safe import one_line

_ORDER = ("failed", "refused", "unfinished", "waiting", "kept", "done")
_COLUMNS = ("n", "topic", "status", "words", "share_supported", "needs_review", "report", "trace", "note")
_FORMULA = re.compile(r"[=+\-@＝＋－＠]")
# What a spreadsheet would turn into a number, a date or a truth value: "007", "9/11", "May 1968".
_CONVERTED = re.compile(
    r"[$€£(]?\.?\d[\d\s.,:/%)-]*(e[+-]?\d+|[ap]m)?|true|false"
    r"|(\d+[ -])?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
    r"(uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?(?(2)[ ,\d-]*|[ -]?\d[ ,\d-]*)",
    re.IGNORECASE,
)


def write_summaries(folder: Folder, entries: Sequence[Entry], dropped: Sequence[Entry]) -> None:
    """`entries` are in the order of the topics file. `dropped` are no longer in it."""
    ranked = sorted(enumerate(entries, 1), key=lambda pair: _urgency(pair[1]))
    write_atomically(folder.path / INDEX_NAME, _index(folder, [entry for _, entry in ranked], dropped))
    write_atomically(folder.path / SUMMARY_NAME, _csv(folder, ranked))


def tally(entries: Sequence[Entry]) -> str:
    counts = Counter[str](entry.status for entry in entries)
    parts = [f"{counts[status]:,} {status}" for status in reversed(_ORDER) if counts[status]]
    review = sum(entry.needs_review for entry in entries)
    to_review = f" {counted(review, 'report needs', 'reports need')} review." if review else ""
    return f"{counted(len(entries), 'topic')}: {', '.join(parts)}.{to_review}"


def as_text(cell: str) -> str:
    """An apostrophe keeps a spreadsheet from running or converting the cell."""
    cell = one_line(cell)
    # Where semicolons part the cells, one would start inside this one.
    cell = re.sub(r'(?<=;)(?=[ "]*[=+@]|-)', "'", cell)
    return f"'{cell}" if _FORMULA.match(cell) or _CONVERTED.fullmatch(cell) else cell


def _urgency(entry: Entry) -> tuple[bool, int, float]:
    return not entry.needs_review, _ORDER.index(entry.status), (entry.needs_review and entry.supported) or 0


def _index(folder: Folder, entries: Sequence[Entry], dropped: Sequence[Entry]) -> str:
    blocks = ["# Reports", tally(entries), _table(folder, entries)]
    if earlier := [
        entry for entry in dropped if entry.status in HAS_REPORT and folder.has_report(entry.name)
    ]:
        blocks += ["## No longer in the topics file", _table(folder, earlier)]
    blocks.append("<!-- Written by flare batch, again on each run: keep your own notes in another file. -->")
    return "\n\n".join(blocks) + "\n"


def _table(folder: Folder, entries: Iterable[Entry]) -> str:
    lines = ["| Topic | Status | Words | Supported | Needs review | Note |", "|---|---|--:|--:|---|---|"]
    for entry in entries:
        topic = _cell(entry.topic)
        if entry.status in HAS_REPORT:
            topic = f"[{topic}]({_link(f'{entry.name}.{folder.format}')})"
        figures = ("", "", "")
        if entry.status == "done":
            supported = "unchecked" if entry.supported is None else f"{entry.supported:.0%}"
            figures = (f"{entry.words}", supported, "**yes**" if entry.needs_review else "no")
        lines.append(f"| {' | '.join((topic, entry.status, *figures, _cell(entry.note)))} |")
    return "\n".join(lines)


def _cell(text: str) -> str:
    # A backslash before a bar or at the end would undo the escape, or the link's closing bracket.
    return re.sub(r"\\.|([\[\]|])", lambda match: "\\" * bool(match[1]) + match[0], escape(text))


def _link(name: str) -> str:
    """Letters of any script stay readable."""
    return re.sub(r"[^\w.\x80-\U0010ffff-]", lambda match: quote(match[0]), name)


def _csv(folder: Folder, ranked: Iterable[tuple[int, Entry]]) -> str:
    # The byte order mark tells Excel that this is UTF-8.
    text = io.StringIO()
    text.write("\ufeff")
    writer = csv.writer(text)
    writer.writerow(_COLUMNS)
    for number, entry in ranked:
        report = f"{entry.name}.{folder.format}" if entry.status in HAS_REPORT else ""
        trace = folder.trace(entry.name).relative_to(folder.path).as_posix() if entry.recipe else ""
        review = str(entry.needs_review).lower() if entry.status == "done" else ""
        figures = (entry.status, entry.words, entry.supported, review)
        writer.writerow((number, as_text(entry.topic), *figures, report, trace, as_text(entry.note)))
    return text.getvalue()
