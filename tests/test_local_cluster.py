import json
import os
import socket
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import psutil
import pytest
from local_cluster import local, local_cluster

from benchmarks.services import free_port

# Each actor takes a whole node. The child outlives the job, as a careless library's would.
JOB = """
import os, subprocess, ray

@ray.remote(num_cpus=1)
class Node:
    def describe(self):
        return ray.get_runtime_context().get_node_id(), os.getcwd(), os.environ["GREETING"]

nodes = [Node.remote(), Node.remote()]
ids, folders, greetings = zip(*ray.get([node.describe.remote() for node in nodes]))
print(len(set(ids)), "nodes in", len({os.getcwd(), *folders}), "folders say", *greetings)
quiet = dict(stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
print("stray", subprocess.Popen(["sleep", "300"], start_new_session=True, **quiet).pid)
"""


def is_running(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.slow
def test_the_cluster_needs_its_token_grows_for_a_job_shrinks_and_stops(tmp_path):
    (tmp_path / "job.py").write_text(JOB)
    env = {"GREETING": "hello", "RAY_AUTH_TOKEN": "of-another-cluster"}
    with local_cluster(tmp_path, env, idle_minutes=0.15) as cluster:
        assert (cluster.state / "token").stat().st_mode & 0o777 == 0o600
        assert "is running" in local("start", "--state", cluster.state, env=cluster.env).stderr

        tokenless = {name: value for name, value in cluster.env.items() if "RAY_AUTH" not in name}
        refused = replace(cluster, env=tokenless | {"RAY_AUTH_MODE": "disabled"}).submit("-V")
        assert refused.returncode != 0
        assert "AuthenticationError" in refused.stderr
        assert cluster.workers() == []

        job = cluster.submit(tmp_path / "job.py")
        assert job.returncode == 0, job.stdout + job.stderr
        assert "2 nodes in 3 folders say hello hello" in job.stdout  # One is the head's.
        head = psutil.Process(cluster.head_pid)
        stray = psutil.Process(int(job.stdout.split("stray ")[1].split()[0]))
        processes = [head, stray, *head.children(recursive=True)]
        listening = {
            connection.laddr.ip.removeprefix("::ffff:")
            for connection in psutil.net_connections()
            if connection.status == "LISTEN" and connection.pid in {p.pid for p in processes}
        }
        assert listening - {"::1"} == {"127.0.0.1"}

        deadline = time.monotonic() + 120
        while {worker["state"] for worker in cluster.workers()} != {"DEAD"}:
            assert time.monotonic() < deadline
            time.sleep(0.5)
        head.kill()  # The hard case for `stop`: its processes are now orphans.
        time.sleep(1)
    assert list(filter(is_running, processes)) == []


def test_stop_spares_a_process_that_has_the_id_of_a_dead_head(tmp_path):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as other:
        record = {"pid": other.pid, "mark": "gone", "scratch": str(tmp_path / "scratch")}
        (tmp_path / "cluster.json").write_text(json.dumps(record))
        assert "No cluster" in local("stop", "--state", tmp_path, env=os.environ).stderr
        other.communicate(b"\n")
    assert other.returncode == 0


def test_a_port_in_use_is_refused_before_ray_starts(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as held:
        port = held.getsockname()[1]
        refused = local("start", "--port", port, "--state", tmp_path, env=os.environ)
    assert (refused.returncode, refused.stdout) == (1, "")
    assert f"Port {port} cannot be used" in refused.stderr


REFUSED = """
import time
from procedural import InputError
from procedural.core.settings import Cluster
from procedural.distributed.session import connected

with connected():
    from procedural.distributed.capacity import share_out

    print(share_out(2, Cluster()))
    patient, asked = Cluster(gpu=True, wait_s=180), time.monotonic()
    try:
        share_out(1, patient)
    except InputError as error:
        print(error, "At once:", time.monotonic() < asked + patient.wait_s)
"""


@pytest.mark.slow
@pytest.mark.parametrize("autoscaler_v2", ["0", "1"])
def test_a_cluster_that_cannot_grow_is_not_waited_for(autoscaler_v2, ray_home, monkeypatch):
    port = free_port()
    head = f"start --head --block --num-cpus=2 --num-gpus=0 --include-dashboard=false --port={port}"
    monkeypatch.setenv("RAY_ADDRESS", f"127.0.0.1:{port}")
    monkeypatch.setenv("RAY_enable_autoscaler_v2", autoscaler_v2)
    with subprocess.Popen([Path(sys.executable).with_name("ray"), *head.split()]) as cluster:
        try:
            said = subprocess.check_output([sys.executable, "-c", REFUSED], text=True)
        finally:
            cluster.terminate()
    assert "{'CPU': 1}" in said
    assert "need a CPU and a GPU each" in said
    assert "At once: True" in said
