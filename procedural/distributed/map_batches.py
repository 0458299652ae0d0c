"""One stage of a batch on Ray Data: batches of work go out, and small results come back."""

import logging
import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

import ray
from ray.data import ActorPoolStrategy, DataContext, TaskPoolStrategy
from ray.exceptions import RayError

from procedural.batch.plan import Plan
from procedural.batch.retry import Attempts
from procedural.core import progress
from procedural.core.errors import InputError, ModelError
from procedural.distributed.capacity import Resources, places, require
from procedural.distributed.ledger import RayLedger

B = TypeVar("B")
R = TypeVar("R")


def run_stage(
    title: str,
    work: Callable[[Plan, B, Attempts], Iterable[R]],
    batches: Sequence[B],
    plan: Plan,
    workers: int | None,
    pool: Resources | None = None,
) -> Iterator[R]:
    """The results of the work on each batch, as they come.

    With `pool`, the work keeps its state in actors of those resources. There is at most one for
    each batch, and they end with the stage. Otherwise each batch is a task of one CPU.
    """
    if not batches:
        return
    require(pool or {"CPU": 1}, 1, plan.settings.cluster)
    _quieten()
    ledger = RayLedger()
    rows = [{"key": at, "batch": pickle.dumps(batch)} for at, batch in enumerate(batches)]
    dataset = ray.data.from_items(rows, override_num_blocks=len(rows))
    if pool:
        most = min(workers or len(batches), len(batches))
        at_first = max(1, min(most, places(pool)))
        dataset = dataset.map_batches(
            _Worker,
            fn_constructor_args=(work, plan, ledger),
            compute=ActorPoolStrategy(min_size=1, initial_size=at_first, max_size=most),
            batch_size=None,
            num_cpus=pool["CPU"],
            num_gpus=pool.get("GPU"),
        )
    else:
        dataset = dataset.map_batches(
            _work_once,
            fn_args=(work, plan, ledger),
            compute=TaskPoolStrategy(workers),
            batch_size=None,
            num_cpus=1,
        )
    try:
        with progress.bar(title, len(batches)) as advance:
            for block in dataset.iter_batches(batch_size=None, prefetch_batches=0):
                for results in map(pickle.loads, block["results"]):
                    if isinstance(results, InputError):
                        raise results
                    yield from results
                    advance(1)
    except RayError as error:
        cause = str(error).strip().splitlines()[-1]
        raise ModelError(f"Ray failed ({cause}). Run again to resume.") from error
    finally:
        ledger.close()


class _Worker:
    def __init__(self, work: Callable[..., Iterable[Any]], plan: Plan, ledger: RayLedger) -> None:
        self._work, self._plan, self._ledger = work, plan, ledger

    def __call__(self, block: dict[str, Any]) -> dict[str, list[bytes]]:
        done = map(self._do, block["key"], map(pickle.loads, block["batch"]))
        return {"results": [pickle.dumps(results) for results in done]}

    def _do(self, key: int, batch: object) -> list[Any] | InputError:
        try:
            with self._plan.on_worker():
                return list(self._work(self._plan, batch, Attempts(self._ledger, str(key))))
        except InputError as error:  # If it were raised, Ray Data would print its own traceback.
            return error


def _work_once(block: dict[str, Any], *arguments: Any) -> dict[str, list[bytes]]:
    return _Worker(*arguments)(block)


def _quieten() -> None:
    logging.getLogger("ray.data").setLevel(logging.ERROR)
    DataContext.get_current().print_on_execution_start = False
