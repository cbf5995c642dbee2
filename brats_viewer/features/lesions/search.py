"""Find the lesions in a mask, and measure them."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

import numpy as np

from brats_viewer.core.geometry.boxes import Box, bounding_box, corner, grown
from brats_viewer.core.geometry.pieces import dilated, find_pieces
from brats_viewer.core.labels import Compartment, Region
from brats_viewer.core.lesion_edits import Extent, Footprint, Regrouping
from brats_viewer.features.atlas.location import Location, locate
from brats_viewer.features.lesions.findings import SPECK_VOXELS, Findings, Lesion
from brats_viewer.features.lesions.identity import LesionCandidate, Parts, lasting_ids
from brats_viewer.features.lesions.nodules import find_nodules
from brats_viewer.features.lesions.rano import Slicing, enhancing_size, flair_size, thick_part

_LEAST_CORELESS_VOXELS = 1000
_HARDLY_ENHANCING_SHARE = 0.1  # of the whole abnormality
_ROOM_VOXELS = 4


@dataclass(frozen=True)
class Context:
    """What lesions depend on beside the labels. `to_atlas` is None where the atlas does not fit."""

    to_atlas: np.ndarray | None = None
    slicing: dict[Extent, Slicing] = field(default_factory=lambda: dict.fromkeys(Extent, Slicing()))
    regrouping: Regrouping = field(default_factory=Regrouping)
    known: tuple[Footprint, ...] = ()

    @property
    def no_enhancement_ml(self) -> float | None:
        """None where the scans could not have shown any."""
        return 0.0 if Extent.ENHANCING in self.slicing else None

    def locate(self, voxels: np.ndarray) -> Location | None:
        return None if self.to_atlas is None else locate(voxels, self.to_atlas)


def find_lesions(labels: np.ndarray, origin: np.ndarray, context: Context) -> Findings:
    """`labels` is a crop of the grid from `origin` on. The reader's notes are not applied: see `as_edited`."""
    labels, origin = np.pad(labels, _ROOM_VOXELS), origin - _ROOM_VOXELS
    parts = Parts(find_nodules(Region.CORE.voxels_in(labels)), find_nodules(Region.WHOLE.voxels_in(labels)), origin)
    for change in context.regrouping.changes:
        parts.regroup(change)
    cores_by_mass, specks = _cores_by_mass(parts)
    sizes = np.bincount(parts.masses[parts.masses > 0])
    may_hide_core = context.no_enhancement_ml is None and sizes.max(initial=0) > _LEAST_CORELESS_VOXELS
    least_coreless = _LEAST_CORELESS_VOXELS if cores_by_mass or may_hide_core else SPECK_VOXELS
    found: list[tuple[LesionCandidate, Lesion]] = []
    for mass in np.argsort(-sizes, kind="stable").tolist():
        if mass in cores_by_mass or sizes[mass] > least_coreless:
            found += _lesions_in_mass(mass, cores_by_mass.get(mass, []), parts, labels, context)
    if found:
        largest = found[0][1]
        found.sort(key=lambda pair: _rank(pair[1], pair[1] is largest))

    added = {footprint.id: footprint for footprint in context.regrouping.added}
    known = {footprint.id: footprint for footprint in context.known} | added
    ids = lasting_ids([candidate for candidate, _ in found], parts, known.values())
    owners = {
        candidate.mass: lesion_id for (candidate, _), lesion_id in zip(found, ids, strict=True) if candidate.owns_mass
    }
    lesions = [
        replace(lesion, id=lesion_id, within=None if candidate.owns_mass else owners[candidate.mass])
        for (candidate, lesion), lesion_id in zip(found, ids, strict=True)
    ]
    lesions += [_not_outlined(footprint, context) for footprint in added.values() if footprint.id not in ids]
    known |= {lesion.id: lesion.footprint for lesion in lesions}
    return Findings(tuple(lesions), specks, tuple(known.values()), context.slicing)


def count_foci(core: np.ndarray) -> int:
    """As VASARI's multifocality: the pieces that span 10 mm along every axis, and at least one."""
    from scipy import ndimage

    boxes = ndimage.find_objects(find_pieces(core[bounding_box(core)])[0])
    return max(sum(all(side.stop - side.start >= 10 for side in box) for box in boxes), 1)


def _cores_by_mass(parts: Parts) -> tuple[dict[int, list[int]], int]:
    """The numbers of the cores in each mass, the largest first, and how many specks there are beside them."""
    in_core = parts.cores > 0
    cores, masses = parts.cores[in_core], parts.masses[in_core]
    sizes = np.bincount(cores)
    listed = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes > SPECK_VOXELS)]
    by_mass = defaultdict(list)
    for core in listed.tolist():
        by_mass[int(np.bincount(masses[cores == core]).argmax())].append(core)
    return dict(by_mass), int(np.count_nonzero(sizes)) - len(listed)


