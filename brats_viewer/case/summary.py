"""The little that a comparison needs of a visit, so that a patient opens without the scans of every visit."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from brats_viewer.case.patient import Matrix, as_matrix
from brats_viewer.case.results import Results, volumes_of
from brats_viewer.case.snapshot import Snapshot
from brats_viewer.core.geometry.boxes import corner
from brats_viewer.core.geometry.orientation import Plane
from brats_viewer.core.geometry.packed import Packed
from brats_viewer.core.geometry.pieces import remove_pieces_under
from brats_viewer.core.labels import BACKGROUND, Compartment, Region, TumourVolumes
from brats_viewer.core.lesion_edits import Extent
from brats_viewer.core.segmentation import LIKELY, Segmentation, Source
from brats_viewer.features.extract import measure_lesions
from brats_viewer.features.lesions.findings import Findings, Lesion
from brats_viewer.features.lesions.rano import LEAST_DIAMETER_MM, Form, Size
from brats_viewer.runtime.progress import Progress, no_progress
from brats_viewer.runtime.worker import Caller, call_here

CELL_MM = 3
"""Lesions are matched across visits in cubes of this side."""
_NO_CELLS = Packed.of(np.zeros((1, 1, 1), np.uint8))
_LEAST_SUSPECTED_MM3 = 100


@dataclass(frozen=True)
class Measure:
    """One extent of a lesion at one visit. The default is that of a lesion that is not there.

    `spans_slices` says that it is deep enough to be measurable by volume too. The diameters of a `thin_rim` are across
    what it surrounds, and so no measure of tumour. `plane` is that of the diameters, and `in_planes` has the measure in
    each plane that it can be taken in.
    """

    diameters_mm: tuple[float, float] = (0.0, 0.0)
    product_mm2: float = 0.0
    volume_ml: float = 0.0
    measurable: bool = False
    spans_slices: bool = True
    thin_rim: bool = False
    plane: Plane | None = None
    in_planes: Mapping[Plane, "Measure"] = field(default_factory=dict)

    @property
    def is_present(self) -> bool:
        return bool(self.volume_ml or self.product_mm2)


ABSENT = Measure()


@dataclass(frozen=True)
class LesionSummary:
    """`flair` and `mass_cells` are empty for a lesion within another's T2/FLAIR abnormality, which counts only once.

    `target_of` is the extent by which it is a target at this visit. `focus` is a voxel of the visit's own grid.
    """

    id: int
    name: str
    enhancing: Measure
    flair: Measure
    target_of: Extent | None
    hardly_enhances: bool
    focus: tuple[int, ...]
    core_cells: Packed
    mass_cells: Packed

    def measure(self, extent: Extent) -> Measure:
        return self.flair if extent is Extent.FLAIR else self.enhancing


@dataclass(frozen=True)
class VisitSummary:
    """`affine` is the working grid's. `thickness_mm` has no entry for an extent that the scans do not show.

    `outline` is the model's title, where `source` is a model. `glioblastoma` is as the reader entered it.
    `may_hold_cavity` says that the model sees a large one, which is not outlined while nobody has answered.
    `suspected_cells` are where it saw a lesion but left it out as unsure, until a reader has signed the outline.
    """

    affine: Matrix
    volumes: TumourVolumes
    lesions: tuple[LesionSummary, ...]
    sequences: tuple[str, ...]
    thickness_mm: dict[Extent, float]
    source: Source
    outline: str = ""
    model_sha256: str | None = None
    outlined: bool = True
    doubted: bool = False
    postoperative: bool | None = None
    glioblastoma: bool = False
    may_hold_cavity: bool = False
    suspected_cells: Packed = _NO_CELLS


def summary_of(results: Results) -> VisitSummary:
    """Of a case that has been measured."""
    return _summary(results.snapshot, results.volumes, results.findings)


def measure_visit(snapshot: Snapshot, progress: Progress = no_progress, call: Caller = call_here) -> VisitSummary:
    """The same as `summary_of` the results of `snapshot`, without the time that features take."""
    edits = snapshot.lesion_edits
    found = measure_lesions(
        snapshot.study,
        snapshot.labels,
        edits.regrouping,
        snapshot.known_lesions,
        progress,
        call,
        snapshot.segmentation.is_undivided,
    )
    return _summary(snapshot, volumes_of(snapshot, found), found.as_edited(edits))


def _summary(snapshot: Snapshot, volumes: TumourVolumes, findings: Findings) -> VisitSummary:
    study, segmentation, clinical = snapshot.study, snapshot.segmentation, snapshot.clinical
    by_model = segmentation.source is Source.MODEL
    return VisitSummary(
        affine=as_matrix(study.grid.affine),
        volumes=volumes,
        lesions=tuple(_summarised(lesion, snapshot.labels) for lesion in findings.lesions),
        sequences=tuple(sequence.title for sequence in study.scans),
        thickness_mm={extent: slicing.thickness_mm for extent, slicing in findings.slicing.items()},
        source=segmentation.source,
        outline=segmentation.name if by_model else "",
        model_sha256=segmentation.model_sha256,
        outlined=segmentation.source is not Source.NONE or bool(findings.lesions),
        doubted=bool(segmentation.doubts) and snapshot.sign_off is None,
        postoperative=clinical.postoperative,
        glioblastoma=clinical.idh == "wildtype" or bool(clinical.diagnosis and not clinical.other_diagnosis),
        may_hold_cavity=bool(segmentation.large_cavity_ml) and clinical.postoperative is None,
        suspected_cells=_NO_CELLS if snapshot.sign_off else _suspected_cells(segmentation, study.grid.shape),
    )


def _suspected_cells(segmentation: Segmentation, shape: tuple[int, ...]) -> Packed:
    if (whole := segmentation.probabilities.get(Region.WHOLE)) is None:
        return _NO_CELLS
    left_out = (whole.values() >= LIKELY) & (segmentation.labels.full(shape)[whole.box] == BACKGROUND)
    if np.count_nonzero(left_out) < _LEAST_SUSPECTED_MM3:
        return _NO_CELLS
    voxels = np.argwhere(remove_pieces_under(left_out, _LEAST_SUSPECTED_MM3)) + corner(whole.box)
    return _cells(voxels.T)


def _summarised(lesion: Lesion, labels: np.ndarray) -> LesionSummary:
    own = labels[tuple(lesion.voxels)]
    core = lesion.voxels[:, Region.CORE.voxels_in(own)] if lesion.outlined else lesion.voxels
    enhancing = lesion.voxels[:, own == Compartment.ENHANCING]
    mass = lesion.flair_voxels[:, :0] if lesion.within else lesion.flair_voxels
    return LesionSummary(
        id=lesion.id,
        name=lesion.name,
        enhancing=_measure(lesion.enhancing, lesion.enhancing_ml or 0.0, enhancing),
        flair=ABSENT if lesion.within else _measure(lesion.flair, lesion.flair_ml or 0.0, mass),
        target_of=lesion.leading_extent if lesion.target else None,
        hardly_enhances=lesion.hardly_enhances,
        focus=lesion.focus,
        core_cells=_cells(core),
        mass_cells=_cells(mass),
    )


def _measure(size: Size | None, volume_ml: float, voxels: np.ndarray) -> Measure:
    if size is None:
        return Measure(volume_ml=volume_ml)
    in_planes = {each.diameters.plane: _measure_in_plane(each, volume_ml, voxels) for each in size.in_planes or [size]}
    return replace(in_planes[size.diameters.plane], in_planes=in_planes)


def _measure_in_plane(size: Size, volume_ml: float, voxels: np.ndarray) -> Measure:
    long_mm, across_mm = size.diameters.lengths_mm
    depths = voxels[size.diameters.plane.axis]
    spans_slices = bool(depths.size and np.ptp(depths) + 1 >= LEAST_DIAMETER_MM)
    product_mm2 = round(size.diameters.product_mm2, 2)
    thin_rim, plane = size.form is Form.THIN_RIM, size.diameters.plane
    return Measure((long_mm, across_mm), product_mm2, volume_ml, size.measurable, spans_slices, thin_rim, plane)


def _cells(voxels: np.ndarray) -> Packed:
    cells = voxels // CELL_MM
    occupied = np.zeros(cells.max(axis=1, initial=0) + 1, np.uint8)
    occupied[tuple(cells)] = 1
    return Packed.of(occupied)
