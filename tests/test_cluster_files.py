"""The deployment files, against Ray's own schemas and against each other. Nothing is deployed."""

import re
import runpy
import shlex
import sys
import tomllib
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from procedural.cli import app
from procedural.cli.arguments import parser

ROOT = Path(__file__).parents[1]
JOBS = ["batch", "order", "train", "tune"]
SPECS = {"cluster": None, "job": "rayClusterSpec", "service": "rayClusterConfig"}


def text(name):
    return (ROOT / name).read_text(encoding="utf-8")


def pins(name):
    found = re.findall(r"^([\w.-]+)==(\S+)", text(name), re.MULTILINE)
    return {canonicalize_name(package): version for package, version in found}


def manifest(kind):
    return yaml.safe_load(text(f"cluster/ray-{kind}.yaml"))


def cluster_spec(kind):
    spec = manifest(kind)["spec"]
    return spec[SPECS[kind]] if SPECS[kind] else spec


def pods(spec):
    groups = [spec["headGroupSpec"], *spec["workerGroupSpecs"]]
    return [group["template"]["spec"] for group in groups]


def image(gpu):
    return f"REPLACE_REGISTRY/procedural:{PROJECT['version']}-{'gpu' if gpu else 'cpu'}"


def flags(arguments, *, of):
    """The options as one of Ray's commands reads them. It refuses any that it does not know."""
    return of.make_context(of.name, arguments).params


PROJECT = tomllib.loads(text("pyproject.toml"))["project"]
LOCK = pins("cluster/requirements-gpu.txt")
MANUAL = text("docs/cluster.md").replace("\\\n", " ")
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:ray")
each_manifest = pytest.mark.parametrize("kind", SPECS)


@pytest.fixture
def launcher():
    from ray.autoscaler._private.util import prepare_config

    return prepare_config(yaml.safe_load(text("ray_config.yaml")))


@pytest.mark.parametrize("job", JOBS)
def test_a_job_passes_on_its_arguments_and_its_exit_status(job, monkeypatch):
    monkeypatch.setattr(app, "main", lambda arguments: arguments)
    monkeypatch.setattr(sys, "argv", [f"{job}.py", "in", "--out", "there"])
    with pytest.raises(SystemExit) as ended:
        runpy.run_path(str(ROOT / "jobs" / f"{job}.py"), run_name="__main__")
    assert ended.value.code == [job, "in", "--out", "there"]


@pytest.mark.parametrize("job", JOBS)
def test_each_job_has_a_documented_command_that_parses(job):
    lines = re.findall(
        rf"^ray job submit --working-dir jobs -- python {job}\.py (.+)", MANUAL, re.M
    )
    assert lines
    for line in lines:
        parser().parse_args([job, *shlex.split(line)])


def test_the_ray_job_runs_a_command_that_parses_from_a_file_in_the_image():
    _, script, *arguments = shlex.split(manifest("job")["spec"]["entrypoint"])
    folder = re.search(r"^WORKDIR (\S+)", text("cluster/Dockerfile"), re.MULTILINE)[1]
    file = Path(script).relative_to(folder)
    assert (ROOT / file).is_file()
    assert f"!{file.parent}" in text(".dockerignore").split()
    parser().parse_args([file.stem, *arguments])


def test_the_gpu_lock_is_within_the_ranges_and_has_one_faiss():
    """If this fails after a change to pyproject.toml, run cluster/lock.sh."""
    wanted = map(Requirement, PROJECT["dependencies"] + PROJECT["optional-dependencies"]["gpu"])
    for requirement in wanted:
        name = canonicalize_name(requirement.name).replace("faiss-cpu", "faiss-gpu")
        assert LOCK[name] in requirement.specifier, name
    assert "faiss-cpu" not in LOCK
    assert LOCK["ray"] == pins("requirements-dev.txt")["ray"]
    assert {"boto3", "fastapi", "uvicorn"} <= LOCK.keys()
    assert "/" not in text("cluster/requirements-gpu.txt").replace("cluster/lock.sh", "")


def test_the_launcher_config_is_valid_and_grows_from_zero(launcher):
    from ray.autoscaler._private.util import validate_config

    validate_config(launcher)
    types = launcher["available_node_types"]
    assert types.pop(launcher["head_node_type"])["resources"] == {"CPU": 0}
    assert sum(node["max_workers"] for node in types.values()) == launcher["max_workers"]
    for name, node in types.items():
        gpu = "GPU" in node["resources"]
        assert (node["min_workers"], gpu) == (0, name == "gpu")
        assert node.get("docker", {}).get("worker_image", launcher["docker"]["image"]) == image(gpu)
    assert launcher["head_setup_commands"] == launcher["worker_setup_commands"] == []


