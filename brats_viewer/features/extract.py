"""All features of a mask. What an edit has not touched is taken over from the last measurement."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from brats_viewer.core.geometry.boxes import Box, around, bounding_box, corner, grown, uncropped, union, within
from brats_viewer.core.labels import TUMOUR_COMPARTMENTS, Compartment, Region, TumourVolumes, count_labels
from brats_viewer.core.lesion_edits import NO_LESION_EDITS, Extent, Footprint, Regrouping
from brats_viewer.core.study import Sequence, Study
from brats_viewer.features import tasks
from brats_viewer.features.atlas.fit import fit_atlas
from brats_viewer.features.atlas.regions import from_crop
from brats_viewer.features.catalogue import CATALOGUE, FILTERED, GROUPS, ORIGINAL
from brats_viewer.features.lesions.findings import Findings
from brats_viewer.features.lesions.rano import Slicing
from brats_viewer.features.lesions.search import Context, find_lesions
from brats_viewer.features.radiomics.geometry import DIRECTIONS, principal_axes
from brats_viewer.features.radiomics.laplacian import REACH
from brats_viewer.features.tasks import FEWEST_VOXELS, Values
from brats_viewer.runtime.progress import Progress, no_progress
from brats_viewer.runtime.worker import Caller, call_here

Features = dict[str, float | None]
_Task = Callable[[], Any]
_RunAll = Callable[[list[_Task]], list[Any]]
_SPARE_VOXELS = 10  # filtered around a tumour that has grown, for the next strokes
_AROUND_BRAIN_VOXELS = 16


@dataclass(frozen=True, eq=False)
class _Anatomy:
    """What depends on the scans alone. `filtered` covers `box`."""

    study: Study
    brain_centre: np.ndarray
    brain_voxels: int
    to_atlas: np.ndarray | None
    box: Box
    filtered: dict[Sequence, np.ndarray]


@dataclass(frozen=True, eq=False)
class Measurements:
    """`features` has every name in the catalogue, with None for what cannot be measured."""

    features: Features
    findings: Findings
    anatomy: _Anatomy
    regions: dict[Compartment, tuple[Box, np.ndarray]]


def extract_features(study: Study, labels: np.ndarray, progress: Progress = no_progress) -> Features:
    return measure(study, labels, progress=progress).features


def measure(
    study: Study,
    labels: np.ndarray,
    earlier: Measurements | None = None,
    progress: Progress = no_progress,
    call: Caller = call_here,
    regrouping: Regrouping = NO_LESION_EDITS.regrouping,
    known_lesions: tuple[Footprint, ...] = (),
    undivided: bool = False,
) -> Measurements:
    """Measure `labels`, which lie on the grid of `study`.

    `earlier` measurements lend what has not changed, and their lesions' ids; without them, ids come from
    `known_lesions`. `regrouping` is the reader's splitting, merging and adding of lesions. `undivided` labels began
    as one value for the whole tumour.
    """

    def run_all(work: list[_Task]) -> list[Any]:
        return call(tasks.run_all, work, progress=progress)

    earlier = earlier if earlier and earlier.anatomy.study is study else None
    box, crop, seen = _tumour_as_seen(study, labels, undivided)
    is_divided = seen.enhancing_ml is not None
    anatomy = _extended(earlier.anatomy, box, run_all) if earlier else _anatomy(study, box, run_all)
    features: Features = dict.fromkeys(CATALOGUE)
    regions = {}
    work: list[_Task] = []
    for part in TUMOUR_COMPARTMENTS if is_divided else ():
        inner = bounding_box(region := crop == part)
        if inner is None or np.count_nonzero(region) < FEWEST_VOXELS:
            continue
        where, region = regions[part] = uncropped(inner, box), region[inner].copy()
        before = earlier and earlier.regions.get(part)
        if earlier and before and before[0] == where and np.array_equal(before[1], region):
            features |= {name: earlier.features[name] for name in _OWN_NAMES[part]}
        else:
            work += _compartment_tasks(anatomy, part.code, where, region)
    if np.count_nonzero(crop) >= FEWEST_VOXELS:
        inside = {
            f"wt_{s.value}_histogram": _intensities(study, s, box, Region.WHOLE.voxels_in(crop)) for s in study.scans
        }
        work.append(partial(tasks.measure_histograms, inside))
    origin, to_atlas = corner(box), anatomy.to_atlas
    crop_to_atlas = None if to_atlas is None else from_crop(to_atlas, origin)
    known_lesions = earlier.findings.footprints if earlier else known_lesions
    context = Context(to_atlas, _slicing(study, is_divided), regrouping, known_lesions)
    findings, *measured = run_all(
        [
            partial(find_lesions, *_with_cavity(labels, box, crop), context),
            partial(
                tasks.measure_arrangement, crop, anatomy.brain_centre - origin, anatomy.brain_voxels, crop_to_atlas
            ),
            *work,
        ]
    )
    for values in measured:
        features |= _by_name(values)
    if not (is_divided and study.shows_oedema):
        features |= {name: None for name in CATALOGUE if is_withheld(name, seen)}
    if study.pose.in_doubt:
        features |= dict.fromkeys(_NEED_ORIENTATION)
    return Measurements(features, _as_scanned(findings, study, crop, origin), anatomy, regions)


def measure_lesions(
    study: Study,
    labels: np.ndarray,
    regrouping: Regrouping,
    known_lesions: tuple[Footprint, ...],
    progress: Progress = no_progress,
    call: Caller = call_here,
    undivided: bool = False,
) -> Findings:
    """The findings of `measure`, which has the same arguments, without locations. It takes a fraction of the time."""
    box, crop, seen = _tumour_as_seen(study, labels, undivided)
    context = Context(None, _slicing(study, seen.enhancing_ml is not None), regrouping, known_lesions)
    work: list[_Task] = [partial(find_lesions, *_with_cavity(labels, box, crop), context)]
    return _as_scanned(call(tasks.run_all, work, progress=progress)[0], study, crop, corner(box))


def _tumour_as_seen(study: Study, labels: np.ndarray, undivided: bool) -> tuple[Box, np.ndarray, TumourVolumes]:
    """Scans without contrast do not tell the compartments apart, so all of the tumour then has one label."""
    box, crop = _tumour_crop(study, labels)
    seen = study.volumes_seen(TumourVolumes.from_counts(count_labels(crop)), undivided)
    if seen.enhancing_ml is None:
        crop[crop != 0] = Compartment.OEDEMA
    return box, crop, seen


def _tumour_crop(study: Study, labels: np.ndarray) -> tuple[Box, np.ndarray]:
    """The tumour's box, and its labels there without any that are not tumour."""
    if labelled := bounding_box(labels):
        tumour = labels[labelled] * Region.WHOLE.voxels_in(labels[labelled])
        if inner := bounding_box(tumour):
            return uncropped(inner, labelled), tumour[inner].copy()
    return around(tuple(corner(study.brain_box).tolist()), 0, labels.shape), np.zeros((1, 1, 1), np.uint8)


