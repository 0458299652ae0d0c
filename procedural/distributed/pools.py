"""Where the jobs of a batch run: as Ray tasks, or on actors that last as long as the batch."""

import math
import os
import time
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError

from procedural.batch.backlog import Backlog, Job, Kind
from procedural.batch.plan import Plan
from procedural.batch.worker import Worker, worker_of
from procedural.distributed import capacity
from procedural.distributed.capacity import Resources
from procedural.distributed.ledger import RayLedger
from procedural.distributed.map_batches import attempt
from procedural.distributed.session import cluster_address, hide_gpus_not_given

_TICK_S = 1  # How often a pool looks at the cluster's size.
_IDLE_S = 300  # Longer than any gap between two rounds, so that no model is loaded twice.
_MOST_DEATHS = 50  # In a row, without one job done. The ledger gives up on a bad item sooner.
_MOST_FAILED_STARTS = 3
_MOST_TASKS, _ENOUGH_JOBS = 16, 64
_CPU_REQUESTS, _GPU_REQUESTS = 16, 256


class Run:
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
            callback = self._finished.get(timeout=_TICK_S)
        except Empty:
            return
        callback()
        while not self._finished.empty():
            self._finished.get()()

    def finish(self, job: Job, call: Future[Any]) -> None:
        if isinstance(results := call.result(), Exception):
            raise results
        self.backlog.finish(job, results)

    def job_size(self, kind: Kind, *, on_gpu: bool = False) -> int:
        if kind == "build":
            return min(_MOST_TASKS, 1 + self.backlog.waiting(kind) // _ENOUGH_JOBS)
        usual = _GPU_REQUESTS if on_gpu or kind == "encoder" else _CPU_REQUESTS
        return self.plan.settings.cluster.batch_requests or usual


class TaskPool:
    """Each job is a Ray task of one CPU. Ray reuses their processes, and so their models."""

    def __init__(self, run: Run, kinds: Iterable[Kind]) -> None:
        self.kinds, self._run = list(kinds), run
        self._running = self._limit = 0
        self._looked = -math.inf

    @property
    def is_idle(self) -> bool:
        return not self._running and not any(map(self._run.backlog.waiting, self.kinds))

    def fill(self) -> None:
        run = self._run
        if time.monotonic() - self._looked > _TICK_S:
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
        self._run.finish(job, call)


@dataclass(eq=False)
class _Actor:
    handle: Any
    concurrent: frozenset[Kind] | None = None  # Until it has started.
    jobs: dict[int, Kind] = field(default_factory=dict)
    is_reserved: bool = False  # For a job that must run alone.
    last_busy: float = field(default_factory=time.monotonic)


class ActorPool:
    """It grows while jobs wait. Only an actor that has started gets one, so none is stranded.

    A job whose actor died is tried again alone, so that the ledger blames the right one.
    """

    def __init__(self, run: Run, kinds: Iterable[Kind], each: Resources, at_once: int) -> None:
        """`at_once` is how many concurrent jobs an actor holds."""
        self._run, self._kinds, self._each, self._at_once = run, list(kinds), each, at_once
        self._actors: list[_Actor] = []
        self._suspects: deque[Job] = deque()
        self._deaths = self._failed_starts = 0
        self._looked = -math.inf

    def fill(self) -> None:
        started = [actor for actor in self._actors if actor.concurrent is not None]
        for place, actor in enumerate(started):
            if self._suspects and not actor.jobs:
                actor.is_reserved = True
                self._send(actor, self._suspects.popleft())
            elif not actor.is_reserved and place >= len(self._suspects):  # The first ones drain.
                self._fill(actor)
        if time.monotonic() - self._looked > _TICK_S:
            self._resize(started)
            self._looked = time.monotonic()

    def close(self) -> None:
        for actor in list(self._actors):
            self._remove(actor)

    def _fill(self, actor: _Actor) -> None:
        concurrent, backlog = actor.concurrent or frozenset(), self._run.backlog
        for kind in self._kinds:
            if kind in concurrent:
                while len(actor.jobs) < self._at_once and (job := backlog.take(kind, 1)):
                    self._send(actor, job)
            elif backlog.waiting(kind) and concurrent.issuperset(actor.jobs.values()):
                size = self._run.job_size(kind, on_gpu="GPU" in self._each)
                if job := backlog.take(kind, size):
                    self._send(actor, job)

    def _send(self, actor: _Actor, job: Job) -> None:
        actor.jobs[job.number] = job.kind
        self._run.then(actor.handle.do.remote(job), partial(self._finish, actor, job))

    def _finish(self, actor: _Actor, job: Job, call: Future[Any]) -> None:
        del actor.jobs[job.number]
        error = call.exception()
        if isinstance(error, RayError) and not isinstance(error, RayTaskError):
            self._deaths += actor in self._actors
            if self._deaths > _MOST_DEATHS:
                raise error
            self._remove(actor)
            self._suspects.append(job)
        else:
            self._deaths, actor.is_reserved, actor.last_busy = 0, False, time.monotonic()
            self._run.finish(job, call)

    def _resize(self, started: list[_Actor]) -> None:
        for actor in started[1:]:
            if not actor.jobs and time.monotonic() - actor.last_busy > _IDLE_S:
                self._remove(actor)
        waiting = len(self._suspects) + sum(map(self._run.backlog.waiting, self._kinds))
        if not waiting:
            return
        if self._each and not self._actors:
            capacity.require(self._each, 1, self._run.plan.settings.cluster)
        room = capacity.places(self._each or {"CPU": 1})
        if self._each and cluster_address():  # Actors that find no room make a cluster grow.
            room = max(room, 2 * len(started))
        wanted = len(started) + math.ceil(waiting / self._at_once)
        limit = self._run.workers or max(1, room)
        for _ in range(min(wanted, limit) - len(self._actors)):
            self._start()

    def _start(self) -> None:
        options = {
            "num_cpus": self._each.get("CPU", 0),
            "num_gpus": self._each.get("GPU", 0),
            "max_concurrency": self._at_once + 1,
            "scheduling_strategy": "DEFAULT" if self._each else capacity.on_a_worker_node(),
        }
        actor = _Actor(_Host.options(**options).remote(self._run.plan, self._run.ledger))
        self._actors.append(actor)
        self._run.then(actor.handle.concurrent_kinds.remote(), partial(self._has_started, actor))

    def _has_started(self, actor: _Actor, call: Future[Any]) -> None:
        if call.exception() and self._failed_starts < _MOST_FAILED_STARTS:
            self._failed_starts += 1
            self._remove(actor)
        else:
            actor.concurrent, actor.last_busy = call.result(), time.monotonic()
            self._failed_starts = 0

    def _remove(self, actor: _Actor) -> None:
        if actor in self._actors:
            self._actors.remove(actor)
            ray.kill(actor.handle)


class _Hosted:
    def __init__(self, plan: Plan, ledger: RayLedger) -> None:
        hide_gpus_not_given()
        os.chdir(plan.working_folder)  # For good, since its threads would undo each other's moves.
        self._plan, self._ledger, self._worker = plan, ledger, Worker(plan)

    def concurrent_kinds(self) -> frozenset[Kind]:
        with self._plan.on_worker():
            return self._worker.concurrent_kinds

    def do(self, job: Job) -> object:
        return attempt(self._worker, self._plan, job, self._ledger, job.number)


def _do(plan: Plan, job: Job, ledger: RayLedger) -> object:
    return attempt(worker_of(plan), plan, job, ledger, job.number)


_Host = ray.remote(_Hosted)
_do_as_task = ray.remote(num_cpus=1, max_retries=-1)(_do)  # The ledger ends the retries.
