"""Sending the jobs of a batch to Ray, and taking their results as they come."""

import math
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

import ray

from procedural.batch.backlog import Backlog, Job, Kind
from procedural.batch.plan import Plan
from procedural.batch.worker import worker_of
from procedural.distributed import capacity
from procedural.distributed.ledger import RayLedger
from procedural.distributed.map_batches import attempt

TICK_S = 1  # How often a pool looks at the cluster's size.

_MOST_TASKS, _ENOUGH_JOBS = 16, 64
_CPU_REQUESTS, _GPU_REQUESTS = 16, 256


class Dispatch:
    """What the pools of one batch share. All their callbacks run on the driver's own thread."""

    def __init__(self, plan: Plan, backlog: Backlog, workers: int | None) -> None:
        self.plan, self.backlog, self.workers = plan, backlog, workers
        self.ledger = RayLedger()
        self._finished: SimpleQueue[Callable[[], None]] = SimpleQueue()

    def then(self, call: ray.ObjectRef, callback: Callable[[Future[Any]], None]) -> None:
        call.future().add_done_callback(lambda done: self._finished.put(partial(callback, done)))

    def wait(self) -> None:
        """Until some calls have ended and their callbacks have run, or for one tick."""
        try:
            callback = self._finished.get(timeout=TICK_S)
        except Empty:
            return
        callback()
        while not self._finished.empty():
            self._finished.get()()

    @staticmethod
    def results_of(call: Future[Any]) -> list[Any]:
        if isinstance(results := call.result(), Exception):
            raise results
        return list(results)

    def job_size(self, kind: Kind, *, on_gpu: bool = False) -> int:
        if kind == "build":
            return min(_MOST_TASKS, 1 + self.backlog.waiting(kind) // _ENOUGH_JOBS)
        usual = _GPU_REQUESTS if on_gpu or kind == "encoder" else _CPU_REQUESTS
        return self.plan.settings.cluster.batch_requests or usual


class TaskPool:
    """Each job is a Ray task of one CPU. Ray reuses their processes, and so their models."""

    def __init__(self, run: Dispatch, kinds: Iterable[Kind]) -> None:
        self.kinds, self._run = list(kinds), run
        self._running = self._limit = 0
        self._looked = -math.inf

    @property
    def is_idle(self) -> bool:
        return not self._running and not any(map(self._run.backlog.waiting, self.kinds))

    def fill(self) -> None:
        run = self._run
        if time.monotonic() - self._looked > TICK_S:
            # Tasks that find no CPU are what makes a cluster grow.
            self._limit = run.workers or 2 * max(1, capacity.places({"CPU": 1}))
            self._looked = time.monotonic()
        for kind in self.kinds:
            while self._running < self._limit and (
                job := run.backlog.take(kind, run.job_size(kind))
            ):
                self._running += 1
                run.then(_do_as_task.remote(run.plan, job, run.ledger), partial(self._finish, job))

    def _finish(self, job: Job, call: Future[Any]) -> None:
        self._running -= 1
        self._run.backlog.finish(job, self._run.results_of(call))


@ray.remote(num_cpus=1, max_retries=-1)  # type: ignore[untyped-decorator]
def _do_as_task(plan: Plan, job: Job, ledger: RayLedger) -> object:
    """The ledger ends its retries."""
    return attempt(worker_of(plan), plan, job, ledger, job.number)
