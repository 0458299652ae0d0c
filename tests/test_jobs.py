"""The real `ray job submit` on the local cluster, reading from and writing to S3."""

import itertools
import json
import time

import psutil
import pytest
from corpora import client_of, results, statuses, videos, write_records
from local_cluster import local_cluster
from scripted_server import imperatives
from toy_models import ARTICLES

from procedural import StepModel
from procedural.core import storage

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, s3_server):
    with local_cluster(tmp_path_factory.mktemp("jobs"), s3_server.env) as running:
        yield running


def succeeds(job):
    assert job.returncode == 0, job.stdout[-3000:]


def test_train_tune_and_order(cluster, bucket, glove):
    storage.write(articles := f"{bucket}/articles.jsonl", ARTICLES.read_bytes())
    storage.write(vectors := f"{bucket}/vectors.txt", glove.read_bytes())
    small = [articles, "--preset=paper", f"--vectors={vectors}", "--epochs=4"]
    small += ["--set=training.size=16", "--set=training.validations=2"]
    succeeds(cluster.submit("train.py", *small, f"--out={bucket}/model", "--workers=2"))
    assert len(StepModel.load(f"{bucket}/model").card.curves) == 2
    succeeds(cluster.submit("tune.py", *small, f"--out={bucket}/tuned", "--trials=2"))
    assert len(StepModel.load(f"{bucket}/tuned").card.trials) == 2
    options = [f"--model={bucket}/tuned", f"--out={bucket}/ordered.jsonl", "--workers=2"]
    succeeds(cluster.submit("order.py", articles, *options))
    ordered = map(json.loads, storage.read(f"{bucket}/ordered.jsonl").splitlines())
    assert [record["status"] for record in ordered] == ["optimal"] * 40


def test_no_fault_in_a_batch_costs_finished_work(cluster, bucket, s3, server):
    def node_of(actor):
        return next(parent for parent in actor.parents() if parent.name() == "raylet")

    def kill_actor():
        client_of(server, cluster.head_pid).kill()

    def kill_node():
        node = node_of(client_of(server, cluster.head_pid))
        for process in [node, *node.children(recursive=True)]:
            process.kill()

    def fail_s3():
        until = time.monotonic() + 15
        s3.fails = lambda: time.monotonic() < until

    def kill_driver():
        for process in psutil.Process(cluster.head_pid).children(recursive=True):
            if process.status() != psutil.STATUS_ZOMBIE and process.cmdline()[1:2] == ["batch.py"]:
                process.kill()

    def disturbed(prompt):
        faults.pop(next(requests), lambda: None)()
        return imperatives(prompt)

    def batch(out):
        llm = ["--llm=scripted", f"--llm-url={server.url}", "--set=runtime.concurrency=1"]
        sizes = ["--effort=normal", "--workers=1", "--set=cluster.batch_requests=4"]
        return cluster.submit("batch.py", f"{bucket}/in", f"--out={out}", *sizes, *llm)

    for number in range(8):
        write_records(f"{bucket}/in/{number}.jsonl", videos(f"post parcel {number}", 4))
    succeeds(batch(f"{bucket}/calm"))
    assert list(statuses(f"{bucket}/calm").values()) == ["ok"] * 8
    assert len(server.prompts) == 8 * 5  # Four summaries and a guess for each task.

    faults = {2: fail_s3, 10: kill_actor, 18: kill_node, 27: kill_driver}
    requests = itertools.count()
    server.prompts.clear()
    server.chat = disturbed
    assert batch(f"{bucket}/rough").returncode
    assert not faults
    assert not storage.exists(f"{bucket}/rough/manifest.json")
    succeeds(batch(f"{bucket}/rough"))
    assert results(f"{bucket}/rough") == results(f"{bucket}/calm")
    assert len(server.prompts) <= 40 + 3 * 4  # A batch in flight for each kill.
