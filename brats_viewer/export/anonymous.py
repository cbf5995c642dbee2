"""Results with nothing left that names the patient, the reader, a date or a file."""

import re
from dataclasses import replace
from pathlib import Path

from brats_viewer.case.results import Results, compute_results
from brats_viewer.core.remarks import Remarks
from brats_viewer.core.segmentation import Source
from brats_viewer.core.study import Study
from brats_viewer.intake.prepare.checks import may_hold_skull
from brats_viewer.intake.prepare.pipeline import SKULL_REMOVED
from brats_viewer.survival.estimate import Withheld
from brats_viewer.survival.model import SurvivalEstimate

WITHHELD = "withheld"
OLDEST_SHOWN_YEARS = 90
"""Few people are older, so a higher age would single one out."""


def deidentified(results: Results) -> Results:
    """Free text goes whole, since a name cannot be told from other words. The pictures are the report's concern."""
    snapshot = results.snapshot
    study, segmentation, clinical = snapshot.study, snapshot.segmentation, snapshot.clinical
    if study.deidentified:
        return results
    diagnosis = clinical.diagnosis and ("Not glioblastoma" if clinical.other_diagnosis else "Glioblastoma")
    clinical = replace(clinical, name="", diagnosis=diagnosis)
    # The reason for withholding an estimate can quote the diagnosis.
    results = compute_results(replace(snapshot, clinical=clinical), results)
    age_years = clinical.age_years and min(clinical.age_years // 1, OLDEST_SHOWN_YEARS)
    clinical = replace(clinical, age_years=age_years)
    series = dict.fromkeys(study.series, WITHHELD)
    key_images = tuple(replace(image, caption="") for image in snapshot.remarks.key_images)
    anonymous = replace(
        snapshot,
        study=replace(
            study,
            patient_id="",
            folder=Path(),
            date="",
            birth_date="",
            accession="",
            series=series,
            clinical=clinical,
            dicom=None,
            deidentified=True,
        ),
        clinical=clinical,
        segmentation=replace(segmentation, name=f"(name {WITHHELD})")
        if segmentation.source is Source.FILE
        else segmentation,
        sign_off=snapshot.sign_off and replace(snapshot.sign_off, reader="", time=""),
        remarks=Remarks(key_images=key_images),
    )
    survival = _without_age(results.survival) if age_years == OLDEST_SHOWN_YEARS else results.survival
    return replace(results, snapshot=anonymous, survival=survival)


def can_hide_face(study: Study) -> bool:
    """Whether the study's brain mask is the brain alone. A small head on a zeroed background passes for a brain."""
    if study.has_skull:
        return SKULL_REMOVED in study.preparation
    box = study.brain_box
    return not may_hold_skull([scan.array[box] for scan in study.scans.values()], study.brain[box])


def _without_age(survival: SurvivalEstimate | Withheld) -> SurvivalEstimate | Withheld:
    def capped(text: str) -> str:
        return re.sub(r"\b(age (?:of )?)[\d.]+", rf"\g<1>{OLDEST_SHOWN_YEARS} or more", text)

    if isinstance(survival, Withheld):
        return replace(survival, reason=capped(survival.reason))
    return replace(survival, drivers=tuple(replace(each, cause=capped(each.cause)) for each in survival.drivers))
