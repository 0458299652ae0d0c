"""`procedural doctor`: each part of the set-up is tried, and one that fails says how to fix it."""

import shutil
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec

import numpy as np

from procedural.backends import neighbours
from procedural.backends.models import Models
from procedural.core import progress, storage
from procedural.core.errors import InputError, ModelError, first_line
from procedural.core.settings import Settings, without_credentials
from procedural.distributed.session import cluster_address, connected
from procedural.step_model.card import read_card

Check = Callable[[], str]


def examine(settings: Settings, out: str | None) -> bool:
    """Print a line for each check. Whether all passed."""
    passed = True
    for name, check in _checks(settings, out):
        try:
            verdict, detail = "ok", check()
        except (InputError, ModelError) as error:
            verdict, detail = "FAILED", str(error)
        except (ImportError, OSError) as error:  # A package is missing, or one of its libraries.
            verdict, detail = "FAILED", f"{first_line(error)}. Install procedural again."
        print(progress.printable(f"{verdict:7} {name:15} {detail}"), flush=True)
        passed &= verdict == "ok"
    return passed


def _checks(settings: Settings, out: str | None) -> Iterator[tuple[str, Check]]:
    models, folders = Models(settings), list(filter(None, [settings.cache, out]))
    yield "solver", partial(_solver, settings)
    yield "encoder", partial(_model, models, "encoder", settings.encoder, settings.encoder_url)
    yield "language model", partial(_model, models, "llm", settings.llm, settings.llm_url)
    if models.reranks and settings.preset == "default":
        yield "reranker", partial(_model, models, "reranker", models.name("reranker"), None)
    if settings.ranking_model:
        yield "ranker", partial(_model, models, "ranker", *settings.ranking_model)
    if settings.model:
        yield "step model", partial(_step_model, settings.model)
    yield from (("storage", partial(_storage, folder)) for folder in folders)
    yield "GPU", _gpu
    yield "cluster", partial(_cluster, settings, folders)


def _solver(settings: Settings) -> str:
    from procedural.step_model.integer_program.program import solve

    cycle = np.array([[0.5, 0.9, 0.4], [0.1, 0.5, 0.8], [0.6, 0.2, 0.5]])
    found = solve(cycle, 3, settings.ordering)
    if (found.order, found.status) != ([0, 1, 2], "optimal"):
        raise ModelError(f"{settings.ordering.solver} missed an optimum. Choose another --solver.")
    return f"{settings.ordering.solver} solves a small program"


def _model(models: Models, role: str, name: str, url: str | None) -> str:
    getattr(models, role)
    if url:
        return f"{name}: {without_credentials(url)} answers"
    from procedural.backends.hub import locate

    missing = sum(locate(name).missing.values())
    return f"{name}: " + (f"{missing / 1e9:.1f} GB download on first use" if missing else "here")


def _step_model(folder: str) -> str:
    from procedural.step_model.model import StepModel

    StepModel.load(folder)
    return f"{folder} loads. {read_card(folder).note or ''}"


def _storage(folder: str) -> str:
    storage.check_writable(folder)
    return f"{folder} can be written to"


def _gpu() -> str:
    from procedural.backends import devices

    if names := devices.cuda_names():
        used = {"vLLM": find_spec("vllm"), "faiss-gpu": neighbours.gpus()}
        lacking = " and ".join(name for name, present in used.items() if not present)
        advice = f". For speed, install {lacking}: see docs/models.md" if lacking else ""
        return ", ".join(names) + advice
    if shutil.which("nvidia-smi") and not devices.has_cuda_build():
        return "NVIDIA's driver is here, but torch is a CPU build. To use it, see docs/models.md"
    return "none that CUDA sees here"


def _cluster(settings: Settings, folders: list[str]) -> str:
    with connected():
        from procedural.distributed.health import check_worker

        found = check_worker(settings.cluster, list(filter(storage.is_url, folders)))
    return f"{cluster_address() or 'a Ray on this machine'}: {found}"