def _with_cavity(labels: np.ndarray, box: Box, tumour: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The labels `tumour` of `box` with any cavity that touches them, and the corner of that crop."""
    wider = grown(box, 1, labels.shape)
    crop = Region.CAVITY.voxels_in(labels[wider]) * np.uint8(Compartment.CAVITY)
    crop[within(box, wider)] |= tumour
    return crop, corner(wider)


def _slicing(study: Study, shows_enhancement: bool) -> dict[Extent, Slicing]:
    """Of the sequence that shows each extent."""
    sequences = {Extent.ENHANCING: Sequence.T1C} if shows_enhancement else {}
    if study.shows_oedema:
        sequences[Extent.FLAIR] = Sequence.FLAIR if Sequence.FLAIR in study.scans else Sequence.T2
    return {extent: Slicing(study.spacing_mm.get(s, Slicing().spacing_mm)) for extent, s in sequences.items()}


def is_withheld(name: str, seen: TumourVolumes) -> bool:
    """Whether the feature `name` needs a region that the scans, whose volumes are `seen`, do not show."""
    group, feature = CATALOGUE[name]
    if feature.key == "et_to_ncr":
        return not seen.shows(Region.CORE)
    if group.prefix == "ratio":
        return not seen.shows(Region.OEDEMA)
    return not seen.shows(group.region) or (feature.key == "TumourShare" and not seen.shows(Region.WHOLE))


def needs_orientation(name: str) -> bool:
    group, feature = CATALOGUE[name]
    return group.prefix == "atlas" or feature.key.endswith(DIRECTIONS)


_NEED_ORIENTATION = tuple(filter(needs_orientation, CATALOGUE))
_OWN_NAMES = {
    part: [name for name in CATALOGUE if name.startswith(f"{part.code}_") and (ORIGINAL in name or FILTERED in name)]
    for part in TUMOUR_COMPARTMENTS
}


def _anatomy(study: Study, box: Box, run_all: _RunAll) -> _Anatomy:
    shape = study.grid.shape
    box, head = grown(box, 2, shape), grown(study.brain_box, _AROUND_BRAIN_VOXELS, shape)
    t1 = next((study.scans[s].array[head].copy() for s in (Sequence.T1, Sequence.T1C) if s in study.scans), None)
    brain = study.brain[head].copy()
    pose = study.pose if study.brain_found else None
    fit = partial(fit_atlas, brain, t1, corner(head), shape, pose, study.coverage.cuts)
    to_atlas, (centre, _, _), *filtered = run_all([fit, partial(principal_axes, brain), *_filtering(study, box)])
    by_sequence = dict(zip(study.scans, filtered, strict=True))
    return _Anatomy(study, centre + corner(head), int(np.count_nonzero(brain)), to_atlas, box, by_sequence)


def _extended(known: _Anatomy, needed: Box, run_all: _RunAll) -> _Anatomy:
    """With a slab filtered on each side where the tumour has outgrown what is known."""
    study, box, filtered = known.study, known.box, known.filtered
    spare = grown(needed, _SPARE_VOXELS, study.grid.shape)
    for axis, have in enumerate(known.box):
        before, after = slice(spare[axis].start, have.start), slice(have.stop, spare[axis].stop)
        outgrown = []
        if needed[axis].start < have.start:
            outgrown.append(before)
        if needed[axis].stop > have.stop:
            outgrown.append(after)
        for side in outgrown:
            slab = (*box[:axis], side, *box[axis + 1 :])
            pairs = zip(filtered.items(), run_all(_filtering(study, slab)), strict=True)
            filtered = {
                s: np.concatenate([new, old] if side is before else [old, new], axis) for (s, old), new in pairs
            }
            box = union([box, slab])
    return replace(known, box=box, filtered=filtered)


def _filtering(study: Study, box: Box) -> list[_Task]:
    source = grown(box, REACH, study.grid.shape)
    return [
        partial(tasks.filter_scan, scan.array[source].copy(), scan.mean, scan.deviation, within(box, source))
        for scan in study.scans.values()
    ]


def _compartment_tasks(anatomy: _Anatomy, code: str, box: Box, region: np.ndarray) -> Iterator[_Task]:
    """Two for texture, so that a stroke in one compartment keeps two cores busy."""
    study = anatomy.study
    original = {f"{code}_{s.value}_{ORIGINAL}": _intensities(study, s, box, region) for s in study.scans}
    inner = within(box, anatomy.box)
    filtered = {f"{code}_{s.value}_{FILTERED}": image[inner][region] for s, image in anatomy.filtered.items()}
    yield partial(tasks.measure_texture, region, original)
    yield partial(tasks.measure_texture, region, filtered)
    yield partial(tasks.measure_shape, code, region)


def _intensities(study: Study, sequence: Sequence, box: Box, region: np.ndarray) -> np.ndarray:
    scan = study.scans[sequence]
    return tasks.normalised(scan.array[box][region], scan.mean, scan.deviation)


def _as_scanned(findings: Findings, study: Study, crop: np.ndarray, origin: np.ndarray) -> Findings:
    """With what the scans leave unknown. `crop` holds the tumour's labels from `origin` on."""
    findings, coverage = replace(findings, orientation_in_doubt=study.pose.in_doubt), study.coverage
    if coverage.is_complete or not coverage.cuts_off(voxels := np.array(np.nonzero(crop)) + origin[:, None]):
        return findings
    lesions = tuple(
        replace(lesion, cut_off=coverage.cuts_off(lesion.voxels), flair_cut_off=coverage.cuts_off(lesion.flair_voxels))
        for lesion in findings.lesions
    )
    return replace(findings, lesions=lesions, cut_off=True, lacking=coverage.sequences_lacking(voxels))


def _by_name(values: Values) -> Features:
    return {
        GROUPS[prefix].name(feature): float(measured[feature.key]) + 0.0  # not -0.0
        for prefix, measured in values.items()
        for feature in GROUPS[prefix].features
        if math.isfinite(measured.get(feature.key, math.nan))
    }
