"""The deployments, put together. `serve deploy` and KubeRay import `from_arguments`."""

import os
from typing import Any

from ray import serve

from procedural.core import storage
from procedural.core.errors import InputError
from procedural.core.settings import Settings, parse_settings
from procedural.service import limits
from procedural.service.gateway import Gateway
from procedural.service.replicas import Encoder, Model, Solver

_CPUS_A_REPLICA = 4  # Of the machine, by default: each replica shares it with three other kinds.


def from_arguments(arguments: dict[str, Any]) -> Any:
    """`graphs` and `model` are folders or URLs. Every other argument is a setting."""
    others = {name: value for name, value in arguments.items() if name != "graphs"}
    if not (arguments.get("graphs") or arguments.get("model")):
        raise InputError("The service needs the argument `graphs`, `model` or both.")
    return application(arguments.get("graphs"), parse_settings(others, "The service's arguments"))


def application(graphs: str | None, settings: Settings) -> Any:
    """A queue is short, so that overload is refused at once and not by a time-out."""
    service, behind = settings.service, {}
    most = service.max_replicas or (os.cpu_count() or 1) // _CPUS_A_REPLICA

    def deployment(kind: Any, *, ongoing: int, queued: int, target: float) -> Any:
        return serve.deployment(
            kind,
            max_ongoing_requests=ongoing,
            max_queued_requests=queued,
            backpressure_config={"retry_after_s": limits.RETRY_AFTER_S},
            autoscaling_config={
                "min_replicas": service.min_replicas,
                "max_replicas": max(service.min_replicas, most),
                "target_ongoing_requests": target,
            },
            max_surge_percent=100,
            graceful_shutdown_timeout_s=limits.SOLVER_S + 5,
            ray_actor_options={"num_cpus": 0},  # So that it starts on any machine.
        )

    if settings.match_with == "llm" and not settings.llm_url:
        raise InputError("The service needs its language model on a server. Give --llm-url too.")
    if graphs:
        graphs = storage.absolute(graphs)
        # Fewer than the gateway's 40 threads, which those that wait for it would use up.
        behind["Encoder"] = deployment(Encoder, ongoing=16, queued=16, target=8).bind(settings)
    if settings.model:
        settings = settings.model_copy(update={"model": storage.absolute(settings.model)})
        behind["Model"] = deployment(Model, ongoing=64, queued=64, target=16).bind(settings)
        behind["Solver"] = deployment(Solver, ongoing=1, queued=64, target=0.7).bind()
    gateway = deployment(serve.ingress()(Gateway), ongoing=256, queued=128, target=64)
    return gateway.bind(graphs, settings, **behind)
