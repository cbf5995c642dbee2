"""What is written on a slice about its values and its thickness."""

import numpy as np

from brats_viewer.core.geometry.orientation import Plane
from brats_viewer.features.lesions.rano import THIN_ENOUGH_MM, Slicing


def grey_value(value: float) -> str:
    """Four significant digits or the whole number, and never an exponent."""
    if abs(value) >= 1000:
        return f"{value:.0f}"
    return np.format_float_positional(value + 0.0, precision=4, unique=False, fractional=False, trim="-")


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
