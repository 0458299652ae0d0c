"""The GPUs that torch sees."""

import torch


def cuda_names() -> list[str]:
    count = torch.cuda.device_count() if torch.cuda.is_available() else 0
    return [torch.cuda.get_device_name(number) for number in range(count)]


def has_cuda_build() -> bool:
    return bool(torch.backends.cuda.is_built())


def can_use_cuda() -> bool:
    """A card can be listed and still be too old for this build of torch, so it is tried."""
    if not torch.cuda.is_available():
        return False
    try:
        return bool(torch.ones(1, device="cuda").sum())
    except torch.OutOfMemoryError:  # It is only busy.
        return True
    except RuntimeError:
        return False


def best_device() -> torch.device:
    device = torch.accelerator.current_accelerator(check_available=True)
    if device is None or (device.type == "cuda" and not can_use_cuda()):
        return torch.device("cpu")
    return device
