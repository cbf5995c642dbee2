"""Which of several series that could be one sequence is the one to use."""

from pathlib import Path

import numpy as np

from brats_viewer.intake.identify import naming
from brats_viewer.intake.identify.file_series import stem_of
from brats_viewer.intake.identify.series import Series

_CLEARLY = 1.5  # times finer, or wider
_THICKEST_SLAB_MM = 90  # no brain fits into less, along any axis


def without_twins(series: list[Series]) -> list[Series]:
    """The public collections keep a bias-corrected or unstripped copy beside a scan."""
    stems = {naming.words_of(stem_of(Path(each.key).name)): each for each in series}
    twins = [
        stems[f"{stem} {ending}"] for stem in stems for ending in ("bias", "unstripped") if f"{stem} {ending}" in stems
    ]
    return [each for each in series if each not in twins]


def in_the_running(candidates: list[Series]) -> list[Series]:
    """Without those that another of `candidates` beats however fine they are: other parts, slabs and reformats."""
    of_brain = [each for each in candidates if not each.clues.is_of_other_part] or candidates
    whole = [each for each in of_brain if not any(_is_slab_beside(each, other) for other in of_brain)]
    return [each for each in whole if not any(is_made_from(each, other) for other in whole)]


def is_made_from(series: Series, source: Series) -> bool:
    """Whether `series` is derived, and could be so from `source`."""
    timings = {series.clues.timing_ms, source.clues.timing_ms} - {None}
    return series.clues.derivation > source.clues.derivation and len(timings) < 2


def clearly_best(candidates: list[Series]) -> Series | None:
    """The finest, unless another is more surely an original of that weighting."""
    best = _finest(candidates)
    if best is None:
        return None
    is_surer = any(each.clues.is_certain > best.clues.is_certain for each in candidates)
    is_original = any(each.clues.derivation < best.clues.derivation for each in candidates)
    return None if is_surer or (is_original and best.clues.derivation > 1) else best


def _finest(candidates: list[Series]) -> Series | None:
    """The one with much the finest voxels, or of the finest the only axial one."""
    grids = {each: each.grid for each in candidates if each.grid}
    if len(candidates) < 2 or len(grids) < len(candidates):
        return candidates[0] if len(candidates) == 1 else None
    finest_mm3 = min(grid.voxel_mm3 for grid in grids.values())
    fine = [each for each, grid in grids.items() if grid.voxel_mm3 < _CLEARLY * finest_mm3]
    axial = [each for each in fine if np.abs(grids[each].affine[:3, grids[each].spacing_mm.argmax()]).argmax() == 2]
    thick = all(grids[each].spacing_mm.max() > 2 for each in fine)
    return fine[0] if len(fine) == 1 else axial[0] if len(axial) == 1 and thick else None


def _is_slab_beside(series: Series, other: Series) -> bool:
    if series.grid is None or other.grid is None:
        return False
    own_mm, other_mm = (float((grid.spacing_mm * grid.shape).min()) for grid in (series.grid, other.grid))
    return own_mm < _THICKEST_SLAB_MM and _CLEARLY * own_mm < other_mm
