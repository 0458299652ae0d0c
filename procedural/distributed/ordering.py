"""Ordering many lists on Ray workers. GLPK is not safe in threads, so each has a process."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import ray
from ray.exceptions import RayActorError, RayTaskError
from ray.util import ActorPool

from procedural.core.errors import ModelError, first_line
from procedural.core.procedures import Procedure
from procedural.core.settings import Settings
from procedural.distributed.capacity import share_out
from procedural.distributed.session import hide_gpus_not_given
from procedural.step_model.integer_program.partial_order import Ambiguous
from procedural.step_model.model import StepModel
from procedural.step_model.networks.batches import in_groups
from procedural.step_model.ordering import arrange


class _Arranger:
    def __init__(
        self, model: list[ray.ObjectRef], ambiguous: Ambiguous, settings: Settings
    ) -> None:
        """The model is in a list, or Ray would unpack it onto a device before this runs."""
        hide_gpus_not_given()
        self._model: StepModel = ray.get(model[0])
        self._ambiguous, self._settings = ambiguous, settings.ordering

    def arrange(self, procedures: Sequence[Procedure]) -> list[dict[str, Any]]:
        return list(arrange(self._model, procedures, self._ambiguous, self._settings))


def arrange_on_workers(
    model: StepModel,
    procedures: Sequence[Procedure],
    ambiguous: Ambiguous,
    settings: Settings,
    workers: int | None,
) -> Iterator[dict[str, Any]]:
    """What `arrange` gives, in the same order. Without `workers`, one for each free CPU."""
    groups = list(in_groups(procedures))
    workers = min(workers or max(1, int(ray.available_resources().get("CPU", 0))), len(groups))
    each = share_out(workers, settings.cluster, gpu=bool(settings.cluster.gpu))
    kind = ray.remote(_Arranger).options(
        num_cpus=each["CPU"], num_gpus=each.get("GPU", 0), max_restarts=3, max_task_retries=3
    )
    shared = ray.put(model)
    pool = ActorPool([kind.remote([shared], ambiguous, settings) for _ in range(workers)])
    try:
        yield from chain.from_iterable(pool.map(lambda w, group: w.arrange.remote(group), groups))
    except (RayActorError, RayTaskError) as error:
        cause = first_line(getattr(error, "cause", None) or error)
        raise ModelError(f"A worker failed ({cause}). Any lines printed so far hold.") from error
