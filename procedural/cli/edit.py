"""`procedural edit`, and the corrections of `procedural graph`."""

import posixpath
from argparse import Namespace
from collections.abc import Iterable

from pydantic import ValidationError

from procedural.backends.models import Models
from procedural.core import progress, storage
from procedural.core.errors import InputError, describe
from procedural.core.settings import Settings
from procedural.editing.apply import apply_edits, with_labels
from procedural.editing.edits import KINDS, Edit
from procedural.editing.file import EDITS, append_edit, read_edits
from procedural.export.page import render_page
from procedural.graph.model import EditReport, TaskGraph
from procedural.query.step_names import lazy_encoder


def edit(options: Namespace, settings: Settings) -> list[str]:
    """Returns a warning for each edit in the file that could not be applied."""
    location = options.graph
    if storage.is_folder(location):
        location = storage.join(location, "graph.json")
    file = options.edits or posixpath.join(storage.parent(location), EDITS)
    stored, encode = TaskGraph.load(location), lazy_encoder(Models(settings))
    filed = read_edits(file) if options.kind == "apply" or storage.exists(file) else []
    graph = apply_edits(stored, _pending(stored, filed, file), encode)
    if options.kind != "apply":
        typed = _typed(options)
        kept = with_labels(typed, graph, encode)
        graph = apply_edits(graph, [kept], encode)
        if not graph.edits[-1].applied:
            raise InputError(f"{typed} was not applied. {graph.edits[-1].note}")
        storage.check_writable(storage.parent(location))
        append_edit(file, kept)  # First, so that a crash leaves it to be applied next time.
    publish(graph, location)
    made = graph.edits[len(stored.edits) :]
    for report in made:
        if report.applied:
            print(progress.printable(f"Applied: {report.edit}. {report.note or ''}".strip()))
    progress.say(f"The corrections are in {file}")
    return unapplied(made)


def edits_for(folder: str) -> str | None:
    """A rebuild keeps the corrections that were made to the graph which it replaces."""
    if not storage.exists(file := storage.join(folder, EDITS)):
        return None
    progress.say(f"Applying the corrections in {file}")
    return file


def publish(graph: TaskGraph, location: str) -> str:
    """Write a graph, and its page beside it. Returns the page's place."""
    page = location.removesuffix(".json") + ".html"
    storage.write(page, render_page(graph).encode())
    graph.save(location)
    return page


def unapplied(reports: Iterable[EditReport]) -> list[str]:
    return [f"{one.edit} was not applied. {one.note}" for one in reports if not one.applied]


def _pending(graph: TaskGraph, filed: list[Edit], file: str) -> list[Edit]:
    had = [report.edit for report in graph.edits]
    if list(map(str, filed[: len(had)])) != had:
        raise InputError(
            f"{file} does not begin with the corrections that the graph has. Name their file with"
            " --edits. To change or undo one, run `procedural graph` again with the file."
        )
    return filed[len(had) :]


def _typed(options: Namespace) -> Edit:
    kind = KINDS[options.kind]
    given = {name: getattr(options, name) for name in kind.model_fields}
    try:
        return kind.model_validate({k: v for k, v in given.items() if v is not None})
    except ValidationError as error:
        raise InputError(f"The edit cannot be used: {describe(error)}.") from error
