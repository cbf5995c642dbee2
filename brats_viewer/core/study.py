"""One patient's scans, ready to be shown and measured."""

import zipfile
from collections.abc import Collection
from dataclasses import dataclass, field
from enum import Enum
from itertools import product
from pathlib import Path
from typing import Self

import numpy as np

from brats_viewer.core.adjustment import Adjustment
from brats_viewer.core.clinical import Clinical
from brats_viewer.core.coverage import Coverage
from brats_viewer.core.dicom_source import DicomSource
from brats_viewer.core.geometry.boxes import Box, extent
from brats_viewer.core.geometry.packed import Packed
from brats_viewer.core.geometry.volume import Grid
from brats_viewer.core.labels import TRACE_ENHANCEMENT_ML, TumourVolumes
from brats_viewer.core.pose import Pose

SYNTHETIC_TAG = "SYNTHETIC, not a real patient"
"""In the header of every generated scan and of every mask made from one."""

_NEGLIGIBLE_MM = 0.8

StudyNumber = int | tuple[int, ...] | None
"""Which of the examinations in a folder, counting from 1: one, several that are joined, or None for the only one."""


class Sequence(Enum):
    """In the order that the networks take them."""

    T1 = "t1"
    T1C = "t1c"
    T2 = "t2"
    FLAIR = "flair"

    @property
    def title(self) -> str:
        return "T1c" if self is Sequence.T1C else self.name


def reference_of(sequences: Collection[Sequence]) -> Sequence:
    """The sequence that gives the grid, and that the others are aligned with."""
    return Sequence.T1C if Sequence.T1C in sequences else next(iter(sequences))


def any_shows_oedema(sequences: Collection[Sequence]) -> bool:
    return Sequence.T2 in sequences or Sequence.FLAIR in sequences


@dataclass(frozen=True, eq=False)
class Scan:
    """One sequence on the working grid, with its skull if it has one.

    The statistics are those of its non-zero voxels in the brain.
    """

    array: np.ndarray
    mean: float
    deviation: float
    window: tuple[float, float]
    ceiling: float

    @classmethod
    def of(cls, array: np.ndarray, brain: np.ndarray) -> Self:
        array = np.ascontiguousarray(array)
        array.flags.writeable = False
        # Few processors have instructions for sorting 16-bit numbers.
        tissue = array[brain & (array != 0)].astype(np.promote_types(array.dtype, np.float32), copy=False)
        tissue.sort()
        shares = (0.005, 0.5, 0.9997)
        low, median, ceiling = (float(tissue[round(share * (tissue.size - 1))]) for share in shares)
        # Contrast-filled vessels would otherwise leave the brain nearly black.
        high = min(ceiling, max(low + 4.5 * (median - low), 3 * median))
        # The room above keeps enhancement and oedema off white, where the eye tells shades apart least well.
        span = high - low or 20.0
        window = (low - 0.05 * span, high + 0.15 * span)
        mean, deviation = float(tissue.mean(dtype=np.float64)), float(tissue.std(dtype=np.float64))
        return cls(array, mean, deviation, window, ceiling)


@dataclass(frozen=True, eq=False)
class Alignment:
    """What the slow steps of preparation found: each moved sequence's world transform, and the brain inside a skull.

    `adjustments` are the reader's, which apply on top of `transforms`.
    """

    transforms: dict[Sequence, np.ndarray | None]
    brain: Packed | None
    adjustments: dict[Sequence, Adjustment] = field(default_factory=dict)

    def applied(self, sequence: Sequence, grid: Grid) -> np.ndarray | None:
        """Its transform, unless that moves too little on the working `grid` to be worth the blur of resampling."""
        transform = self.transforms.get(sequence)
        return transform if transform is not None and farthest_mm(transform, grid) > _NEGLIGIBLE_MM else None


def farthest_mm(transform: np.ndarray, grid: Grid) -> float:
    """How far a world `transform` carries a corner of a brain-sized cube in the middle of `grid`."""
    corners = grid.centre + np.array([[*offset, 0] for offset in product((-45, 45), repeat=3)])
    return float(np.linalg.norm(corners @ transform.T - corners, axis=1).max())


@dataclass(frozen=True, eq=False)
class Study:
    """All arrays lie on `grid`: 1 mm, along the T1c's axes, in LPS order. `t1c_grid` is the T1c file's own.

    Without a T1c, the first sequence stands in for it in both. `fingerprint` is a hash of the scans' content, and
    `number` tells the study from others in `folder`. `clinical` is what the files themselves say about the patient.
    `series` holds each sequence's title, `preparation` what was done to them, and `obstacle` why no model may run.
    `spacing_mm` is each sequence's own, as it was acquired, along the axes of `grid`.
    `date`, `birth_date` (both ISO) and the `accession` number are the T1c's, and empty when it has none.
    `t1c_qform` is the affine that the T1c's header gives besides that of `t1c_grid`, when the two disagree.
    Unless `brain_found`, `brain` is the whole head. `coverage` says where the scans end inside the brain, and `pose`
    whether the anatomy bears out the grid's directions.
    `dicom` is there when the T1c came as DICOM. Of a `deidentified` study, only the brain may be shown.
    """

    patient_id: str
    folder: Path
    fingerprint: str
    scans: dict[Sequence, Scan]
    grid: Grid
    t1c_grid: Grid
    brain: np.ndarray
    brain_box: Box
    clinical: Clinical
    number: StudyNumber = None
    sex: str = ""
    date: str = ""
    birth_date: str = ""
    accession: str = ""
    t1c_qform: np.ndarray | None = None
    series: dict[Sequence, str] = field(default_factory=dict)
    spacing_mm: dict[Sequence, tuple[float, ...]] = field(default_factory=dict)
    preparation: tuple[str, ...] = ()
    alignment: Alignment | None = None
    has_skull: bool = False
    has_faint_contrast: bool = False
    brain_found: bool = True
    coverage: Coverage = field(default_factory=Coverage)
    pose: Pose = field(default_factory=Pose)
    obstacle: str | None = None
    input_files: tuple[Path, ...] = ()
    label_maps: tuple[Path | zipfile.Path, ...] = ()
    warnings: tuple[str, ...] = ()
    synthetic: bool = False
    dicom: DicomSource | None = None
    deidentified: bool = False

    @property
    def shows_oedema(self) -> bool:
        return any_shows_oedema(self.scans)

    def shows_enhancement(self, outlined_ml: float) -> bool:
        """Whether the scans bear out `outlined_ml` of enhancing tumour. Faint contrast proves no absence."""
        return Sequence.T1C in self.scans and (not self.has_faint_contrast or outlined_ml >= TRACE_ENHANCEMENT_ML)

    def volumes_seen(self, outlined: TumourVolumes, undivided: bool = False) -> TumourVolumes:
        """`outlined`, without what these scans cannot show, nor the parts of an `undivided` mask with no core."""
        is_divided = bool(outlined.core_ml) or not undivided
        return outlined.as_seen(self.shows_oedema, is_divided and self.shows_enhancement(outlined.enhancing_ml or 0))

    @property
    def view_side_mm(self) -> int:
        """Of a square about the brain's centre that holds the anatomy in every plane."""
        return max(extent(self.brain_box)) + (30 if self.has_skull else 0)
