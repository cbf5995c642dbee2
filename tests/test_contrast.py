"""The images confirm which series is which, and what no contrast can show is withheld."""

import csv
import json
import random
import re
import runpy
from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from brats_viewer import Choice, InputError, Sequence, analyze, load_study
from brats_viewer.core.study import Scan
from brats_viewer.intake.identify.assign import UnsureOfSequences
from brats_viewer.intake.identify.confirm import Identification
from brats_viewer.intake.identify.kind import kind_of
from brats_viewer.intake.identify.naming import Acquisition
from brats_viewer.intake.identify.series import Series, VisitIdentity
from brats_viewer.intake.identify.verify import Contrast, Pair, examine
from brats_viewer.training.segmentation.pack import read_packed
from tests.patients import pdf_pages

T1, T1C, T2, FLAIR = Sequence


@pytest.fixture(scope="module")
def prepared(phantom):
    return load_study(phantom)


@pytest.fixture(scope="module")
def scans(prepared):
    """By what they truly are. The phantom gets a vein, and some of its scans a copy or a second acquisition."""
    t1, t1c, t2, flair = (scan.array.astype(np.float32) for scan in prepared.scans.values())
    t1c[74:78, 95:140, 76:80] = 1300
    noise = np.random.default_rng(0).standard_normal(t1.shape, np.float32)
    arrays = {
        "plain": t1,
        "enhanced": t1c,
        "t2": t2,
        "flair": flair,
        "plain rescaled": 3.7 * t1 + 50,
        "plain resampled": ndimage.uniform_filter1d(t1, 4, axis=2),
        "plain again": t1 + 300 * ndimage.uniform_filter(noise, 5) + 20 * noise,
        "enhanced resampled": ndimage.uniform_filter1d(t1c, 4, axis=2),
        "enhanced again": np.roll(t1c, 1, axis=1) + 700 * ndimage.uniform_filter(noise, 5),
        "subtraction": t1c - t1 + 0.5,
    }
    return {name: Scan.of(array * prepared.brain, prepared.brain) for name, array in arrays.items()}


@pytest.fixture
def identify(prepared, scans):
    """Takes each scan's name by its truth, and returns the study whose `series` are those truths."""

    def assemble(assignment):
        series = {sequence: each.key for sequence, each in assignment.items()}
        return replace(prepared, scans={sequence: scans[key] for sequence, key in series.items()}, series=series)

    def identify(names, tagged=(), coarse=()):
        found = []
        for truth, name in names.items():
            guess, set_aside, clues = kind_of(name, "", Acquisition(contrast_agent=truth in tagged))
            grid = replace(prepared.grid, affine=np.diag([-1, -1, 3 if truth in coarse else 1, 1.0]))
            found.append(
                Series(truth, name, VisitIdentity(), guess, set_aside, grid, None, None, None, "", clues=clues)
            )
        return Identification(found, {}, set(), assemble).study()

    return identify


OTHERS = {"t2": "T2", "flair": "FLAIR"}
TRUTH = {T1: "plain", T1C: "enhanced", T2: "t2", FLAIR: "flair"}
T1_NAMES = ["T1", "3D BRAVO", "T1 +C", "T1 pre", "T1 post", "T1 ohne KM", "T1 造影", "T1 контраст", "T1 bez GD"]


def test_any_names_and_tags_give_the_right_result_or_a_question(identify):
    chance, answered = random.Random(13), 0
    for _ in range(80):
        truths = chance.sample(list(TRUTH.values()), chance.choice([3, 4, 4, 4]))
        names = {truth: OTHERS.get(truth) or chance.choice(T1_NAMES) for truth in truths}
        if chance.random() < 0.4:
            names = dict(zip(names, chance.sample(list(names.values()), len(names)), strict=True))
        if chance.random() < 0.2:
            names[truths[0]] = chance.choice([*T1_NAMES, "T2", "FLAIR", "series 7"])
        tagged = [truth for truth in truths if chance.random() < 0.5]
        try:
            study = identify(names, tagged)
        except UnsureOfSequences:
            continue
        assert study.series == {sequence: truth for sequence, truth in TRUTH.items() if truth in truths}, names
        answered += 1
    assert answered >= 20


@pytest.mark.parametrize(
    ("plain", "enhanced", "tagged"),
    [("Ax 3D T1 BRAVO", "Ax T1 +C", TRUTH.values()), ("3D T1", "T1 造影", ()), ("T1 ei GD", "T1 GD", ())],
)
@pytest.mark.parametrize("coarse", ["plain", "enhanced"])
def test_the_images_tell_two_t1s_apart_that_names_and_tags_do_not(identify, plain, enhanced, tagged, coarse):
    assert identify({"plain": plain, "enhanced": enhanced, **OTHERS}, tagged, [coarse]).series == TRUTH


def test_of_two_scans_after_contrast_the_finer_is_the_t1c_and_neither_the_t1(identify):
    study = identify({"enhanced": "3D T1 +C", "enhanced again": "T1 +C", **OTHERS}, coarse=["enhanced again"])
    assert study.series == {T1C: "enhanced", T2: "t2", FLAIR: "flair"}
    with pytest.raises(UnsureOfSequences, match=r"looks made after contrast\. In doubt: T1 'ax T1'"):
        identify({"enhanced": "3D T1 +C", "enhanced again": "ax T1", **OTHERS})


