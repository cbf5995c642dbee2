"""Results for other programs to read."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from brats_viewer import __version__
from brats_viewer.case.results import Results
from brats_viewer.case.snapshot import Snapshot
from brats_viewer.core.label_schemes import label_word
from brats_viewer.core.series_values import PERCENTILES, Disc, SeriesValues
from brats_viewer.core.study import Study
from brats_viewer.export.nifti import mask_checksum
from brats_viewer.tables.writer import csv_bytes
from brats_viewer.text import lesions as lesion_text
from brats_viewer.text import results as results_text
from brats_viewer.text import sign_off as sign_off_text
from brats_viewer.text.findings import findings_of, is_impression_outdated
from brats_viewer.text.survival import json_fields

FORMAT_VERSION = 1


def features_csv(results: Results) -> bytes:
    marker = {"volumes_at_least": 1} if results.volumes.at_least else {}
    return values_csv(results.snapshot.study, marker | results.features)


def values_csv(study: Study, values: Mapping[str, float | None]) -> bytes:
    marker = [("synthetic_patient", 1)] if study.synthetic else []
    return csv_bytes([("name", "value"), *marker, *values.items()])


def features_json(results: Results) -> bytes:
    return _json(results, {"patient_id": results.snapshot.study.patient_id, "features": results.features})


def result_json(results: Results, seconds: dict[str, float]) -> bytes:
    return _json(results, result_content(results) | {"seconds": {k: round(spent, 4) for k, spent in seconds.items()}})


def result_content(results: Results) -> dict[str, Any]:
    snapshot, volumes, survival = results.snapshot, results.volumes, results.survival
    return {
        "deidentified": snapshot.study.deidentified,
        "patient": {
            "id": snapshot.study.patient_id,
            "sex": snapshot.study.sex,
            **asdict(snapshot.clinical),
            "postoperative": bool(snapshot.clinical.postoperative),
        },
        "study_date": snapshot.study.date,
        "sequences": {sequence.value: title for sequence, title in snapshot.study.series.items()},
        "preparation": snapshot.study.preparation,
        "voxel_spacing_mm": {sequence.value: spacing for sequence, spacing in snapshot.study.spacing_mm.items()},
        "orientation": snapshot.study.pose.orientation,
        "mask": {
            "source": snapshot.segmentation.source,
            "name": snapshot.segmentation.name,
            "model_version": snapshot.segmentation.model_version,
            "model_sha256": snapshot.segmentation.model_sha256,
            "doubts": snapshot.segmentation.doubts,
            "device": snapshot.segmentation.device,
            "labels": {str(value): label_word(label) for value, label in snapshot.segmentation.mapping} or None,
            "labels_basis": snapshot.segmentation.mapping_basis or None,
            "corrected_ml": results.corrections.total_ml,
            "changes_ml": results.corrections.by_kind_ml,
            "sha256": mask_checksum(snapshot.study, snapshot.labels),
        },
        **sign_off_text.json_fields(results),
        "finding": results_text.empty_finding(results),
        "findings": findings_of(results)._asdict(),
        "impression": snapshot.remarks.impression,
        "impression_outdated": is_impression_outdated(snapshot),
        "comments": snapshot.remarks.comments,
        "series_values": [_values_entry(values, snapshot) for values in snapshot.remarks.values],
        "volumes_ml": {
            "whole": volumes.whole_ml,
            "core": volumes.core_ml,
            "enhancing": volumes.enhancing_ml,
            "necrosis": volumes.necrosis_ml,
            "oedema": volumes.oedema_ml,
            "cavity": volumes.cavity_ml,
        },
        **lesion_text.json_fields(results.findings),
        **json_fields(survival),
        "surgery_question": results.surgery_question,
        "warnings": results_text.warnings(results),
    }


def _json(results: Results, content: dict[str, Any]) -> bytes:
    heading = {
        "format_version": FORMAT_VERSION,
        "software": f"BraTS Viewer {__version__}",
        "notice": results_text.RESEARCH_ONLY,
        "synthetic": results.snapshot.study.synthetic,
    }
    return (json.dumps(heading | content, indent=2) + "\n").encode()


def _values_entry(values: SeriesValues, snapshot: Snapshot) -> dict[str, Any]:
    """`statistics` is None once the outline or the alignment that they were measured with has changed."""
    found = values.statistics
    statistics = {"voxels": found.voxels, "mean": found.mean, "deviation": found.deviation}
    statistics |= {f"p{share}": value for share, value in zip(PERCENTILES, found.percentiles, strict=True)}
    return {
        "series": values.series,
        "unit": values.unit,
        "region": values.name if isinstance(values.place, Disc) else values.place.key,
        "statistics": statistics if values.is_current(snapshot.study, snapshot.labels) else None,
    }
