"""Results with nothing left that names the patient, the reader, a date or a file."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path

from brats_viewer.case.results import Results, compute_results
from brats_viewer.case.snapshot import Snapshot
from brats_viewer.core.remarks import Remarks
from brats_viewer.core.segmentation import Source
from brats_viewer.core.study import Study
from brats_viewer.intake.prepare.checks import may_hold_skull
from brats_viewer.intake.prepare.pipeline import SKULL_REMOVED
from brats_viewer.survival.estimate import Withheld

WITHHELD = "withheld"
OLDEST_SHOWN_YEARS = 90
"""Few people are older, so a higher age would single one out."""
_DATE = r"\d{4}-\d\d-\d\d"
_SHORTEST_TELLING = 3  # an id such as 7 cannot be told from a measurement


def deidentified(results: Results) -> Results:
    """Free text goes whole, since a name cannot be told from other words. The pictures are the report's concern."""
    snapshot = results.snapshot
    study, segmentation, clinical = snapshot.study, snapshot.segmentation, snapshot.clinical
    if study.deidentified:
        return results
    diagnosis = clinical.diagnosis and ("Not glioblastoma" if clinical.other_diagnosis else "Glioblastoma")
    clinical = replace(clinical, name="", diagnosis=diagnosis)
    age_years = clinical.age_years and min(clinical.age_years // 1, OLDEST_SHOWN_YEARS)
    if age_years and age_years >= OLDEST_SHOWN_YEARS - 1:
        clinical = replace(clinical, age_years=age_years)
    edits = snapshot.lesion_edits
    snapshot = replace(
        snapshot, lesion_edits=replace(edits, notes=tuple(replace(note, name="") for note in edits.notes))
    )
    # An estimate's figures give back the age that it was made for, and its withholding can quote the diagnosis.
    results = compute_results(replace(snapshot, clinical=clinical), results)
    clinical = replace(clinical, age_years=age_years)
    without_names = partial(_without, _telling_texts(snapshot))
    segmentation = replace(
        segmentation, notes=without_names(segmentation.notes), doubts=without_names(segmentation.doubts)
    )
    series = dict.fromkeys(study.series, WITHHELD)
    key_images = tuple(replace(image, caption="") for image in snapshot.remarks.key_images)
    titles = list(dict.fromkeys(each.series for each in snapshot.remarks.values))
    values = tuple(
        replace(each, series=f"Other series {titles.index(each.series) + 1}") for each in snapshot.remarks.values
    )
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
            warnings=without_names(study.warnings),
            preparation=without_names(study.preparation),
            clinical=clinical,
            dicom=None,
            deidentified=True,
        ),
        clinical=clinical,
        segmentation=replace(segmentation, name=f"(name {WITHHELD})")
        if segmentation.source is Source.FILE
        else segmentation,
        sign_off=snapshot.sign_off and replace(snapshot.sign_off, reader="", time=""),
        remarks=Remarks(key_images=key_images, values=values),
    )
    survival = results.survival
    if age_years == OLDEST_SHOWN_YEARS and not snapshot.survival_choice.hidden:
        survival = Withheld(f"The patient is {OLDEST_SHOWN_YEARS} or older, and an estimate would give away the age.")
    return replace(results, snapshot=anonymous, survival=survival)


def can_hide_face(study: Study) -> bool:
    """Whether the study's brain mask is the brain alone. A face must not show, so a skull is sought twice."""
    if study.has_skull:
        return SKULL_REMOVED in study.preparation
    box = study.brain_box
    return not may_hold_skull([scan.array[box] for scan in study.scans.values()], study.brain[box])


def _telling_texts(snapshot: Snapshot) -> set[str]:
    """What a warning may quote of the patient's names and files."""
    study, segmentation = snapshot.study, snapshot.segmentation
    texts = {study.patient_id, study.clinical.name, snapshot.clinical.name, study.date, study.accession}
    texts |= {str(study.folder), *study.series.values(), *(path.name for path in snapshot.input_files)}
    if segmentation.source is Source.FILE:
        texts.add(segmentation.name)
    return {text for text in texts if len(text) >= _SHORTEST_TELLING} - {sequence.title for sequence in study.scans}


def _without(telling: set[str], sentences: tuple[str, ...]) -> tuple[str, ...]:
    quoted = sorted((text for text in telling if any(text in each for each in sentences)), key=len, reverse=True)
    pattern = "|".join([*(rf"(?<![a-zA-Z]){re.escape(text)}(?![a-zA-Z])" for text in quoted), _DATE])
    return tuple(re.sub(pattern, f"({WITHHELD})", sentence) for sentence in sentences)
