"""Where networks run. The device decides the time that they take, and nothing else."""

import ctypes
import sys
from collections.abc import Callable
from contextlib import closing, suppress
from importlib import import_module
from importlib.metadata import version
from typing import TypeVar

from brats_viewer.core.errors import InputError
from brats_viewer.runtime.progress import Progress, no_progress
from brats_viewer.runtime.worker import Worker

T = TypeVar("T")


def choose_device(wanted: str) -> str:
    """`wanted` is auto, cpu, cuda or mps. Raises `InputError` if there is no such device."""
    if wanted == "cpu" or (wanted == "auto" and "torch" not in sys.modules and not _may_have_gpu()):
        return "cpu"  # without the second that torch takes to load
    import torch

    available = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if wanted == "auto":
        return next(device for device, is_there in available.items() if is_there)
    if not available[wanted]:
        raise InputError(f"There is no {wanted} device that torch can use here. Choose the device auto or cpu.")
    return wanted


def cuda_or_cpu(wanted: str) -> str:
    """As `choose_device`, for work with 3D operations that Metal lacks."""
    return "cuda" if choose_device(wanted) == "cuda" else "cpu"


def free_gpu_gb(wanted: str) -> float | None:
    """Of the CUDA card that `wanted` stands for, or None. A helper process asks, since asking takes some for good."""
    if wanted not in ("auto", "cuda") or not _may_have_gpu():
        return None
    with closing(Worker()) as worker:
        return worker.call(_free_gpu_gb, wanted, progress=no_progress)


def _free_gpu_gb(wanted: str, progress: Progress) -> float | None:
    if choose_device(wanted) != "cuda":
        return None
    try:
        return import_module("torch").cuda.mem_get_info()[0] / 1e9
    except RuntimeError:  # it is too full even to answer
        return 0.0


def _may_have_gpu() -> bool:
    build = version("torch").partition("+")[2]
    if build == "cpu":
        return False
    if sys.platform == "darwin" or build.startswith("rocm"):
        return True
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")  # NVIDIA's driver
    except OSError:
        return False
    return True


def on_device_or_cpu(run: Callable[[str], T], device: str, progress: Progress, unload: Callable[[], None]) -> T:
    """What `run` gives on `device` or, if that is a GPU and it fails, on the CPU. `unload` lets go of GPU memory."""
    try:
        return run(device)
    except RuntimeError as error:
        # CUDA, cuDNN and Metal each report exhausted memory in their own way, all as a RuntimeError.
        if device == "cpu":
            raise
        progress(f"The GPU failed ({type(error).__name__}); changing to the CPU", 0.1)
    unload()
    with suppress(RuntimeError):  # after some errors CUDA answers every call with the same one
        import_module(f"torch.{device}").empty_cache()
    return run("cpu")
