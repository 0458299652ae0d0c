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

import torch
from scipy.linalg import hadamard

Product = Callable[[torch.Tensor], torch.Tensor]  # Of rows between -1 and 1.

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


def quantize(model: torch.nn.Module) -> None:
    """Replace the model's linear layers in place, and make the rest of it float32."""
    places = [
        (parent, name)
        for parent in model.modules()
        for name, child in parent.named_children()
        if type(child) is torch.nn.Linear and child.in_features % _BLOCK == 0
    ]

    def replace(place: tuple[torch.nn.Module, str]) -> None:
        linear = getattr(*place)
        setattr(*place, Int8Linear(linear))
        _page_out(linear.weight)

    # Packing runs on one core, so several layers go at once.
    with warnings.catch_warnings(), ThreadPoolExecutor(min(4, torch.get_num_threads())) as pool:
        warnings.filterwarnings("ignore", "torch.quantize_per_tensor")
        list(pool.map(replace, places))
    model.float()


class Int8Linear(torch.nn.Module):
    weight = None  # Some models look at a layer's weight for the type to cast its input to.

    def __init__(self, linear: torch.nn.Linear) -> None:
        super().__init__()
        product = _vnni_product if has_vnni() else _avx2_product
        self.multiply = product(*_round(linear.weight.detach()))
        self.bias = linear.bias

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        rotated = _rotate(inputs)
        peaks = _row_peaks(rotated)
        outputs = self.multiply(rotated.div_(peaks)).mul_(peaks)
        return outputs if self.bias is None else outputs.add_(self.bias)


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
    weight = rounded * scales[:, None]
    quantized = torch.quantize_per_channel(weight, scales.double(), zeros, 0, torch.qint8)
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
