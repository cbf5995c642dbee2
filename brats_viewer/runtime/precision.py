"""The number formats that networks run and train in."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch


@contextmanager
def plain_float32() -> Iterator[None]:
    """Networks run in float32 on every device, so that a patient's numbers do not depend on the computer.

    Left alone, NVIDIA GPUs convolve in TF32, which keeps 10 bits of 23, and may pick other algorithms on each run.
    """
    with torch.backends.cudnn.flags(enabled=True, benchmark=False, deterministic=True, allow_tf32=False):
        yield


def training_precision_on(device: str) -> torch.dtype:
    """Of mixed-precision training. NVIDIA GPUs from before 2020 have float16 only."""
    if device == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    native = device == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.bfloat16 if native else torch.float32
