"""The shipped models, and what they say about one patient."""

import json
import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pydicom
import pytest
from hypothesis import given
from hypothesis import strategies as st

from brats_viewer import Clinical, InputError, Withheld
from brats_viewer.cli import main
from brats_viewer.core.labels import TumourVolumes
from brats_viewer.features.paper_sets import ISLAM_50, SUTER_30
from brats_viewer.survival.curves import DAYS
from brats_viewer.survival.estimate import explained_estimate
from brats_viewer.survival.inputs import Subject
from brats_viewer.survival.library import load_model
from brats_viewer.tables.clinical import parse_age
from brats_viewer.text import survival as survival_text
from tests.dicom_files import write_study
from tests.patients import pdf_pages
from tests.survival_data import made_up, write_table

TYPICAL = TumourVolumes(enhancing_ml=20, necrosis_ml=10, oedema_ml=50)


def estimate(volumes=TYPICAL, features=None, model="default", **entries):
    return explained_estimate(
        load_model(model), Subject(Clinical(**{"age_years": 60} | entries), volumes, features or {})
    )


def typical_features(model):
    predictor = load_model(model).predictor
    return dict(zip(predictor.inputs, predictor.scale.mean, strict=True))


@pytest.mark.parametrize(
    ("entries", "reason"),
    [
        ({"age_years": None}, "No age"),
        ({"age_years": 17.9}, "child"),
        ({"age_years": 0}, "child"),
        ({"age_years": 104}, "An age of 104 is far outside"),
        ({"volumes": TumourVolumes(0, 30, 40)}, "no enhancing tumour"),
        ({"volumes": TumourVolumes(0.01, 30, 40)}, "beyond a trace"),
        ({"volumes": TumourVolumes(300, 30, 40)}, "Enhancing tumour of 300 mL is far outside"),
        ({"volumes": TumourVolumes(30, 30, 600)}, "Oedema of 600 mL is far outside"),
        ({"postoperative": True}, "post-operative"),
        ({"idh": "mutant"}, "IDH-mutant"),
        ({"diagnosis": "Metastasis"}, "Metastasis"),
        ({"diagnosis": "recurrent GBM"}, "recurrent"),
        ({"diagnosis": "Glioblastoma, IDH-mutant"}, "IDH-mutant"),
    ],
)
def test_it_is_withheld_with_the_reason(entries, reason):
    assert reason in estimate(**entries).reason


def test_features_that_are_missing_or_far_outside_withhold_it():
    typical = typical_features("ann")
    assert "not measured here" in estimate(model="ann").reason
    assert "cannot be measured" in estimate(features=dict.fromkeys(typical), model="ann").reason
    assert "far outside" in estimate(features=dict.fromkeys(typical, 1e4), model="ann").reason


@pytest.mark.parametrize("diagnosis", ["", "GBM", " glioblastoma ", "Glioblastoma, IDH-wildtype, CNS WHO grade 4"])
def test_glioblastoma_however_it_is_typed(diagnosis):
    assert not isinstance(estimate(diagnosis=diagnosis, idh="wildtype"), Withheld)


def test_ages_as_people_type_them():
    assert [parse_age(text) for text in ("62", " 62,5 ", "62.", "062Y", "62 years", "")] == [62, 62.5, 62, 62, 62, None]
    with pytest.raises(InputError):
        parse_age("1964-03-02")


def test_every_input_moves_the_estimate():
    def median(**entries):
        return estimate(**entries).median_days

    assert median(age_years=80) < median() < median(age_years=40)
    assert median(volumes=TumourVolumes(60, 10, 50)) < median()
    assert median(resection="biopsy") < median(resection="str") < median() < median(resection="gtr")
    assert median(mgmt="unmethylated") < median() < median(mgmt="methylated")
    assert median(features={"core_foci": 2}) < median(features={"core_foci": 1}) == median()


def test_a_biopsy_moves_it_little_and_says_so():
    biopsy, subtotal = estimate(resection="biopsy"), estimate(resection="str")
    assert np.log(biopsy.alive[12]) / np.log(subtotal.alive[12]) == pytest.approx(1.5, abs=0.01)
    assert "biopsy only is held back" in " ".join(survival_text.console_lines(biopsy))
    assert "held back" not in " ".join(survival_text.console_lines(subtotal))


@pytest.mark.parametrize(("diagnosis", "conditional"), [("", True), ("GBM?", True), ("Glioblastoma", False)])
def test_it_is_conditional_until_the_diagnosis_is_given(diagnosis, conditional):
    given = estimate(diagnosis=diagnosis, resection="gtr")
    for make in (survival_text.console_lines, survival_text.json_fields, survival_text.report_content):
        assert ("If this is a newly diagnosed glioblastoma" in str(make(given))) == conditional
        assert "untreated" not in str(make(given))


def test_nothing_is_said_beyond_the_follow_up(tmp_path):
    patients = made_up(200)
    patients = replace(patients, days=patients.days.clip(1, 500), died=patients.days < 500)
    table = write_table(tmp_path / "t.csv", patients)
    assert main(["survival", "train", str(table), "--repeats", "1", "--name", "brief"]) == 0
    given = estimate(age_years=30, model="brief")
    fields = survival_text.json_fields(given)["survival"]
    assert (fields["median_days"], fields["p_alive_24_months"]) == (None, None)
    assert fields["p_alive_12_months"] > 0.5
    assert "Median beyond the follow-up" in survival_text.median_sentence(given)


