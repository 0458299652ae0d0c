import os
import socket

import pytest
from hypothesis import settings as hypothesis_settings
from scripted_server import ScriptedServer

from procedural import Settings

os.environ.update(
    AWS_EC2_METADATA_DISABLED="true",
    HF_HUB_DISABLE_TELEMETRY="1",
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
    """Settings whose language model is the scripted server."""
    return lambda **changes: configure(llm="scripted", llm_url=server.url, **changes)
