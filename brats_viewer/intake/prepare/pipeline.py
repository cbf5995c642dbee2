"""Put the sequences on the working grid, aligning them and finding the brain only where that is still to do."""

from collections.abc import Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache, partial

import numpy as np

from brats_viewer.core.adjustment import Adjustment
from brats_viewer.core.coverage import Coverage
from brats_viewer.core.errors import InputError
from brats_viewer.core.geometry.boxes import Box, bounding_box, corner
from brats_viewer.core.geometry.packed import Packed
from brats_viewer.core.geometry.volume import Grid, Volume, spacing_along
from brats_viewer.core.study import Alignment, Sequence, farthest_mm, reference_of
from brats_viewer.intake.prepare import checks, remote
from brats_viewer.intake.prepare.coverage import find_coverage
from brats_viewer.intake.prepare.grid import isotropic_grid, working_grid
from brats_viewer.intake.prepare.head import on_zero_background, showing_skull, tissue_ml
from brats_viewer.intake.prepare.overlay import Overlay
from brats_viewer.intake.prepare.register import Registration
from brats_viewer.runtime.cores import usable_cores
from brats_viewer.runtime.progress import Progress
from brats_viewer.runtime.worker import Caller

BRAIN_LIMITS_ML = (300, 2200)
_MOST_UNSURE = 0.10  # of a brain's voxels; heads give under 0.03
_PREPARED_OVERLAP = 0.985  # sequences that were aligned and stripped together share their outline
_LEAST_OVERLAP = 0.25
_FULL_COVERAGE = 0.90
_CUT_OFF_MM2 = 2000
_CUT_OFF_STRIPPED_MM2 = 7000  # published sets often lack the tip of the cerebellum, over up to 5000
SKULL_REMOVED = "skull removed"


