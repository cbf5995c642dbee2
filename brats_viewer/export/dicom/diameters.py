"""The lesions' diameters as a TID 1500 measurement report."""

import math
from collections.abc import Mapping

import highdicom as hd
import numpy as np
from pydicom.dataset import Dataset
from pydicom.sr.coding import Code

from brats_viewer.case.results import Results
from brats_viewer.core.geometry.orientation import dicom_affine
from brats_viewer.core.labels import Compartment
from brats_viewer.core.lesion_edits import Extent
from brats_viewer.core.study import Study
from brats_viewer.export.dicom import codes
from brats_viewer.export.dicom.structured_report import Group, algorithm_of, finding_sites, structured_report
from brats_viewer.export.dicom.versions import FirstSeen, derived_uid, source_uid
from brats_viewer.features.lesions.findings import Lesion
from brats_viewer.features.lesions.rano import Size
from brats_viewer.text import lesions as lesion_text

_FINDINGS = {Extent.ENHANCING: Code(*Compartment.ENHANCING.dicom_code), Extent.FLAIR: codes.FLAIR_ABNORMALITY}
_IN_ONE_SLICE_MM = 0.05


def diameters_report(results: Results, first_seen: Mapping[int, FirstSeen], institution: str) -> Dataset | None:
    """A group for each pair of diameters in `results`; None when there is no pair.

    `first_seen` has the lesions, by id, that are followed from an earlier visit. `institution` is the reader's.
    """
    study = results.snapshot.study
    assert study.dicom
    groups, indices = [], []
    for lesion in results.findings.lesions:
        origin = first_seen.get(lesion.id, FirstSeen(study.patient_id, study.fingerprint, lesion.id))
        for extent in Extent:
            size = lesion.size_of(extent)
            if size and not (extent is Extent.FLAIR and lesion.within):
                ends = np.array(sorted(size.diameters.ends, key=lambda line: -math.dist(*line)))
                index, places = _coordinates(study, ends)
                # OHIF merges the groups that share a tracking UID, so each extent has its own.
                groups.append(_group(results, lesion, extent, size, derived_uid(*origin, extent), places))
                indices.append(index)
    if not groups:
        return None
    slices = study.dicom.slices if None in indices else [study.dicom.slices[i] for i in indices if i is not None]
    return structured_report(results, groups, slices, institution, in_3d=None in indices)


def _coordinates(study: Study, ends: np.ndarray) -> tuple[int | None, list[Dataset]]:
    """The lines with `ends` (2, 2, 3) on the nearest of the T1c's slices, and its index; in space if they cross it."""
    assert study.dicom
    ends = np.dstack([ends, np.ones((2, 2))])
    in_t1c = ends @ np.linalg.solve(study.t1c_grid.affine, study.grid.affine).T
    if np.ptp(in_t1c[..., 2]) * study.t1c_grid.spacing_mm[2] > _IN_ONE_SLICE_MM:
        frame, lines = source_uid(study, "FrameOfReferenceUID"), ends @ dicom_affine(study.grid.affine)[:3].T
        return None, [hd.sr.CoordinatesForMeasurement3D("POLYLINE", line, frame) for line in lines]
    index = int(np.clip(np.floor(in_t1c[..., 2].mean() + 0.5), 0, len(study.dicom.slices) - 1))
    source = study.dicom.slices[index]
    image = hd.sr.SourceImageForRegion(source.class_uid, source.instance_uid, [source.frame] if source.frame else None)
    # An image's coordinates start at its first pixel's corner, and a grid's at that pixel's centre.
    return index, [hd.sr.CoordinatesForMeasurement("POLYLINE", line[:, :2] + 0.5, image) for line in in_t1c]


def _group(results: Results, lesion: Lesion, extent: Extent, size: Size, uid: str, places: list[Dataset]) -> Group:
    bound = codes.LOWER_BOUND if (lesion.flair_cut_off if extent is Extent.FLAIR else lesion.cut_off) else None
    measurements = [
        hd.sr.Measurement(name, length_mm, codes.MILLIMETRE, derivation=bound, referenced_coordinates=[place])  # type: ignore[list-item]
        for name, length_mm, place in zip(codes.AXES, size.diameters.lengths_mm, places, strict=True)
    ]
    answers = {codes.MEASURABLE: size.measurable, codes.TARGET: lesion.target and extent is lesion.leading_extent}
    group = hd.sr.MeasurementsAndQualitativeEvaluations(
        hd.sr.TrackingIdentifier(uid, f"Lesion {lesion.id}{', T2/FLAIR' if extent is Extent.FLAIR else ''}"),
        finding_type=_FINDINGS[extent],
        method=codes.MANUAL if size.by_reader else codes.AUTOMATED,
        algorithm_id=None if size.by_reader else algorithm_of(results),
        finding_sites=finding_sites(lesion.location),
        measurements=measurements,
        qualitative_evaluations=[
            hd.sr.QualitativeEvaluation(question, codes.YES if answer else codes.NO)
            for question, answer in answers.items()
        ],
    )
    words = [
        " ".join(lesion_text.title(lesion).split()),
        lesion_text.diameters_text(lesion, extent),
        lesion_text.measurable_text(size),
        lesion_text.BY_READER if size.by_reader else "",
    ]
    group[0].ContentSequence.append(hd.sr.TextContentItem(codes.COMMENT, ", ".join(filter(None, words)), "CONTAINS"))
    return group