def test_the_launcher_opens_no_port_and_gives_each_node_a_role(launcher):
    from ray.scripts.scripts import start

    assert launcher["auth_mode"] == "token"
    for node in launcher["available_node_types"].values():
        assert node["node_config"]["SecurityGroupIds"]  # Or Ray opens SSH to everyone.
        assert node["node_config"]["IamInstanceProfile"]
    head, worker = (
        flags(shlex.split(launcher[f"{role}_start_ray_commands"][-1])[2:], of=start)
        for role in ("head", "worker")
    )
    assert head["dashboard_host"] == "127.0.0.1"
    assert head["disable_usage_stats"] and worker["disable_usage_stats"]
    assert worker["address"] == f"$RAY_HEAD_IP:{head['port']}"


@each_manifest
def test_rays_autoscaler_reads_a_manifest_as_a_cluster_that_grows_from_zero(kind):
    from ray.autoscaler._private.kuberay import autoscaling_config

    spec = cluster_spec(kind)
    resource = {"metadata": {"name": kind, "namespace": "default"}, "spec": spec}
    config = autoscaling_config._derive_autoscaling_config_from_ray_cr(resource)
    types = config["available_node_types"]
    assert spec["enableInTreeAutoscaling"]
    assert types.pop(config["head_node_type"])["resources"]["CPU"] == 0
    assert all(group["replicas"] == 0 for group in spec["workerGroupSpecs"])
    for name, node in types.items():
        assert node["min_workers"] == 0 < node["max_workers"]
        assert node["resources"]["CPU"] >= 1
        assert node["resources"].get("GPU", 0) == (name == "gpu")


@each_manifest
def test_a_manifest_needs_a_token_and_exposes_nothing(kind):
    spec = cluster_spec(kind)
    assert (spec["rayVersion"], spec["authOptions"]) == (LOCK["ray"], {"mode": "token"})
    assert spec["headGroupSpec"]["serviceType"] == "ClusterIP"
    exposing = "LoadBalancer|NodePort|hostPort|hostNetwork|enableIngress"
    assert not re.search(exposing, text(f"cluster/ray-{kind}.yaml"))
    ports = pods(spec)[0]["containers"][0]["ports"]
    named = {port["name"]: port["containerPort"] for port in ports}
    assert (named["gcs-server"], named["dashboard"]) == (6379, 8265)


@each_manifest
def test_every_pod_has_its_image_the_model_cache_and_secrets_that_the_manual_creates(kind):
    created = dict(re.findall(r"kubectl create secret generic (\S+) (.+)", MANUAL))
    claim = yaml.safe_load(text("cluster/model-cache.yaml"))
    assert claim["spec"]["accessModes"] == ["ReadWriteMany"]
    for pod in pods(cluster_spec(kind)):
        [container], [volume] = pod["containers"], pod["volumes"]
        assert container["image"] == image("nvidia.com/gpu" in container["resources"]["limits"])
        env = {variable["name"]: variable for variable in container["env"]}
        assert env["RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO"]["value"] == "1"
        assert volume["persistentVolumeClaim"]["claimName"] == claim["metadata"]["name"]
        mount = {"name": volume["name"], "mountPath": env["HF_HOME"]["value"]}
        assert mount in container["volumeMounts"]
        assert "AWS_SECRET_ACCESS_KEY=" in created[container["envFrom"][0]["secretRef"]["name"]]
        for name in ["HF_TOKEN", "PROCEDURAL_TOKEN"] if kind == "service" else ["HF_TOKEN"]:
            secret = env[name]["valueFrom"]["secretKeyRef"]
            assert f"--from-literal={secret['key']}=" in created[secret["name"]]


def test_the_serve_config_is_valid_and_listens_on_the_port_of_its_service():
    from ray.serve.schema import ServeDeploySchema

    written = yaml.safe_load(manifest("service")["spec"]["serveConfigV2"])
    config = ServeDeploySchema.model_validate(written)
    assert config.model_dump(exclude_unset=True) == written  # It passes over unknown keys.
    ports = pods(cluster_spec("service"))[0]["containers"][0]["ports"]
    assert {"name": "serve", "containerPort": config.http_options.port} in ports
    assert yaml.safe_load(text("serve/config.yaml"))["applications"] == written["applications"]


def test_the_manual_explains_every_placeholder():
    files = [ROOT / "ray_config.yaml", *ROOT.glob("cluster/*.yaml")]
    used = {name for file in files for name in re.findall(r"REPLACE_\w+", text(file))}
    assert used == set(re.findall(r"^\| `(REPLACE_\w+)` \|", MANUAL, re.MULTILINE))
