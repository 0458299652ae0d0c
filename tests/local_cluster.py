"""The cluster of cluster/local.py, used as its manual says."""

import json
import os
import shlex
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[1]


def run(*command, env, timeout=600):
    return subprocess.run(
        list(map(str, command)), env=env, cwd=ROOT, capture_output=True, text=True, timeout=timeout
    )


def local(*arguments, env):
    return run(sys.executable, ROOT / "cluster" / "local.py", *arguments, env=env)


@dataclass(frozen=True)
class LocalCluster:
    env: dict[str, str]
    state: Path

    def submit(self, *argv):
        """The job's own output, of both streams, is in `stdout`."""
        ray = Path(sys.executable).with_name("ray")
        return run(
            ray, "job", "submit", "--working-dir", "jobs", "--", "python", *argv, env=self.env
        )

    def workers(self):
        """Each worker node that has ever joined, with its `state`: ALIVE or DEAD."""
        import httpx2

        token = (self.state / "token").read_text()
        reply = httpx2.get(
            self.env["RAY_API_SERVER_ADDRESS"] + "/api/v0/nodes",
            headers={"Authorization": f"Bearer {token}"},
            timeout=60,
            trust_env=False,
        )
        nodes = reply.raise_for_status().json()["data"]["result"]["result"]
        return [node for node in nodes if not node["is_head_node"]]

    @property
    def head_pid(self):
        return json.loads((self.state / "cluster.json").read_text())["pid"]


@contextmanager
def local_cluster(tmp_path, env, workers=2, cpus=1, idle_minutes=1, package=ROOT):
    """The nodes get this process's environment with `env` over it, and a home of their own."""
    home, state = tmp_path / "cluster-home", tmp_path / "cluster"
    home.mkdir(exist_ok=True)
    # Without this file in its home, Ray asks the clouds' metadata addresses who hosts it.
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    env = {**os.environ, **env}
    cache = Path(env.get("XDG_CACHE_HOME", Path.home() / ".cache"))
    env.setdefault("HF_HOME", str(cache / "huggingface"))
    env["HOME"] = str(home)
    env["PYTHONPATH"] = os.pathsep.join(filter(None, [str(package), env.get("PYTHONPATH")]))
    size = [f"--workers={workers}", f"--cpus={cpus}", f"--idle-minutes={idle_minutes}"]
    try:
        started = local("start", *size, "--port=0", "--dashboard-port=0", "--state", state, env=env)
        assert started.returncode == 0, started.stderr
        for line in started.stdout.splitlines():
            export, assignment = shlex.split(line)
            assert export == "export"
            env.update([assignment.split("=", 1)])
        yield LocalCluster(env, state)
    finally:
        stopped = local("stop", "--state", state, env=env)
        assert stopped.returncode == 0, stopped.stderr
