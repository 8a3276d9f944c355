"""The entailment model that marks reports. Its answers are kept, because it is slow."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

from flare.errors import FlareError
from flare.protocols import Checker

DEFAULT_JUDGE = "facebook/bart-large-mnli"
ENTAILED = 0.5

Pair = tuple[str, str]


class Judge:
    def __init__(self, name: str, checker: Checker, path: Path) -> None:
        self.name = name
        self._checker = checker
        self._path = path
        self._known = _read(path)

    def entails(self, pairs: Sequence[Pair]) -> list[bool]:
        """For each (premise, claim)."""
        keys = {
            pair: hashlib.sha256(json.dumps([self.name, *pair]).encode()).hexdigest()[:24] for pair in pairs
        }
        if new := [pair for pair, key in keys.items() if key not in self._known]:
            answers = zip(new, self._checker.judge(new), strict=True)
            self._keep({keys[pair]: round(answer.entails, 5) for pair, answer in answers})
        return [self._known[keys[pair]] >= ENTAILED for pair in pairs]

    def _keep(self, answers: dict[str, float]) -> None:
        self._known |= answers
        try:
            with self._path.open("a", encoding="utf-8") as file:
                # The line break comes first, to close a line that a kill left torn.
                file.write("\n" + json.dumps(answers))
        except OSError as error:
            raise FlareError(f"Cannot write {self._path}: {error.strerror}. Free some space.") from error


def _read(path: Path) -> dict[str, float]:
    known: dict[str, float] = {}
    for line in path.read_bytes().splitlines() if path.is_file() else ():
        try:
            known |= json.loads(line)
        except (ValueError, TypeError):
            continue  # Those pairs are judged again.
    return known
