"""A graph's files while people correct it: the graph, its page and its edits, kept in step."""

import hashlib
import posixpath
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from typing import Literal

from filelock import FileLock, Timeout
from pydantic import ValidationError

from procedural.core import storage
from procedural.core.errors import InputError
from procedural.core.records import Record
from procedural.editing.apply import apply_edits, as_kept
from procedural.editing.edits import Edit
from procedural.editing.file import EDITS, read_edits, with_edits, without_last_edit
from procedural.export.files import graph_files
from procedural.graph.model import MAX_GRAPH_BYTES, EditReport, TaskGraph
from procedural.query.step_names import Encode

_WAIT_S = 120  # Another edit may have to load the encoder.


class _Start(Record):
    """The graph as it was built. An edit is undone by making the others again on it."""

    format: Literal[1] = 1
    graph: TaskGraph
    leads_to: str  # The hash of the corrected graph, so that a rebuild is noticed.


class Store:
    def __init__(self, graph: str, edits: str | None, encode: Encode) -> None:
        self.location = storage.join(graph, "graph.json") if storage.is_folder(graph) else graph
        self._folder, name = posixpath.split(self.location)
        self.file = edits or posixpath.join(self._folder, EDITS)
        self._start, self._lock = (
            posixpath.join(self._folder, f".{name}.{ending}") for ending in ("start", "lock")
        )
        self._encode = encode

    def load(self) -> TaskGraph:
        return TaskGraph.load(self.location)

    def apply(self, typed: Sequence[Edit] = ()) -> tuple[EditReport, ...]:
        """Make the file's new edits, and then all of these or none. Returns what was tried."""
        with self._alone() as stored:
            filed = read_edits(self.file) if not typed or storage.exists(self.file) else []
            graph, kept = apply_edits(stored, self._pending(stored, filed), self._encode), []
            for edit in typed:
                kept.append(as_kept(edit, graph, self._encode))
                graph = apply_edits(graph, kept[-1:], self._encode)
                if not graph.edits[-1].applied:
                    raise InputError(f"{edit} was not applied. {graph.edits[-1].note}")
            listed = with_edits(self.file, kept) if kept else None
            self._save(stored, self._start_of(stored), graph, listed)
        return graph.edits[len(stored.edits) :]

    def undo(self, count: int | None = None) -> EditReport:
        """Take the last edit back. `count` is how many the person saw, who may be behind."""
        with self._alone() as stored:
            start = self._start_of(stored)
            if count not in (None, len(stored.edits)):
                raise InputError("Someone has corrected the graph since. Reload the page.")
            if not stored.edits:
                raise InputError("There is no correction to undo.")
            if len(start.edits) == len(stored.edits):
                raise InputError(
                    f"The graph was built with that correction. Remove it from {self.file}, and"
                    " build the graph again."
                )
            if self._pending(stored, filed := read_edits(self.file)):
                raise InputError(f"{self.file} has corrections that are new. Apply them first.")
            graph = apply_edits(start, filed[len(start.edits) : -1], self._encode)
            self._save(stored, start, graph, without_last_edit(self.file))
        return stored.edits[-1]

    @contextmanager
    def _alone(self) -> Iterator[TaskGraph]:
        if not storage.exists(self.location):
            self.load()  # For its message, before a lock makes the folder.
        storage.check_writable(self._folder)
        lock = FileLock(storage.resolve(self._lock)[1], timeout=_WAIT_S)
        try:
            with nullcontext() if storage.is_url(self.location) else lock:
                yield self.load()
        except Timeout as error:
            raise InputError(
                f"Another edit of {self.location} has not ended. Try again."
            ) from error

    def _save(
        self, stored: TaskGraph, start: TaskGraph, graph: TaskGraph, listed: bytes | None
    ) -> None:
        if self.load() != stored:  # A build takes no lock, and an object store has none.
            raise InputError(f"{self.location} was changed meanwhile. Try again.")
        # The edits come first, so that a crash leaves a new one to be applied next time.
        files = {self.file: listed} if listed else {}
        files[self._start] = _Start(graph=start, leads_to=_hash(graph)).model_dump_json().encode()
        storage.write_together(files | graph_files(graph, self.location))

    def _start_of(self, stored: TaskGraph) -> TaskGraph:
        with suppress(InputError, ValidationError):
            start = _Start.model_validate_json(storage.read(self._start, MAX_GRAPH_BYTES))
            if start.leads_to == _hash(stored):
                return start.graph
        return stored

    def _pending(self, graph: TaskGraph, filed: list[Edit]) -> list[Edit]:
        had = [report.edit for report in graph.edits]
        if list(map(str, filed[: len(had)])) != had:
            raise InputError(
                f"{self.file} does not begin with the corrections that the graph has. Name their"
                " file with --edits. To change one, run `procedural graph` again with the file."
            )
        return filed[len(had) :]


def _hash(graph: TaskGraph) -> str:
    return hashlib.sha256(graph.to_bytes()).hexdigest()
