"""The same slices of several visits, side by side on the latest one's grid, with what has changed."""

from collections.abc import Callable
from typing import Any

import numpy as np

from brats_viewer.case.patient import Mode
from brats_viewer.case.snapshot import Snapshot
from brats_viewer.core.geometry.orientation import Plane
from brats_viewer.core.labels import Region
from brats_viewer.core.lesion_edits import Extent
from brats_viewer.core.study import Sequence, Study
from brats_viewer.export.report.pictures import picture_entry
from brats_viewer.render.picture import Framing, slice_picture
from brats_viewer.render.slices import COLOURS, colour_table, to_grey, tumour_focus
from brats_viewer.response.comparison import Comparison
from brats_viewer.response.overlay import CHANGE_COLOURS, CHANGES, AlignedPrior, change_map
from brats_viewer.text.response import lesion_rows
from brats_viewer.text.technique import reformat_note

_PIXELS = 520
_MOST_LESION_ROWS = 3
_SAME_SLICE_MM = 4
_PLANE = Plane.AXIAL
_OUTLINES = colour_table(COLOURS, 0.07)
_CHANGES = colour_table({CHANGES[kind]: colour for kind, colour in CHANGE_COLOURS.items()}, 0.5)
_SHOWN_ON = {Extent.ENHANCING: (Sequence.T1C,), Extent.FLAIR: (Sequence.FLAIR, Sequence.T2)}
_REGIONS = {Extent.ENHANCING: Region.ENHANCING, Extent.FLAIR: Region.WHOLE}


def matched_pictures(comparison: Comparison, snapshot_of: Callable[[str], Snapshot]) -> list[list[dict[str, Any]]]:
    """Rows of pictures: the baseline, the nadir or the visit before, the latest, and the change to the latest."""
    patient, roles = comparison.patient, _pictured(comparison)
    snapshots = {index: snapshot_of(patient.keys[index]) for index in roles}
    *_, before, latest = roles
    current = snapshots[latest].study
    aligned = {
        index: AlignedPrior(snapshot.study, current, patient.transform(patient.keys[index], patient.keys[latest]))
        for index, snapshot in snapshots.items()
    }
    labels = {index: aligned[index].labels(snapshot.labels) for index, snapshot in snapshots.items()}
    slices, frame, rows = _slices(comparison, current, labels[latest]), Framing.of(current, _PLANE), []
    views = [(Extent.ENHANCING, each) for each in slices] + [(Extent.FLAIR, slices[0])]
    baseline = comparison.visits[-1].baseline
    for extent, number in views[::-1] if baseline and baseline.mode is Mode.NON_ENHANCING else views:
        shared = [each for each in _SHOWN_ON[extent] if all(each in it.study.scans for it in snapshots.values())]
        if not shared:
            continue
        sequence, row = shared[0], []
        for index, role in roles.items():
            grey = to_grey(aligned[index].cut(sequence, _PLANE, number), current.scans[sequence].window)
            entry = _entry(current, frame, grey, _PLANE.cut(labels[index], number), _OUTLINES)
            entry["reformatted"] = reformat_note(snapshots[index].study, sequence.title, _PLANE)
            row.append(entry | {"title": sequence.title, "heading": f"{role}, {patient.visits[index].date}"})
        changes = change_map(_PLANE.cut(labels[latest], number), _PLANE.cut(labels[before], number), _REGIONS[extent])
        heading = f"Change since {patient.visits[before].date}"
        row.append(
            _entry(current, frame, grey, changes, _CHANGES) | {"title": _REGIONS[extent].title, "heading": heading}
        )
        rows.append([entry | {"slice": f"Slice {number + 1}"} for entry in row])
    return rows


def _pictured(comparison: Comparison) -> dict[int, str]:
    """Two or three visits' numbers, oldest first, with their parts."""
    visits, latest = comparison.visits, len(comparison.visits) - 1
    response = visits[-1].response
    roles = {latest - 1: "Prior", latest: "Latest"}
    if response:
        nadirs = {extent: burden.nadir for extent, burden in response.burdens.items() if burden.baseline}
        between = [each for each in range(response.baseline + 1, latest) if nadirs and visits[each].burdens == nadirs]
        if between and between[-1] != latest - 1:
            del roles[latest - 1]
        roles |= dict.fromkeys(between[-1:], "Nadir") | {response.baseline: "Baseline"}
    return dict(sorted(roles.items()))


def _slices(comparison: Comparison, current: Study, labels: np.ndarray) -> list[int]:
    """Through the targets and the new lesions, where each was last seen."""
    patient, numbers = comparison.patient, list[int]()
    for row in lesion_rows(comparison, len(comparison.visits) - 1):
        seen = [(index, each) for index, each in enumerate(row.track.appearances) if each and each.parts]
        if not seen or (numbers and row.role == "Non-target"):
            continue
        index, appearance = seen[-1]
        summary = comparison.visits[index].summary
        assert summary
        world = (
            patient.transform(patient.keys[index], patient.keys[-1]) @ summary.affine @ [*appearance.parts[0].focus, 1]
        )
        number = round(np.linalg.solve(current.grid.affine, world)[_PLANE.axis])
        if 0 <= number < labels.shape[_PLANE.axis] and all(abs(number - each) > _SAME_SLICE_MM for each in numbers):
            numbers.append(number)
    return numbers[:_MOST_LESION_ROWS] or [tumour_focus(current, labels)[_PLANE.axis]]


def _entry(study: Study, frame: Framing, grey: np.ndarray, labels: np.ndarray, colours: np.ndarray) -> dict[str, Any]:
    return picture_entry(study, slice_picture(frame, grey, labels, colours, _PIXELS), frame, "")