class NotAligned(InputError):
    def __init__(self, overlay: Overlay) -> None:
        self.overlay = overlay
        super().__init__(
            f"The {overlay.sequence.title} could not be aligned with the {overlay.reference.title}: it may be "
            "another patient's, mirrored or badly degraded."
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
    coverage: Coverage = field(default_factory=Coverage)


def prepare(
    volumes: dict[Sequence, Volume],
    progress: Progress,
    call: Caller,
    known: Alignment | None = None,
    adjustments: Mapping[Sequence, Adjustment] | None = None,
    device: str = "cpu",
) -> Prepared:
    """Raises `NotAligned` for a sequence that registration fails on, unless the reader has adjusted it.

    Args:
        volumes: The scans as they were read.
        progress: Told of each step.
        call: Runs the skull stripping, here or in a helper process.
        known: What was found for these very scans before, with the reader's adjustments of then.
        adjustments: The reader's new ones, which replace those.
        device: Where the skull is stripped, as `choose_device` takes it.
    """
    volumes = {sequence: on_zero_background(volume) for sequence, volume in volumes.items()}
    reference = reference_of(volumes)
    fixed = volumes[reference]
    grid = working_grid(fixed.grid)
    adjustments = {**(known.adjustments if known else {}), **(adjustments or {})}
    _check_adjustable(adjustments, volumes)
    with_skull = showing_skull(volumes)
    has_skull = reference in with_skull

    unaligned = [] if known else _not_yet_aligned(volumes, with_skull, reference)
    transforms = dict(known.transforms) if known else dict.fromkeys(unaligned)
    alignment, registration = Alignment(transforms, None, adjustments), cache(partial(Registration, fixed))

    def placed(sequence: Sequence, adjustment: Adjustment | None = None) -> np.ndarray:
        transform = (adjustment or Adjustment()).applied_to(alignment.applied(sequence, grid), grid.centre)
        return np.ascontiguousarray(Volume(volumes[sequence].array, transform @ volumes[sequence].affine).on(grid))

    def aligned(sequence: Sequence) -> np.ndarray:
        if sequence in unaligned:
            transforms[sequence] = registration().transform_of(volumes[sequence])
        return head if sequence is reference else placed(sequence)

    progress("Aligning the scans" if unaligned else "Preparing the scans", 0.5)
    head = placed(reference)
    with ThreadPoolExecutor(usable_cores()) as pool:  # more would add memory and no speed
        stripping = pool.submit(_find_brain, head, reference, known, progress, call, device) if has_skull else None
        arrays = dict(zip(volumes, pool.map(aligned, volumes), strict=True))
    brain = np.logical_or.reduce([array != 0 for sequence, array in arrays.items() if sequence not in transforms])
    prepared = Prepared(grid, arrays, brain, has_skull=has_skull)
    if not fixed.grid.coincides(grid):
        prepared.steps.append("resampled to 1 mm")
        if not has_skull:
            # Interpolation leaves a dim rim, which as brain would distort the intensities' statistics.
            prepared.brain = brain & (fixed.on(grid, labels=True) != 0)
    if stripping:
        _strip(prepared, reference, stripping.result())
    for sequence in transforms:
        progress("Checking the alignment", 0.9)
        if not known and (agreement := _agreement(prepared, sequence)) < checks.LEAST_AGREEMENT:
            first = transforms[sequence], arrays[sequence]
            transforms[sequence] = registration().transform_of(volumes[sequence], from_centres=True)
            arrays[sequence] = placed(sequence)
            if (second := _agreement(prepared, sequence)) < agreement:
                transforms[sequence], arrays[sequence] = first
            if second < checks.LEAST_AGREEMENT and sequence not in adjustments:
                on_grid, registered = Volume(arrays[reference], grid.affine), alignment.applied(sequence, grid)
                raise NotAligned(Overlay(sequence, reference, on_grid, volumes[sequence], registered, Adjustment()))
        transform = alignment.applied(sequence, grid)
        if transform is not None and not adjustments.get(sequence, Adjustment()).from_headers:
            prepared.steps.append(f"{sequence.title} aligned ({farthest_mm(transform, grid):.1f} mm)")
    for sequence, adjustment in adjustments.items():
        arrays[sequence] = placed(sequence, adjustment)
        _note_adjustment(prepared, sequence, adjustment)
    prepared.coverage = find_coverage(arrays, prepared.brain, has_skull, spacing_along(fixed.grid, grid))
    _note_coverage(prepared)
    if (transforms or has_skull or adjustments) and not prepared.failure:
        stripped = Packed.of(prepared.brain.view(np.uint8)) if has_skull else None
        prepared.alignment = Alignment(transforms, stripped, adjustments)
    return prepared


def _check_adjustable(adjusted: Collection[Sequence], present: Collection[Sequence]) -> None:
    for sequence in adjusted:
        if sequence not in present:
            raise InputError(f"There is no {sequence.title} to align.")
        if sequence is reference_of(present):
            raise InputError(f"The {sequence.title} cannot be moved: the other sequences are aligned with it.")


def _note_adjustment(prepared: Prepared, sequence: Sequence, adjustment: Adjustment) -> None:
    prepared.steps.append(adjustment.describe(sequence.title))
    if _agreement(prepared, sequence) < checks.LEAST_AGREEMENT:
        prepared.warnings.append(
            f"The reader set the {sequence.title}'s alignment, which the automatic check does not confirm. "
            "An outline that relies on it may be displaced."
        )


def _widest_cut_mm2(prepared: Prepared, box: Box) -> int:
    if not prepared.coverage.cuts:
        return 0
    voxels = 3 * np.array(np.nonzero(prepared.brain[box][::3, ::3, ::3])) + corner(box)[:, None]
    return max(9 * int(np.count_nonzero(cut.depths(voxels) < 2.5)) for cut in prepared.coverage.cuts)


def _not_yet_aligned(volumes: dict[Sequence, Volume], with_skull: set[Sequence], reference: Sequence) -> list[Sequence]:
    fixed, sizes_ml = volumes[reference], {sequence: tissue_ml(volume) for sequence, volume in volumes.items()}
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
        smaller = min(int(np.count_nonzero(tissue[each])) for each in pair)
        if with_skull.intersection(pair) or shared < _PREPARED_OVERLAP * smaller:
            unaligned.append(sequence)
    return unaligned


def _agreement(prepared: Prepared, sequence: Sequence) -> float:
    box, reference = bounding_box(prepared.brain) or (), reference_of(prepared.arrays)
    first, second, brain = (
        array[box] for array in (prepared.arrays[reference], prepared.arrays[sequence], prepared.brain)
    )
    return checks.agreement(first, second, brain)


def _find_brain(
    head: np.ndarray, source: Sequence, known: Alignment | None, progress: Progress, call: Caller, device: str
) -> np.ndarray | str:
    """The brain, or why it was not found."""
    if known and known.brain:
        return known.brain.full(head.shape) != 0
    if source not in (Sequence.T1C, Sequence.T1):
        return "The skull could not be removed, because there is no T1 or T1c."
    brain, unsure = call(remote.find_brain, head, device, progress=progress)
    brain_ml = np.count_nonzero(brain) / 1000
    if (
        unsure <= _MOST_UNSURE
        and BRAIN_LIMITS_ML[0] <= brain_ml <= BRAIN_LIMITS_ML[1]
        and checks.is_brain_of(head, brain)
    ):
        return brain & (head != 0)
    return (
        f"Removing the skull failed: the {brain_ml:.0f} mL that were found do not look like a brain. Check that the "
        f"{source.title} shows a whole head that lies as its header says, or supply skull-stripped scans."
    )


def _strip(prepared: Prepared, source: Sequence, brain: np.ndarray | str) -> None:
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
    if not prepared.has_skull and _widest_cut_mm2(prepared, box) > _CUT_OFF_STRIPPED_MM2:
        prepared.warnings.append("The scans cut off part of the brain. Tumour beyond them is not measured.")
    for sequence, array in prepared.arrays.items():
        coverage = np.count_nonzero(brain & (array[box] != 0)) / np.count_nonzero(brain)
        if coverage < _LEAST_OVERLAP:
            raise InputError(f"The {sequence.title} covers only {coverage:.0%} of the brain. Choose another series.")
        if coverage < _FULL_COVERAGE and not prepared.failure:
            prepared.warnings.append(f"The {sequence.title} covers only {coverage:.0%} of the brain.")
