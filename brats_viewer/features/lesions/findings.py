"""What a clinician reads first: the lesions, with their sizes and where they lie."""

from dataclasses import dataclass, field, replace

import numpy as np

from brats_viewer.core.geometry.boxes import Box, Voxel, bounding_box, corner, uncropped, whole
from brats_viewer.core.geometry.pieces import dilated, find_pieces
from brats_viewer.core.labels import Compartment, Region
from brats_viewer.features.atlas.location import Location, Midline, locate
from brats_viewer.features.lesions.diameters import Diameters
from brats_viewer.features.lesions.rano import LEAST_DIAMETER_MM, find_diameters

SPECK_VOXELS = 50
_LEAST_OEDEMA_VOXELS = 1000
_NEAR_LINES_MM = 3


@dataclass(frozen=True)
class Lesion:
    """A piece of tumour core or, where `has_core` is false, of oedema that touches none.

    `diameters` is None without enhancing tumour other than the thin rim of a cavity, and `location` where the
    atlas does not fit. `voxels` are (3, n).
    Without contrast, `enhancing_ml` is None and the lesion is all of the T2/FLAIR abnormality.
    One that is `cut_off` reaches where the scans end, so its sizes are lower bounds.
    """

    volume_ml: float
    enhancing_ml: float | None
    has_core: bool
    diameters: Diameters | None
    location: Location | None
    on_two_slices: bool
    least_diameter_mm: float
    voxels: np.ndarray = field(compare=False, repr=False)
    by_reader: bool = False
    cut_off: bool = False

    @property
    def measurable(self) -> bool:
        sized = self.diameters is not None and min(self.diameters.lengths_mm) >= self.least_diameter_mm
        return sized and self.on_two_slices and self.enhancing_ml is not None

    @property
    def focus(self) -> Voxel:
        """The middle of its long diameter, or else of the lesion."""
        if self.diameters is None:
            return tuple(np.median(self.voxels, axis=1).astype(int).tolist())
        return (*np.mean(self.diameters.lines[0], axis=0).round().astype(int).tolist(), self.diameters.slice_index)


@dataclass(frozen=True)
class Findings:
    """`lesions` are by size, those with a core first. `specks` counts the pieces of core too small to be listed.

    The tumour is `cut_off` if it reaches where the scans end, or the sequences whose titles are in `lacking` do.
    """

    lesions: tuple[Lesion, ...] = ()
    specks: int = 0
    cut_off: bool = False
    lacking: tuple[str, ...] = ()
    orientation_in_doubt: bool = False

    @property
    def location(self) -> Location | None:
        """Of all lesions together."""
        locations = [lesion.location for lesion in self.lesions if lesion.location]
        if not locations:
            return None
        sides = {location.side for location in locations}
        sides = sides - {"midline"} or sides
        places = dict.fromkeys(place for location in locations for place in location.places)
        midline = max((location.midline for location in locations), key=list(Midline).index)
        return Location(sides.pop() if len(sides) == 1 else "bilateral", tuple(places), midline)

    def lesion_under(self, diameters: Diameters) -> int | None:
        """The index of the lesion that has most voxels along the lines."""
        along = np.concatenate([np.linspace(*line, 12) for line in diameters.lines])
        counts = []
        for lesion in self.lesions:
            section = lesion.voxels[:2, lesion.voxels[2] == diameters.slice_index].T
            counts.append(np.count_nonzero(np.abs(section[:, None] - along).max(axis=2) <= _NEAR_LINES_MM))
        return int(np.argmax(counts)) if any(counts) else None

    def with_drawn(self, drawn: tuple[Diameters, ...]) -> "Findings":
        """With the reader's lines in place of the automatic ones. Of two pairs on one lesion, the later holds."""
        lesions = list(self.lesions)
        for diameters in drawn:
            if (index := self.lesion_under(diameters)) is not None:
                lesions[index] = replace(lesions[index], diameters=diameters, by_reader=True)
        return replace(self, lesions=tuple(lesions))


def find_lesions(
    labels: np.ndarray,
    origin: np.ndarray,
    to_atlas: np.ndarray | None,
    spacing_mm: np.ndarray,
    rim: np.ndarray | None = None,
) -> Findings:
    """`labels` is a crop of the grid from `origin` on, and `spacing_mm` the T1c's own along the grid's axes.

    `rim`, shaped as `labels`, is the thin rim of a cavity, which no diameter measures.
    """
    thick_axis = 2 - int(np.argmax(spacing_mm[::-1].round(2)))

    def describe(box: Box, piece: np.ndarray, has_core: bool) -> Lesion:
        enhancing, necrosis = (piece & (labels[box] == part) for part in (Compartment.ENHANCING, Compartment.NECROSIS))
        enhancing_ml = int(np.count_nonzero(enhancing)) / 1000
        if rim is not None:
            enhancing, necrosis = enhancing & ~rim[box], necrosis & ~rim[box]
        start = origin + corner(box)
        voxels = (np.array(np.nonzero(piece)) + start[:, None]).astype(np.int16)
        depth = (bounding_box(enhancing) or whole((0, 0, 0)))[thick_axis]
        return Lesion(
            volume_ml=voxels.shape[1] / 1000,
            enhancing_ml=enhancing_ml,
            has_core=has_core,
            diameters=find_diameters(enhancing, necrosis, start),
            location=None if to_atlas is None else locate(voxels, to_atlas),
            on_two_slices=bool(depth.stop - depth.start > 1.5 * spacing_mm[thick_axis]),
            least_diameter_mm=max(LEAST_DIAMETER_MM, round(2 * float(spacing_mm[thick_axis]), 1)),
            voxels=voxels,
        )

    core = Region.CORE.voxels_in(labels)
    cores, specks = _pieces(core, SPECK_VOXELS)
    listed = np.zeros_like(core)
    for box, piece in cores:
        listed[box] |= piece
    # With no core to speak of, any oedema is all that there is to describe.
    others, _ = _pieces(Region.WHOLE.voxels_in(labels), _LEAST_OEDEMA_VOXELS if cores else SPECK_VOXELS)
    lesions = [describe(box, piece, has_core=True) for box, piece in cores]
    lesions += [describe(box, piece, has_core=False) for box, piece in others if not listed[box][piece].any()]
    return Findings(tuple(lesions), specks)


def count_foci(core: np.ndarray) -> int:
    """As VASARI's multifocality: the pieces that span 10 mm along every axis, and at least one."""
    from scipy import ndimage

    boxes = ndimage.find_objects(find_pieces(core[bounding_box(core)])[0])
    return max(sum(all(side.stop - side.start >= 10 for side in box) for box in boxes), 1)


def _pieces(region: np.ndarray, over_voxels: int) -> tuple[list[tuple[Box, np.ndarray]], int]:
    """The larger pieces, from the largest down, and how many others there are. Gaps of up to 2 mm do not part them."""
    from scipy import ndimage

    box = bounding_box(region)
    if box is None:
        return [], 0
    region = region[box]
    numbers = ndimage.label(dilated(region), np.ones((3, 3, 3)))[0] * region
    sizes, boxes = np.bincount(numbers[region]), ndimage.find_objects(numbers)
    larger = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes > over_voxels)]
    pieces = [(uncropped(boxes[number - 1], box), numbers[boxes[number - 1]] == number) for number in larger]
    return pieces, len(boxes) - len(pieces)
