"""Which reader takes which file. A reader is imported when its first file comes."""

# Extension: module and function.
DOCUMENTS = {
    **dict.fromkeys((".txt", ".text"), ("plain", "read_plain")),
    **dict.fromkeys((".md", ".markdown", ".mdx"), ("markdown", "read_markdown")),
    **dict.fromkeys((".rst", ".rest"), ("rst", "read_rst")),
    **dict.fromkeys((".html", ".htm", ".xhtml"), ("html", "read_html")),
    **dict.fromkeys((".csv", ".tsv"), ("sheets", "read_csv")),
    **dict.fromkeys((".xlsx", ".xlsm"), ("sheets", "read_xlsx")),
    ".docx": ("word", "read_docx"),
    ".pptx": ("slides", "read_pptx"),
    ".epub": ("epub", "read_epub"),
    ".pdf": ("pdf.reader", "read_pdf"),
}
RECORDS = {".jsonl", ".ndjson", ".json"}
IMAGES = {".jpg", ".jpeg", ".png", ".gif", ".webp", ".bmp", ".tif", ".tiff", ".avif"}

_BINARY = {".xlsx", ".xlsm", ".docx", ".pptx", ".epub", ".pdf", *IMAGES}
_CONVERTIBLE = {
    **dict.fromkeys((".doc", ".odt", ".rtf", ".pages"), "save it as .docx"),
    **dict.fromkeys((".xls", ".ods", ".numbers"), "save it as .xlsx"),
    **dict.fromkeys((".ppt", ".odp"), "save it as .pptx"),
    **dict.fromkeys((".heic", ".heif", ".svg"), "save it as .jpg or .png"),
    **dict.fromkeys((".zip", ".tar", ".tgz", ".7z", ".rar", ".gz", ".bz2", ".xz"), "unpack it"),
}
_TEXT_NAMES = {"readme", "changelog", "changes", "news", "notes", "faq"}


def extension_of(name: str) -> str:
    """In lower case, and without ".gz" for the formats that may be gzipped."""
    name = name.lower()
    unpacked = name.removesuffix(".gz")
    if unpacked in _TEXT_NAMES:
        return ".txt"
    extension = unpacked[unpacked.rfind(".") :] if "." in unpacked else ""
    return ".gz" if unpacked != name and (extension in _BINARY or not extension) else extension


def why_unsupported(extension: str, *, images: bool) -> str:
    """Empty if files with this extension can be read."""
    if extension in DOCUMENTS or extension in RECORDS:
        return ""
    if extension in IMAGES:
        return "" if images else "it is an image; add --images to read it"
    if not extension:
        return "it has no extension, so its format is unknown; add one, such as .txt"
    fix = _CONVERTIBLE.get(extension)
    return f"{extension} is an unsupported format" + (f"; {fix}" if fix else "")
