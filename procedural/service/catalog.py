"""The graphs in a folder, as they are now. Whatever fails to load leaves the last good one."""

import logging
import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, lru_cache, partial

from procedural.batch.manifest import MANIFEST, Manifest
from procedural.batch.tasks import slug_of
from procedural.core import storage
from procedural.core.errors import InputError, StorageError
from procedural.export.formats import export_bytes
from procedural.export.page import render_page
from procedural.graph.model import TaskGraph
from procedural.query.guide import Guide
from procedural.query.step_names import StepNames
from procedural.service.refusals import BusyError
from procedural.service.schemas import Summary
from procedural.sources.listing import as_unicode

_GRAPHS_HELD, _EXPORTS_HELD = 256, 16
_UNREADABLE = "The graphs cannot be read now."

Naming = Callable[[TaskGraph], StepNames]

_log = logging.getLogger(__name__)


class Served:
    """One version of a graph, with all that is made from it."""

    def __init__(self, graph: TaskGraph, names: Naming) -> None:
        self.graph, self.guide = graph, Guide._with_names(graph, names(graph))
        self.export = lru_cache(_EXPORTS_HELD)(partial(export_bytes, graph))

    @cached_property
    def page(self) -> str:
        return render_page(self.graph)

    @cached_property
    def content(self) -> bytes:
        return self.graph.to_bytes()


class _Watched:
    """A graph's file, which is looked at again once `refresh_s` have passed."""

    def __init__(self, file: str, names: Naming, refresh_s: float) -> None:
        self._file, self._names, self._refresh_s = file, names, refresh_s
        self._served: Served | None = None
        self._version: str | None = None
        self._due, self._lock = -math.inf, threading.Lock()

    def current(self) -> Served | None:
        # Only the first load is waited for.
        if time.monotonic() >= self._due and self._lock.acquire(blocking=not self._served):
            try:
                self._refresh()
            finally:
                self._lock.release()
        return self._served

    def _refresh(self) -> None:
        version = self._version
        try:
            if (version := storage.version(self._file)) != self._version:
                self._served = Served(TaskGraph.load(self._file), self._names) if version else None
            self._version = version
        except StorageError as error:
            _log.warning("%s", error)
            if not self._served:
                raise BusyError(_UNREADABLE) from error
        except InputError as error:
            _log.warning("%s", error)
            self._version = version
        self._due = time.monotonic() + self._refresh_s


class Catalog:
    """A slug is only ever looked up among the folders that were listed."""

    def __init__(self, folder: str, names: Naming, refresh_s: float) -> None:
        self._folder, self._refresh_s = folder, refresh_s
        self._watched = lru_cache(_GRAPHS_HELD)(partial(_Watched, names=names, refresh_s=refresh_s))
        self._files: dict[str, str] | None = None
        self._summaries: dict[str, tuple[str | None, Summary]] = {}
        self._manifest: tuple[str | None, dict[str, Summary]] = None, {}
        self._due = -math.inf

    def get(self, slug: str) -> Served | None:
        file = (self._files or {}).get(slug) or self.files().get(slug)
        return self._watched(file).current() if file else None

    def files(self) -> dict[str, str]:
        if self._files is None or time.monotonic() >= self._due:
            self._due = time.monotonic() + self._refresh_s
            try:
                self._files = self._list()
            except InputError as error:
                _log.warning("%s", error)
                if self._files is None:
                    raise BusyError(_UNREADABLE) from error
        return self._files

    def summaries(self) -> list[Summary]:
        """Where a look at each graph is slow, a batch's manifest speaks for those that it lists."""
        files = self.files()
        is_slow = len(files) > _GRAPHS_HELD or storage.is_url(self._folder)
        listed = self._listed() if is_slow else {}
        found = (listed.get(slug) or self._summary(slug, file) for slug, file in files.items())
        return [summary for summary in found if summary]

    def _list(self) -> dict[str, str]:
        names = (name for name in storage.folders_in(self._folder) if not name.startswith("."))
        files = {as_unicode(name): storage.join(self._folder, name, "graph.json") for name in names}
        if own := self._watched(file := storage.join(self._folder, "graph.json")).current():
            files[slug_of(own.graph.task)] = file
        return dict(sorted(files.items()))

    def _listed(self) -> dict[str, Summary]:
        with suppress(InputError):
            version = storage.version(storage.join(self._folder, MANIFEST))
            if version != self._manifest[0]:
                built = (e for e in Manifest.load(self._folder).tasks if e.status == "ok")
                self._manifest = version, {e.slug: Summary(**e.model_dump()) for e in built}
        return self._manifest[1]

    def _summary(self, slug: str, file: str) -> Summary | None:
        """Kept apart from the graph, which need not stay in memory for it."""
        known, summary = self._summaries.get(slug, (None, None))
        with suppress(InputError):
            if (version := storage.version(file)) is None:
                return None
            if version != known:
                graph = TaskGraph.load(file)
                used = sum(source.used for source in graph.sources)
                counts = {"sources": len(graph.sources), "used": used, "steps": len(graph.steps)}
                summary = Summary(task=graph.task, slug=slug, **counts)
                self._summaries[slug] = version, summary
        return summary
