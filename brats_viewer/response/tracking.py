"""Follow lesions from visit to visit, through merges and splits.

Cores and T2/FLAIR abnormalities are matched apart: several lesions can share one abnormality, and it outlasts them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from brats_viewer.case.patient import Patient, Sighting
from brats_viewer.case.summary import ABSENT, CELL_MM, LesionSummary, Measure, VisitSummary
from brats_viewer.core.geometry.boxes import corner
from brats_viewer.core.geometry.orientation import Plane
from brats_viewer.core.geometry.packed import Packed
from brats_viewer.core.geometry.pieces import dilated
from brats_viewer.core.lesion_edits import Extent

# The brain shifts between visits. Within this many cells, a lesion is the same if nothing else claims it.
_REACH_CELLS = 2
_NEAR = 1e-6  # less than any overlap's likeness
_FROM_CELLS = np.array([[CELL_MM, 0, 0, 1], [0, CELL_MM, 0, 1], [0, 0, CELL_MM, 1], [0, 0, 0, 1]])


@dataclass(frozen=True)
class TrackedLesion:
    """A tracked lesion at one visit. It has several `parts` once it has split, and none while it is gone.

    A lesion that has `merged_into` another is counted there; often only their T2/FLAIR abnormalities merge.
    `is_new` is never set at the first visit.
    """

    parts: tuple[LesionSummary, ...] = ()
    enhancing: Measure = ABSENT
    flair: Measure = ABSENT
    merged_into: int | None = None
    flair_merged_into: int | None = None
    is_new: bool = False
    by_reader: bool = False

    def measure(self, extent: Extent) -> Measure:
        return self.flair if extent is Extent.FLAIR else self.enhancing


@dataclass(frozen=True)
class Track:
    """One lesion through the patient's visits. `appearances` has None for a visit that is not measured.

    `suspected_at` numbers the visits at which the model saw something in its place, but left that out.
    """

    id: int
    appearances: tuple[TrackedLesion | None, ...]
    suspected_at: frozenset[int] = frozenset()

    @property
    def name(self) -> str:
        """The latest that the reader gave it."""
        names = [part.name for each in self.appearances if each for part in each.parts if part.name]
        return names[-1] if names else ""


@dataclass(frozen=True, eq=False)
class _Shape:
    cells: Packed
    to_patient: np.ndarray

    @cached_property
    def points(self) -> np.ndarray:
        """(4, n), in the patient's space."""
        cells = np.argwhere(self.cells.values()) + corner(self.cells.box)
        return self.to_patient @ np.column_stack([cells, np.ones(len(cells))]).T

    @cached_property
    def _nearness(self) -> np.ndarray:
        """0 far from it, and one more for each cell nearer."""
        region = np.pad(self.cells.values() > 0, _REACH_CELLS + 1)
        nearness = region.astype(np.uint8)
        for _ in range(_REACH_CELLS):
            nearness += (region := dilated(region, faces_only=True))
        return nearness

    def likeness(self, other: "_Shape") -> float:
        """Dice where they overlap; far less, but above zero, where they are only near."""
        cells = np.linalg.solve(self.to_patient, other.points)[:3].T - corner(self.cells.box) + _REACH_CELLS + 1
        nearness = self._nearness[tuple(np.rint(cells).astype(int).clip(0, np.subtract(self._nearness.shape, 1)).T)]
        if shared := np.count_nonzero(nearness > _REACH_CELLS):
            return 2 * shared / (self.points.shape[1] + other.points.shape[1])
        return _NEAR * int(nearness.max(initial=0)) / (_REACH_CELLS + 1)


@dataclass
class _Assignment:
    """Track ids by lesion id, and for each track that lost its lesion to another, that lesion's id."""

    tracks: dict[int, int] = field(default_factory=dict)
    merged: dict[int, int] = field(default_factory=dict)


