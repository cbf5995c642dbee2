"""Cavities, residuals, blood, and the question whether a patient was operated on."""

import importlib.util
import json
import runpy
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from brats_viewer import Case, Clinical, Sequence, Withheld, compute_results, load_study, segment, stored_case
from brats_viewer.cli import main
from brats_viewer.core.geometry.packed import Packed
from brats_viewer.core.geometry.volume import Grid
from brats_viewer.core.labels import Compartment
from brats_viewer.core.segmentation import Segmentation, Source
from brats_viewer.core.study import Scan
from brats_viewer.editing.patch import Patch
from brats_viewer.editing.smart_click import smart_click
from brats_viewer.features.craniotomy import SMALLEST_OPENING_CM2, skull_opening_cm2
from brats_viewer.segmentation.labelling import to_labels
from brats_viewer.segmentation.models.library import all_cards, find_card
from brats_viewer.store.journal import Journal
from brats_viewer.text import results as results_text
from brats_viewer.text.findings import automatic_findings
from tests.patients import SHAPE

DISTANCE = np.linalg.norm(np.indices(SHAPE).T - np.array(SHAPE) / 2, axis=-1).T
SMALL = np.linalg.norm(np.indices(SHAPE).T - (24, 43, 20), axis=-1).T


def certain(**regions):
    return {
        region: np.uint8(255) * regions.get(region.key, DISTANCE < 0) for region in find_card("unet").settings.outputs
    }


def tissue(inside, factor, gain=1):
    return np.where(inside, factor, 1) * np.random.default_rng(gain).normal(100 * gain, 3 * gain, SHAPE)


def operated():
    """A model's two outlines of a lesion whose middle is a cavity, if there was an operation."""
    before, after = (np.select([DISTANCE < 8, DISTANCE < 11], [middle, 2]).astype(np.uint8) for middle in (1, 5))
    return Segmentation(Source.MODEL, "net", Packed.of(before), other_labels=Packed.of(after), large_cavity_ml=12)


def results_of(patient, labels, **clinical):
    case = Case(load_study(patient))
    case.clinical = Clinical(age_years=60, **clinical)
    case.use(Segmentation(Source.FILE, "mask", Packed.of(labels.astype(np.uint8))))
    return compute_results(case.snapshot())


@pytest.mark.parametrize("card", all_cards().values(), ids=lambda card: card.name)
def test_no_model_cleans_away_a_small_residual(card):
    residual = SMALL < 1.1
    found = certain(cavity=DISTANCE < 12, whole=residual | (DISTANCE > 36), core=residual, enhancing=residual)
    labels, _ = to_labels(found, card.settings.clean_up_after_surgery, with_cavity=True)
    assert np.array_equal(labels == Compartment.ENHANCING, residual)
    assert np.array_equal(labels == Compartment.CAVITY, DISTANCE < 12)


@pytest.mark.parametrize("clot", [DISTANCE < 12, (DISTANCE > 7) & (DISTANCE < 10)], ids=["solid", "lining"])
def test_blood_does_not_enhance_and_a_nodule_beside_it_does(clot):
    nodule = (SMALL < 6) & ~clot
    both = clot | nodule
    images = {Sequence.T1: tissue(clot, 1.6), Sequence.T1C: tissue(both, 1.6, gain=7)}
    labels, (note,) = to_labels(
        certain(whole=both, core=both, enhancing=both), find_card("unet").settings.clean_up, images
    )
    assert np.mean(labels[clot] == Compartment.NECROSIS) > 0.99
    assert np.mean(labels[nodule] == Compartment.ENHANCING) > 0.95
    assert "as bright before contrast as after" in note


def test_without_a_t1_enhancement_is_said_to_be_unchecked():
    ball, steps = DISTANCE < 8, find_card("unet").settings.clean_up
    images = {Sequence.T1C: tissue(ball, 2)}
    labels, (note,) = to_labels(certain(whole=ball, core=ball, enhancing=ball), steps, images)
    assert np.array_equal(labels == Compartment.ENHANCING, ball)
    assert "no T1 before contrast" in note
    assert not to_labels(certain(whole=ball), steps, images)[1]


def test_marking_a_scan_as_post_operative_outlines_the_cavity_and_keeps_corrections(patient):
    study, box = load_study(patient), np.s_[22:26, 26:40, 18:22]
    with closing(Journal(study)) as journal:
        journal.begin()
        case = journal.case
        case.use(operated())
        case.mask.apply(Patch(box, np.ones((4, 14, 4), bool), Compartment.ENHANCING))
        corrected = case.mask.copy()
        case.clinical = replace(case.clinical, postoperative=True)
        expected = np.where(corrected == Compartment.NECROSIS, Compartment.CAVITY, corrected)
        assert np.array_equal(case.mask.labels, expected)
        assert np.array_equal(stored_case(study).mask.labels, expected)
        assert compute_results(case.snapshot()).corrections.total_ml == 0.224
        case.mask.undo()
        restored = stored_case(study)
        assert np.array_equal(restored.mask.labels, corrected)
        assert "before surgery" in results_text.warnings(compute_results(restored.snapshot()))[-1]
        case.mask.redo()
        case.clinical = replace(case.clinical, postoperative=False)
        assert np.array_equal(case.mask.labels, corrected)


