"""From sources to a graph, by the method that the preset names."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from procedural.backends.models import Models, has_cuda_gpu
from procedural.backends.outputs import ModelOutputs
from procedural.backends.protocols import ChatFunction, Encoder, LanguageModel
from procedural.core import progress, storage
from procedural.core.records import Source
from procedural.core.settings import Settings
from procedural.editing.apply import apply_edits
from procedural.editing.edits import Edit, wanted_sources
from procedural.editing.file import read_edits
from procedural.graph.model import TaskGraph
from procedural.pipeline.assembly import assemble
from procedural.pipeline.checks import check_settings, given_labels
from procedural.pipeline.corrections import AddedSteps, with_own_words, with_taught_wordings
from procedural.pipeline.default import default_method
from procedural.pipeline.paper import paper_method
from procedural.sources.files import SourceList
from procedural.stages.screen.language import language_warning
from procedural.stages.screen.selection import select

_METHODS = {"default": default_method, "paper": paper_method}


def build(
    sources: Iterable[Source],
    *,
    task: str | None = None,
    steps: Sequence[str] | None = None,
    settings: Settings | None = None,
    previous: TaskGraph | None = None,
    edits: storage.Location | None = None,
    llm: LanguageModel | ChatFunction | None = None,
    encoder: Encoder | None = None,
) -> TaskGraph:
    """Find a task's key steps and what must come before what.

    The same sources, settings and model output give the same graph, in any order of sources.

    Args:
        sources: transcripts and step lists, such as those from `read_sources`.
        task: what is being done, as in "change a tire". Needed unless the sources name it.
        steps: the key steps, if they are known. Their order means nothing.
        settings: the preset, the models and the other settings.
        previous: an earlier graph of the task. A step that it also has keeps its id.
        edits: a file of corrections. The graph's `edits` says what became of each.
        llm: your own language model, in place of the one that `settings` names.
        encoder: your own sentence encoder, likewise.

    Raises:
        InputError: the sources, steps, settings or models cannot be used.
        ModelError: a model failed in mid-run. Calling again resumes from the cache.
    """
    settings = (settings or Settings()).with_effort(is_fast=llm is not None or has_cuda_gpu())
    corrections = [] if edits is None else read_edits(edits)
    outputs = ModelOutputs(Models(settings, llm, encoder))
    storage.check_writable(settings.cache)
    graph = build_with(outputs, sources, task, steps, previous, corrections)
    passed_over = sources.passed_over if isinstance(sources, SourceList) else ()
    return graph.model_copy(update={"passed_over": passed_over})


def build_with(
    outputs: ModelOutputs,
    sources: Iterable[Source],
    task: str | None,
    steps: Sequence[str] | None = None,
    previous: TaskGraph | None = None,
    edits: Sequence[Edit] = (),
) -> TaskGraph:
    """What `build` and the workers of a batch share. They differ in where `outputs` come from."""
    models, settings, labels = outputs.models, outputs.models.settings, given_labels(steps)
    check_settings(settings)
    selection, notes = select(sources, task, wanted_sources(edits)), []
    worded = [source for source in selection.used if not source.logged]
    if worded and not models.is_multilingual and (warning := language_warning(worded, outputs)):
        notes.append(warning)
    if retired := settings.retired():
        notes.append(f"These settings no longer act, and were ignored: {', '.join(retired)}.")
    for note in notes:  # Before the slow work.
        progress.say(f"Warning: {note}")
    taught = with_taught_wordings(selection, edits, labels)
    result = _METHODS[settings.preset](taught, labels, settings, outputs)
    graph = assemble(replace(result, notes=[*notes, *result.notes]), outputs, previous)
    if taught is not selection:
        graph = with_own_words(graph, selection.sources)
    used = [source for source in selection.sources if source.id not in result.selection.left_out]
    return apply_edits(graph, edits, outputs.encode, AddedSteps(used, outputs))
