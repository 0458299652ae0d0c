"""What Ray Train and Ray Tune share: the data and network of a run, and its checkpoints."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import torch
from fsspec.implementations.local import LocalFileSystem
from pyarrow.fs import FSSpecHandler, PyFileSystem

from procedural.core import storage
from procedural.core.hashing import digest
from procedural.core.procedures import Procedure
from procedural.core.settings import Settings
from procedural.step_model.card import read_card
from procedural.step_model.networks.blueprint import Blueprint
from procedural.step_model.training.loop import Loop, Outcome, count_updates
from procedural.step_model.training.splits import Splits, fingerprint
from procedural.step_model.training.start import starting_point

MAX_FAILURES = 3  # Of one run or trial. After each, it goes on from its last checkpoint.


@dataclass(frozen=True)
class Job:
    """The same data and settings give the same name, and so find their checkpoints again."""

    name: str
    blueprint: Blueprint
    updates: int
    validation: Sequence[Procedure]

    @classmethod
    def prepare(cls, kind: str, splits: Splits, settings: Settings) -> Self:
        blueprint = starting_point(settings, splits.train)
        validation = splits.validation[: blueprint.training.validation_lists]
        content = [
            settings.model_dump(include={"preset", "encoder"}),
            blueprint.training.model_dump(),
            blueprint.reader,
            settings.training.start_from and read_card(settings.training.start_from).sha256,
            [list(map(fingerprint, lists)) for lists in (splits.train, validation)],
        ]
        updates = count_updates(blueprint, len(splits.train))
        return cls(f"{kind}-{digest(content)[:16]}", blueprint, updates, validation)


def run_storage(checkpoints: str) -> dict[str, Any]:
    """The arguments of a RunConfig that keep its checkpoints in a folder or under a URL."""
    filesystem, path = storage.resolve(checkpoints)
    if not isinstance(filesystem, LocalFileSystem):
        # Ray would open s3:// through pyarrow, which knows nothing of fsspec's settings.
        return {"storage_path": path, "storage_filesystem": PyFileSystem(FSSpecHandler(filesystem))}
    return {"storage_path": path}


def resumed(blueprint: Blueprint, updates: int, device: torch.device, checkpoint: Any) -> Loop:
    """A worker's loop, from its checkpoint if it has one."""
    # An LSTM's gradients fade to denormal numbers, which halve a CPU's speed.
    torch.set_flush_denormal(True)
    loop = Loop(blueprint, updates, device)
    if checkpoint:
        with checkpoint.as_directory() as folder:
            loop.restore(Path(folder))
    return loop


def outcome_in(checkpoint: Any) -> Outcome:
    with checkpoint.as_directory() as folder:
        return Outcome.load(Path(folder))


@contextmanager
def saved(loop: Loop) -> Iterator[str]:
    """A folder with the loop's state, for Ray to copy to storage."""
    with tempfile.TemporaryDirectory() as folder:
        loop.save(Path(folder))
        yield folder
