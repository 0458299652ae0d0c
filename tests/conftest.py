import os
import socket
import uuid
import zlib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings as hypothesis_settings
from scripted_server import ScriptedServer

from procedural import Settings
from procedural.core import storage

os.environ.update(
    AWS_EC2_METADATA_DISABLED="true",
    GLOO_SOCKET_IFNAME="lo",
    HF_HUB_DISABLE_TELEMETRY="1",
    RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",
    RAY_USAGE_STATS_ENABLED="0",
    RAY_worker_niceness="0",  # Or the tests that run beside them would starve them.
    VLLM_HOST_IP="127.0.0.1",
    VLLM_NO_USAGE_STATS="1",
)

hypothesis_settings.register_profile(
    "quick", derandomize=True, max_examples=60, deadline=None, database=None
)
hypothesis_settings.load_profile("quick")


@pytest.fixture
def server():
    with ScriptedServer() as running:
        yield running


@pytest.fixture(scope="session")
def s3_server():
    from s3_server import S3Server

    with S3Server() as running, pytest.MonkeyPatch.context() as patched:
        for name, value in running.env.items():
            patched.setenv(name, value)
        yield running


@pytest.fixture
def s3(s3_server):
    yield s3_server
    s3_server.fails = lambda: False
    s3_server.written.clear()


@pytest.fixture
def bucket(s3):
    filesystem, path = storage.resolve(url := f"s3://{uuid.uuid4().hex}")
    filesystem.mkdir(path)
    return url


@pytest.fixture(params=["disk", "s3"])
def store(request, tmp_path):
    return request.getfixturevalue("bucket") if request.param == "s3" else str(tmp_path / "store")


@pytest.fixture(scope="session")
def ray_home(tmp_path_factory):
    """Without this file in its home, Ray asks the clouds' metadata addresses who hosts it."""
    home = tmp_path_factory.mktemp("home")
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
    with pytest.MonkeyPatch.context() as patched:
        patched.setenv("HF_HOME", os.environ.get("HF_HOME", str(cache / "huggingface")))
        patched.setenv("HOME", str(home))
        patched.delenv("RAY_ADDRESS", raising=False)
        yield home


@pytest.fixture(scope="session")
def shared_ray(s3_server, ray_home):
    """It claims a GPU, as Ray does on Apple silicon, which no work may take unless CUDA has one."""
    from procedural.distributed.session import connected

    with pytest.MonkeyPatch.context() as patched:
        patched.setenv("RAY_OVERRIDE_RESOURCES", '{"GPU": 1}')
        with connected():
            patched.undo()
            yield


def pytest_make_parametrize_id(val, argname):
    """Packed bytes hold the time, and both processes must give a test the same name."""
    return argname if isinstance(val, bytes) else None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share something slow to start stay in one process."""
    for item in items:
        group = "ray" if "shared_ray" in item.fixturenames else item.path.stem
        item.add_marker(pytest.mark.xdist_group(group))


@pytest.fixture
def closed_url():
    """A port on loopback that is ours, and that nothing listens on."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}/v1"


@pytest.fixture
def configure(tmp_path):
    """Settings with an empty cache."""

    def settings(**changes):
        return Settings(**{"cache": tmp_path / "cache"} | changes)

    return settings


@pytest.fixture
def served(server, configure):
    """Settings whose language model is the scripted server, which can only summarise."""
    model = {"llm": "scripted", "llm_url": server.url, "effort": "normal"}
    return lambda **changes: configure(**model | changes)


@pytest.fixture(scope="session")
def glove(tmp_path_factory):
    """A file in GloVe's format, with a random vector for each word of the example articles."""
    from toy_models import articles

    from procedural.step_model.networks.word_vectors import count_words

    file = tmp_path_factory.mktemp("glove") / "vectors.txt"
    with file.open("w", encoding="utf-8") as lines:
        for word in count_words(articles()):
            print(
                word, *np.random.default_rng(zlib.crc32(word.encode())).normal(size=12), file=lines
            )
    return file


@pytest.fixture(scope="session")
def toy_folders(tmp_path_factory, glove):
    """A stored model of each preset."""
    from toy_models import trained

    folder = tmp_path_factory.mktemp("toys")
    trained(training={"batch_lists": 8, "validations": 2, "cue_slots": 1 << 14}).save(
        folder / "default"
    )
    paper = {"size": 16, "vectors": glove, "learning_rate": 0.01, "batch_lists": 8}
    trained(preset="paper", training=paper).save(folder / "paper")
    return {preset: folder / preset for preset in ("default", "paper")}


@pytest.fixture(scope="module")
def browser():
    """`make test-firefox` chooses the other one."""
    from programs import launched

    with launched(os.environ.get("TEST_BROWSER", "chromium")) as running:
        yield running
