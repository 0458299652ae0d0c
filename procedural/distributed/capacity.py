"""What each worker gets, and whether the cluster can ever give it. Ray would wait forever."""

import json
import random
import time
from functools import cache

import ray
from ray.core.generated.autoscaler_pb2 import GetClusterStatusReply
from ray.experimental.internal_kv import _internal_kv_get, internal_kv_get_gcs_client
from ray.util.placement_group import PlacementGroup, placement_group, remove_placement_group
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from procedural.core import progress
from procedural.core.errors import InputError
from procedural.core.settings import Cluster
from procedural.distributed.session import cluster_address

Resources = dict[str, float]

_MAX_CPUS = 8  # Of one worker. These networks are too small to keep more busy.
_POLL_S, _REPORT_S = 2, 10


def share_out(workers: int, settings: Cluster, *, gpu: bool | None = None) -> Resources:
    """The resources of each of some workers that run at once: an even share, and a GPU if any."""
    gpus: Resources = {"GPU": 1} if (has_gpus(settings) if gpu is None else gpu) else {}
    each = {"CPU": cpus_of_each(workers, gpus), **gpus}
    require(each, workers, settings)
    return each


def has_gpus(settings: Cluster) -> bool:
    """Ray also counts Apple silicon, and cards that torch cannot use, so a node is asked."""
    if settings.gpu is not None:
        return settings.gpu
    nodes = (node["NodeID"] for node in ray.nodes() if node["Alive"] and "GPU" in node["Resources"])
    return (node := next(nodes, None)) is not None and _has_cuda(node)


def cpus_of_each(workers: int, besides: Resources | None = None) -> int:
    most = min(_MAX_CPUS, int(ray.available_resources().get("CPU", 0)) // workers)
    fitting = (n for n in range(most, 1, -1) if places({"CPU": n, **(besides or {})}) >= workers)
    return next(fitting, 1)


def wait_for_free_cpus() -> None:
    """Ray takes a moment to report that our tasks have ended. Others may hold CPUs for good."""
    deadline, total = time.monotonic() + _REPORT_S, ray.cluster_resources().get("CPU", 0)
    while ray.available_resources().get("CPU", 0) < total and time.monotonic() < deadline:
        time.sleep(0.1)


def require(each: Resources, workers: int, settings: Cluster) -> None:
    fits, gpus = places(each) >= workers, each.get("GPU", 0)
    if cluster_address():
        fits = _arrives(each, workers, settings.wait_s, must_grow=not fits)
    if not fits:
        total = ray.cluster_resources()
        needs = " and ".join(
            f"a {name}" if n == 1 else f"{n:g} {name}s" for name, n in each.items()
        )
        raise InputError(
            f"{workers} workers need {needs} each, on one node, and"
            f" Ray has {total.get('CPU', 0):g} CPUs and {total.get('GPU', 0):g} GPUs. Lower"
            f" --workers{', set cluster.gpu=false' if gpus else ''} or use a larger cluster."
        )


def places(each: Resources) -> int:
    """How many such workers the nodes that run now could hold."""
    nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    return sum(int(min(node.get(name, 0) // n for name, n in each.items())) for node in nodes)


def on_a_worker_node() -> NodeAffinitySchedulingStrategy | str:
    """For an actor that reserves nothing, which Ray might otherwise put on a head without CPUs."""
    nodes = [n["NodeID"] for n in ray.nodes() if n["Alive"] and n["Resources"].get("CPU")]
    return NodeAffinitySchedulingStrategy(random.choice(nodes), soft=True) if nodes else "DEFAULT"


def hosts() -> set[str]:
    return {node["NodeManagerHostname"] for node in ray.nodes() if node["Alive"]}


@cache
def _has_cuda(node: str) -> bool:
    """The probe reserves no GPU, so it waits for none. Its process then ends, to free CUDA."""
    probe = ray.remote(
        num_cpus=0,
        max_calls=1,
        scheduling_strategy=NodeAffinitySchedulingStrategy(node, soft=True),
        runtime_env={"env_vars": {"RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": "0"}},
    )
    return bool(ray.get(probe(_probe_cuda).remote()))


def _probe_cuda() -> bool:
    from procedural.backends.devices import can_use_cuda

    return can_use_cuda()


def _arrives(each: Resources, workers: int, wait_s: float, *, must_grow: bool) -> bool:
    """A cluster may grow or come free, so ask it for the resources and see."""
    group, deadline = placement_group([each] * workers), time.monotonic() + wait_s
    try:
        if group.wait(_POLL_S):
            return True
        wanted = progress.counted(workers, "worker")
        progress.say(f"Waiting up to {wait_s:g} s (cluster.wait_s) for room for {wanted}")
        while time.monotonic() < deadline:
            if _is_refused(group) or (must_grow and _is_fixed()):
                break
            if group.wait(_POLL_S):
                return True
        return False
    finally:
        remove_placement_group(group)


def _is_refused(group: PlacementGroup) -> bool:
    """Whether the autoscaler has found that no node of its own could hold it. Version 2 tells."""
    status = internal_kv_get_gcs_client().get_cluster_status()
    refused = GetClusterStatusReply.FromString(status).autoscaling_state
    return any(group.id.hex() in gang.details for gang in refused.infeasible_gang_resource_requests)


def _is_fixed() -> bool:
    """Whether its nodes were started by hand. Version 1 then names their types after their ids."""
    status = json.loads(_internal_kv_get("__autoscaling_status") or "{}")
    types = status.get("autoscaler_report", {}).get("active_nodes", {})
    return any(f"node_{node['NodeID']}" in types for node in ray.nodes())
