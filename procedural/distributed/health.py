"""Whether a cluster can run our work."""

from collections.abc import Sequence
from importlib.metadata import version

import ray
from ray.exceptions import RayError

from procedural.core import storage
from procedural.core.errors import InputError
from procedural.core.settings import Cluster
from procedural.distributed.capacity import hosts, require


def check_worker(settings: Cluster, urls: Sequence[str]) -> str:
    """Run a task that writes to each URL, and describe the cluster."""
    require({"CPU": 1}, 1, settings)
    try:
        theirs = ray.get(ray.remote(_visit).remote(urls), timeout=max(settings.wait_s, 60))
    except RayError as error:
        cause = str(error).strip().splitlines()[-1]
        raise InputError(
            f"A worker failed ({cause}). Give every node this package and the AWS_* variables."
        ) from error
    if theirs != (ours := version("procedural")):
        raise InputError(f"A worker has procedural {theirs}. Give every node {ours}.")
    total = ray.cluster_resources()
    return (
        f"a worker runs our code. Hosts: {len(hosts())}, CPUs: {total.get('CPU', 0):g},"
        f" GPUs: {total.get('GPU', 0):g}"
    )


def _visit(urls: Sequence[str]) -> str:
    for url in urls:
        storage.check_writable(url)
    return version("procedural")
