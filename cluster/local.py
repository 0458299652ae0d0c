"""An autoscaling Ray cluster of several nodes, on this machine's loopback.

eval "$(python cluster/local.py start)"
python cluster/local.py stop
"""

import argparse
import http.client
import json
import math
import os
import secrets
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import ray  # noqa: F401  It puts its own copy of psutil on the path.

# isort: split
import psutil  # type: ignore[import-not-found, import-untyped, unused-ignore]

HOST = "127.0.0.1"
MARK = "PROCEDURAL_LOCAL_CLUSTER"  # Its value, in a process's environment, names the cluster.
START_S = 180
STOP_S = 20
OBJECT_STORE_BYTES = 1 << 30  # Left alone, each node would claim 30% of the same memory.


class ClusterError(Exception):
    pass


@dataclass(frozen=True)
class Record:
    """What `stop` needs. A process id may be reused, so it counts only together with the mark."""

    pid: int
    mark: str
    scratch: str

    def save(self, state: Path) -> None:
        (state / "cluster.json").write_text(json.dumps(asdict(self)))

    @classmethod
    def load(cls, state: Path) -> "Record | None":
        file = state / "cluster.json"
        return cls(**json.loads(file.read_text())) if file.exists() else None

    def processes(self) -> set[psutil.Process]:
        """Descendants count too, since one may have been given an environment of its own."""
        found = set()
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get(MARK) == self.mark:
                    found |= {process, *process.children(recursive=True)}
        return found


def start(options: argparse.Namespace) -> dict[str, str]:
    """Return, once a job can be submitted, the variables that submitting needs."""
    state: Path = options.state
    if (earlier := Record.load(state)) and earlier.processes():
        raise ClusterError(f"A cluster of {state} is running. Stop it, or give another --state.")
    stop(state)
    port, dashboard, agent, client = free_ports(options.port, options.dashboard_port, 0, 0)
    state.mkdir(parents=True, exist_ok=True)
    token, mark = write_token(state / "token"), secrets.token_hex(16)
    (state / "autoscaler.json").write_text(json.dumps(autoscaler_config(options, port), indent=2))
    access = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN_PATH": str(state / "token")}
    scratch = tempfile.mkdtemp(prefix="ray-")  # Not in the state: a socket's path must be short.
    flags = {
        "node-ip-address": HOST,
        "port": port,
        "dashboard-host": HOST,
        "dashboard-port": dashboard,
        "dashboard-agent-listen-port": agent,
        "ray-client-server-port": client,
        "min-worker-port": 0,
        "max-worker-port": 0,
        "num-cpus": 0,
        "num-gpus": 0,
        "object-store-memory": OBJECT_STORE_BYTES,
        "autoscaling-config": state / "autoscaler.json",
    }
    command = [sys.executable, "-m", "ray.scripts.scripts", "start", "--head", "--block"]
    with (state / "head.log").open("w") as log:
        head = subprocess.Popen(
            command + [f"--{name}={value}" for name, value in flags.items()],
            env=node_environment() | access | {MARK: mark, "RAY_TMPDIR": scratch},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    try:
        Record(head.pid, mark, scratch).save(state)
        deadline = time.monotonic() + START_S
        while not (
            answers(dashboard, "/api/jobs/", token) and answers(agent, "/api/healthz", token)
        ):
            if head.poll() is not None or time.monotonic() > deadline:
                raise ClusterError(f"Ray did not start. See {state / 'head.log'}.")
            time.sleep(0.3)
    except BaseException:
        stop(state)
        raise
    if os.environ.get("RAY_AUTH_TOKEN"):
        access["RAY_AUTH_TOKEN"] = ""  # Or it would win over the file.
    return access | {"RAY_API_SERVER_ADDRESS": f"http://{HOST}:{dashboard}"}


def stop(state: Path) -> bool:
    """End the cluster's processes and keep its logs. Return whether any was running."""
    record = Record.load(state)
    if record is None:
        return False
    processes = record.processes()
    ran = bool(processes)
    head = {process for process in processes if process.pid == record.pid}
    end(head, signal.SIGTERM)
    while processes := alive(processes) | record.processes():
        if not end(processes, signal.SIGKILL):
            raise ClusterError(f"Processes {sorted(p.pid for p in alive(processes))} do not end.")
    logs = Path(record.scratch, "ray", "session_latest", "logs")
    if logs.exists():
        shutil.rmtree(state / "ray-logs", ignore_errors=True)
        shutil.move(logs, state / "ray-logs")
    shutil.rmtree(record.scratch, ignore_errors=True)
    (state / "cluster.json").unlink()
    return ran


def end(processes: set[psutil.Process], how: signal.Signals) -> bool:
    """Return whether they ended in time. psutil signals none whose id has since been reused."""
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(how)
    deadline = time.monotonic() + STOP_S
    while alive(processes) and time.monotonic() < deadline:
        time.sleep(0.1)
    return not alive(processes)


def alive(processes: set[psutil.Process]) -> set[psutil.Process]:
    found = set()
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                found.add(process)
    return found


def node_environment() -> dict[str, str]:
    of_another_cluster = {"RAY_ADDRESS", "RAY_API_SERVER_ADDRESS", "RAY_AUTH_TOKEN"}
    inherited = {name: os.environ[name] for name in os.environ.keys() - of_another_cluster}
    modules = [str(Path(__file__).resolve().parent), os.environ.get("PYTHONPATH")]
    return inherited | {
        # A job's `python` must be this one.
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()]),
        "PYTHONPATH": os.pathsep.join(filter(None, modules)),
        "AUTOSCALER_UPDATE_INTERVAL_S": "1",
        "RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": "1",
        "RAY_FAKE_CLUSTER": "1",
        "RAY_enable_autoscaler_v2": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # On Linux too, this keeps nodes on loopback.
        "RAY_USAGE_STATS_ENABLED": "0",
        "SPT_NOENV": "1",  # Or a process's title would overwrite its environment, and the mark.
    }


