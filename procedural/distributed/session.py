"""Joining the Ray cluster of a job, or starting one on this machine."""

import logging
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager

from procedural.core.errors import InputError, first_line
from procedural.core.threads import let_waiting_threads_sleep

# Ray reads these when it is imported. A value that the user has set wins.
_QUIET = {
    "RAY_AIR_NEW_OUTPUT": "0",  # The newer output of Tune prints a banner even when it is silent.
    "RAY_DATA_DISABLE_PROGRESS_BARS": "1",
    "RAY_USAGE_STATS_ENABLED": "0",
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
    "TUNE_DISABLE_SIGINT_HANDLER": "1",  # Or Ctrl-C would end a search as if it were done.
}
# Despite its name, the first keeps a node's address on loopback on Linux too.
_ONE_MACHINE = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
_WORKERS = {
    # glibc otherwise returns each large tensor to the system, and a CPU trains a quarter slower.
    "MALLOC_MMAP_THRESHOLD_": str(1 << 30),
    "MALLOC_TRIM_THRESHOLD_": str(1 << 30),
    # Ray otherwise shows every GPU to a worker that asked for none, and all would use the first.
    "RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": "1",
}


def cluster_address() -> str | None:
    """`ray job submit` sets it for a job."""
    address = os.environ.get("RAY_ADDRESS")
    return None if address in ("", "local") else address


@contextmanager
def connected() -> Iterator[None]:
    """A Ray that this starts ends with the block."""
    address = cluster_address()
    let_waiting_threads_sleep()  # The workers of a local Ray inherit it.
    # Without a token of its own, a local Ray would write one to the user's home.
    local = _ONE_MACHINE | _WORKERS | {"RAY_AUTH_TOKEN": secrets.token_hex(32)}
    for name, value in (_QUIET | ({} if address else local)).items():
        os.environ.setdefault(name, value)

    import ray

    if ray.is_initialized():
        yield
        return
    try:
        ray.init(
            address or "local",
            include_dashboard=None if address else False,
            log_to_driver=False,
            logging_level=logging.ERROR,
        )
    except (ConnectionError, ValueError) as error:
        raise InputError(
            f"Ray cannot be used ({first_line(error)}). Check RAY_ADDRESS, or unset it to run here."
        ) from error
    try:
        yield
    finally:
        ray.shutdown()


def hide_gpus_not_given() -> None:
    """For a worker, before it opens a model. A cluster that others started may not hide them."""
    import ray

    if not ray.get_gpu_ids():
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
