"""Joins the topics to what the folder already holds. Nothing here writes a file."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from flare.batch.folder import Folder
from flare.batch.histories import is_complete, read_history
from flare.batch.manifest import HAS_REPORT, Entry, Manifest
from flare.batch.names import asked_name, choose_names, digest, folded, preferred_name
from flare.batch.recipes import Recipe, differences, recipe_for, recipe_in
from flare.batch.topics import Topic
from flare.records import End, Event, Header
from flare.render.layout import counted
from flare.report import assemble
from flare.settings import Settings
from flare.text.words import count_words
from flare.writing.job import Job

log = logging.getLogger(__name__)

_MOST_NAMED_CHANGES = 10


@dataclass(frozen=True, slots=True)
class Task:
    topic: Topic
    entry: Entry


class BatchPlan:
    def __init__(self, topics: Sequence[Topic], folder: Folder, settings: Settings) -> None:
        self.folder = folder
        self.settings = settings
        self.manifest = folder.read_manifest()
        # Filled in once the model and the shared corpus are open.
        self.model_name: str | None = None
        self.corpus_hash = ""
        self.tasks = _assign(topics, self.manifest, folder)
        named = {task.entry.name for task in self.tasks}
        # Topics that left the file keep their names and figures for as long as they have files.
        self.dropped = [
            entry
            for entry in self.manifest.entries
            if entry.name not in named
            and (folder.trace(entry.name).exists() or folder.has_report_in_any_format(entry.name))
        ]
        self.manifest.entries = [task.entry for task in self.tasks] + self.dropped
        for entry in self.manifest.entries:
            self._catch_up(entry)

    def job(self, task: Task) -> Job:
        return Job(task.topic.text, task.topic.settings(self.settings), task.topic.outline)

    def changes(self, task: Task) -> list[str]:
        """How the settings differ from those that this topic was last written with."""
        if (old := self.manifest.recipes.get(task.entry.recipe)) is None:
            return []
        return differences(old, self._recipe(task))

    def needs_writing(self, task: Task) -> bool:
        if task.entry.status == "refused":
            # A topic's own corpus is not opened before its turn, so it may have changed.
            return bool(task.topic.corpus or self.changes(task))
        return task.entry.status not in HAS_REPORT

    def name_changes(self) -> None:
        changed = [(task.entry.status, changes) for task in self.tasks if (changes := self.changes(task))]
        if not changed:
            return
        counts = Counter(change for _, changes in changed for change in changes)
        lines = [f"{change} ({counted(n, 'topic')})" for change, n in counts.most_common(_MOST_NAMED_CHANGES)]
        if len(counts) > _MOST_NAMED_CHANGES:
            lines.append(f"and {len(counts) - _MOST_NAMED_CHANGES:,} more")
        finished = sum(status in HAS_REPORT for status, _ in changed)
        if finished:
            lines.append(f"Finished reports stay as they are ({finished:,}). Delete one to write it again.")
        if len(changed) > finished:
            lines.append(f"Other topics start again with the new settings ({len(changed) - finished:,}).")
        log.warning("Settings changed since an earlier run:\n  %s", "\n  ".join(lines))

    def _recipe(self, task: Task) -> Recipe:
        return recipe_for(self.job(task), self.model_name, "" if task.topic.corpus else self.corpus_hash)

    def _catch_up(self, entry: Entry) -> None:
        """The files are the truth: a kill leaves the manifest behind, and users delete reports."""
        has_report = self.folder.has_report_in_any_format(entry.name)
        if has_report and entry.status == "done":
            return
        history = read_history(self.folder.trace(entry.name), entry.topic)
        header, end = (history[0], history[-1]) if history else (None, None)
        entry.recipe = self.manifest.remember(recipe_in(header)) if isinstance(header, Header) else ""
        if has_report and is_complete(history):
            record_figures(entry, history)
        elif self.folder.has_report(entry.name):
            entry.restart("kept", "The file was already there, and has no finished trace.")
        elif isinstance(end, End) and (end.reason == "refused" or end.reason == "failed"):
            entry.restart(end.reason, " ".join(end.notes))
        elif entry.status != "failed":
            entry.restart("unfinished" if history else "waiting")


def record_figures(entry: Entry, events: Sequence[Event]) -> None:
    report = assemble(events)
    verdicts = [sentence.verdict for sentence in report.sentences]
    checked = any(verdict != "unchecked" for verdict in verdicts)
    entry.status, entry.note = "done", " ".join(report.notes)
    entry.words = count_words(report.text)
    entry.supported = round(verdicts.count("supported") / len(verdicts), 4) if checked else None
    entry.needs_review = report.needs_review


def _assign(topics: Sequence[Topic], manifest: Manifest, folder: Folder) -> list[Task]:
    """A topic keeps its name wherever it moves in the file, and when its other columns change."""
    unclaimed: dict[str, list[Entry]] = defaultdict(list)
    for entry in manifest.entries:
        unclaimed[entry.topic].append(entry)
    entries: dict[Topic, Entry] = {}
    closest_first: tuple[Callable[[Topic, Entry], bool], ...] = (
        lambda topic, entry: (entry.output, entry.columns) == (topic.output, _columns(topic)),
        lambda topic, entry: entry.name == preferred_name(topic) and bool(topic.output),
        lambda topic, entry: entry.output == topic.output,
        lambda topic, entry: not topic.output,
    )
    for matches in closest_first:
        for topic in (topic for topic in topics if topic not in entries):
            if match := next((entry for entry in unclaimed[topic.text] if matches(topic, entry)), None):
                unclaimed[topic.text].remove(match)
                entries[topic] = match
    new = [topic for topic in topics if topic not in entries]
    taken = folder.names_in_use() | {folded(entry.name) for entry in entries.values()}
    for topic, name in zip(new, choose_names(new, taken), strict=True):
        entries[topic] = Entry(name, topic.text)
        if topic.output and name != asked_name(topic):
            log.warning("Line %d: the name %s is unsafe or in use; using %s.", topic.line, topic.output, name)
    for topic, entry in entries.items():
        entry.output, entry.columns = topic.output, _columns(topic)
    return [Task(topic, entries[topic]) for topic in topics]


def _columns(topic: Topic) -> str:
    columns = (topic.words, topic.outline, topic.corpus, topic.instructions)
    return digest(repr(columns)) if any(columns) else ""