def test_a_large_cavity_withholds_survival_until_the_question_is_answered(patient):
    case = Case(load_study(patient))
    case.clinical = Clinical(age_years=60)
    case.use(replace(operated(), labels=Packed.of(np.select([DISTANCE < 8, DISTANCE < 11], [4, 2]).astype(np.uint8))))
    asked = compute_results(case.snapshot())
    assert "operated on?" in asked.survival.reason
    assert "cavity of 12 mL" in results_text.warnings(asked)[0]
    case.clinical = replace(case.clinical, postoperative=False)
    answered = compute_results(case.snapshot(), asked)
    assert answered.surgery_question is None
    assert not isinstance(answered.survival, Withheld)


def test_a_cavitys_thin_rim_is_not_measurable_and_a_nodule_on_it_is(patient):
    rim = np.select([DISTANCE < 14, DISTANCE < 17], [5, 4])
    results = results_of(patient, rim, postoperative=True)
    assert [(lesion.measurable, lesion.diameters) for lesion in results.findings.lesions] == [(False, None)]
    assert "thin rim" in automatic_findings(results)
    (lesion,) = results_of(patient, np.where(SMALL < 6.5, 4, rim), postoperative=True).findings.lesions
    assert lesion.measurable
    assert lesion.diameters.lengths_mm == pytest.approx((13, 13), abs=4)


def test_flair_change_round_a_cavity_is_a_target_only_if_it_is_thick(patient):
    for outer_mm, is_target in {13: False, 19: True}.items():
        labels = np.select([DISTANCE < 10, outer_mm > DISTANCE], [5, 2])
        (lesion,) = results_of(patient, labels, postoperative=True).findings.lesions
        assert lesion.target == is_target


def test_a_lesion_without_enhancement_is_not_called_oedema(patient):
    results = results_of(patient, 2 * (DISTANCE < 12))
    text = " ".join([*results_text.console_summary(results), automatic_findings(results)])
    assert "Non-enhancing tumour with FLAIR change amounts to 7.1 mL" in text
    assert "edema" not in text
    assert "ecrosis" not in text


@pytest.mark.parametrize(("radius_mm", "slices_mm", "seen"), [(22, 1, True), (0, 1, False), (22, 6, False)])
def test_an_opening_in_the_skull_is_seen_where_the_slices_show_it(patient, radius_mm, slices_mm, seen):
    x, y, z = np.ogrid[-75:75, -75:75, -75:75]
    radii = np.sqrt(x**2 + y**2 + z**2)
    bone = (radii >= 60) & (radii < 66) & ((x - 40) ** 2 + y**2 + (z - 48) ** 2 >= radius_mm**2)
    head, brain = np.where(bone, 10, 100).astype(np.int16) * (radii < 72), radii < 60
    study = replace(
        load_study(patient),
        scans={Sequence.T1C: Scan.of(head, brain)},
        grid=Grid(head.shape, np.eye(4)),
        t1c_grid=Grid(head.shape, np.diag([1, 1, slices_mm, 1])),
        brain=brain,
        brain_box=(slice(16, 135),) * 3,
        has_skull=True,
    )
    assert (skull_opening_cm2(study) >= SMALLEST_OPENING_CM2) == seen


def analysed(real_data, name, tmp_path):
    spec = importlib.util.spec_from_file_location("hard_inputs", real_data / "hard_inputs.py")
    spec.loader.exec_module(hard_inputs := importlib.util.module_from_spec(spec))
    (tmp_path / name).mkdir()
    words = getattr(hard_inputs, name)(tmp_path / name)
    assert main(["analyze", *map(str, words), "--out", str(tmp_path / "out")]) == 0
    result = json.loads((tmp_path / "out" / "result.json").read_text())
    assert not any(lesion["measurable"] for lesion in result["lesions"])
    assert result["survival"] is None
    return result


def test_a_painted_clot_is_no_enhancing_tumour(real_data, tmp_path):
    assert analysed(real_data, "blood", tmp_path)["volumes_ml"]["enhancing"] == 0


def test_a_painted_cavity_is_no_necrosis(real_data, tmp_path):
    result = analysed(real_data, "cavity_with_thin_rim", tmp_path)
    assert result["volumes_ml"]["cavity"] == pytest.approx(24.4, rel=0.25)
    assert result["volumes_ml"]["necrosis"] < 1
    assert not any(lesion["target"] for lesion in result["lesions"])
    assert any("simulations" in warning for warning in result["warnings"])


def test_one_click_fills_a_painted_cavity(real_data, tmp_path):
    runpy.run_path(str(real_data / "hard_inputs.py"))["cavity_with_thin_rim"](tmp_path)
    study, centre = load_study(tmp_path), (150, 100, 90)
    outline = segment(study)
    patch = smart_click(study, outline.labels.full(study.grid.shape), outline, centre, 5)
    cavity = np.linalg.norm(np.mgrid[patch.box].T - centre, axis=-1).T < 18
    assert 2 * (patch.where & cavity).sum() / (patch.where.sum() + cavity.sum()) > 0.9
