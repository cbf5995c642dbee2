"""What the images say of the sequences that they were assigned to. The limits were set on the training pack."""

from collections.abc import Mapping
from enum import Enum, auto
from itertools import combinations
from typing import NamedTuple

import numpy as np

from brats_viewer.core.study import Sequence
from brats_viewer.intake.identify.appearance import STEP_MM, Appearance, Sampling
from brats_viewer.intake.identify.naming import weighting_of
from brats_viewer.intake.identify.weighting import log_chances, misplaced

T1, T1C = Sequence.T1, Sequence.T1C
# Of `Appearance.enhancement` in a scan by itself: no plain T1 reaches the first, and nine in ten stay under the second.
_SURE_ENHANCEMENT = 0.4
_LEAST_ENHANCEMENT = 0.18
_SURE_VESSELS = 0.5  # to doubt a T1 that is named plain; inflow alone reaches 0.36
_CLEAR_LEAD = 0.2
_SAME_SCAN = 0.982
# Resampling blurs vessels, which lowers the likeness of a copy that has them. Two plain scans can be as alike as this.
_SAME_ENHANCED_SCAN, _BLURRED_ENHANCEMENT = 0.94, 0.3
_LEAST_KINSHIP = 0.1


class Contrast(Enum):
    CLEAR = auto()
    FAINT = auto()
    NONE = auto()


class Pair(Enum):
    """How the T1 and the T1c compare."""

    AS_ASSIGNED = auto()
    SWAPPED = auto()
    SAME_SCAN = auto()
    BOTH_ENHANCED = auto()
    BOTH_PLAIN = auto()
    UNRELATED = auto()


class Evidence(NamedTuple):
    """`misplaced` holds the sequences whose scans seem of another weighting, with that weighting.

    `contrast` is the T1c's, or the T1's where it is alone. `pair` is None without both.
    """

    misplaced: dict[Sequence, Sequence]
    contrast: Contrast
    pair: Pair | None


def appearances(images: Mapping[Sequence, np.ndarray], brain: np.ndarray) -> dict[Sequence, Appearance] | None:
    """Of aligned `images` at 1 mm, in LPS order and cropped to `brain`. None when they share too little to judge."""
    few = (slice(None, None, STEP_MM),) * 3
    coarse = {sequence: np.ascontiguousarray(image[few]) for sequence, image in images.items()}
    sampling = Sampling(np.logical_and.reduce([brain[few], *(image != 0 for image in coarse.values())]))
    if not sampling.is_enough:
        return None
    return {sequence: Appearance(image, sampling) for sequence, image in coarse.items()}


def examine(images: Mapping[Sequence, np.ndarray], brain: np.ndarray) -> Evidence | None:
    """Takes what `appearances` does. None when nothing can be said."""
    scans = appearances(images, brain)
    if scans is None:
        is_copy = T1 in images and T1C in images and np.array_equal(images[T1], images[T1C])
        return Evidence({}, Contrast.NONE, Pair.SAME_SCAN) if is_copy else None
    chances = {sequence: log_chances(scan.weighting_features) for sequence, scan in scans.items()}
    wrong = misplaced(chances)
    for pair in combinations(scans, 2):
        if pair != (T1, T1C) and scans[pair[0]].likeness_to(scans[pair[1]]) >= _SAME_SCAN:
            copy, original = sorted(pair, key=lambda sequence: chances[sequence][weighting_of(sequence)])
            wrong[copy] = weighting_of(original)
    return Evidence(wrong, *contrast_in(scans))


def contrast_in(scans: Mapping[Sequence, Appearance]) -> tuple[Contrast, Pair | None]:
    """The fields of `Evidence` that the T1-weighted ones among `scans` give."""
    if T1 in scans and T1C in scans:
        return _compare(scans[T1], scans[T1C])
    alone = scans.get(T1C) or scans.get(T1)
    return _contrast_of(alone) if alone else Contrast.NONE, None


def _contrast_of(scan: Appearance) -> Contrast:
    if scan.enhancement >= _SURE_ENHANCEMENT:
        return Contrast.CLEAR
    return Contrast.FAINT if scan.enhancement >= _LEAST_ENHANCEMENT else Contrast.NONE


def _compare(t1: Appearance, t1c: Appearance) -> tuple[Contrast, Pair]:
    alone, likeness = _contrast_of(t1c), t1.likeness_to(t1c)
    is_clear = alone is Contrast.CLEAR
    least, most = sorted([t1.enhancement, t1c.enhancement])
    only_one_enhances = least < _LEAST_ENHANCEMENT and most >= _SURE_ENHANCEMENT
    if likeness >= (_SAME_ENHANCED_SCAN if least >= _BLURRED_ENHANCEMENT else _SAME_SCAN) and not only_one_enhances:
        return Contrast.CLEAR if is_clear else Contrast.NONE, Pair.SAME_SCAN
    if t1.kinship_with(t1c) < _LEAST_KINSHIP:
        return Contrast.FAINT, Pair.UNRELATED
    if t1.vessels >= _SURE_VESSELS and t1c.vessels >= _SURE_ENHANCEMENT:
        return Contrast.CLEAR, Pair.BOTH_ENHANCED
    lead = t1c.vessels - t1.vessels + t1c.gain_over(t1) - t1.gain_over(t1c)
    if lead <= -_CLEAR_LEAD:
        return Contrast.FAINT, Pair.SWAPPED
    if lead >= _CLEAR_LEAD or t1c.vessels >= _SURE_ENHANCEMENT:
        return Contrast.CLEAR, Pair.AS_ASSIGNED
    # Two scans that differ this little are also what a failed injection, or a very weak one, gives.
    return Contrast.FAINT, Pair.BOTH_PLAIN if alone is _contrast_of(t1) is Contrast.NONE else Pair.AS_ASSIGNED
