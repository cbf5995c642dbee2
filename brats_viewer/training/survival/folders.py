"""Measure the patients of a cohort folder as the window would."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from brats_viewer.case.results import compute_results
from brats_viewer.core.errors import InputError
from brats_viewer.core.segmentation import Segmentation
from brats_viewer.core.study import Sequence, Study
from brats_viewer.intake.label_maps.loading import load_label_map
from brats_viewer.runtime.pool import in_processes
from brats_viewer.segmentation.options import SegmentationOptions
from brats_viewer.segmentation.pipeline import segment
from brats_viewer.survival.images import small_image
from brats_viewer.survival.inputs import Subject
from brats_viewer.workflows.opening import load_study
from brats_viewer.workflows.preparing import Stored, prepared_case


@dataclass(frozen=True)
class Measuring:
    """A reader's stored mask comes first; then the patient's own label map, unless `segment` is set; then the model.

    `voxel_mm` asks for CNN images.
    """

    options: SegmentationOptions
    segment: bool = False
    labels: str | None = None
    voxel_mm: int | None = None


def measure_all(patients: list[Path], measuring: Measuring, jobs: int) -> Iterator[Subject | str]:
    """For a patient who cannot be measured, the reason."""
    return in_processes(_measure, [(patient, measuring) for patient in patients], jobs)


def _measure(patient: Path, measuring: Measuring) -> Subject | str:
    try:
        study = load_study(patient, needs_t1c=True)
        case = prepared_case(study, Stored.READERS_WORK, partial(_outline, study, measuring))
        results = compute_results(case.snapshot())
    except InputError as error:
        return str(error)
    if results.surgery_question:
        return f"{results.surgery_question} Answer in the window first."
    subject = Subject(case.clinical, results.volumes, dict(results.features))
    if not measuring.voxel_mm:
        return subject
    if len(study.scans) < len(Sequence):
        return "A CNN needs all four sequences."
    return replace(subject, image=small_image(study, results.snapshot.labels, measuring.voxel_mm))


def _outline(study: Study, measuring: Measuring) -> Segmentation:
    if measuring.segment or not study.label_maps:
        return segment(study, measuring.options)
    if len(study.label_maps) > 1:
        raise InputError("There are several label maps. Keep one, or use --segment.")
    return load_label_map(study.label_maps[0], study, measuring.labels)
