"""Volumes and diameters as a TID 1500 measurement report."""

import math
from datetime import datetime
from typing import Any

import highdicom as hd
import numpy as np
from pydicom.dataset import Dataset
from pydicom.sr.coding import Code
from pydicom.uid import generate_uid

from brats_viewer.case.results import Results
from brats_viewer.core.dicom_source import MANUFACTURER
from brats_viewer.core.geometry.orientation import dicom_affine
from brats_viewer.core.labels import Compartment
from brats_viewer.export.dicom.segmentation import ABNORMAL_STRUCTURE, BRAIN
from brats_viewer.export.dicom.source import new_series
from brats_viewer.text import results as results_text

Group = hd.sr.VolumetricROIMeasurementsAndQualitativeEvaluations | hd.sr.MeasurementsAndQualitativeEvaluations

_VOLUME, _MILLILITRE = Code("118565006", "SCT", "Volume"), Code("mL", "UCUM", "milliliter")
_AXES = Code("103339001", "SCT", "Long Axis"), Code("103340004", "SCT", "Short Axis")
_MILLIMETRE = Code("mm", "UCUM", "millimeter")
_LOWER_BOUND = Code("255605001", "SCT", "Minimum")
_NEOPLASM = Code("108369006", "SCT", "Neoplasm")
_PROCEDURE = Code("25056-3", "LN", "MRI unspecified body region")
_DEVICE = hd.sr.CodedConcept("121007", "DCM", "Device")


def measurement_report(
    results: Results, image: Dataset, segmentation: hd.seg.Segmentation, institution: str
) -> hd.sr.Comprehensive3DSR:
    """The numbers are those of the working grid, as everywhere else. It is verified if they are the signed ones."""
    device = hd.sr.DeviceObserverIdentifyingAttributes(generate_uid(None, [MANUFACTURER]), name=MANUFACTURER)
    content = hd.sr.MeasurementReport(
        hd.sr.ObservationContext(observer_device_context=hd.sr.ObserverContext(_DEVICE, device)),
        _PROCEDURE,
        [*_volumes(results, image, segmentation), *_diameters(results, image)],
    )
    sign_off = results.snapshot.sign_off if results.numbers_are_signed else None
    made = hd.sr.Comprehensive3DSR(
        [segmentation],
        content,
        is_complete=True,
        is_final=bool(sign_off),
        is_verified=bool(sign_off),
        verifying_observer_name=_one_value(sign_off.reader).replace("^", " ").replace("=", " ") + "^"
        if sign_off
        else None,
        verifying_organization=(_one_value(institution) or "Not given") if sign_off else None,
        **new_series(9002, f"Glioma measurements ({'at least; ' if results.volumes.at_least else ''}research only)"),
    )
    if sign_off:
        made.VerifyingObserverSequence[
            0
        ].VerificationDateTime = f"{datetime.fromisoformat(sign_off.time):%Y%m%d%H%M%S%z}"
    return made


def _volumes(results: Results, image: Dataset, segmentation: hd.seg.Segmentation) -> list[Group]:
    segments = {segment.SegmentLabel: segment for segment in segmentation.SegmentSequence}
    groups: list[Group] = []
    for row in results_text.volume_rows(results.volumes):
        if row.volume_ml is None:
            continue
        shared: dict[str, Any] = {
            "finding_category": ABNORMAL_STRUCTURE,
            "finding_sites": [hd.sr.FindingSite(BRAIN)],
            "measurements": [
                hd.sr.Measurement(
                    _VOLUME, row.volume_ml, _MILLILITRE, derivation=_LOWER_BOUND if row.at_least else None
                )
            ],
        }
        if segment := segments.get(row.name):
            series = hd.sr.SourceSeriesForSegmentation(image.SeriesInstanceUID)
            group: Group = hd.sr.VolumetricROIMeasurementsAndQualitativeEvaluations(
                hd.sr.TrackingIdentifier(segment.TrackingUID, row.name),
                referenced_segment=hd.sr.ReferencedSegment(
                    segmentation.SOPClassUID, segmentation.SOPInstanceUID, segment.SegmentNumber, source_series=series
                ),
                finding_type=segment.segmented_property_type,
                **shared,
            )
        else:
            group = hd.sr.MeasurementsAndQualitativeEvaluations(
                hd.sr.TrackingIdentifier(identifier=row.name), finding_type=_NEOPLASM, **shared
            )
        groups.append(group)
    return groups


def _diameters(results: Results, image: Dataset) -> list[Group]:
    """Each with its line in the T1c's frame of reference."""
    to_lps = dicom_affine(results.snapshot.study.grid.affine)[:3]
    groups: list[Group] = []
    for lesion in results.findings.lesions:
        if (diameters := lesion.diameters) is None:
            continue
        lines = sorted(diameters.ends, key=lambda line: -math.dist(*line))
        measurements = []
        for name, length_mm, line in zip(_AXES, diameters.lengths_mm, lines, strict=True):
            ends = np.array([to_lps @ [*end, 1] for end in line])
            place = hd.sr.CoordinatesForMeasurement3D("POLYLINE", ends, image.FrameOfReferenceUID)
            bound = _LOWER_BOUND if lesion.cut_off else None
            measurements.append(
                hd.sr.Measurement(name, length_mm, _MILLIMETRE, derivation=bound, referenced_coordinates=[place])
            )
        groups.append(
            hd.sr.MeasurementsAndQualitativeEvaluations(
                hd.sr.TrackingIdentifier(identifier=f"Lesion {lesion.id}"),
                finding_type=Code(*Compartment.ENHANCING.dicom_code),
                finding_sites=[hd.sr.FindingSite(BRAIN)],
                measurements=measurements,
            )
        )
    return groups


def _one_value(text: str) -> str:
    """As DICOM's short strings allow it: on one line, with no backslash, and in 63 bytes."""
    return " ".join(text.replace("\\", " ").split()).encode(errors="replace")[:63].decode(errors="ignore")
