"""One stage of a batch on Ray Data: batches of work go out, and small results come back."""

import logging
import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import ray
from ray.data import DataContext, TaskPoolStrategy
from ray.exceptions import RayError

from procedural.batch.plan import Plan
from procedural.batch.retry import Attempts
from procedural.core import progress
from procedural.core.errors import InputError, ModelError
from procedural.distributed.capacity import Resources, require
from procedural.distributed.ledger import RayLedger
from procedural.distributed.session import hide_gpus_not_given

B = TypeVar("B")
R = TypeVar("R")


def run_stage(
    title: str,
    work: Callable[[Plan, B, Attempts], Iterable[R]],
    batches: Sequence[B],
    plan: Plan,
    workers: int | None,
    each: Resources | None = None,
) -> Iterator[R]:
    """The results of the work on each batch, as they come.

    Each batch is a Ray task, with the resources `each` or else one CPU.
    """
    if not batches:
        return
    each = each or {"CPU": 1}
    require(each, 1, plan.settings.cluster)
    _quieten()
    ledger = RayLedger()
    rows = [{"key": at, "batch": pickle.dumps(batch)} for at, batch in enumerate(batches)]
    dataset = ray.data.from_items(rows, override_num_blocks=len(rows)).map_batches(
        _work_on_block,
        fn_args=(work, plan, ledger),
        compute=TaskPoolStrategy(workers),
        batch_size=None,
        num_cpus=each["CPU"],
        num_gpus=each.get("GPU"),
    )
    try:
        with explaining_ray(), progress.bar(title, len(batches)) as advance:
            for block in dataset.iter_batches(batch_size=None, prefetch_batches=0):
                for results in map(pickle.loads, block["results"]):
                    if isinstance(results, InputError):
                        raise results
                    yield from results
                    advance(1)
    finally:
        ledger.close()


@contextmanager
def explaining_ray() -> Iterator[None]:
    try:
        yield
    except RayError as error:
        cause = str(error).strip().splitlines()[-1]
        raise ModelError(f"Ray failed ({cause}). Run again to resume.") from error


def attempt(
    work: Callable[[Plan, B, Attempts], Iterable[R]],
    plan: Plan,
    batch: B,
    ledger: RayLedger,
    key: int,
) -> list[R] | InputError:
    """What a worker runs. If it raised the error, Ray would print a traceback of its own."""
    hide_gpus_not_given()
    try:
        with plan.on_worker():
            return list(work(plan, batch, Attempts(ledger, str(key))))
    except InputError as error:
        return error


def _work_on_block(
    block: dict[str, Any], work: Callable[..., Iterable[Any]], plan: Plan, ledger: RayLedger
) -> dict[str, list[bytes]]:
    batches = zip(block["key"], map(pickle.loads, block["batch"]), strict=True)
    return {"results": [pickle.dumps(attempt(work, plan, b, ledger, key)) for key, b in batches]}


def _quieten() -> None:
    logging.getLogger("ray.data").setLevel(logging.ERROR)
    DataContext.get_current().print_on_execution_start = False