@pytest.mark.parametrize("copy", ["plain rescaled", "plain resampled", "enhanced resampled"])
def test_the_same_scan_twice_is_used_once(identify, copy):
    original = copy.split()[0]
    study = identify({copy: "T1", original: "T1c", **OTHERS})
    assert study.series == {T1 if original == "plain" else T1C: original, T2: "t2", FLAIR: "flair"}
    assert "are the same scan" in study.warnings[0]


def test_scans_that_differ_by_a_vein_alone_are_not_one_scan(prepared):
    plain = prepared.scans[T1].array
    enhanced = plain.copy()
    enhanced[74:78, 95:140, 76:80] = 1000
    evidence = examine({T1: plain, T1C: enhanced}, prepared.brain)
    assert (evidence.contrast, evidence.pair) == (Contrast.CLEAR, Pair.AS_ASSIGNED)


def test_a_warning_quotes_no_title_which_may_hold_a_name(identify):
    study = identify({"plain": "Doe T1", "plain rescaled": "Doe T1c", **OTHERS})
    assert study.warnings
    assert "Doe" not in " ".join(study.warnings)


def test_faint_contrast_is_called_faint_and_proves_no_absence(identify):
    study = identify({"plain": "T1", "plain again": "T1c", **OTHERS})
    assert "Contrast is faint" in study.warnings[0]
    assert study.shows_enhancement(5.0)
    assert not study.shows_enhancement(0.0)


def test_an_examination_with_two_plain_t1s_has_no_t1c(identify):
    study = identify({"plain": "3D T1", "plain again": "sag T1", **OTHERS}, coarse=["plain again"])
    assert study.series == {T1: "plain", T2: "t2", FLAIR: "flair"}


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ({"plain": "T1", "t2": "odd T1 +C", "flair": "FLAIR"}, "more like a T2. In doubt: T1c 'odd T1 \\+C'.$"),
        ({"plain": "T1", "subtraction": "odd T1 +C", **OTHERS}, "'odd T1 \\+C'"),
        ({"plain": "T1", "plain again": "3D T1 gd", "enhanced": "ax T1 gd"}, "may be the T1c: 'ax T1 gd'"),
    ],
)
def test_a_question_names_the_series_in_doubt(identify, names, cause):
    with pytest.raises(UnsureOfSequences) as caught:
        identify(names, coarse=["enhanced"])
    assert re.search(cause, caught.value.cause)
    assert "swapped" not in caught.value.cause


@pytest.mark.parametrize("stand_in", [False, True])
def test_without_contrast_only_the_whole_tumour_is_measured_even_with_a_mask(patient, tmp_path, stand_in):
    mask, t1c = patient / "case_seg.nii.gz", patient / "case_t1ce.nii.gz"
    whole_ml = analyze(patient, mask=mask).volumes.whole_ml
    t1c.write_bytes((patient / "case_t1.nii.gz").read_bytes()) if stand_in else t1c.unlink()
    analyze(patient, tmp_path / "out", mask=mask, labels="brats2021", age=60)
    result = json.loads((tmp_path / "out" / "result.json").read_text(encoding="utf-8"))
    assert result["volumes_ml"]["whole"] == whole_ml
    assert [result["volumes_ml"][name] for name in ("enhancing", "core", "necrosis", "oedema")] == [None] * 4
    assert result["survival"] is None
    [lesion] = result["lesions"]
    assert (lesion["enhancing_ml"], lesion["diameters_mm"], lesion["measurable"]) == (None, None, None)
    with (tmp_path / "out" / "features.csv").open(encoding="utf-8-sig") as table:
        assert {row["name"].split("_")[0] for row in csv.DictReader(table) if row["value"]} == {"wt"}
    page = pdf_pages(tmp_path / "out" / "report.pdf")[0]
    assert "With no contrast" in page
    assert "No enhanc" not in page
    with pytest.raises(InputError, match="There is no T1c"):
        load_study(patient, needs_t1c=True)


def test_the_model_outlines_what_t2_and_flair_show_without_contrast(phantom):
    results = analyze(phantom, t1c="none")
    assert results.volumes.enhancing_ml is None
    assert results.volumes.whole_ml > 40
    assert set(np.unique(results.snapshot.labels)) == {0, 2}


def test_calling_a_plain_scan_the_t1c_does_not_create_contrast(phantom, prepared):
    study = load_study(phantom, Choice(sequences={T1: "none", T1C: prepared.series[T1]}))
    assert list(study.scans) == [T1, T2, FLAIR]
    assert "shows no contrast" in study.warnings[0]


@pytest.mark.parametrize("number", ["00110", "00120"])
def test_real_faint_contrast_is_not_called_swapped(real_data, number):
    study, _ = read_packed(real_data / "training-pack" / f"BraTS-SSA-{number}-000.npz")
    evidence = examine({sequence: scan.array for sequence, scan in study.scans.items()}, study.brain)
    assert (evidence.misplaced, evidence.contrast) == ({}, Contrast.FAINT)
    assert evidence.pair is not Pair.SWAPPED


def hard_input(real_data, name, folder):
    folder.mkdir()
    return runpy.run_path(str(real_data / "hard_inputs.py"))[name](folder)[0]


def test_a_real_t1_copied_as_the_t1c(real_data, tmp_path):
    study = load_study(hard_input(real_data, "one_scan_as_t1_and_t1c", tmp_path / "scans"))
    assert T1C not in study.scans
    assert "are the same scan, with no clear contrast" in study.warnings[0]
