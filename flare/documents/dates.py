"""A source's own date, as ISO 8601 and only as exact as it is known."""

import datetime
import re

_MONTH_NAMES = (
    "january february march april may june july august september october november december",
    "januar februar märz april mai juni juli august september oktober november dezember",
    "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
)
_MONTHS = {
    spelling: number
    for names in reversed(_MONTH_NAMES)
    for number, name in enumerate(names.split(), 1)
    for spelling in (name, name[:3], name[:4])
}
_YEAR = r"(?P<year>(?:1[5-9]|2[01])\d\d)"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|\.)?"
_NAME = r"(?P<name>[^\W\d]{3,10})\.?"
_FORMS = [
    re.compile(rf"(?:[^\W\d]+, )?{form}(?!\d)")
    for form in (
        rf"{_YEAR}[-/.年](?P<month>\d\d?)(?:[-/.月](?P<day>\d\d?))?",
        rf"(?:D:)?{_YEAR}(?P<month>\d\d)(?P<day>\d\d)\d*",
        rf"{_DAY}[- ](?:de |of )?{_NAME},?[- ](?:de )?{_YEAR}",
        rf"{_NAME} {_DAY},? {_YEAR}",
        rf"{_NAME},? {_YEAR}",
        rf"(?P<day>\d\d?)\.(?P<month>\d\d?)\.{_YEAR}",
        rf"(?P<first>\d\d?)[-/](?P<second>\d\d?)[-/]{_YEAR}",
        rf"{_YEAR}$",
    )
]
_DATE_LINE = re.compile(
    r"(?:date|dated|published|created|issued|effective(?: date)?|(?:last )?(?:updated|revised|modified)"
    r"|datum|stand|fecha|日期)(?:\s*[:：]\s*|(?: on)? )(.{4,45})",
    re.IGNORECASE,
)
# What python-docx, python-pptx and reproducible builds put in every file they make.
_TEMPLATE_DATES = {
    "2013-12-23",
    "2013-01-27",
    "2006-08-16",
    "2006-09-16",
    "2000-01-01",
    "1980-01-01",
    "1970-01-01",
}


def parse_date(value: object) -> str:
    """Empty if `value` does not start with a date. 03/04/2024 could be either month, so it gives 2024."""
    text = " ".join(str(value or "")[:80].split())
    for form in _FORMS:
        if match := form.match(text):
            return _iso(match.groupdict())
    return ""


def stated_date(line: str) -> str:
    """The date of a line such as "Date: 3 May 2024", or of a line that is only a date."""
    if match := _DATE_LINE.fullmatch(line):
        return parse_date(match[1])
    is_only_a_date = 4 < len(line) < 32 and any(form.fullmatch(line.rstrip("日")) for form in _FORMS)
    return parse_date(line) if is_only_a_date and not line.isdigit() else ""


def property_date(*values: object) -> str:
    """The first of a file's properties that a person's work set."""
    dates = (parse_date(value) for value in values)
    return next((date for date in dates if date > "1970" and date not in _TEMPLATE_DATES), "")


def _iso(parts: dict[str, str | None]) -> str:
    year = parts["year"] or ""
    month, day = int(parts.get("month") or 0), int(parts.get("day") or 0)
    if (name := parts.get("name")) and not (month := _MONTHS.get(name.lower(), 0)):
        return ""
    if parts.get("first"):
        month, day = sorted((int(parts["first"] or 0), int(parts["second"] or 0)))
        if month != day and day <= 12:
            return year
    if not month:
        return year
    try:
        date = datetime.date(int(year), month, day or 1).isoformat()
    except ValueError:
        return ""
    return date if day else date[:7]
