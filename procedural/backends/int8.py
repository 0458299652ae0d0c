"""Eight-bit matrix products, for x86 processors.

They are two to many times as fast as bfloat16, and float32 takes 10 GB for the default model. Plain
dynamic quantisation ruins a language model, because a few huge activations take up the whole
range. So inputs and weights are first turned by the same orthogonal matrix, which leaves their
product as it is but spreads the outliers, and each token gets its own scale.
"""

import ctypes
import mmap
import platform
import sys
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from scipy.linalg import hadamard

from procedural.core import storage
from procedural.core.errors import InputError

Product = Callable[[torch.Tensor], torch.Tensor]  # Of rows between -1 and 1.

FORMAT = "int8-v1"  # Of the kept weights. Any change to the rounding needs a new one.

_MADV_PAGEOUT = 21
_BLOCK = 64
_ROWS_AT_ONCE = 128
_ROTATION = torch.tensor(hadamard(_BLOCK) / _BLOCK**0.5, dtype=torch.float32)


def is_supported() -> bool:
    """On ARM, torch lists FBGEMM too, but cannot run it."""
    is_x86 = platform.machine().lower() in ("x86_64", "amd64")
    return is_x86 and "fbgemm" in torch.backends.quantized.supported_engines


def has_vnni() -> bool:
    features = torch.cpu.get_capabilities()
    return bool(features.get("avx512_vnni") or features.get("avx_vnni"))


def quantize(model: torch.nn.Module, kept_in: Path) -> None:
    """Replace the model's linear layers in place, and make the rest of it float32.

    The rounded weights are kept in a folder, which must be this model's own, for the next time.
    """
    names = [
        name
        for name, child in model.named_modules(remove_duplicate=False)
        if type(child) is torch.nn.Linear and child.in_features % _BLOCK == 0
    ]

    def replace(name: str) -> None:
        linear = model.get_submodule(name)
        assert isinstance(linear, torch.nn.Linear)
        rounded = _rounded(linear.weight.detach(), kept_in / f"{name}.safetensors")
        model.set_submodule(name, Int8Linear(*rounded, linear.bias))

    # Packing runs on one core, so several layers go at once.
    with warnings.catch_warnings(), ThreadPoolExecutor(min(8, torch.get_num_threads())) as pool:
        warnings.filterwarnings("ignore", "torch.quantize_per_tensor")
        list(pool.map(replace, names))
    model.float()


class Int8Linear(torch.nn.Module):
    weight = None  # Some models look at a layer's weight for the type to cast its input to.

    def __init__(
        self, rounded: torch.Tensor, scales: torch.Tensor, bias: torch.Tensor | None
    ) -> None:
        super().__init__()
        self.multiply = (_vnni_product if has_vnni() else _avx2_product)(rounded, scales)
        self.bias = bias

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        rotated = _rotate(inputs)
        peaks = _row_peaks(rotated)
        outputs = self.multiply(rotated.div_(peaks)).mul_(peaks)
        return outputs if self.bias is None else outputs.add_(self.bias)


def _rounded(weight: torch.Tensor, file: Path) -> tuple[torch.Tensor, torch.Tensor]:
    """From the file if it is whole. If it cannot be written, the next start is only slower."""
    with suppress(OSError, SafetensorError, KeyError):
        kept = load_file(file)
        return kept["rounded"], kept["scales"].clone()  # A view would keep the file mapped.
    rounded, scales = _round(weight)
    _page_out(weight)
    with suppress(InputError):
        storage.write(file, save({"rounded": rounded, "scales": scales}))
    return rounded, scales


def _round(weight: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """The rotated weight in whole numbers, and each row's scale. A few rows fit the CPU's cache."""
    rounded, scales = torch.empty(weight.shape, dtype=torch.int8), torch.empty(len(weight))
    for first in range(0, len(weight), _ROWS_AT_ONCE):
        rows = slice(first, first + _ROWS_AT_ONCE)
        rotated = _rotate(weight[rows].float())
        scales[rows] = _row_peaks(rotated).flatten() / 127
        rounded[rows] = rotated.div_(scales[rows, None]).round_()
    return rounded, scales


def _vnni_product(rounded: torch.Tensor, scales: torch.Tensor) -> Product:
    """By oneDNN, which reads prompts 1.6 times as fast as FBGEMM, but is slow without VNNI."""
    packed = torch.ops.onednn.qlinear_prepack(rounded, None)
    zeros = torch.zeros(len(scales), dtype=torch.long)

    def multiply(rows: torch.Tensor) -> torch.Tensor:
        levels = rows.mul_(127).add_(128.5).to(torch.uint8)
        outputs: torch.Tensor = torch.ops.onednn.qlinear_pointwise(
            levels, 1 / 127, 128, packed, scales, zeros, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return outputs

    return multiply


def _avx2_product(rounded: torch.Tensor, scales: torch.Tensor) -> Product:
    """By FBGEMM, with seven bits for the inputs: here the sum of two 8-bit products overflows."""
    zeros = torch.zeros(len(scales), dtype=torch.long)
    quantized = torch._make_per_channel_quantized_tensor(rounded, scales.double(), zeros, 0)
    packed = torch.ops.quantized.linear_prepack(quantized, None)
    return lambda rows: torch.ops.quantized.linear_dynamic(rows, packed, reduce_range=True)


def _rotate(rows: torch.Tensor) -> torch.Tensor:
    return (rows.reshape(-1, _BLOCK) @ _ROTATION).view(rows.shape)


def _row_peaks(rows: torch.Tensor) -> torch.Tensor:
    peaks = torch.maximum(rows.amax(-1, keepdim=True), -rows.amin(-1, keepdim=True))
    return peaks.clamp_min_(1e-9)


def _page_out(weight: torch.Tensor) -> None:
    """Give back a weight's pages of the mapped checkpoint, which would double the peak memory.

    It is a hint, and changes no content: a page that is touched again is read again.
    """
    if sys.platform == "linux":
        start = weight.data_ptr() - weight.data_ptr() % mmap.PAGESIZE
        ctypes.CDLL(None).madvise(
            ctypes.c_void_p(start), ctypes.c_size_t(weight.nbytes), _MADV_PAGEOUT
        )
