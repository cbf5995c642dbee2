"""The pair of diameters that RANO 2.0 takes of one lesion, and whether that makes it measurable."""

from dataclasses import dataclass, field, replace
from enum import StrEnum

import numpy as np

from brats_viewer.core.geometry.boxes import bounding_box, corner
from brats_viewer.core.geometry.diameters import Diameters, in_plane
from brats_viewer.core.geometry.orientation import Plane
from brats_viewer.core.geometry.pieces import dilated, eroded, find_pieces

LEAST_DIAMETER_MM = 10
THIN_ENOUGH_MM = 2.0
"""Slices up to this thick can be measured in the other two planes as well."""
_CLEARLY_LARGER = 1.15  # than the axial product; turning the head alone moves a product by up to 13%
_PINHOLE_PIXELS = 12  # a few stray pixels must not halve a diameter
_RING_SHARE = 0.2  # of the lines, in necrosis
_LARGEST_SECTIONS = 6
_LEAST_CENTRE_MM3 = 500
_MOST_THICK_SHARE = 0.25  # of a thin rim, which may bear a nodule


class Form(StrEnum):
    """What the lines were laid across."""

    SOLID = "solid"
    RING = "ring"
    NODULE = "nodule"
    THIN_RIM = "thin rim"


@dataclass(frozen=True)
class Slicing:
    """How a sequence was acquired. `spacing_mm` is along the working grid's axes."""

    spacing_mm: tuple[float, ...] = (1.0, 1.0, 1.0)

    @property
    def acquired(self) -> Plane:
        return max(Plane, key=lambda plane: round(self.spacing_mm[plane.axis], 2))

    @property
    def thickness_mm(self) -> float:
        """From one slice to the next, so with any gap."""
        return round(self.spacing_mm[self.acquired.axis], 2)

    @property
    def planes(self) -> list[Plane]:
        """Those that may be measured in, the preferred first."""
        return list(Plane) if self.thickness_mm <= THIN_ENOUGH_MM else [self.acquired]

    @property
    def least_diameter_mm(self) -> float:
        return max(LEAST_DIAMETER_MM, round(2 * self.thickness_mm, 1))


@dataclass(frozen=True)
class Size:
    """A pair of diameters, with what decides whether it counts.

    `in_planes` has it for each plane that may be measured in, so that visits can be compared in one.
    """

    diameters: Diameters
    least_diameter_mm: float
    on_two_slices: bool = True
    form: Form = Form.SOLID
    by_reader: bool = False
    in_planes: tuple["Size", ...] = field(default=(), compare=False, repr=False)

    @property
    def is_large_enough(self) -> bool:
        return min(self.diameters.lengths_mm) >= self.least_diameter_mm

    @property
    def measurable(self) -> bool:
        return self.is_large_enough and self.on_two_slices and self.form is not Form.THIN_RIM


def enhancing_size(
    enhancing: np.ndarray, necrosis: np.ndarray, cavity: np.ndarray, origin: np.ndarray, slicing: Slicing
) -> Size | None:
    """The arrays are boolean crops from `origin` on, with room around the lesion.

    A thick ring is measured across the necrosis that it encloses. Of a thin rim, or of anything that lines a cavity
    or a cyst, only a nodule counts. None without enhancing tumour, and for such a lining without any nodule.
    """
    if not enhancing.any():
        return None
    hollow = _enclosed_in_slices(enhancing | necrosis)
    is_thin_rim = _is_thin_rim(enhancing, necrosis | hollow)
    is_lining = np.count_nonzero(hollow) >= _LEAST_CENTRE_MM3 or (cavity.any() and (dilated(cavity) & enhancing).any())
    if not (is_thin_rim or is_lining):
        return _size(enhancing, necrosis, origin, slicing, Form.SOLID)
    spanned = np.zeros_like(necrosis) if is_thin_rim else necrosis
    thick = thick_part(enhancing | spanned)
    nodule = _size(enhancing & thick, spanned & thick, origin, slicing, Form.NODULE)
    if is_lining or (nodule and nodule.measurable):
        return nodule
    return _size(enhancing, necrosis, origin, slicing, Form.THIN_RIM)


def flair_size(region: np.ndarray, cavity: np.ndarray, origin: np.ndarray, slicing: Slicing) -> Size | None:
    """Of a boolean crop from `origin` on. What lines the `cavity` is a thin rim, unless its thick part counts."""
    nothing, form = np.zeros_like(region), Form.SOLID
    if cavity.any() and (dilated(cavity) & region).any():
        nodule = _size(thick_part(region), nothing, origin, slicing, Form.NODULE)
        if not (nodule and nodule.measurable):
            form = Form.THIN_RIM
    return _size(region, nothing, origin, slicing, form)


def thick_part(region: np.ndarray) -> np.ndarray:
    """What a ball of 5 mm can reach without leaving `region`."""
    return dilated(dilated(eroded(eroded(region), faces_only=True), faces_only=True))


