"""`procedural edit`, and the corrections of `procedural graph`."""

from argparse import Namespace
from collections.abc import Iterable

from pydantic import ValidationError

from procedural.backends.models import Models
from procedural.core import progress, storage
from procedural.core.errors import InputError, describe
from procedural.core.settings import Settings
from procedural.editing.edits import KINDS, Edit
from procedural.editing.file import EDITS
from procedural.editing.store import Store
from procedural.graph.model import EditReport
from procedural.query.step_names import lazy_encoder


def edit(options: Namespace, settings: Settings) -> list[str]:
    """Returns a warning for each edit in the file that could not be applied."""
    store = Store(options.graph, options.edits, lazy_encoder(Models(settings)))
    if options.kind is None:
        from procedural.service.editor import run_editor

        run_editor(store, options.port, opens_browser=not options.no_browser)
        return []
    if options.kind == "undo":
        print(progress.printable(f"Undone: {store.undo().edit}."))
        return []
    made = store.apply([] if options.kind == "apply" else [_typed(options)])
    for report in made:
        if report.applied:
            print(progress.printable(f"Applied: {report.edit}. {report.note or ''}".strip()))
    progress.say(f"The corrections are in {store.file}")
    return unapplied(made)


def edits_for(folder: str) -> str | None:
    """A rebuild keeps the corrections that were made to the graph which it replaces."""
    if not storage.exists(file := storage.join(folder, EDITS)):
        return None
    progress.say(f"Applying the corrections in {file}")
    return file


def unapplied(reports: Iterable[EditReport]) -> list[str]:
    return [f"{one.edit} was not applied. {one.note}" for one in reports if not one.applied]


def _typed(options: Namespace) -> Edit:
    kind = KINDS[options.kind]
    given = {name: getattr(options, name) for name in kind.model_fields}
    try:
        return kind.model_validate({k: v for k, v in given.items() if v is not None})
    except ValidationError as error:
        raise InputError(f"The edit cannot be used: {describe(error)}.") from error
