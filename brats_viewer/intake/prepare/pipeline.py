"""Put the sequences on the working grid, aligning them and finding the brain only where that is still to do."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import product

import numpy as np

from brats_viewer.core.errors import InputError
from brats_viewer.core.geometry.boxes import bounding_box
from brats_viewer.core.geometry.packed import Packed
from brats_viewer.core.geometry.volume import Grid, Volume
from brats_viewer.core.study import Alignment, Sequence, reference_of
from brats_viewer.intake.prepare import checks, remote
from brats_viewer.intake.prepare.grid import isotropic_grid, working_grid
from brats_viewer.runtime.cores import usable_cores
from brats_viewer.runtime.progress import Progress
from brats_viewer.runtime.worker import Caller

BRAIN_LIMITS_ML = (500, 2200)  # a head is larger, and so is any field of view with noise around the head
_MOST_UNSURE = 0.10  # of a brain's voxels; heads give under 0.03
_PREPARED_OVERLAP = 0.985  # sequences that were aligned and stripped together share their outline
_LEAST_OVERLAP = 0.25
_FULL_COVERAGE = 0.90
_NEGLIGIBLE_MM = 0.8
_CUT_OFF_MM2 = 2000
SKULL_REMOVED = "skull removed"


class NotAligned(InputError):
    def __init__(self, sequence: Sequence, reference: Sequence) -> None:
        self.sequence = sequence
        super().__init__(
            f"The {sequence.title} could not be aligned with the {reference.title}: it may be another patient's, "
            "mirrored or badly degraded. Choose another series, or none."
        )


@dataclass(eq=False)
class Prepared:
    """`arrays` keep their skull. `steps` say what was done; `failure` why `brain` is not the brain, if it is not."""

    grid: Grid
    arrays: dict[Sequence, np.ndarray]
    brain: np.ndarray
    steps: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    has_skull: bool = False
    failure: str | None = None
    alignment: Alignment | None = None


def prepare(
    volumes: dict[Sequence, Volume], progress: Progress, call: Caller, known: Alignment | None = None
) -> Prepared:
    """`known` is what was found for these very scans before."""
    reference = reference_of(volumes)
    fixed = volumes[reference]
    grid = working_grid(fixed.grid)
    sizes_ml = {sequence: _tissue_ml(volume) for sequence, volume in volumes.items()}
    has_skull = sizes_ml[reference] > BRAIN_LIMITS_ML[1]

    def search(sequences: list[Sequence], *, from_centres: bool) -> dict[Sequence, np.ndarray | None]:
        moving = [volumes[sequence] for sequence in sequences]
        found = call(remote.register, fixed, moving, from_centres, progress=progress) if moving else []
        return dict(zip(sequences, found, strict=True))

    def placed(sequence: Sequence) -> np.ndarray:
        volume, transform = volumes[sequence], transforms.get(sequence)
        if transform is not None and _farthest_mm(transform, grid) > _NEGLIGIBLE_MM:
            volume = Volume(volume.array, transform @ volume.affine)
        return np.ascontiguousarray(volume.on(grid))

    transforms = (
        dict(known.transforms) if known else search(_not_yet_aligned(volumes, sizes_ml, reference), from_centres=False)
    )
    progress("Preparing the scans", 0.6)
    with ThreadPoolExecutor(usable_cores()) as pool:  # more would add memory and no speed
        arrays = dict(zip(volumes, pool.map(placed, volumes), strict=True))
    brain = np.logical_or.reduce([array != 0 for sequence, array in arrays.items() if sequence not in transforms])
    prepared = Prepared(grid, arrays, brain, has_skull=has_skull)
    if not fixed.grid.coincides(grid):
        prepared.steps.append("resampled to 1 mm")
        if not has_skull:
            # Interpolation leaves a dim rim, which as brain would distort the intensities' statistics.
            prepared.brain = brain & (fixed.on(grid, labels=True) != 0)
    if has_skull:
        _strip(prepared, reference, progress, call, known.brain if known else None)
    for sequence in transforms:
        progress("Checking the alignment", 0.9)
        if not known and not _is_aligned(prepared, sequence, reference):
            transforms.update(search([sequence], from_centres=True))
            arrays[sequence] = placed(sequence)
            if not _is_aligned(prepared, sequence, reference):
                raise NotAligned(sequence, reference)
        if (transform := transforms[sequence]) is not None and (
            distance_mm := _farthest_mm(transform, grid)
        ) > _NEGLIGIBLE_MM:
            prepared.steps.append(f"{sequence.title} aligned ({distance_mm:.1f} mm)")
    _note_coverage(prepared)
    if (transforms or has_skull) and not prepared.failure:
        prepared.alignment = known or Alignment(
            transforms, Packed.of(prepared.brain.view(np.uint8)) if has_skull else None
        )
    return prepared


def _tissue_ml(volume: Volume) -> float:
    return int(np.count_nonzero(volume.array)) * volume.grid.voxel_mm3 / 1000


def _not_yet_aligned(
    volumes: dict[Sequence, Volume], sizes_ml: dict[Sequence, float], reference: Sequence
) -> list[Sequence]:
    fixed = volumes[reference]
    on_one_grid = all(volume.grid.coincides(fixed.grid) for volume in volumes.values())
    coarse = isotropic_grid(fixed.grid, 3)
    tissue = {
        sequence: (volume.array[::3, ::3, ::3] if on_one_grid else volume.on(coarse, labels=True)) != 0
        for sequence, volume in volumes.items()
    }
    unaligned = []
    for sequence in (sequence for sequence in volumes if sequence is not reference):
        pair = (sequence, reference)
        shared = int(np.count_nonzero(tissue[sequence] & tissue[reference]))
        shared_ml = sizes_ml[reference] * shared / (int(np.count_nonzero(tissue[reference])) or 1)
        if shared_ml < _LEAST_OVERLAP * min(sizes_ml[each] for each in pair):
            raise InputError(
                f"The {sequence.title} and the {reference.title} do not overlap: their headers put them in different "
                f"places. Check that they are of one study, or leave it out (--{sequence.value} none)."
            )
        has_skull = max(sizes_ml[each] for each in pair) > BRAIN_LIMITS_ML[1]
        if has_skull or shared < _PREPARED_OVERLAP * min(int(np.count_nonzero(tissue[each])) for each in pair):
            unaligned.append(sequence)
    return unaligned


def _farthest_mm(transform: np.ndarray, grid: Grid) -> float:
    """How far it carries a corner of a brain-sized cube in the middle of `grid`."""
    corners = grid.centre + np.array([[*offset, 0] for offset in product((-45, 45), repeat=3)])
    return float(np.linalg.norm(corners @ transform.T - corners, axis=1).max())


def _is_aligned(prepared: Prepared, sequence: Sequence, reference: Sequence) -> bool:
    box = bounding_box(prepared.brain) or ()
    first, second, brain = (
        array[box] for array in (prepared.arrays[reference], prepared.arrays[sequence], prepared.brain)
    )
    return checks.is_aligned(first, second, brain)


def _find_brain(head: np.ndarray, source: Sequence, progress: Progress, call: Caller) -> np.ndarray | str:
    """The brain, or why it was not found."""
    if source not in (Sequence.T1C, Sequence.T1):
        return "The skull could not be removed, because there is no T1 or T1c."
    brain, unsure = call(remote.find_brain, head, progress=progress)
    brain_ml = np.count_nonzero(brain) / 1000
    if (
        unsure <= _MOST_UNSURE
        and BRAIN_LIMITS_ML[0] <= brain_ml <= BRAIN_LIMITS_ML[1]
        and checks.is_brain_of(head, brain)
    ):
        return brain & (head != 0)
    return (
        f"Removing the skull failed: the {brain_ml:.0f} mL that were found do not look like a brain. "
        f"Check that the {source.title} shows a whole head, or supply skull-stripped scans."
    )


def _strip(prepared: Prepared, source: Sequence, progress: Progress, call: Caller, known: Packed | None) -> None:
    head = prepared.arrays[source]
    brain = known.full(head.shape) != 0 if known else _find_brain(head, source, progress, call)
    if isinstance(brain, str):
        prepared.failure = brain
        return
    prepared.brain = brain
    prepared.steps.append(SKULL_REMOVED)
    # Two voxels in, since resampling blurs the outermost.
    faces = [prepared.brain.take(end, axis) for axis in range(3) for end in (2, -3)]
    if max(map(np.count_nonzero, faces)) > _CUT_OFF_MM2:
        prepared.warnings.append(f"The {source.title} cuts off part of the brain. Tumour beyond it is not measured.")


def _note_coverage(prepared: Prepared) -> None:
    box = bounding_box(prepared.brain) or ()
    brain = prepared.brain[box]
    for sequence, array in prepared.arrays.items():
        coverage = np.count_nonzero(brain & (array[box] != 0)) / np.count_nonzero(brain)
        if coverage < _LEAST_OVERLAP:
            raise InputError(f"The {sequence.title} covers only {coverage:.0%} of the brain. Choose another series.")
        if coverage < _FULL_COVERAGE and not prepared.failure:
            prepared.warnings.append(f"The {sequence.title} covers only {coverage:.0%} of the brain.")
