"""Timing, memory and inputs for the benchmarks."""

import os
import resource
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import mkdtemp
from typing import Any


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The median."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def peak_gb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def in_fresh_process(function: Callable[..., Any], *arguments: object) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def patient_folders(parent: str) -> list[Path]:
    return sorted(path for path in Path(parent).iterdir() if path.is_dir())


def start_cold() -> None:
    """As after installing, for this process and those that it starts."""
    os.environ["NUMBA_CACHE_DIR"], os.environ["BRATS_VIEWER_HOME"] = mkdtemp(), mkdtemp()


def three_sizes(patient: Path, folder: Path) -> dict[str, Path]:
    """A BraTS patient with a tenth of its voxels, as it is, and with ten times as many."""
    return {
        "small": resampled_copy(patient, folder / "small", (111, 111, 72), keep_size=True),
        "usual": patient,
        "large": resampled_copy(patient, folder / "large", (517, 517, 334), keep_size=True),
    }


def resampled_copy(patient: Path, folder: Path, shape: tuple[int, ...], keep_size: bool) -> Path:
    """The patient on a grid of `shape`: with voxels of another size, or else centred among 1 mm ones."""
    import nibabel as nib
    import numpy as np
    from nibabel.processing import conform

    folder.mkdir()
    for path in patient.glob("*.nii.gz"):
        image = nib.load(path)
        voxel_size = np.divide(image.shape, shape) if keep_size else (1, 1, 1)
        nib.save(conform(image, shape, voxel_size, order=0, orientation="LPS"), folder / path.name)
    return folder
