"""Runs a batch with the real parts. Topics share one model, corpus, evaluator and checker."""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from flare.batch.folder import INDEX_NAME, SUMMARY_NAME, Folder
from flare.batch.manifest import load_manifest
from flare.batch.plan import BatchPlan
from flare.batch.progress import Progress
from flare.batch.runner import Runner
from flare.batch.servers import Replica, Seat, ServerPool
from flare.batch.topics import Topic, read_topics
from flare.errors import InputError
from flare.models.server import ServerModel
from flare.protocols import Browsable, Model
from flare.settings import Settings
from flare.wiring.outlines import read_outline
from flare.wiring.parts import WRITER_AS_CHECKER, NoDocuments, load_checker, load_parts, load_retriever
from flare.writing.job import Job, Parts

TOPICS_PER_REPLICA = 8
# An address that has never answered is likelier mistyped than down.
FIRST_CONTACT_SECONDS = 60.0
_OPEN_CORPORA = 16

Watch = Callable[[Progress], AbstractContextManager[object]]


def load_topics(file: Path, out: Path, settings: Settings, outline: Path | None = None) -> list[Topic]:
    """Checks all that can be checked without opening a corpus or a model."""
    topics = read_topics(file, read_outline)
    if outline:
        headings = read_outline(outline)
        topics = list(dict.fromkeys(t if t.outline else replace(t, outline=headings) for t in topics))
    for path in map(Path, {path for topic in topics for path in topic.corpus or settings.corpus}):
        # Pyserini's prebuilt indexes go by name.
        if not path.expanduser().exists() and settings.engine != "pyserini":
            raise InputError(f"The corpus {path} does not exist. Check the path.")
        if path.expanduser().resolve() == out.resolve():
            raise InputError(f"--out {out} is also the corpus. Give the reports a folder of their own.")
    if file.resolve() in (out.resolve() / name for name in (INDEX_NAME, SUMMARY_NAME)):
        raise InputError(f"The batch would overwrite its topics file, {file}. Copy it elsewhere first.")
    return topics


def plan_batch(topics: list[Topic], out: Path, settings: Settings, format: str | None) -> BatchPlan:
    """Touches nothing. With no format, the reports keep the one that the folder has."""
    return BatchPlan(topics, _folder(out, format), settings)


def run_batch(
    topics: list[Topic],
    out: Path,
    settings: Settings,
    format: str | None,
    watch: Watch,
    *,
    wait: float | None = None,
    debug: bool = False,
) -> BatchPlan:
    """`wait` is how many seconds to wait while no server answers."""
    pool = _pool(settings, wait)
    folder = _folder(out, format)
    with folder.claimed(), closing(pool):
        plan = BatchPlan(topics, folder, settings)
        runner = Runner(plan, debug=debug)
        # The manifest comes first: it keeps a folder inside the corpus from being indexed.
        plan.manifest.save(out)
        parts = _SharedParts(settings, pool, needs_corpus=not all(topic.corpus for topic in topics))
        plan.corpus_hash = parts.corpus_hash
        runner.convert()
        runner.save()
        if any(map(plan.needs_writing, plan.tasks)):
            worked_before = any(entry.recipe for entry in plan.manifest.entries)
            patience = FIRST_CONTACT_SECONDS if wait is None and not worked_before else wait
            plan.model_name = parts.open_model(patience)
        plan.name_changes()
        if tasks := list(filter(plan.needs_writing, plan.tasks)):
            targets = [task.topic.words or settings.words for task in tasks]
            progress = Progress(len(plan.tasks), targets, lambda: pool.paused_seconds)
            # The embedded model serves one request at a time, so more topics would only evict its cache.
            concurrency = settings.concurrency or TOPICS_PER_REPLICA * len(pool.replicas) or 1
            with watch(progress):
                runner.write(tasks, parts.for_job, progress, concurrency)
    return plan


def _folder(out: Path, format: str | None) -> Folder:
    manifest = load_manifest(out) if out.is_dir() else None
    return Folder(out, format or (manifest.report_format if manifest else "md"))


def _pool(settings: Settings, wait: float | None) -> ServerPool:
    """Empty for the embedded model."""
    servers = [ServerModel(url, settings) for url in dict.fromkeys(settings.server)]
    if settings.ranks == 1:
        return ServerPool([Replica(server.url, server) for server in servers], wait)
    places = [(server, rank) for rank in range(settings.ranks) for server in servers]
    return ServerPool([Replica(f"{s.url} (rank {rank})", s.pinned(rank)) for s, rank in places], wait)


class _SharedParts:
    """The corpus opens at once, and the model only when there is something to write."""

    def __init__(self, settings: Settings, pool: ServerPool, *, needs_corpus: bool) -> None:
        self._settings = settings
        self._pool = pool
        self._embedded: Model | None = None
        self._corpus = settings.corpus if needs_corpus else None
        self._parts = load_parts(
            settings, model=Seat(pool), retriever=None if needs_corpus else NoDocuments()
        )
        retriever = self._parts.retriever
        self.corpus_hash = retriever.fingerprint if isinstance(retriever, Browsable) else ""
        self._own_corpus = lru_cache(_OPEN_CORPORA)(lambda c: load_retriever(replace(settings, corpus=c)))
        self._opening = threading.Lock()

    def open_model(self, patience: float | None) -> str:
        """Returns its name."""
        if self._pool.replicas:
            self._pool.connect(patience)
            return self._pool.name
        from flare.models.loading import load_model

        self._embedded = load_model(self._settings)
        return self._embedded.name

    @contextmanager
    def for_job(self, job: Job) -> Iterator[Parts]:
        parts = self._parts
        if job.settings.corpus != self._corpus:
            with self._opening:
                parts = replace(parts, retriever=self._own_corpus(job.settings.corpus))
        with self._pool.seat() as seat:
            model = self._embedded or seat
            if self._settings.checker == WRITER_AS_CHECKER:
                parts = replace(parts, checker=load_checker(self._settings, model))
            yield replace(parts, model=model)
