"""The training loop on Ray Train."""

import signal
from collections.abc import Sequence
from typing import Any

import pyarrow
import ray.data
from ray import train
from ray.train.torch import TorchTrainer, get_device, prepare_model

from procedural.core import progress, storage
from procedural.core.errors import InputError, ModelError
from procedural.core.procedures import Procedure
from procedural.core.settings import Settings
from procedural.distributed.capacity import share_out
from procedural.distributed.training_job import (
    MAX_FAILURES,
    Job,
    outcome_in,
    resumed,
    run_storage,
    saved,
)
from procedural.distributed.worker_progress import relayed
from procedural.step_model.training.calibration import Trained
from procedural.step_model.training.splits import Splits


def run_training(splits: Splits, settings: Settings, workers: int, checkpoints: str) -> Trained:
    if len(splits.train) < 2 * workers:
        raise InputError(f"{len(splits.train)} lists are too few for {workers} workers. Use fewer.")
    resources = share_out(workers, settings.cluster)
    job = Job.prepare("train", splits, settings)
    cpus = progress.counted(int(resources["CPU"]), "CPU")
    progress.say(f"Starting {workers} of Ray's workers, with {cpus} each")
    with relayed(f"Training on {len(splits.train):,} lists", job.updates) as news:
        trainer = TorchTrainer(
            _work,
            train_loop_config={"job": ray.put(job), "news": news},
            datasets={"train": _dataset(splits.train, workers)},
            dataset_config=_FixedShards(),
            scaling_config=train.ScalingConfig(
                num_workers=workers, use_gpu="GPU" in resources, resources_per_worker=resources
            ),
            run_config=train.RunConfig(
                name=job.name,
                failure_config=train.FailureConfig(MAX_FAILURES, controller_failure_limit=0),
                checkpoint_config=train.CheckpointConfig(num_to_keep=1),
                **run_storage(checkpoints),
            ),
        )
        on_interrupt = signal.getsignal(signal.SIGINT)
        try:
            result = trainer.fit()
        except train.TrainingFailedError as error:
            cause = str(error).strip().splitlines()[-1]
            raise ModelError(f"Training failed ({cause}). Run again to resume.") from error
        finally:
            # Ray Train leaves its own handler, with which Ctrl-C hangs once Ray has stopped.
            if signal.getsignal(signal.SIGINT) is not on_interrupt:
                signal.signal(signal.SIGINT, on_interrupt)
    place = storage.join(checkpoints, job.name)
    return Trained(job.blueprint, outcome_in(result.checkpoint), place)


class _FixedShards(train.DataConfig):
    """Ray's streaming split needs a free CPU, and deals other rows after a restart."""

    def configure(self, datasets: Any, world_size: int, *_: Any, **__: Any) -> Any:
        return [{"train": shard.iterator()} for shard in datasets["train"].split(world_size)]


def _dataset(procedures: Sequence[Procedure], workers: int) -> ray.data.Dataset:
    """A block for each worker, so that splitting it needs no task."""
    rows = [{"at": at, "json": p.model_dump_json()} for at, p in enumerate(procedures)]
    blocks = [pyarrow.Table.from_pylist(rows[rank::workers]) for rank in range(workers)]
    return ray.data.from_arrow(blocks).materialize()


def _work(config: dict[str, Any]) -> None:
    job: Job = ray.get(config["job"])
    context = train.get_context()
    rank, workers = context.get_world_rank(), context.get_world_size()
    tell = config["news"].put_nowait if rank == 0 else lambda _: None
    rows = sorted(train.get_dataset_shard("train").iter_rows(), key=lambda row: row["at"])
    shard = [Procedure.model_validate_json(row["json"]) for row in rows]

    loop = resumed(job.blueprint, job.updates, get_device(), train.get_checkpoint())
    if loop.update:
        tell(f"Resuming from the checkpoint at update {loop.update:,}")
    loop.forward = prepare_model(
        loop.network, parallel_strategy_kwargs={"broadcast_buffers": False}
    )
    for marks in loop.rounds(shard, tell, rank=rank, workers=workers):
        if rank:
            train.report({})
            continue
        point = loop.validate(marks, job.validation).curves[-1]
        with saved(loop) as folder:
            train.report(point.model_dump(), train.Checkpoint.from_directory(folder))
        tell(f"Update {point.update:,} of {job.updates:,}: validation {point.validation}")