def track_lesions(patient: Patient, summaries: Sequence[VisitSummary | None]) -> list[Track]:
    """`summaries` are those of the patient's visits. The first visit's lesions keep their own ids."""
    tracker = _Tracker(patient)
    visits = [
        tracker.follow(key, summary) if summary else None for key, summary in zip(patient.keys, summaries, strict=True)
    ]
    return [
        Track(
            track,
            _in_one_plane([None if visit is None else visit.get(track, TrackedLesion()) for visit in visits]),
            frozenset(map(patient.keys.index, tracker.suspected_in.get(track, ()))),
        )
        for track in sorted(set(tracker.track_of.values()))
    ]


def _in_one_plane(appearances: Sequence[TrackedLesion | None]) -> tuple[TrackedLesion | None, ...]:
    """Each visit by itself takes the plane that shows a lesion largest, and a change of plane would pass for growth."""
    enhancing, flair = (
        _shared_plane([each.measure(extent) for each in appearances if each])
        for extent in (Extent.ENHANCING, Extent.FLAIR)
    )
    return tuple(
        each and replace(each, enhancing=_taken_in(enhancing, each.enhancing), flair=_taken_in(flair, each.flair))
        for each in appearances
    )


def _shared_plane(measures: Sequence[Measure]) -> Plane | None:
    """The earliest visit's, unless thick slices or the reader's lines leave another visit without it."""
    seen = [measure for measure in measures if measure.plane]
    planes = (measure.plane for measure in seen)
    return next((plane for plane in planes if all(plane in measure.in_planes for measure in seen)), None)


def _taken_in(plane: Plane | None, measure: Measure) -> Measure:
    """A lesion stays measurable, in whichever plane it is so."""
    other = measure.in_planes.get(plane, measure) if plane else measure
    return measure if measure.measurable and not other.measurable else other


