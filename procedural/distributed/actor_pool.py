"""Actors that do the jobs of a batch, and keep their models for as long as it lasts."""

import math
import os
import time
from collections import Counter, deque
from collections.abc import Iterable
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError

from procedural.batch.backlog import Job, Kind
from procedural.batch.model_worker import Failure
from procedural.batch.plan import Plan
from procedural.batch.worker import Worker
from procedural.core.errors import ModelError
from procedural.distributed import capacity
from procedural.distributed.capacity import Resources
from procedural.distributed.dispatch import TICK_S, Dispatch
from procedural.distributed.ledger import RayLedger
from procedural.distributed.map_batches import attempt
from procedural.distributed.session import cluster_address, hide_gpus_not_given

_IDLE_S = 300  # Longer than any gap between two rounds, so that no model is loaded twice.
_START_S = 300  # For an actor to start, once there is room for it.
_MOST_DEATHS = 50  # In a row, without one job done. The ledger gives up on a bad item sooner.
_MOST_REPLACED = 2  # Actors in a row whose model is down. After that, the model is to blame.
_SUSPECT_GROUPS = 8


@dataclass(eq=False)
class _Actor:
    handle: Any
    concurrent: frozenset[Kind] | None = None  # Until it has started.
    jobs: dict[int, Job] = field(default_factory=dict)
    has_suspects: bool = False
    is_retired: bool = False
    last_busy: float = field(default_factory=time.monotonic)


class ActorPool:
    """It grows while jobs wait. Only an actor that has started gets one, so none is stranded."""

    def __init__(self, run: Dispatch, kinds: Iterable[Kind], each: Resources, at_once: int) -> None:
        """`at_once` is how many concurrent jobs an actor holds."""
        self._run, self._kinds, self._each, self._at_once = run, list(kinds), each, at_once
        self._actors: list[_Actor] = []
        self._suspects: deque[list[Job]] = deque()  # Each group gets an actor to itself.
        self._deaths, self._replaced = 0, Counter[Kind]()
        self._looked, self._last_served = -math.inf, time.monotonic()

    def fill(self) -> None:
        working = [a for a in self._actors if a.concurrent is not None and not a.is_retired]
        for place, actor in enumerate(working):
            if self._suspects and not actor.jobs:
                actor.has_suspects = True
                for job in self._suspects.popleft():
                    self._send(actor, job)
            elif not actor.has_suspects and (place or not self._suspects):  # The first one drains.
                self._fill(actor)
        if time.monotonic() - self._looked > TICK_S:
            self._shrink(working)
            self._grow(len(working))
            self._looked = time.monotonic()

    def close(self) -> None:
        for actor in list(self._actors):
            self._remove(actor)

    def _fill(self, actor: _Actor) -> None:
        concurrent, backlog = actor.concurrent or frozenset(), self._run.backlog
        for kind in filter(backlog.waiting, self._kinds):
            if kind in concurrent:
                while len(actor.jobs) < self._at_once and (job := backlog.take(kind, 1)):
                    self._send(actor, job)
            elif all(job.kind in concurrent for job in actor.jobs.values()):
                size = self._run.job_size(kind, on_gpu="GPU" in self._each)
                if job := backlog.take(kind, size):
                    self._send(actor, job)

    def _send(self, actor: _Actor, job: Job) -> None:
        actor.jobs[job.number] = job
        self._run.then(actor.handle.do.remote(job), partial(self._finish, actor, job))

    def _finish(self, actor: _Actor, job: Job, call: Future[Any]) -> None:
        if actor not in self._actors:  # It has died, and its jobs went elsewhere.
            return
        if isinstance(error := call.exception(), RayError) and not isinstance(error, RayTaskError):
            self._bury(actor, error)
            return
        del actor.jobs[job.number]
        self._deaths, actor.last_busy = 0, time.monotonic()
        actor.has_suspects &= bool(actor.jobs)
        results = self._run.results_of(call)
        if not any(isinstance(result, Failure) and result.is_down for result in results):
            self._replaced[job.kind] = 0
        elif actor.is_retired or self._replaced[job.kind] < _MOST_REPLACED:
            # It would fail jobs faster than sound actors do them, and so get most of them.
            self._replaced[job.kind] += not actor.is_retired
            actor.is_retired = True
            self._run.backlog.put_back(job)
            return
        self._run.backlog.finish(job, results)

    def _bury(self, actor: _Actor, error: BaseException) -> None:
        """Its jobs are tried in ever smaller groups. The ledger counts deaths of a lone job."""
        self._remove(actor)
        self._deaths += 1
        if self._deaths > _MOST_DEATHS:
            raise error
        jobs = list(actor.jobs.values())
        jobs = list(map(self._run.backlog.renumbered, jobs)) if jobs[1:] else jobs
        self._suspects += filter(None, (jobs[at::_SUSPECT_GROUPS] for at in range(_SUSPECT_GROUPS)))

    def _shrink(self, working: list[_Actor]) -> None:
        for actor in [actor for actor in self._actors if not actor.jobs]:
            is_spare = actor in working[1:] and time.monotonic() - actor.last_busy > _IDLE_S
            if actor.is_retired or is_spare:
                self._remove(actor)

    def _grow(self, working: int) -> None:
        cluster = self._run.plan.settings.cluster
        waiting = len(self._suspects) + sum(map(self._run.backlog.waiting, self._kinds))
        if waiting and self._each and not self._actors:
            capacity.require(self._each, 1, cluster)
        if working or not waiting or not self._actors:
            self._last_served = time.monotonic()
        elif time.monotonic() - self._last_served > cluster.wait_s + _START_S:
            raise ModelError("The cluster has no room for a model any more. Run again to resume.")
        if not waiting:
            return
        room = capacity.places(self._each or {"CPU": 1})
        if self._each and cluster_address():  # Actors that find no room make a cluster grow.
            room = max(room, 2 * working)
        wanted = working + math.ceil(waiting / self._at_once)
        for _ in range(min(wanted, self._run.workers or max(1, room)) - len(self._actors)):
            self._start()

    def _start(self) -> None:
        kind = ray.remote(_Hosted).options(
            num_cpus=self._each.get("CPU", 0),
            num_gpus=self._each.get("GPU", 0),
            max_concurrency=self._at_once + 1,
            scheduling_strategy="DEFAULT" if self._each else capacity.on_a_worker_node(),
        )
        actor = _Actor(kind.remote(self._run.plan, self._run.ledger))
        self._actors.append(actor)
        self._run.then(actor.handle.concurrent_kinds.remote(), partial(self._has_started, actor))

    def _has_started(self, actor: _Actor, call: Future[Any]) -> None:
        if error := call.exception():
            self._bury(actor, error)
        else:
            actor.concurrent, actor.last_busy = call.result(), time.monotonic()

    def _remove(self, actor: _Actor) -> None:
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
