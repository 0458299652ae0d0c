"""Real Ray Train, Ray Tune and Ray workers. Each start takes many seconds, so these are few."""

import json
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import fsspec
import pytest
from ray.util.placement_group import placement_group_table
from toy_models import ARTICLES

from procedural import Settings, StepModel, train
from procedural.cli.app import main
from procedural.core import progress
from procedural.core.settings import Cluster

pytestmark = pytest.mark.usefixtures("shared_ray")
needs_two_cores = pytest.mark.skipif(os.cpu_count() < 2, reason="two workers need two cores")


def learn(command, out, *options, **training):
    changes = [f"--set=training.{name}={value}" for name, value in training.items()]
    return main([command, str(ARTICLES), "--out", str(out), *map(str, options), *changes])


def kill_a_worker_after_a_checkpoint(bucket):
    from ray._private.state import actors

    s3, deadline = fsspec.filesystem("s3", use_listings_cache=False), time.monotonic() + 600
    while sum(name.endswith("curves.json") for name in s3.find(bucket)) < 1:
        assert time.monotonic() < deadline
        time.sleep(0.2)
    first = next(name for name in s3.find(bucket) if name.endswith("curves.json"))
    while s3.exists(first):  # It goes once a later checkpoint is whole.
        time.sleep(0.1)
    workers = [actor for actor in actors().values() if actor["ActorClassName"] == "RayTrainWorker"]
    workers = [worker for worker in workers if worker["State"] == "ALIVE"]
    os.kill(workers[-1]["Pid"], signal.SIGKILL)


@needs_two_cores
@pytest.mark.slow
def test_a_killed_worker_resumes_from_its_checkpoint_on_s3(bucket, glove, capsys):
    options = ["--preset", "paper", "--vectors", glove, "--workers", 2, "--epochs", 200]
    with ThreadPoolExecutor() as pool:
        killed = pool.submit(kill_a_worker_after_a_checkpoint, bucket)
        assert learn("train", f"{bucket}/lstm", *options, size=16, learning_rate=0.01) == 0
        killed.result()
    assert "Resuming from the checkpoint at update" in capsys.readouterr().err
    curves = StepModel.load(f"{bucket}/lstm").card.curves
    assert [point.update for point in curves] == list(range(20, 201, 20))
    assert curves[-1].train.order_loss < curves[0].train.order_loss
    assert len(fsspec.filesystem("s3").find(bucket)) == 3


@needs_two_cores
def test_the_default_model_trains_on_two_workers(tmp_path, ray_home):
    settings = Settings(training={"epochs": 2, "validations": 1})
    on_interrupt = signal.getsignal(signal.SIGINT)
    card = train(ARTICLES, out=tmp_path / "model", workers=2, settings=settings).card
    assert signal.getsignal(signal.SIGINT) is on_interrupt
    assert StepModel.load(tmp_path / "model").card.scores == card.scores
    assert [size.tasks for size in card.data.values()] == [32, 4, 4]
    assert card.scores["test"].relevance > 0.8
    assert "This model is a toy" in card.note
    assert len(list((tmp_path / "model").iterdir())) == 3
    assert not (ray_home / ".ray").exists()


def test_an_interrupted_search_resumes_stops_weak_trials_and_keeps_the_best(
    tmp_path, glove, monkeypatch, capsys
):
    def search():
        options = ["--preset", "paper", "--vectors", glove, "--trials", 6, "--epochs", 20]
        return learn("tune", tmp_path / "model", *options, size=16, validations=4)

    def interrupt_the_third_trial(message):
        if message.startswith("Trial 3"):
            raise KeyboardInterrupt

    earlier = set(placement_group_table())
    with monkeypatch.context() as patched:
        patched.setattr(progress, "say", interrupt_the_third_trial)
        assert search() == 130
    held = {group["state"] for id, group in placement_group_table().items() if id not in earlier}
    assert held == {"REMOVED"}
    assert search() == 0
    (printed, said), card = capsys.readouterr(), StepModel.load(tmp_path / "model").card
    assert "This model is a toy" in printed
    assert "Resuming the search" in said
    assert "Trial 1:" not in said
    assert len({trial["learning_rate"] for trial in card.trials}) == 6
    assert min(trial["updates"] for trial in card.trials) < card.trials[0]["updates"] == 20
    best = max(card.trials, key=lambda trial: trial["relevance"] + trial["order"])
    assert card.training.learning_rate == best["learning_rate"]
    assert card.scores["validation"].order == pytest.approx(best["order"])


@pytest.mark.slow
def test_the_default_model_is_tuned_by_the_same_search(tmp_path):
    assert learn("tune", tmp_path / "model", "--trials", 2, "--epochs", 1, validations=1) == 0
    card = StepModel.load(tmp_path / "model").card
    best = min(card.trials, key=lambda trial: trial["relevance_loss"] + trial["order_loss"])
    assert (len(card.trials), card.training.learning_rate) == (2, best["learning_rate"])


@needs_two_cores
def test_workers_order_lists_as_one_process_does(toy_folders, capsys):
    printed = []
    for workers in ("1", "2"):
        options = ["--model", str(toy_folders["paper"]), "--ambiguous", "0.3", "--workers", workers]
        assert main(["order", str(ARTICLES), *options]) == 0
        printed.append(list(map(json.loads, capsys.readouterr().out.splitlines())))
    assert len(printed[0]) == 40
    assert printed[0] == printed[1]


def test_a_request_that_this_machine_can_never_meet_is_refused(tmp_path, capsys):
    assert learn("tune", tmp_path / "model", "--workers", 9999, "--trials", 9999) == 2
    assert "9999 workers need a CPU" in capsys.readouterr().err


def test_a_gpu_that_torch_cannot_use_is_not_counted():
    import ray
    import torch

    from procedural.distributed.capacity import has_gpus

    assert ray.cluster_resources()["GPU"] == 1
    assert has_gpus(Cluster()) == torch.cuda.is_available()