def autoscaler_config(options: argparse.Namespace, port: int) -> dict[str, object]:
    worker = {"CPU": options.cpus, "object_store_memory": OBJECT_STORE_BYTES}
    return {
        "cluster_name": "procedural-local",
        "max_workers": options.workers,
        "idle_timeout_minutes": options.idle_minutes,
        "provider": {
            "type": "external",
            "module": "local_nodes.Provider",
            "gcs_address": f"{HOST}:{port}",
            "use_node_id_as_ip": True,
            "disable_node_updaters": True,
            "disable_launch_config_check": True,
        },
        "head_node_type": "ray.head.default",  # The provider knows its head by this name.
        "available_node_types": {
            "ray.head.default": {"resources": {"CPU": 0}, "node_config": {}, "max_workers": 0},
            "worker": {
                "resources": worker,
                "node_config": {},
                "min_workers": 0,
                "max_workers": options.workers,
            },
        },
        "auth": {},
        "file_mounts": {},
        "cluster_synced_files": [],
        "worker_setup_commands": [],
        "worker_start_ray_commands": [],
    }


def free_ports(*wanted: int) -> list[int]:
    """The same ports, with a free one for each 0."""
    ports = []
    with ExitStack() as held:
        for port in wanted:
            try:
                ports.append(
                    held.enter_context(socket.create_server((HOST, port))).getsockname()[1]
                )
            except (OSError, OverflowError) as error:
                raise ClusterError(
                    f"Port {port} cannot be used. Give another --port or --dashboard-port,"
                    " or 0 for any free one."
                ) from error
    return ports


def write_token(file: Path) -> str:
    token = secrets.token_hex(32)
    file.unlink(missing_ok=True)
    file.touch(mode=0o600, exist_ok=False)
    file.write_text(token)
    return token


def answers(port: int, path: str, token: str) -> bool:
    try:
        with closing(http.client.HTTPConnection(HOST, port, timeout=5)) as connection:
            connection.request("GET", path, headers={"Authorization": f"Bearer {token}"})
            return connection.getresponse().status == http.client.OK
    except (OSError, http.client.HTTPException):
        return False


def count(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is less than 1")
    return int(text)


def minutes(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"{text} is not a time above 0")
    return float(text)


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(description="An autoscaling Ray cluster on this machine.")
    commands = top.add_subparsers(dest="command", required=True)
    starting = commands.add_parser("start", help="start it, and print the variables to export")
    starting.add_argument("--workers", type=count, default=2, help="the most worker nodes")
    starting.add_argument("--cpus", type=count, default=1, help="CPUs of each worker node")
    starting.add_argument("--port", type=int, default=6379, help="Ray's port, or 0 for any")
    starting.add_argument("--dashboard-port", type=int, default=8265, help="for jobs, or 0 for any")
    starting.add_argument("--idle-minutes", type=minutes, default=1, help="until a worker goes")
    for command in (starting, commands.add_parser("stop", help="end all of its processes")):
        command.add_argument(
            "--state",
            type=lambda text: Path(text).resolve(),
            default=Path(__file__).resolve().parents[1] / "out" / "cluster",
            help="the folder for its token, process id and logs",
        )
    return top


def main() -> int:
    options = parser().parse_args()
    try:
        if options.command == "start":
            for name, value in start(options).items():
                print(f"export {name}={shlex.quote(value)}")
        elif not stop(options.state):
            print(f"No cluster of {options.state} is running.", file=sys.stderr)
    except (ClusterError, OSError) as error:
        print(error, file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
