"""The driver of a batch. It holds names, counts and statuses, and never a source's text.

Tasks are built from the cache alone. One that misses something there says what, a pool of that
model supplies it for all such tasks at once, and they are built again. So one kind of model runs at
a time, in large batches, and the stages are the very ones of `procedural graph`.
"""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar, get_args

from procedural.backends.models import Models, Role
from procedural.backends.outputs import describe_cost
from procedural.batch.builder import build_tasks, failed
from procedural.batch.manifest import Entry
from procedural.batch.model_worker import Failure, ModelWorker
from procedural.batch.pending import Pending, packed
from procedural.batch.plan import Plan
from procedural.batch.reader import File, Piece, read_files
from procedural.batch.tasks import Task, gather_tasks
from procedural.batch.titles import group_titles
from procedural.core import progress
from procedural.core.settings import Settings
from procedural.distributed.capacity import Resources, cpus_of_each, has_gpus
from procedural.distributed.map_batches import run_stage

T = TypeVar("T")

_ENOUGH_BATCHES = 64  # To keep a small cluster evenly busy.
_MOST_FILES, _MOST_TASKS = 64, 16
_CPU_REQUESTS, _GPU_REQUESTS = 16, 256
_DOING = {
    "encoder": "Embedding",
    "llm": "Asking the language model",
    "reranker": "Searching",
    "step_model": "Judging",
    "ranker": "Ranking",
}
_NOT_KEPT = (
    "Model output that one worker stored, another did not find. Give every node the same cache"
    " and the same model folders."
)


def read_tasks(
    plan: Plan, files: Sequence[File], earlier: Mapping[str, str], workers: int | None
) -> tuple[list[Task], list[str]]:
    """The tasks in the files, and the problems with the files."""
    title, batches = f"Reading {_some(files, 'file')}", list(_cut(files, _MOST_FILES))
    results = list(run_stage(title, read_files, batches, plan, workers))
    pieces = [result for result in results if isinstance(result, Piece)]
    groups: dict[str, str] = {}
    if plan.group and pieces:
        counts: Counter[str] = Counter()
        for piece in pieces:
            counts[piece.title.text] += piece.sources
        title, each = f"Grouping {len(counts):,} titles", _resources(plan, "encoder", 1, alone=True)
        groups.update(run_stage(title, group_titles, [counts], plan, 1, each))
    problems = sorted(result for result in results if isinstance(result, str))
    return gather_tasks(pieces, groups, earlier), problems


def build_all(plan: Plan, tasks: Sequence[Task], workers: int | None) -> list[Entry]:
    gpus = has_gpus(plan.settings.cluster)
    plan = replace(plan, settings=plan.settings.with_effort(is_fast=gpus), embeds_few=not gpus)
    by_slug = {task.slug: task for task in tasks}
    entries: dict[str, Entry] = {}
    waiting: dict[str, Pending] = {}
    supplied: dict[str, str] = {}
    ready, checked = list(tasks), False
    while ready or waiting:
        title, batches = f"Working on {_some(ready, 'task')}", list(_cut(ready, _MOST_TASKS))
        for result in run_stage(title, build_tasks, batches, plan, workers):
            if isinstance(result, Entry):
                entries[result.slug] = result
            elif supplied.get(result.slug) == result.checksum:
                entries[result.slug] = failed(by_slug[result.slug], _NOT_KEPT)
            else:
                waiting[result.slug] = result
        if not checked and (tokens := sum(wanted.tokens for wanted in waiting.values())):
            _check_models(plan.settings)
            progress.say(describe_cost(tokens, plan.settings.llm))
            checked = True
        pending = _take_earliest(waiting)
        for slug, cause in _supply(plan, pending, workers):
            entries.setdefault(slug, failed(by_slug[slug], cause))
        supplied |= {wanted.slug: wanted.checksum for wanted in pending}
        ready = [by_slug[wanted.slug] for wanted in pending if wanted.slug not in entries]
    return [entries[task.slug] for task in tasks]


def _check_models(settings: Settings) -> None:
    """Refuse a mistyped name before hours of embedding. The driver's node need not have vLLM."""
    runtime = settings.runtime.model_copy(update={"backend": "transformers"})
    Models(settings.model_copy(update={"runtime": runtime})).check()


def _take_earliest(waiting: dict[str, Pending]) -> list[Pending]:
    """Tasks that wait for a later model let the others catch up, so that it starts only once."""
    role = min((d.role for d in waiting.values()), key=get_args(Role).index, default=None)
    return [waiting.pop(slug) for slug in sorted(waiting) if waiting[slug].role == role]


def _supply(plan: Plan, pending: Sequence[Pending], workers: int | None) -> list[Failure]:
    if not pending:
        return []
    role = pending[0].role
    each = _resources(plan, role, workers)
    size = plan.settings.cluster.batch_requests
    size = size or (_GPU_REQUESTS if "GPU" in each or role == "encoder" else _CPU_REQUESTS)
    title = f"{_DOING[role]} for {_some(pending, 'task')}"
    batches = list(packed(pending, size))
    return sorted(run_stage(title, ModelWorker(role), batches, plan, workers, each))


def _resources(plan: Plan, role: Role, workers: int | None, *, alone: bool = False) -> Resources:
    settings = plan.settings
    if Models(settings).is_remote(role) or role == "step_model":
        return {"CPU": 1}
    if has_gpus(settings.cluster):
        spanned = settings.runtime.vllm.get("tensor_parallel_size", 1) if role == "llm" else 1
        return {"CPU": 1, "GPU": spanned}
    # A copy of the language model for each core would not fit in memory.
    return {"CPU": cpus_of_each(workers or 1) if role == "llm" or alone else 1}


def _cut(items: Sequence[T], most: int) -> Iterator[Sequence[T]]:
    size = min(most, math.ceil(len(items) / _ENOUGH_BATCHES)) or 1
    return (items[at : at + size] for at in range(0, len(items), size))


def _some(items: Sequence[object], noun: str) -> str:
    return f"{len(items):,} {noun}{'s' * (len(items) != 1)}"