def _lesions_in_mass(
    mass: int, cores: list[int], parts: Parts, labels: np.ndarray, context: Context
) -> list[tuple[LesionCandidate, Lesion]]:
    """One for each core. A mass that hardly enhances is one lesion, but for any further enhancing foci."""
    box, region = _cropped(parts.masses == mass)
    voxels, slicing = _voxels(region, box, parts), context.slicing.get(Extent.FLAIR)
    size = voxels.shape[1]
    whole = Lesion(0, size / 1000, context.no_enhancement_ml, False, None, voxels, voxels, hardly_enhances=True)
    if slicing:
        flair = flair_size(region, Region.CAVITY.voxels_in(labels[box]), parts.origin + corner(box), slicing)
        whole = replace(whole, flair=flair, flair_ml=size / 1000)
    lesions = [_core_lesion(parts.cores == core, whole, parts, labels, context) for core in cores]
    enhancing_ml = sum(lesion.enhancing_ml or 0 for lesion in lesions)
    is_small_share = enhancing_ml < _HARDLY_ENHANCING_SHARE * whole.volume_ml
    hardly_enhances = is_small_share and not any(lesion.measurable or lesion.is_rim for lesion in lesions)
    pairs = [
        (LesionCandidate(core, mass, each.voxels.shape[1]), each) for core, each in zip(cores, lesions, strict=True)
    ]
    if cores and not (slicing and hardly_enhances):
        pairs[0] = (pairs[0][0].owning_mass(), pairs[0][1])
        return pairs
    pairs.sort(key=lambda pair: -(pair[1].enhancing_ml or 0))
    foci = [pair for pair in pairs[1:] if (pair[1].enhancing_ml or 0) > SPECK_VOXELS / 1000]
    if pairs:
        core_ml = sum(lesion.volume_ml for lesion in lesions) - sum(lesion.volume_ml for _, lesion in foci)
        whole = replace(pairs[0][1], volume_ml=round(core_ml, 3), voxels=voxels, hardly_enhances=True)
    main = LesionCandidate(0, mass, size, is_whole_mass=True, owns_mass=True)
    return [(main, replace(whole, location=context.locate(voxels))), *foci]


def _core_lesion(core: np.ndarray, mass: Lesion, parts: Parts, labels: np.ndarray, context: Context) -> Lesion:
    box, region = _cropped(core)
    enhancing, necrosis = (region & (labels[box] == part) for part in (Compartment.ENHANCING, Compartment.NECROSIS))
    voxels, size = _voxels(region, box, parts), None
    if slicing := context.slicing.get(Extent.ENHANCING):
        cavity = Region.CAVITY.voxels_in(labels[box])
        measured = region
        if (dilated(region) & ~region & (parts.cores[box] > 0)).any() and (thick := thick_part(region)).any():
            measured = thick  # no line runs out along the bridge to its neighbour
        size = enhancing_size(enhancing & measured, necrosis & measured, cavity, parts.origin + corner(box), slicing)
    return replace(
        mass,
        volume_ml=voxels.shape[1] / 1000,
        enhancing_ml=int(np.count_nonzero(enhancing)) / 1000,
        has_core=True,
        location=context.locate(voxels),
        voxels=voxels,
        enhancing=size,
        hardly_enhances=False,
    )


def _not_outlined(footprint: Footprint, context: Context) -> Lesion:
    voxels = np.array(footprint.samples, np.int16).T
    return Lesion(
        footprint.id, 0.0, context.no_enhancement_ml, False, context.locate(voxels), voxels, voxels, outlined=False
    )


def _rank(lesion: Lesion, is_of_largest_mass: bool) -> tuple[bool, bool, float]:
    size_ml = lesion.flair_ml if lesion.leading_extent is Extent.FLAIR else lesion.volume_ml
    leads = lesion.measurable or is_of_largest_mass
    return not leads, not (leads or lesion.has_core), -(size_ml or 0)


def _cropped(region: np.ndarray) -> tuple[Box, np.ndarray]:
    box = grown(bounding_box(region) or (), _ROOM_VOXELS, region.shape)
    return box, region[box]


def _voxels(region: np.ndarray, box: Box, parts: Parts) -> np.ndarray:
    return (np.array(np.nonzero(region)) + (parts.origin + corner(box))[:, None]).astype(np.int16)
