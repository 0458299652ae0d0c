"""Machines that cannot run here, by faking what the probes see."""

import os
import platform
import re
import subprocess
import sys

import pytest
import torch

from procedural.backends import devices, int8
from procedural.backends.transformers_model import _best_precision
from procedural.core import platforms

ON_A_MAC = """
import platform, sys
import numpy as np
from procedural.backends import neighbours

platform.system = lambda: "Darwin"
rows = neighbours.unit(np.array([[1, 0], [1, 0.1], [0, 1]], dtype="f"))
print(list(neighbours.similar_pairs(rows, 0.9)), neighbours.nearest(rows, 2)[1].tolist())
print("faiss" in sys.modules)
"""


def test_on_macos_faiss_answers_from_another_process():
    printed = subprocess.check_output([sys.executable, "-c", ON_A_MAC], text=True)
    assert printed.splitlines() == ["[(0, 1)] [[0, 1], [1, 0], [2, 1]]", "False"]


def test_the_process_of_faiss_has_no_torch():
    check = "import sys, procedural.backends.faiss_search; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", check], text=True) == "False\n"


def test_arm_does_not_get_int8_though_torch_lists_its_engine(monkeypatch):
    monkeypatch.setattr(platform, "machine", lambda: "aarch64")
    assert not int8.is_supported()
    assert _best_precision(torch.device("cpu"), 5 << 30) == "bfloat16"


def test_a_card_that_is_too_old_for_torch_is_not_used(monkeypatch):
    def no_kernel(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: torch.device("cuda"))
    monkeypatch.setattr(torch, "ones", no_kernel)
    assert devices.best_device().type == "cpu"


@pytest.mark.parametrize(
    ("python", "system", "machine", "macos", "said"),
    [
        ((3, 14, 1), "Darwin", "arm64", "26.1", None),
        ((3, 11, 5), "Linux", "aarch64", "", None),
        ((3, 15, 0), "Linux", "x86_64", "", "3.11.5 to 3.14"),
        ((3, 11, 2), "Linux", "x86_64", "", "3.11.5 to 3.14"),
        ((3, 12, 0), "Darwin", "x86_64", "15.2", "this is Darwin x86_64 15."),
        ((3, 12, 0), "Darwin", "arm64", "14.7", "macOS 15 or later"),
        ((3, 12, 0), "Windows", "AMD64", "", "use WSL"),
    ],
)
def test_other_platforms_are_refused(monkeypatch, python, system, machine, macos, said):
    with monkeypatch.context() as patched:
        patched.setattr(sys, "version_info", python)
        patched.setattr(platform, "system", lambda: system)
        patched.setattr(platform, "machine", lambda: machine)
        patched.setattr(platform, "mac_ver", lambda: (macos, (), ""))
        problem = platforms.problem()
    assert said in problem if said else not problem


def test_openmp_is_told_in_time_to_let_waiting_threads_sleep():
    script = "import procedural as p; p.build; from procedural.backends.models import Models\n"
    script += "Models(p.Settings()); import torch"
    environment = {k: v for k, v in os.environ.items() if k != "OMP_WAIT_POLICY"}
    shown = subprocess.run(
        [sys.executable, "-c", script],
        env=environment | {"OMP_DISPLAY_ENV": "verbose"},
        capture_output=True,
        text=True,
        check=True,
    ).stderr
    assert set(re.findall(r"(?:GOMP_SPINCOUNT|KMP_BLOCKTIME) ?= ?'(\d+)", shown)) == {"0"}
