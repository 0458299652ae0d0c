"""The graphs of many tasks, on Ray."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from procedural.batch.manifest import MANIFEST, Manifest
from procedural.batch.plan import Plan
from procedural.batch.reader import find_files
from procedural.batch.tasks import Task, step_files
from procedural.core import progress, storage
from procedural.core.errors import InputError, ModelError, StorageError
from procedural.core.settings import Settings
from procedural.distributed.session import connected
from procedural.export.index import INDEX, render_index
from procedural.pipeline.checks import check_settings

_WARNINGS_SHOWN = 20


def run_batch(
    *inputs: storage.Location,
    out: storage.Location,
    task: str | None = None,
    group: bool = False,
    steps: storage.Location | None = None,
    previous: storage.Location | None = None,
    edits: storage.Location | None = None,
    workers: int | None = None,
    settings: Settings | None = None,
) -> Manifest:
    """Build each task's graph under `out`, as `procedural batch` does with these options.

    A task that fails does not stop the others. The manifest says what became of each.

    Raises:
        InputError: the inputs, the settings or the cluster cannot be used.
        ModelError: Ray or the store failed in mid-run. Calling again resumes.
    """
    earlier, corrections = (os.fspath(one) if one else None for one in (previous, edits))
    plan = Plan(os.fspath(out), settings or Settings(), task, earlier, corrections, group)
    with planned(plan, inputs, steps, workers) as (plan, tasks, problems):
        from procedural.distributed.batch_driver import build_all

        manifest = Manifest(tasks=tuple(build_all(plan, tasks, workers)), problems=tuple(problems))
        storage.write(storage.join(out, INDEX), render_index(manifest.model_dump()).encode())
        storage.remove(plan.staging)
        manifest.save(out)
    _warn(
        [f"{entry.slug} failed: {entry.error}" for entry in manifest.tasks if entry.error]
        + [
            f"{entry.slug}: not applied: {edit}. Its page says why."
            for entry in manifest.tasks
            for edit in entry.unapplied
        ]
    )
    return manifest


@contextmanager
def planned(
    plan: Plan,
    inputs: Sequence[storage.Location],
    steps: storage.Location | None,
    workers: int | None,
) -> Iterator[tuple[Plan, list[Task], list[str]]]:
    """The checked plan, the tasks in the inputs and the problems with them, while Ray runs."""
    if not inputs or (workers is not None and workers < 1):
        raise InputError("A batch needs at least one input, and at least one worker.")
    plan, given = _checked(plan), [os.fspath(one) for one in inputs]
    step_lists = step_files(os.fspath(steps)) if steps else {}
    earlier = {entry.task: entry.slug for entry in Manifest.load(plan.out).tasks}
    ours = [os.fspath(folder) for folder in (plan.out, steps) if folder]
    files = find_files(given, ours, plan.settings.language)
    with connected(), storage.patient(plan.settings.cluster.patience_s):
        from procedural.distributed.batch_driver import read_tasks
        from procedural.distributed.capacity import hosts

        plan.check_shared(hosts())
        try:
            if not plan.dry_run:
                storage.remove(plan.staging)  # Of a run that was killed.
            tasks, problems = read_tasks(plan, files, earlier, workers)
            if not tasks:
                empty = f"{', '.join(given)}: no sources in it. Check the path."
                raise InputError(problems[0] if problems else empty)
            tasks = [replace(task, steps=step_lists.pop(task.slug, None)) for task in tasks]
            problems += [f"{f}: no task has this name as its slug." for f in step_lists.values()]
            _warn(problems)
            yield plan, tasks, problems
        except StorageError as error:  # It answered at first, so this is no mistake of the user's.
            raise ModelError(str(error)) from error


def _checked(plan: Plan) -> Plan:
    settings = plan.settings
    if "cache" not in settings.model_fields_set:
        settings = settings.model_copy(update={"cache": storage.join(plan.out, ".cache")})
    check_settings(settings)
    for name, given in (("previous", plan.previous), ("edits", plan.edits)):
        if given and not storage.is_folder(given):
            raise InputError(f"{given}: --{name} takes a folder, with one in it for each task.")
    for folder in () if plan.dry_run else (plan.out, settings.cache):
        storage.check_writable(folder)
    return replace(plan, settings=settings)


def _warn(problems: Sequence[str]) -> None:
    for problem in problems[:_WARNINGS_SHOWN]:
        progress.say(f"Warning: {problem}")
    if more := len(problems[_WARNINGS_SHOWN:]):
        progress.say(f"Warning: {more:,} more, which a run lists in {MANIFEST}.")