def _enclosed_in_slices(region: np.ndarray) -> np.ndarray:
    """The holes of each axial slice, so that a cup or a tube has one too."""
    from scipy import ndimage

    in_slice = np.zeros((3, 3, 3), bool)
    in_slice[1, :, 1] = in_slice[:, 1, 1] = True
    gaps = ndimage.label(~region, in_slice)[0]
    return (gaps > 0) & (gaps != gaps[0, 0])


def _is_thin_rim(enhancing: np.ndarray, centre: np.ndarray) -> bool:
    """Whether it wraps `centre`, and is under 3 mm thick nearly all round."""
    from scipy import ndimage

    if np.count_nonzero(centre) < _LEAST_CENTRE_MM3:
        return False
    around = dilated(centre, faces_only=True) & ~centre
    lining = around & enhancing
    if 2 * np.count_nonzero(lining) < np.count_nonzero(around):
        return False
    thick = ndimage.binary_opening(enhancing, ndimage.generate_binary_structure(3, 2))
    return bool(thick[lining].mean() < _MOST_THICK_SHARE)


def _size(solid: np.ndarray, necrosis: np.ndarray, origin: np.ndarray, slicing: Slicing, form: Form) -> Size | None:
    box = bounding_box(solid)
    if box is None:
        return None
    sizes = []
    for pair in filter(None, (_largest_pair(solid, necrosis, origin, plane) for plane in slicing.planes)):
        under = tuple((pair.voxels_along() - origin).clip(0, np.subtract(solid.shape, 1)).T)
        is_ring = form is not Form.THIN_RIM and necrosis[under].mean() > _RING_SHARE
        axis = pair.plane.axis
        on_two_slices = box[axis].stop - box[axis].start > 1.5 * slicing.spacing_mm[axis]
        sizes.append(Size(pair, slicing.least_diameter_mm, on_two_slices, Form.RING if is_ring else form))
    preferred, *others = sizes
    best = max(others, key=lambda size: size.diameters.product_mm2, default=preferred)
    if best.diameters.product_mm2 < _CLEARLY_LARGER * preferred.diameters.product_mm2:
        best = preferred
    return replace(best, in_planes=tuple(sizes))


def _largest_pair(solid: np.ndarray, necrosis: np.ndarray, origin: np.ndarray, plane: Plane) -> Diameters | None:
    """The pair with the largest product, among the lesion's largest sections in `plane`."""
    from brats_viewer.features.radiomics.kernels import perpendicular_chords

    solid, necrosis = np.moveaxis(solid, plane.axis, 0), np.moveaxis(necrosis, plane.axis, 0)
    solid_areas, necrotic_areas = solid.sum(axis=(1, 2)), necrosis.sum(axis=(1, 2))
    # Necrosis counts only where it is enclosed, so the most enhancing sections are tried too.
    rankings = [solid_areas + necrotic_areas * (solid_areas > 0), solid_areas]
    largest = [np.argsort(-areas, kind="stable")[:_LARGEST_SECTIONS].tolist() for areas in rankings]
    best = None
    for index in dict.fromkeys(largest[0] + largest[1]):
        if not solid_areas[index]:
            continue
        box = bounding_box(solid[index] | necrosis[index])
        assert box is not None
        section = _with_enclosed(np.pad(solid[index][box], 2), np.pad(necrosis[index][box], 2))
        edge = np.concatenate([np.argwhere(np.diff(section, axis=axis)) + np.eye(2)[axis] / 2 for axis in range(2)])
        ends = np.zeros((4, 2))
        perpendicular_chords(np.ascontiguousarray(section).view(np.uint8), edge[np.lexsort(edge.T)], ends)
        a, b, c, d = ((x, y) for x, y in (ends + corner(box) - 2 + in_plane(origin.tolist(), plane)).round(3).tolist())
        pair = Diameters(index + int(origin[plane.axis]), ((a, b), (c, d)), plane)
        if best is None or pair.product_mm2 > best.product_mm2:
            best = pair
    return best


def _with_enclosed(enhancing: np.ndarray, necrosis: np.ndarray) -> np.ndarray:
    """Enhancing tumour, and each patch of necrosis whose border is at least half enhancing: a ring may have gaps."""
    gaps, sizes = find_pieces(~(enhancing | necrosis))
    enhancing = enhancing | (gaps > 1) & (sizes <= _PINHOLE_PIXELS)[gaps]  # piece 1 is the outside
    if not necrosis.any():
        return enhancing
    numbers, sizes = find_pieces(necrosis)
    enclosed, exposed = (
        np.bincount(numbers[dilated(beside, faces_only=True)], minlength=len(sizes))
        for beside in (enhancing, ~(enhancing | necrosis))
    )
    return enhancing | necrosis & (enclosed >= exposed)[numbers]
