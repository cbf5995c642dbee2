"""Recognise lesions again after an edit: give them their ids, and repeat the reader's splits and merges."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from brats_viewer.core.geometry.boxes import Voxel
from brats_viewer.core.geometry.diameters import in_volume
from brats_viewer.core.lesion_edits import Extent, Footprint, LesionCut

_ONLY_IN_ITS_OEDEMA = 1e-3  # so that it counts only where nothing else matches


@dataclass(frozen=True, eq=False)
class Parts:
    """The numbered nodules of core, and of whole tumour, in a crop of the grid from `origin` on."""

    cores: np.ndarray
    masses: np.ndarray
    origin: np.ndarray

    def numbers_at(self, numbers: np.ndarray, voxels: Iterable[Voxel] | np.ndarray) -> np.ndarray:
        """What `cores` or `masses` holds at `voxels`, which are of the whole grid; 0 outside the crop."""
        inner = np.array(voxels) - self.origin
        inside = ((inner >= 0) & (inner < numbers.shape)).all(axis=1)
        return numbers[tuple((inner * inside[:, None]).T)] * inside

    def number_under(self, numbers: np.ndarray, voxels: Iterable[Voxel] | np.ndarray) -> int:
        """The commonest at `voxels`, or 0 if they miss all."""
        counts = np.bincount(self.numbers_at(numbers, voxels))
        counts[0] = 0
        return int(counts.argmax())

    def regroup(self, change: LesionCut | tuple[Footprint, Footprint]) -> None:
        """In place. A change whose lesions are gone does nothing."""
        if isinstance(change, LesionCut):
            self._split(change)
            return
        for numbers in (self.cores, self.masses):
            kept, gone = (self.number_under(numbers, footprint.samples) for footprint in change)
            if kept and gone:
                numbers[numbers == gone] = kept

    def _split(self, cut: LesionCut) -> None:
        start, end = (np.array(in_volume(point, cut.plane, cut.slice_index)) for point in cut.line)
        numbers = self.masses if cut.extent is Extent.FLAIR else self.cores
        if number := self.number_under(numbers, np.rint(np.linspace(start, end, 50)).astype(int)):
            voxels = np.argwhere(numbers == number)
            normal = np.cross(end - start, np.eye(3)[cut.plane.axis])
            beyond = tuple(voxels[(voxels + self.origin - start) @ normal > 0].T)
            if cut.extent is Extent.FLAIR:
                self.masses[beyond] = self.masses.max() + 1
                self.cores[beyond] += self.cores.max() * (self.cores[beyond] > 0)
            else:
                self.cores[beyond] = self.cores.max() + 1


@dataclass(frozen=True)
class LesionCandidate:
    """A lesion without an id. `core` and `mass` are its numbers in `Parts`, or 0; `size` counts its voxels."""

    core: int
    mass: int
    size: int
    is_whole_mass: bool = False
    owns_mass: bool = False

    def owning_mass(self) -> "LesionCandidate":
        return replace(self, owns_mass=True)


def lasting_ids(candidates: list[LesionCandidate], parts: Parts, known: Iterable[Footprint]) -> list[int]:
    """Each takes the id of the known lesion that it overlaps best; the others get new ones, in their order."""
    matches, highest = [], 0
    for footprint in known:
        highest = max(highest, footprint.id)
        cores, masses = (parts.numbers_at(numbers, footprint.samples) for numbers in (parts.cores, parts.masses))
        for index, candidate in enumerate(candidates):
            in_mass = np.mean(masses == candidate.mass) * candidate.owns_mass
            share = in_mass if candidate.is_whole_mass else np.mean(cores == candidate.core)
            shared = min(share * footprint.size, candidate.size)
            if dice := 2 * shared / (footprint.size + candidate.size) or _ONLY_IN_ITS_OEDEMA * in_mass:
                matches.append((-dice, footprint.id, index))
    ids: dict[int, int] = {}
    for _, lesion_id, index in sorted(matches):
        if index not in ids and lesion_id not in ids.values():
            ids[index] = lesion_id
    new_ids = iter(range(highest + 1, highest + 1 + len(candidates)))
    return [ids.get(index) or next(new_ids) for index in range(len(candidates))]
