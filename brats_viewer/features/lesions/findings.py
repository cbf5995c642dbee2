"""What a clinician reads first: the lesions, with their sizes and where they lie."""

from dataclasses import dataclass, field, replace

import numpy as np

from brats_viewer.core.geometry.boxes import Voxel
from brats_viewer.core.geometry.diameters import Diameters
from brats_viewer.core.lesion_edits import Extent, Footprint, LesionEdits, LesionNote
from brats_viewer.core.study import Sequence
from brats_viewer.features.atlas.location import Location, Midline
from brats_viewer.features.lesions.rano import Form, Size, Slicing

SPECK_VOXELS = 50
MOST_TARGETS = 3
_NEAR_LINES_MM = 3


@dataclass(frozen=True)
class Lesion:
    """A nodule of tumour core or, where `has_core` is false, a T2/FLAIR abnormality that holds none.

    `id` lasts through edits, and is the number that the reader sees. `volume_ml` is of the core where there is one.
    `flair` and `flair_ml` are of the whole abnormality; where several lesions lie in one, all but the first are
    `within` that first. `voxels` and `flair_voxels` are (3, n). `location` is None where the atlas does not fit.
    Without contrast, `enhancing_ml` is None and the lesion is all of the abnormality.
    One that is `cut_off` reaches where the scans end, so its sizes are lower bounds.
    """

    id: int
    volume_ml: float
    enhancing_ml: float | None
    has_core: bool
    location: Location | None
    voxels: np.ndarray = field(compare=False, repr=False)
    flair_voxels: np.ndarray = field(compare=False, repr=False)
    enhancing: Size | None = None
    flair: Size | None = None
    flair_ml: float | None = None
    within: int | None = None
    hardly_enhances: bool = False
    outlined: bool = True
    name: str = ""
    target: bool = False
    cut_off: bool = False
    flair_cut_off: bool = False

    @property
    def diameters(self) -> Diameters | None:
        """Of enhancing tumour."""
        return self.enhancing.diameters if self.enhancing else None

    @property
    def flair_diameters(self) -> Diameters | None:
        return self.flair.diameters if self.flair else None

    @property
    def measurable(self) -> bool:
        """Whether its enhancing tumour is."""
        return self.enhancing is not None and self.enhancing.measurable

    @property
    def is_rim(self) -> bool:
        """Whether it enhances round a cavity or a cyst, and not as a mass."""
        return self.enhancing.form in (Form.NODULE, Form.THIN_RIM) if self.enhancing else bool(self.enhancing_ml)

    @property
    def by_reader(self) -> bool:
        return any(size and size.by_reader for size in (self.enhancing, self.flair))

    @property
    def leading_extent(self) -> Extent:
        """What the lesion is described and followed by."""
        if self.flair and self.hardly_enhances and not self.measurable:
            return Extent.FLAIR
        return Extent.ENHANCING

    @property
    def leading(self) -> Size | None:
        return self.size_of(self.leading_extent)

    @property
    def product_mm2(self) -> float:
        """Of its leading diameters."""
        return self.leading.diameters.product_mm2 if self.leading else 0.0

    @property
    def can_be_target(self) -> bool:
        return self.leading is not None and self.leading.measurable

    @property
    def focus(self) -> Voxel:
        """The middle of its leading long diameter, or else of the lesion."""
        points = np.transpose(self.leading.diameters.ends[0]) if self.leading else self.voxels
        return tuple(np.median(points, axis=1).round().astype(int).tolist())

    @property
    def footprint(self) -> Footprint:
        return Footprint.of(self.id, self.voxels)

    def size_of(self, extent: Extent) -> Size | None:
        return self.flair if extent is Extent.FLAIR else self.enhancing