class _Tracker:
    def __init__(self, patient: Patient) -> None:
        self.track_of: dict[Sighting, int] = {}
        self.suspected_in: dict[int, list[str]] = {}
        self._suspected: dict[str, _Shape] = {}
        self._patient, self._is_first = patient, True
        self._cores: dict[int, list[_Shape]] = {}
        self._masses: dict[int, list[_Shape]] = {}

    def follow(self, key: str, summary: VisitSummary) -> dict[int, TrackedLesion]:
        to_patient = np.array(self._patient.visit(key).to_patient) @ np.array(summary.affine) @ _FROM_CELLS
        lesions = {lesion.id: lesion for lesion in summary.lesions}
        cores = {
            each.id: _Shape(each.core_cells, to_patient) for each in summary.lesions if _has_cells(each.core_cells)
        }
        masses = {
            each.id: _Shape(each.mass_cells, to_patient) for each in summary.lesions if _has_cells(each.mass_cells)
        }
        known, corrected = set(self.track_of.values()), self._corrections(key, lesions)
        by_core, by_mass = self._assign(cores, self._cores, corrected), self._assign(masses, self._masses, corrected)

        tracks = by_core.tracks | {lesion: track for lesion, track in corrected.items() if track}
        for lesion in lesions.values():
            track = by_mass.tracks.get(lesion.id)
            if lesion.id not in tracks and track:
                # A solid nodule away from a lesion's core is another lesion, though it lies in the same oedema.
                is_same = track not in tracks.values() and (lesion.hardly_enhances or track not in self._cores)
                if is_same or lesion.id not in cores:
                    tracks[lesion.id] = track
            if lesion.id not in tracks:
                tracks[lesion.id] = lesion.id if self._is_first else max([0, *known, *tracks.values()]) + 1
            self.track_of[Sighting(key, lesion.id)] = tracks[lesion.id]
        mass_tracks = {lesion: by_mass.tracks.get(lesion, tracks[lesion]) for lesion in masses}

        appearances = {}
        for track in known | set(tracks.values()):
            parts = [lesion for lesion in lesions.values() if tracks[lesion.id] == track]
            own_masses = [lesion for lesion in masses if mass_tracks[lesion] == track]
            merged = by_core.merged.get(track) if track in self._cores else by_mass.merged.get(track)
            appearances[track] = TrackedLesion(
                tuple(parts),
                _summed([part.enhancing for part in parts]),
                _summed([lesions[lesion].flair for lesion in own_masses]),
                merged_into=tracks[merged] if merged and not parts else None,
                flair_merged_into=mass_tracks.get(by_mass.merged.get(track, 0)),
                is_new=track not in known and not self._is_first,
                by_reader=any(part.id in corrected for part in parts),
            )
            if own_cores := [cores[part.id] for part in parts if part.id in cores]:
                self._cores[track] = own_cores
            if own_masses:
                self._masses[track] = [masses[lesion] for lesion in own_masses]
                if track not in self.suspected_in:
                    self.suspected_in[track] = self._visits_suspecting(self._masses[track])
        if _has_cells(summary.suspected_cells):
            self._suspected[key] = _Shape(summary.suspected_cells, to_patient)
        self._is_first = False
        return appearances

    def _visits_suspecting(self, shapes: Sequence[_Shape]) -> list[str]:
        return [key for key, there in self._suspected.items() if max(map(there.likeness, shapes)) > _NEAR]

    def _corrections(self, key: str, lesions: Mapping[int, LesionSummary]) -> dict[int, int | None]:
        """The reader's track for each lesion, or None for a new one. One whose partner is gone is passed over."""
        return {
            lesion.lesion_id: self.track_of[earlier] if earlier else None
            for lesion, earlier in self._patient.matches.items()
            if lesion.key == key and lesion.lesion_id in lesions and (earlier is None or earlier in self.track_of)
        }

    def _assign(
        self, shapes: Mapping[int, _Shape], known: Mapping[int, list[_Shape]], corrected: Mapping[int, int | None]
    ) -> _Assignment:
        """One to one, the most alike first. A lesion left over has split off, and a track left over has merged."""
        pairs = [
            (likeness, lesion, track)
            for lesion, shape in shapes.items()
            if lesion not in corrected
            for track, earlier in known.items()
            if (likeness := max(each.likeness(shape) for each in earlier))
        ]
        pairs.sort(key=lambda pair: (-pair[0], pair[1:]))
        found = _Assignment({lesion: track for lesion, track in corrected.items() if track and lesion in shapes})
        for _, lesion, track in pairs:
            if lesion not in found.tracks and track not in found.tracks.values():
                found.tracks[lesion] = track
        for likeness, lesion, track in pairs:
            if likeness > _NEAR:
                found.tracks.setdefault(lesion, track)
        for likeness, lesion, track in pairs:
            if likeness > _NEAR and track not in found.tracks.values() and track not in found.merged:
                found.merged[track] = lesion
        return found


def _has_cells(cells: Packed) -> bool:
    return all(side.stop > side.start for side in cells.box)


def _summed(measures: Sequence[Measure]) -> Measure:
    """The fragments of one lesion together. The diameters are the largest one's."""
    present = [measure for measure in measures if measure.is_present]
    if not present:
        return ABSENT
    solid = [measure for measure in present if not measure.thin_rim] or present
    largest = max(solid, key=lambda measure: (measure.measurable, measure.product_mm2))
    planes = [plane for plane in largest.in_planes if all(plane in each.in_planes for each in present if each.plane)]
    return Measure(
        largest.diameters_mm,
        round(sum(measure.product_mm2 for measure in solid), 2),
        round(sum(measure.volume_ml for measure in present), 3),
        largest.measurable,
        largest.spans_slices,
        largest.thin_rim or (len(solid) < len(present) and not largest.measurable),
        largest.plane,
        {plane: _summed([each.in_planes.get(plane, each) for each in present]) for plane in planes},
    )
