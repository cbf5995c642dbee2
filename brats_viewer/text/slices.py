"""What is written on a slice about its values and its thickness."""

from functools import lru_cache

import numpy as np

from brats_viewer.core.acquired import AcquiredSeries
from brats_viewer.core.geometry.orientation import Plane
from brats_viewer.features.lesions.rano import THIN_ENOUGH_MM, Slicing


def grey_value(value: float) -> str:
    """Four significant digits or the whole number, and never an exponent."""
    if abs(value) >= 1000:
        return f"{value:.0f}"
    return np.format_float_positional(value + 0.0, precision=4, unique=False, fractional=False, trim="-")


def acquired_words(series: AcquiredSeries, plane: Plane, index: int) -> tuple[str, str]:
    """The number and thickness of slice `index` of `series` itself, and a line on its pixels."""
    count, spacing_mm = series.array.shape[plane.axis], series.spacing_mm[plane.axis]
    sizes = dict.fromkeys(f"{size:.2g}" for axis, size in enumerate(series.spacing_mm) if axis != plane.axis)
    pixels = f"{' × '.join(sizes)} mm pixels"
    if plane.axis != series.slice_axis:
        return f"Slice {index + 1} / {count} · {spacing_mm:.2g} mm", f"Reformat, {pixels}"
    number, gap_mm = series.slice_numbers[index], spacing_mm - series.thickness_mm
    image = f"Image {number} / {count}" if max(series.slice_numbers) == count else f"Image {number}"
    gap = f", gap {gap_mm:.2g}" if gap_mm > 0.05 else ""
    return f"{image} · {series.thickness_mm:.2g} mm{gap}", f"As acquired, {pixels}"


@lru_cache(32)
def reformat_note(spacing_mm: tuple[float, ...], plane: Plane | None) -> str:
    """That a 1 mm picture is made from thick slices; empty if it is not.

    Args:
        spacing_mm: The series' own, along the working grid's axes.
        plane: The picture's, or None for an oblique one.
    """
    slicing = Slicing(spacing_mm) if spacing_mm else Slicing()
    thickness_mm, acquired = slicing.thickness_mm, slicing.acquired
    if thickness_mm <= THIN_ENOUGH_MM:
        return ""
    if min(spacing_mm) > 0.8 * thickness_mm:
        return f"Interpolated from {thickness_mm:.2g} mm voxels"
    if acquired is plane:
        return f"Interpolated from {thickness_mm:.2g} mm slices"
    return f"Reformat of {thickness_mm:.2g} mm {acquired.title.lower()} slices"
