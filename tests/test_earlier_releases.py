"""What was stored by a release, or written after its manual, works with every later one.

The files in `stored_formats` were written by the releases themselves, and are never renewed.
"""

import csv
import json
import os
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import brats_viewer as bv
from brats_viewer.case.signed_numbers import SignedLesion
from brats_viewer.cli import main
from brats_viewer.core.geometry.diameters import Diameters
from brats_viewer.core.labels import Region
from brats_viewer.core.lesion_edits import Extent, Footprint, LesionCut, LesionNote, Regrouping
from brats_viewer.core.series_values import Disc, SeriesValues, Statistics
from brats_viewer.export.report.style import ReportStyle, chosen_style
from brats_viewer.store.catalogue import stored_cases
from brats_viewer.store.journal import Journal
from brats_viewer.survival.choice import SurvivalChoice
from brats_viewer.workflows.opening import load_stored_study
from tests.cases import store_corrected
from tests.survival_data import made_up, write_table
from tests.test_store import write_plain_patient

STORED = Path(__file__).with_name("stored_formats")


@pytest.fixture
def old_home(home):
    return shutil.copytree(STORED / "0.2.0", home)


def test_the_python_examples_of_0_2_0(phantom, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in (STORED / "python-0.2.0.md").read_text("utf-8").split("```python")[1:]:
        exec(example.split("```")[0].replace('"PATIENT"', repr(str(phantom))), names)
    automatic, corrected = (json.loads(Path(name, "result.json").read_bytes()) for name in ("results", "corrected"))
    assert corrected["volumes_ml"]["oedema"] > automatic["volumes_ml"]["oedema"]
    assert automatic["survival"]["class"] == names["results"].survival.survival_class


def test_the_calls_that_0_2_0_named(patient):
    study = bv.load_study(patient, bv.Choice(study=1, sequences={bv.Sequence.T1C: "case_t1ce.nii.gz"}))
    case = bv.stored_case(study)
    case.use(bv.load_label_map(patient / "case_seg.nii.gz", study, "brats2021"))
    earlier = bv.compute_results(case.snapshot())
    assert bv.compute_results(case.snapshot(), earlier).volumes == earlier.volumes
    assert earlier.volumes.enhancing_ml > 0


def test_the_export_command_of_0_2_0(patient, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    store_corrected(patient)
    options = "--pdf report.pdf --nifti mask.nii.gz --labels brats2023 --stl meshes"
    assert main(["export", str(patient), *options.split()]) == 0
    assert all(Path(name).stat().st_size for name in ("report.pdf", "mask.nii.gz", "meshes/whole.stl"))


def test_report_settings_of_0_2_0(old_home):
    assert chosen_style() == ReportStyle("letter", "Old Hospital")


def test_a_choice_of_sequences_of_0_2_0(old_home, tmp_path):
    folder = write_plain_patient(tmp_path / "plain")
    for path in folder.iterdir():
        os.utime(path, (10**9, 10**9))  # a choice is known by its files' sizes and times
    assert set(bv.load_study(folder).series) == set(bv.Sequence) - {bv.Sequence.T2}


def test_a_listed_case_of_0_2_0_opens_with_the_sequences_that_it_was_given(patient):
    journal = Journal(bv.load_study(patient, bv.Choice(sequences={bv.Sequence.T2: "none"})))
    journal.begin()
    journal.close()
    as_format_2_lists_it = replace(stored_cases()[0], series={}, study_number=None)
    assert load_stored_study(as_format_2_lists_it).fingerprint == journal.case.study.fingerprint


def test_a_survival_model_of_0_2_0_gives_the_same_chances(old_home, tmp_path):
    table, out = write_table(tmp_path / "table.csv", made_up()), tmp_path / "out.csv"
    assert main(["survival", "predict", str(table), "--survival-model", "old-cox", "--out", str(out)]) == 0
    first = next(csv.DictReader(out.read_text("utf-8-sig").splitlines()))
    found = [float(first[name]) for name in ("median_days", "p_short", "p_mid", "p_long")]
    assert found == pytest.approx([311, 0.47980017, 0.24107658, 0.27912325])


def test_a_case_of_format_3_opens_whole(tmp_path, home):
    shutil.copytree(STORED / "3", home / "cases")
    case = bv.stored_case(bv.load_study(write_plain_patient(tmp_path / "plain")))
    assert case.clinical == bv.Clinical("Synthetic", 61.5, "gtr", True, "Glioblastoma", "wildtype", "methylated")
    assert np.bincount(case.mask.labels.ravel()).tolist() == [1656, 0, 57, 0, 7, 8]
    assert case.survival_choice == SurvivalChoice("ann", True, True)

    outline = case.mask.segmentation
    assert (outline.model_sha256, outline.model_version, outline.doubts) == ("ab" * 32, "2", ("A doubt.",))
    assert (outline.post_treatment, outline.large_cavity_ml, outline.other_notes) == (True, 1.5, ("Another.",))
    assert outline.probabilities[Region.CAVITY].values().max() == 200
    assert np.count_nonzero(outline.other_labels.values()) == 64

    footprint, cut = Footprint(2, ((3, 3, 3),), 1), LesionCut(bv.Plane.CORONAL, 5, ((3, 5), (8, 5)), Extent.FLAIR)
    assert case.lesion_edits.regrouping == Regrouping((cut, (footprint, footprint)), (footprint,))
    lines = Diameters(5, (((3, 5), (7, 5)), ((5, 4), (5, 6))), bv.Plane.SAGITTAL)
    assert case.lesion_edits.notes == (LesionNote(1, "Frontal", True, lines),)
    assert case.known_lesions == (footprint,)

    remarks, statistics = case.remarks, Statistics(9, 800.5, 12.5, (1, 2, 3, 4, 5))
    assert (remarks.comments, remarks.impression, remarks.key_images[0].caption) == ("A comment.", "Stable.", "Here.")
    assert remarks.values == (SeriesValues("ADC", "mm²/s", Disc((5, 5, 5), (0, 0, 1), 2), "ROI 1", statistics, "b"),)

    numbers = case.sign_off.numbers
    assert (case.sign_off.reader, numbers.release, dict(numbers.volumes_ml)) == ("Test", "0.3.0", {"whole": 0.064})
    assert numbers.lesions == (SignedLesion(1, 0.064, (4, 2), False, (5, 4), True),)
    assert case.study.alignment.adjustments == {bv.Sequence.FLAIR: bv.Adjustment((0.5, 0, 0))}
