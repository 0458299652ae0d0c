"""From articles to a stored step model, on Ray Train or Ray Tune."""

import os
import warnings
from collections.abc import Sequence
from pathlib import PurePath

from procedural.core import storage
from procedural.core.errors import InputError
from procedural.core.settings import Settings
from procedural.distributed.session import connected
from procedural.sources.articles import read_procedures
from procedural.step_model.card import read_card
from procedural.step_model.model import StepModel
from procedural.step_model.training.splits import Splits, split


def train(
    *inputs: storage.Location,
    out: storage.Location,
    validation: storage.Location | None = None,
    trials: int | None = None,
    workers: int = 1,
    checkpoints: storage.Location | None = None,
    settings: Settings | None = None,
) -> StepModel:
    """Train a step model and store it in `out`, as `procedural train` does with these options.

    With `trials`, it searches among so many settings, as `procedural tune` does. A record that
    cannot be read gives a warning, and is left out.

    Raises:
        InputError: the data, the settings or the cluster cannot be used.
        ModelError: training failed. Calling again resumes from the last checkpoint.
    """
    if not inputs or workers < 1 or (trials is not None and trials < 1):
        raise InputError("Training needs at least one input, one worker and one trial.")
    data = read_procedures(*inputs)
    held_out = read_procedures(validation) if validation else None
    for problem in data.problems + (held_out.problems if held_out else []):
        warnings.warn(problem, stacklevel=2)
    splits = split(data.procedures, held_out.procedures if held_out else None)
    return train_on(splits, inputs, out, trials, workers, checkpoints, settings or Settings())


def train_on(
    splits: Splits,
    files: Sequence[storage.Location],
    out: storage.Location,
    trials: int | None,
    workers: int,
    checkpoints: storage.Location | None,
    settings: Settings,
) -> StepModel:
    if settings.training.vectors and settings.preset != "paper":
        raise InputError("Only the paper's model reads --vectors. Add --preset paper, or drop it.")
    kept_in = os.fspath(checkpoints or storage.join(out, "checkpoints"))
    for folder in (out, kept_in):
        storage.check_writable(folder)
    with connected():
        if trials:
            from procedural.distributed.ray_tune import run_tuning

            trained = run_tuning(splits, settings, workers, kept_in, trials)
        else:
            from procedural.distributed.ray_train import run_training

            trained = run_training(splits, settings, workers, kept_in)
    encoder = None if settings.training.vectors else settings.encoder
    if settings.training.start_from:
        encoder = read_card(settings.training.start_from).encoder
    model = trained.finish(splits, encoder, [PurePath(file).name for file in files])
    model.save(out)
    storage.remove(trained.checkpoints)
    return model
