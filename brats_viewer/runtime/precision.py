"""The number format that networks run in."""

import torch


def precision_on(device: str) -> torch.dtype:
    """bfloat16 doubles the speed of a CPU that has instructions for it, and is what the U-Net was trained in."""
    native = device == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.bfloat16 if native else torch.float32


def training_precision_on(device: str) -> torch.dtype:
    """Of mixed-precision training. NVIDIA GPUs from before 2020 have float16 only."""
    if device == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    return precision_on(device)
