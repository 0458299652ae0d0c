"""Building a task's graph from the cache alone, or else saying which model output it waits for."""

import hashlib
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from importlib.metadata import version
from typing import Any, Literal, TypeVar, get_args

from pydantic import TypeAdapter, ValidationError

from procedural.backends.models import Models, Role
from procedural.backends.outputs import ModelOutputs
from procedural.backends.requests import Request, VectorRequest
from procedural.batch.manifest import Entry
from procedural.batch.pending import Pending, stage_requests
from procedural.batch.plan import Plan
from procedural.batch.reader import staged_sources
from procedural.batch.retry import Attempts
from procedural.batch.tasks import Task
from procedural.core import storage
from procedural.core.errors import InputError, ModelError
from procedural.core.hashing import digest
from procedural.core.settings import Settings
from procedural.editing.edits import Edit
from procedural.editing.file import EDITS, read_edits
from procedural.export.page import render_page
from procedural.graph.model import TaskGraph
from procedural.pipeline.building import build_with
from procedural.sources.files import read_steps
from procedural.step_model.judgement import checksum

T = TypeVar("T")

_GRAPH, _PAGE, _RECEIPT = "graph.json", "graph.html", ".receipt.json"


@dataclass(frozen=True)
class _Receipt:
    """Written after a task's files. By it, a rerun knows finished work without a manifest."""

    inputs: str
    files: list[str]
    entry: Entry
    format: Literal[1] = 1


_RECEIPTS = TypeAdapter(_Receipt)
_FEW_TEXTS = 256


class _NotCachedError(Exception):
    def __init__(self, requests: Sequence[Request[Any]], tokens: int) -> None:
        self.requests, self.tokens = requests, tokens


class _CachedOutputs(ModelOutputs):
    """It runs the encoder itself on up to `embeds` texts, since a few are not worth a round."""

    embeds: float = 0

    def _answer(self, missing: Sequence[Request[T]]) -> Iterator[tuple[Request[T], bytes]]:
        role, settings = missing[0].role, self.models.settings
        texts = sum(len(asked.texts) for asked in missing if isinstance(asked, VectorRequest))
        if 0 < texts <= self.embeds:
            version = str(self.models.cache_key(role))
            if models := _with_encoder(settings.model_dump_json(), version):
                return type(missing[0]).answer(missing, models)
        raise _NotCachedError(missing, self.expected_tokens)


@lru_cache(maxsize=1)
def _with_encoder(settings_json: str, _version: str) -> Models | None:
    """One for each process. If it cannot be opened, a pool is asked, and reports why."""
    models = Models(Settings.model_validate_json(settings_json))
    try:
        models.encoder.load()
    except (InputError, ModelError):
        return None
    return models


def build_tasks(plan: Plan, tasks: Sequence[Task], attempts: Attempts) -> Iterator[Entry | Pending]:
    models = Models(plan.settings)
    results: list[Entry | Pending] = []

    def advance(task: Task) -> None:
        try:
            results.append(_build(plan, task, _CachedOutputs(models, plan.run)))
        except _NotCachedError as missing:
            results.append(stage_requests(plan, task.slug, missing.requests, missing.tokens))

    for task in tasks:
        cause = attempts.of(task.slug).run(partial(advance, task))
        yield failed(task, cause) if cause else results.pop()


def failed(task: Task, cause: str) -> Entry:
    return Entry(task=task.name, slug=task.slug, sources=task.sources, status="failed", error=cause)


def _build(plan: Plan, task: Task, outputs: _CachedOutputs) -> Entry:
    folder, settings = storage.join(plan.out, task.slug), plan.settings
    steps = read_steps(task.steps) if task.steps else None
    models: list[object] = [outputs.models.cache_key(role) for role in get_args(Role)]
    models.append(settings.model and checksum(settings.model))
    method = [version("procedural"), settings.method(), settings.runtime.context_tokens, models]
    edits = _edits(plan, task)
    inputs = digest([task.name, task.checksum, steps, plan.previous, method, *map(str, edits)])
    if entry := _finished(folder, inputs):
        return entry

    sources = staged_sources(plan, task.staged)
    if plan.embeds_few:
        outputs.embeds = math.inf if all(s.steps or s.error for s in sources) else _FEW_TEXTS
    graph = build_with(outputs, sources, task.name, steps, _previous(plan, task), edits)
    entry = Entry(
        task=task.name,
        slug=task.slug,
        status="ok",
        sources=task.sources,
        used=sum(source.used for source in graph.sources),
        steps=len(graph.steps),
        tokens=outputs.tokens["llm"],
        reply_tokens=outputs.reply_tokens,
        unapplied=tuple(report.edit for report in graph.edits if not report.applied),
    )
    files = {_PAGE: render_page(graph, in_batch=True).encode(), _GRAPH: graph.to_bytes()}
    files[_RECEIPT] = _RECEIPTS.dump_json(_Receipt(inputs, list(map(_hash, files.values())), entry))
    storage.write_together({storage.join(folder, name): data for name, data in files.items()})
    return entry


def _finished(folder: str, inputs: str) -> Entry | None:
    try:
        receipt = _RECEIPTS.validate_json(storage.read_each(folder, [_RECEIPT])[0] or b"")
    except ValidationError:
        return None
    if receipt.inputs != inputs:
        return None
    files = storage.read_each(folder, [_PAGE, _GRAPH])
    return receipt.entry if [_hash(file or b"") for file in files] == receipt.files else None


def _previous(plan: Plan, task: Task) -> TaskGraph | None:
    location = plan.previous and storage.join(plan.previous, task.slug, _GRAPH)
    return TaskGraph.load(location) if location and storage.exists(location) else None


def _edits(plan: Plan, task: Task) -> list[Edit]:
    location = storage.join(plan.edits or plan.out, task.slug, EDITS)
    return read_edits(location) if storage.exists(location) else []


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
