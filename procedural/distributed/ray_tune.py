"""The training loop on Ray Tune. Each trial is one worker, which calls the loop itself."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import ray
import torch
from ray import tune
from ray.tune.schedulers import ASHAScheduler
from ray.tune.search import BasicVariantGenerator
from ray.util.placement_group import PlacementGroup, placement_group_table, remove_placement_group

from procedural.core import progress, storage
from procedural.core.errors import ModelError
from procedural.core.procedures import Procedure
from procedural.core.settings import Settings, Training
from procedural.distributed.capacity import share_out
from procedural.distributed.training_job import (
    MAX_FAILURES,
    Job,
    outcome_in,
    resumed,
    run_storage,
    saved,
)
from procedural.step_model.networks.blueprint import Blueprint
from procedural.step_model.training.calibration import Trained
from procedural.step_model.training.loop import merit
from procedural.step_model.training.splits import Splits


def run_tuning(
    splits: Splits, settings: Settings, workers: int, checkpoints: str, trials: int
) -> Trained:
    """`workers` trials run at once. The first has the settings as they are."""
    resources = share_out(min(workers, trials), settings.cluster)
    job = Job.prepare(f"tune-{trials}", splits, settings)
    trial = tune.with_resources(tune.with_parameters(_try, job=job, lists=splits.train), resources)
    progress.say(f"Trying {progress.counted(trials, 'setting')} on {len(splits.train):,} lists")
    space = _space(job.blueprint.training, settings.training.model_fields_set)
    with _freeing_trials():
        grid = _tuner(trial, job, space, trials, workers, checkpoints).fit()
    results = sorted(grid, key=lambda result: result.metrics["trial_id"])  # Resuming reorders them.
    scored = [result for result in results if result.checkpoint and not result.error]
    if failed := [result.error for result in results if result.error]:
        cause = str(failed[0]).strip().splitlines()[-1]
        raise ModelError(f"{len(failed)} trials failed ({cause}). Run again to resume.")
    if not scored:
        raise ModelError("Every trial diverged. Lower training.learning_rate.")
    best = max(scored, key=lambda result: result.metrics["best_merit"])
    return Trained(
        _varied(job.blueprint, best.config),
        outcome_in(best.checkpoint),
        storage.join(checkpoints, job.name),
        tuple(result.config | result.metrics.get("summary", {}) for result in results),
    )


@contextmanager
def _freeing_trials() -> Iterator[None]:
    """Tune skips its clean-up on a KeyboardInterrupt, and its trials would keep their cores."""
    earlier, our_job = set(placement_group_table()), ray.get_runtime_context().get_job_id()
    try:
        yield
    except KeyboardInterrupt:
        for id in set(placement_group_table()) - earlier:
            if id.endswith(our_job):
                remove_placement_group(PlacementGroup(ray.PlacementGroupID(bytes.fromhex(id))))
        raise


def _tuner(
    trial: Any, job: Job, space: dict[str, Any], trials: int, workers: int, checkpoints: str
) -> tune.Tuner:
    training, place = job.blueprint.training, run_storage(checkpoints)
    folder, filesystem = f"{place['storage_path']}/{job.name}", place.get("storage_filesystem")
    if tune.Tuner.can_restore(folder, filesystem):
        progress.say("Resuming the search from its checkpoints")
        return tune.Tuner.restore(folder, trial, resume_errored=True, storage_filesystem=filesystem)
    return tune.Tuner(
        trial,
        param_space=space,
        tune_config=tune.TuneConfig(
            metric="merit",
            mode="max",
            num_samples=trials,
            reuse_actors=True,
            search_alg=BasicVariantGenerator(
                [training.model_dump(include=set(space))], workers, random_state=training.seed
            ),
            # After 1, 2, 4... validations, a trial goes on only if it is in the better half.
            scheduler=ASHAScheduler("round", max_t=training.validations, reduction_factor=2),
        ),
        run_config=tune.RunConfig(
            name=job.name,
            failure_config=tune.FailureConfig(MAX_FAILURES),
            checkpoint_config=tune.CheckpointConfig(num_to_keep=1),
            callbacks=[_TrialProgress()],
            verbose=0,
            **place,
        ),
    )


def _space(around: Training, given: Collection[str]) -> dict[str, Any]:
    """A given way to read explanations is kept, and so is the shape of a model to start from."""
    sizes = [max(1, around.size // 2), around.size, min(2 * around.size, 4096)]
    keeps_mode = around.start_from or "explanation" in given
    return {
        "learning_rate": tune.loguniform(around.learning_rate / 4, around.learning_rate * 4),
        "size": tune.choice([around.size] if around.start_from else sizes),
        "dropout": tune.choice(sorted({0.0, 0.1, 0.3, around.dropout})),
        "explanation": tune.choice([around.explanation] if keeps_mode else ["full", "bag", "none"]),
    }


def _varied(blueprint: Blueprint, changes: dict[str, Any]) -> Blueprint:
    return replace(blueprint, training=Training(**blueprint.training.model_dump() | changes))


def _try(changes: dict[str, Any], job: Job, lists: Sequence[Procedure]) -> None:
    device = torch.device("cuda" if ray.get_gpu_ids() else "cpu")
    preset, varied = job.blueprint.preset, _varied(job.blueprint, changes)
    loop = resumed(varied, job.updates, device, tune.get_checkpoint())
    try:
        for marks in loop.rounds(lists, lambda _: None):
            outcome = loop.validate(marks, job.validation)
            last = outcome.curves[-1]
            metrics = {
                "round": len(outcome.curves),
                "merit": merit(last, preset),
                "best_merit": merit(outcome.best, preset),
                "summary": {"updates": loop.update, **outcome.best.validation.model_dump()},
                "news": f"update {loop.update:,} of {job.updates:,}, validation {last.validation}",
            }
            with saved(loop) as folder:
                tune.report(metrics, checkpoint=tune.Checkpoint.from_directory(folder))
    except ModelError:
        return  # It diverged. A search is expected to meet such settings.


class _TrialProgress(tune.Callback):
    def on_trial_result(
        self, iteration: int, trials: Any, trial: Any, result: Any, **_: Any
    ) -> None:
        progress.say(f"Trial {int(trial.trial_id.split('_')[-1]) + 1}: {result['news']}")
