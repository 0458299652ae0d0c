"""The driver of a batch. It holds names, counts and statuses, and never a source's text.

Ray Data reads the files and builds every task once. Tasks that then miss model output go round
between their models and the builders, each at its own pace, until all are done.
"""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar, get_args

from procedural.backends.models import Models, Role
from procedural.backends.outputs import describe_cost
from procedural.batch.backlog import Backlog, Kind
from procedural.batch.builder import build_tasks
from procedural.batch.manifest import Entry
from procedural.batch.pending import Pending
from procedural.batch.plan import Plan
from procedural.batch.reader import File, Piece, read_files
from procedural.batch.tasks import Task, gather_tasks
from procedural.batch.titles import group_titles
from procedural.core import progress
from procedural.core.progress import counted
from procedural.core.settings import Settings
from procedural.distributed.actor_pool import ActorPool
from procedural.distributed.capacity import Resources, cpus_of_each, has_gpus, wait_for_free_cpus
from procedural.distributed.dispatch import Dispatch, TaskPool
from procedural.distributed.map_batches import explaining_ray, run_stage

T = TypeVar("T")

_ENOUGH_BATCHES = 64  # To keep a small cluster evenly busy.
_MOST_FILES, _MOST_TASKS = 64, 16


def read_tasks(
    plan: Plan, files: Sequence[File], earlier: Mapping[str, str], workers: int | None
) -> tuple[list[Task], list[str]]:
    """The tasks in the files, and the problems with the files."""
    title, batches = f"Reading {counted(len(files), 'file')}", list(_cut(files, _MOST_FILES))
    results = list(run_stage(title, read_files, batches, plan, workers))
    pieces = [result for result in results if isinstance(result, Piece)]
    groups: dict[str, str] = {}
    if plan.group and pieces:
        counts: Counter[str] = Counter()
        for piece in pieces:
            counts[piece.title.text] += piece.sources
        title, each = f"Grouping {counted(len(counts), 'title')}", _for_grouping(plan.settings)
        groups.update(run_stage(title, group_titles, [counts], plan, 1, each))
    problems = sorted(result for result in results if isinstance(result, str))
    return gather_tasks(pieces, groups, earlier), problems


def build_all(plan: Plan, tasks: Sequence[Task], workers: int | None) -> list[Entry]:
    gpus = has_gpus(plan.settings.cluster)
    plan = replace(plan, settings=plan.settings.with_effort(is_fast=gpus), embeds_few=not gpus)
    backlog, tokens = Backlog(tasks), 0
    title, batches = f"Working on {counted(len(tasks), 'task')}", list(_cut(tasks, _MOST_TASKS))
    for result in run_stage(title, build_tasks, batches, plan, workers):
        backlog.record_builds([result])
        tokens += result.tokens if isinstance(result, Pending) else 0
    if tokens:
        _check_models(plan.settings)
        progress.say(describe_cost(tokens, plan.settings.llm))
    if backlog.unfinished:
        _work_off(Dispatch(plan, backlog, workers), gpus=gpus)
    return [backlog.entries[task.slug] for task in tasks]


def _work_off(run: Dispatch, *, gpus: bool) -> None:
    settings, backlog = run.plan.settings, run.backlog
    remote: list[Kind] = [role for role in get_args(Role) if Models(settings).is_remote(role)]
    small: list[Kind] = [role for role in get_args(Role) if role not in (*remote, "llm")]
    large: list[Kind] = [] if "llm" in remote else ["llm"]
    tasks = TaskPool(run, ["build"] if gpus else ["build", *small])
    # A client holds twice what it may send, so that the next request is ready when one ends.
    pools = [ActorPool(run, remote, {}, 2 * settings.runtime.concurrency)]
    if gpus:  # One actor has all the models, so that none is unloaded to make room for another.
        each: Resources = {"GPU": settings.runtime.vllm_gpus if large else 1}
        pools.append(ActorPool(run, small + large, each, run.job_size("llm", on_gpu=True)))

    left = backlog.unfinished
    try:
        with explaining_ray(), progress.bar("Running the models", left) as advance:
            while left:
                if not gpus and large and tasks.kinds and tasks.is_idle and backlog.waiting("llm"):
                    pools.append(_on_every_cpu(run, tasks.kinds + large))
                    tasks.kinds = []
                tasks.fill()
                for pool in pools:
                    pool.fill()
                run.wait()
                advance(left - backlog.unfinished)
                left = backlog.unfinished
    finally:
        for pool in pools:
            pool.close()
        run.ledger.close()


def _on_every_cpu(run: Dispatch, kinds: Sequence[Kind]) -> ActorPool:
    """A language model for each core would not fit in memory, so a few actors share all cores.

    That leaves none for Ray tasks, so these actors take over their work too.
    """
    wait_for_free_cpus()
    return ActorPool(run, kinds, {"CPU": cpus_of_each(run.workers or 1)}, run.job_size("llm"))


def _check_models(settings: Settings) -> None:
    """Refuse a mistyped name before hours of embedding. The driver's node need not have vLLM."""
    runtime = settings.runtime.model_copy(update={"backend": "transformers"})
    Models(settings.model_copy(update={"runtime": runtime})).check()


def _for_grouping(settings: Settings) -> Resources:
    if settings.encoder_url:
        return {"CPU": 1}
    return {"CPU": 1, "GPU": 1} if has_gpus(settings.cluster) else {"CPU": cpus_of_each(1)}


def _cut(items: Sequence[T], most: int) -> Iterator[Sequence[T]]:
    size = min(most, math.ceil(len(items) / _ENOUGH_BATCHES)) or 1
    return (items[at : at + size] for at in range(0, len(items), size))
