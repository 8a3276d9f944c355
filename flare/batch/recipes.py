"""A recipe is everything that shapes a report. Comparing two tells what changed between runs."""

import json
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from flare.records import Header
from flare.settings import PLUMBING, Settings
from flare.writing.job import Job

Recipe = dict[str, Any]

_SHAPING = [field.name for field in fields(Settings) if field.name not in PLUMBING]
CORPUS_CONTENTS = "corpus_hash"
_LONGEST_SHOWN = 60


def recipe_for(job: Job, model: str | None = None, corpus_hash: str = "") -> Recipe:
    """The model and the corpus's contents are left out until they are known."""
    settings = vars(job.settings.without_secrets()) | {"outline": job.outline}
    return _recipe(settings, model or job.settings.model, corpus_hash)


def recipe_in(header: Header) -> Recipe:
    return _recipe(header.settings, header.model, header.corpus_hash)


def differences(old: Recipe, new: Recipe) -> list[str]:
    changed = [name for name in new if name in old and old[name] != new[name]]
    if CORPUS_CONTENTS in old and CORPUS_CONTENTS in new and CORPUS_CONTENTS not in changed:
        # The same documents under another spelling of their path.
        changed = [name for name in changed if name != "corpus"]
    return [
        "the documents of the corpus changed"
        if name == CORPUS_CONTENTS
        else f"{name.replace('_', '-')} was {_shown(old[name])} and is now {_shown(new[name])}"
        for name in changed
    ]


def _recipe(settings: Mapping[str, Any], model: str | None, corpus_hash: str) -> Recipe:
    known = {name: settings[name] for name in (*_SHAPING, "outline") if name in settings and name != "model"}
    known |= {name: value for name, value in (("model", model), (CORPUS_CONTENTS, corpus_hash)) if value}
    return {name: list(value) if isinstance(value, tuple) else value for name, value in known.items()}


def _shown(value: Any) -> str:
    if value in (None, "", []):
        return "unset"
    text = ", ".join(map(str, value)) if isinstance(value, list) else value
    text = text if isinstance(text, str) else json.dumps(text)
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:30]}…{text[-30:]}"
