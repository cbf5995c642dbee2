"""A label map's values on a study's grid."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from brats_viewer.core.errors import InputError
from brats_viewer.core.geometry.boxes import bounding_box
from brats_viewer.core.geometry.packed import Packed
from brats_viewer.core.labels import Compartment
from brats_viewer.core.study import Study
from brats_viewer.intake.formats.qform import placed_with_scans
from brats_viewer.intake.label_maps.appearance import ValueAppearance, appearances
from brats_viewer.intake.label_maps.label_file import LabelFile, check_count


class PlacedMap:
    """`values` are those that the file uses, in order and without 0. `volumes_ml` are theirs, as in the file.

    `notes` say how it was placed, where the headers left a choice.
    """

    def __init__(self, file: LabelFile, study: Study) -> None:
        self.file, self._study = file, study
        self.volumes_ml: dict[int, float] = {}
        self._layer_of: dict[int, np.ndarray] = {}
        self._on_brain_ml: dict[int, float] = {}
        self.notes: tuple[str, ...] = ()
        for image in file.layers:
            counts = _counts(image.volume.array)
            check_count(file.name, len(counts))
            volume, note = placed_with_scans(image, study)
            self.notes = (note,) if note else ()
            layer = volume.on(study.grid, labels=True)
            on_brain = _counts(layer, study.brain)
            for value, count in counts.items():
                self.volumes_ml[value] = count * image.stored_grid.voxel_mm3 / 1000
                self._layer_of[value], self._on_brain_ml[value] = layer, on_brain.get(value, 0) / 1000
        self.values = sorted(self.volumes_ml)

    @cached_property
    def looks(self) -> dict[int, ValueAppearance]:
        """Of each value that shows on the grid."""
        return appearances(self._painted({value: value for value in self._largest_first()}), self._study)

    def voxels_of(self, value: int) -> Packed:
        return Packed.of((self._layer_of[value] == value).view(np.uint8))

    def labelled(self, labels: Mapping[int, int]) -> np.ndarray:
        """With each value's label. Where segments overlap oedema gives way, and otherwise the larger of the two."""
        order = sorted(self._largest_first(), key=lambda value: labels[value] != Compartment.OEDEMA)
        return self._painted({value: labels[value] for value in order if labels[value]})

    def check_reaches_brain(self) -> None:
        """Before any question. Single values, such as a skull that will be ignored, may lie outside."""
        if self.values and not any(self._is_mostly_on_brain([value]) for value in self.values):
            self.check_inside(self.values)

    def check_inside(self, values: list[int]) -> None:
        if not self._is_mostly_on_brain(values):
            raise InputError(
                f"{self.file.name} lies outside the patient's brain, or mostly so. Check that it fits these scans."
            )

    def _is_mostly_on_brain(self, values: list[int]) -> bool:
        return sum(self._on_brain_ml[value] - self.volumes_ml[value] / 2 for value in values) >= 0

    def _largest_first(self) -> list[int]:
        return sorted(self.values, key=self.volumes_ml.__getitem__, reverse=True)

    def _painted(self, paints: Mapping[int, int]) -> np.ndarray:
        """Each value's voxels in its paint, the later over the earlier."""
        canvas = np.zeros(self._study.grid.shape, np.min_scalar_type(int(max(paints.values(), default=0))))
        boxes = {}
        for value, paint in paints.items():
            layer = self._layer_of[value]
            if id(layer) not in boxes:
                boxes[id(layer)] = bounding_box(layer)
            if box := boxes[id(layer)]:
                canvas[box][layer[box] == value] = paint
        return canvas


def _counts(values: np.ndarray, within: np.ndarray | None = None) -> dict[int, int]:
    """Voxels of each value other than 0."""
    box = bounding_box(values)
    if box is None:
        return {}
    counts = np.bincount(values[box].ravel(order="K") if within is None else values[box][within[box]])
    return {value: int(counts[value]) for value in np.flatnonzero(counts).tolist() if value}
