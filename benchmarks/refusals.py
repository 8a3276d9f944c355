"""How often `verified` refuses topics that the corpus lacks, and topics that it has.

    python benchmarks/refusals.py CORPUS.jsonl.gz OTHER.jsonl.gz [--others N] [--model ID]

Each half of CORPUS's articles is indexed in turn: its titles are present and the other half's absent.
Titles drawn from OTHER are absent too.
"""

import argparse
import json
import random
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from flare.errors import NotCoveredError
from flare.evaluation.rows import read_rows
from flare.settings import Settings, load_settings
from flare.wiring.parts import NoDocuments, load_parts, load_retriever
from flare.writing.brief import read_brief
from flare.writing.gathering import Gatherer
from flare.writing.grades import Grader
from flare.writing.job import Parts
from flare.writing.tools import Tools


def is_refused(topic: str, parts: Parts, settings: Settings) -> bool:
    tools = Tools(parts, settings)
    try:
        Gatherer(tools, Grader(tools), read_brief(topic, ""), None, settings.words).gather()
    except NotCoveredError:
        return True
    return False


def read_records(path: Path) -> list[dict[str, Any]]:
    return [row.fields for row in read_rows(path)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("other", type=Path)
    parser.add_argument("--others", type=int, default=36)
    parser.add_argument("--model")
    given = parser.parse_args()
    settings = load_settings(model=given.model, words=250)
    parts = load_parts(settings, retriever=NoDocuments())
    records = read_records(given.corpus)
    titles = sorted({record["title"] for record in records})
    others = sorted({record["title"] for record in read_records(given.other)} - set(titles))
    others = random.Random(0).sample(others, given.others)

    refused: dict[str, list[tuple[str, bool]]] = {"absent": [], "present": []}
    with tempfile.TemporaryDirectory() as folder:
        for half in (0, 1):
            file = Path(folder) / f"half-{half}.jsonl"
            kept = [json.dumps(record) for record in records if record["title"] in titles[half::2]]
            file.write_text("\n".join(kept), "utf-8")
            halved = replace(parts, retriever=load_retriever(replace(settings, corpus=(str(file),))))
            topics = {"present": titles[half::2], "absent": titles[1 - half :: 2] + others[half::2]}
            for kind, names in topics.items():
                refused[kind] += [(topic, is_refused(topic, halved, settings)) for topic in names]
    for kind, outcomes in refused.items():
        wrong = [topic for topic, was_refused in outcomes if was_refused != (kind == "absent")]
        count = sum(was_refused for _, was_refused in outcomes)
        print(f"{kind}: {count} of {len(outcomes)} refused; wrong: {wrong}")


if __name__ == "__main__":
    main()
