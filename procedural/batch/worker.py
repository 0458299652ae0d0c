"""A process that does any job of a batch, and keeps each model open once it has needed it."""

import threading
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from functools import cached_property
from typing import Any, get_args

from procedural.backends.models import Models, Role
from procedural.batch.backlog import Job, Kind
from procedural.batch.builder import build_tasks
from procedural.batch.model_worker import ModelWorker
from procedural.batch.plan import Plan
from procedural.batch.retry import Attempts
from procedural.core.errors import InputError


class Worker:
    """Several threads may call it. Jobs that compute in this process then take turns."""

    def __init__(self, plan: Plan) -> None:
        self._models = Models(plan.settings)
        self._turn = threading.RLock()
        self._by_role = {role: ModelWorker(role, self._turn) for role in get_args(Role)}

    @cached_property
    def concurrent_kinds(self) -> frozenset[Kind]:
        """The kinds whose requests a server or a vLLM engine takes one by one, and batches."""
        kinds: set[Kind] = {role for role in self._by_role if self._models.is_remote(role)}
        with suppress(InputError):  # Opening the model will say what is wrong with it.
            if self._models.uses_vllm:
                kinds.add("llm")
        return frozenset(kinds)

    def __call__(self, plan: Plan, job: Job, attempts: Attempts) -> Iterator[Any]:
        with nullcontext() if job.kind in self.concurrent_kinds else self._turn:
            if job.kind == "build":
                yield from build_tasks(plan, job.items, attempts)
            else:
                yield from self._by_role[job.kind].answer(plan, job.items, attempts)


_kept: dict[str, Worker] = {}


def worker_of(plan: Plan) -> Worker:
    """This process's worker for a run. It takes the place of the last run's."""
    if plan.run not in _kept:
        _kept.clear()
        _kept[plan.run] = Worker(plan)
    return _kept[plan.run]