def test_the_dicom_report_has_survival_only_when_asked(tmp_path, patient):
    write_study(tmp_path / "dicom")
    words = ["analyze", str(tmp_path / "dicom"), "--mask", str(patient / "case_seg.nii.gz"), "--overwrite"]
    for asked in ([], ["--survival-in-dicom"]):
        assert main([*words, "--out", str(tmp_path / "out"), *asked]) == 0
        archived = " ".join(pdf_pages(pydicom.dcmread(tmp_path / "out" / "report.dcm").EncapsulatedDocument))
        assert ("urvival" in archived) == ("alive at" in archived) == bool(asked)
        assert "signature does not cover" in " ".join(pdf_pages(tmp_path / "out" / "report.pdf"))


def test_the_drivers_are_this_patients():
    old = estimate(age_years=82, mgmt="methylated")
    shortened, lengthened = survival_text.driver_sentences(old)
    assert shortened.startswith("Lowered by age 82 (about ")
    assert lengthened.startswith("Raised by methylated MGMT (about ")
    typical_age = estimate(age_years=typical_features("default")["age"], mgmt="methylated")
    assert old.drivers[0].days == pytest.approx(typical_age.median_days - old.median_days, abs=5)


@given(
    st.floats(18, 98),
    st.sampled_from([None, "gtr", "str", "biopsy"]),
    st.sampled_from([None, "methylated", "unmethylated"]),
    st.builds(TumourVolumes, st.floats(0.1, 160), st.floats(0, 130), st.floats(0, 290)),
)
def test_an_estimate_agrees_with_itself(age, resection, mgmt, volumes):
    given = estimate(volumes, age_years=age, resection=resection, mgmt=mgmt)
    median, (early, late) = given.median_days or np.inf, given.quartile_days
    assert given.probabilities[given.survival_class] == max(given.probabilities.values())
    percent, sentence = survival_text.percentages(given)[given.survival_class], survival_text.class_sentence(given)
    assert f"is {given.survival_class} (" in sentence
    assert sentence.endswith(f"at {percent}%.")
    assert sentence.startswith("No class is more likely than not") == (percent <= 50)
    if percent > 51:
        assert given.survival_class == ("short" if median < 300 else "mid" if median <= 450 else "long")
    assert list(given.alive.values()) == pytest.approx(np.interp([365.25, 730.5], DAYS, given.curve))
    assert (early or 0) < median <= (late or np.inf)
    assert median == np.inf or np.interp(median, DAYS, given.curve) == pytest.approx(0.5, abs=0.01)
    assert sum(given.probabilities.values()) == pytest.approx(1)
    assert min(given.probabilities.values()) >= 0
    assert sum(survival_text.percentages(given).values()) == 100


@pytest.mark.parametrize(("name", "features"), [("svc-ensemble", SUTER_30), ("ann", ISLAM_50)])
def test_a_demonstration_is_labelled_and_stays_out_of_the_report(name, features):
    assert load_model(name).predictor.inputs == features
    given = estimate(features=typical_features(name), model=name)
    assert "only a demonstration" in " ".join(survival_text.console_lines(given))
    assert survival_text.json_fields(given)["survival"]["demonstration"]
    assert survival_text.report_content(given).keys() == {"hidden", "withheld", "not_signed"}


def evaluated(folder, *words):
    assert main(["survival", "evaluate", *map(str, words), "--out", str(folder / "out")]) == 0
    return json.loads((folder / "out" / "evaluation.json").read_text())


def test_age_alone_scores_as_in_suters_table(real_data, tmp_path):
    content = evaluated(tmp_path, real_data / "survival" / "brats2018_survival_data.csv", "--method", "age")
    accuracy = content["results"][0]["scores"]["accuracy"]
    assert content["patients"] == 163
    assert (accuracy["mean"], accuracy["deviation"]) == pytest.approx((0.489, 0.06), abs=0.015)


def test_the_default_is_the_fit_to_the_cohorts_and_holds_up_across_them(real_data, tmp_path):
    script = runpy.run_path(Path(__file__).parents[1] / "scripts" / "fit_survival_model.py")
    table = script["write_cohorts"](real_data / "survival", tmp_path / "cohorts.csv")
    content = evaluated(tmp_path, table, "--repeats", 2)
    _, pooled, age_alone, left_out = (result["scores"] for result in content["results"])
    assert content["patients"] == 821
    assert age_alone["concordance"]["mean"] == pytest.approx(0.621, abs=0.001)
    assert left_out["concordance"]["mean"] >= age_alone["concordance"]["mean"] + 0.02
    assert all(abs(pooled[f"gap_{name}"]["mean"]) < 0.08 for name in survival_text.CLASS_TITLES)

    assert main(["survival", "train", str(table), "--repeats", "1", "--name", "again"]) == 0
    shipped, again = load_model("default"), load_model("again")
    np.testing.assert_allclose(shipped.card.validation.accuracy, again.card.validation.accuracy, atol=0.003)
    for name, values in shipped.predictor.fit.weights.items():
        np.testing.assert_allclose(again.predictor.fit.weights[name], values, atol=1e-6)