@dataclass(frozen=True)
class Findings:
    """`lesions` come with the main one first. `specks` counts the pieces of core too small to be listed.

    `footprints` are of every lesion that this case has had, so that no id is given twice. `slicing` has no entry for
    an extent that the scans do not show. The tumour is `cut_off` if it reaches where the scans end, or the sequences
    whose titles are in `lacking` do.
    """

    lesions: tuple[Lesion, ...] = ()
    specks: int = 0
    footprints: tuple[Footprint, ...] = field(default=(), compare=False, repr=False)
    slicing: dict[Extent, Slicing] = field(default_factory=dict)
    targets_by_reader: bool = False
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

    @property
    def targets(self) -> list[Lesion]:
        return [lesion for lesion in self.lesions if lesion.target]

    @property
    def next_id(self) -> int:
        return 1 + max((footprint.id for footprint in self.footprints), default=0)

    def sum_of_products_mm2(self, extent: Extent) -> float | None:
        """Over the targets that are followed by `extent`; None when there are none."""
        products = [lesion.product_mm2 for lesion in self.targets if lesion.leading_extent is extent]
        return round(sum(products), 2) if products else None

    def lesion(self, lesion_id: int) -> Lesion:
        """Raises `KeyError` when it is not there."""
        return {lesion.id: lesion for lesion in self.lesions}[lesion_id]

    def lines_on(self, channel: str) -> list[tuple[Lesion, Extent, Diameters]]:
        """What to draw on the sequence with that title: leading pairs, and the pairs of what it shows."""
        shown = []
        for lesion in self.lesions:
            for extent in dict.fromkeys([lesion.leading_extent, extent_seen_on(channel)]):
                if (size := lesion.size_of(extent)) and not (extent is Extent.FLAIR and lesion.within):
                    shown.append((lesion, extent, size.diameters))
        return shown

    def lesion_under(self, voxels: np.ndarray) -> Lesion | None:
        """The lesion that has most of its own voxels near `voxels` (n, 3), or else most of its T2/FLAIR abnormality."""
        from scipy.spatial import KDTree

        tree, low, high = KDTree(voxels), voxels.min(axis=0) - _NEAR_LINES_MM, voxels.max(axis=0) + _NEAR_LINES_MM

        def count_near(own: np.ndarray) -> int:
            nearby = own.T[((low <= own.T) & (high >= own.T)).all(axis=1)]
            return int(np.count_nonzero(tree.query(nearby, distance_upper_bound=_NEAR_LINES_MM)[0] < np.inf))

        counts = [count_near(lesion.voxels) for lesion in self.lesions]
        if not any(counts):
            counts = [0 if lesion.within else count_near(lesion.flair_voxels) for lesion in self.lesions]
        return self.lesions[int(np.argmax(counts))] if any(counts) else None

    def anchored(self, edits: LesionEdits) -> LesionEdits:
        """With each of the loose lines given to the lesion under it, where there is one."""
        still_loose = []
        for lines in edits.loose_lines:
            if lesion := self.lesion_under(lines.voxels_along()):
                edits = edits.noting(lesion.id, **{f"{lesion.leading_extent}_lines": lines})
            else:
                still_loose.append(lines)
        return replace(edits, loose_lines=tuple(still_loose))

    def as_edited(self, edits: LesionEdits) -> "Findings":
        """With the reader's names, lines and targets, and proposed targets where the reader has chosen none."""
        edits = self.anchored(edits)
        lesions = [self._noted(lesion, edits.note_on(lesion.id)) for lesion in self.lesions]
        flair_sizes = {lesion.id: lesion.flair for lesion in lesions}
        lesions = [replace(each, flair=flair_sizes[each.within]) if each.within else each for each in lesions]
        choices = {lesion.id: edits.note_on(lesion.id).target for lesion in lesions}
        targets = _targets(lesions, choices)
        return replace(
            self,
            lesions=tuple(replace(lesion, target=lesion.id in targets) for lesion in lesions),
            targets_by_reader=any(choice is not None for choice in choices.values()),
        )

    def _noted(self, lesion: Lesion, note: LesionNote) -> Lesion:
        def size(extent: Extent, lines: Diameters | None) -> Size | None:
            automatic = lesion.size_of(extent)
            if lines is None or extent not in self.slicing:
                return automatic
            on_two_slices = automatic is None or automatic.on_two_slices
            return Size(lines, self.slicing[extent].least_diameter_mm, on_two_slices, Form.SOLID, by_reader=True)

        enhancing, flair = size(Extent.ENHANCING, note.enhancing_lines), size(Extent.FLAIR, note.flair_lines)
        hardly_enhances = lesion.hardly_enhances if lesion.outlined else enhancing is None
        return replace(lesion, name=note.name, enhancing=enhancing, flair=flair, hardly_enhances=hardly_enhances)


def extent_seen_on(channel: str) -> Extent:
    return Extent.FLAIR if channel in (Sequence.T2.title, Sequence.FLAIR.title) else Extent.ENHANCING


def _targets(lesions: list[Lesion], choices: dict[int, bool | None]) -> list[int]:
    """The ids of the reader's targets, made up with the largest of the others."""
    eligible = [lesion for lesion in lesions if lesion.can_be_target]
    chosen = [lesion.id for lesion in eligible if choices[lesion.id]]
    # Beside an enhancing tumour, a separate T2/FLAIR change may be anything, so only the reader makes it a target.
    if lesions and lesions[0].leading_extent is Extent.ENHANCING:
        eligible = [lesion for lesion in eligible if lesion.leading_extent is Extent.ENHANCING]
    eligible.sort(key=lambda lesion: (not lesion.measurable, -lesion.product_mm2))
    proposed = [lesion.id for lesion in eligible if choices[lesion.id] is None]
    return [*chosen, *proposed][:MOST_TARGETS]
