"""Runs a batch with the real parts. Topics share one model, corpus, evaluator and checker."""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from flare.batch.folder import INDEX_NAME, SUMMARY_NAME, Folder
from flare.batch.manifest import load_manifest
from flare.batch.plan import BatchPlan
from flare.batch.progress import Progress
from flare.batch.runner import Runner
from flare.batch.servers import Replica, ServerPool
from flare.batch.topics import Topic, read_topics
from flare.errors import InputError
from flare.loading import Lazy
from flare.protocols import Browsable, Model, Retriever
from flare.settings import Settings
from flare.wiring.outlines import read_outline
from flare.wiring.parts import WRITER_AS_CHECKER, load_checker, load_evaluator, load_retriever, load_web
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
    with folder.claimed(), ExitStack() as stack:
        plan = BatchPlan(topics, folder, settings)
        runner = Runner(plan, debug=debug)
        # The manifest comes first: it keeps a folder inside the corpus from being indexed.
        plan.manifest.save(out)
        corpora = _Corpora(settings)
        if not all(topic.corpus for topic in topics):
            shared = corpora.open(settings.corpus)
            plan.corpus_hash = shared.fingerprint if isinstance(shared, Browsable) else ""
        runner.convert()
        runner.save()
        if not any(map(plan.needs_writing, plan.tasks)):
            plan.name_changes()
            return plan

        web, evaluator = load_web(settings), load_evaluator(settings)
        checker = None if settings.checker == WRITER_AS_CHECKER else load_checker(settings)
        model_for: Callable[[], AbstractContextManager[Model]]
        if pool:
            stack.enter_context(closing(pool))
            worked_before = any(entry.recipe for entry in plan.manifest.entries)
            pool.connect(FIRST_CONTACT_SECONDS if wait is None and not worked_before else wait)
            model_for, plan.model_name = pool.seat, pool.name
        else:
            from flare.models.loading import load_model

            embedded = load_model(settings)
            model_for, plan.model_name = lambda: nullcontext(embedded), embedded.name
        plan.name_changes()

        @contextmanager
        def parts_for(job: Job) -> Iterator[Parts]:
            retriever = corpora.open(job.settings.corpus)
            with model_for() as model:
                yield Parts(model, retriever, evaluator, checker or load_checker(settings, model), web)

        tasks = list(filter(plan.needs_writing, plan.tasks))
        targets = [task.topic.words or settings.words for task in tasks]
        progress = Progress(len(plan.tasks), targets, lambda: pool.paused_seconds if pool else None)
        # The embedded model serves one request at a time; a second topic would only evict the first's cache.
        concurrency = settings.concurrency or (TOPICS_PER_REPLICA * len(pool.replicas) if pool else 1)
        with watch(progress):
            runner.write(tasks, parts_for, progress, concurrency)
    return plan


def _folder(out: Path, format: str | None) -> Folder:
    manifest = load_manifest(out) if out.is_dir() else None
    return Folder(out, format or (manifest.report_format if manifest else "md"))


def _pool(settings: Settings, wait: float | None) -> ServerPool | None:
    if not settings.server:
        return None
    from flare.models.server import ServerModel

    servers = [ServerModel(url, settings) for url in dict.fromkeys(settings.server)]
    if settings.ranks == 1:
        return ServerPool([Replica(server.url, server) for server in servers], wait)
    places = [(server, rank) for rank in range(settings.ranks) for server in servers]
    return ServerPool([Replica(f"{s.url} (rank {rank})", s.pinned(rank)) for s, rank in places], wait)


class _Corpora:
    """The shared corpus stays open. Of the topics' own, only the latest few do."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._shared = Lazy(lambda: load_retriever(settings))
        self._own = lru_cache(_OPEN_CORPORA)(lambda paths: load_retriever(replace(settings, corpus=paths)))
        self._opening = threading.Lock()

    def open(self, paths: tuple[str, ...]) -> Retriever:
        if paths == self._settings.corpus:
            return self._shared.get()
        with self._opening:
            return self._own(paths)
