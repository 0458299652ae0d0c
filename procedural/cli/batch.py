"""`procedural batch`."""

from argparse import Namespace
from collections.abc import Sequence

from procedural.batch.plan import Plan
from procedural.batch.tasks import Task
from procedural.core import progress, storage
from procedural.core.settings import Settings
from procedural.distributed.batch import planned, run_batch
from procedural.export.index import INDEX


def batch(options: Namespace, settings: Settings) -> bool:
    """Whether all went well."""
    chosen = {name: getattr(options, name) for name in ("task", "previous", "edits", "group")}
    inputs, out, steps, workers = options.inputs, options.out, options.steps, options.workers
    if options.dry_run:
        plan = Plan(out, settings, dry_run=True, **chosen)
        with planned(plan, inputs, steps, workers) as (_, tasks, problems):
            _list(tasks)
        return not problems
    done = run_batch(*inputs, out=out, steps=steps, workers=workers, settings=settings, **chosen)
    built = sum(entry.status == "ok" for entry in done.tasks)
    where = storage.absolute(storage.join(out, INDEX))
    print(progress.printable(f"{built:,} of {len(done.tasks):,} tasks have a graph: {where}"))
    return not done.problems and not any(entry.error or entry.unapplied for entry in done.tasks)


def _list(tasks: Sequence[Task]) -> None:
    width = max(len(task.slug) for task in tasks)
    print(f"sources  {'slug':{width}}  task")
    for task in tasks:
        given = "  (steps given)" if task.steps else ""
        print(progress.printable(f"{task.sources:7}  {task.slug:{width}}  {task.name}{given}"))
