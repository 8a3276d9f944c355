from pathlib import Path

from flare.documents.reading import read_passages

PROSE = (
    "The harbour was rebuilt after the great storm of that winter. Its new wall shelters forty boats. "
    "Fishing still employs a third of the town. The ferry leaves twice a day in summer. "
)


def write(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def passages(name, content=None, **options):
    return list(read_passages(Path(name) if content is None else write(name, content), **options))


def lines(name, content=None):
    return [line for passage in passages(name, content) for line in passage.text.split("\n")]
