import runpy
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from brats_viewer import Clinical, InputError, Withheld
from brats_viewer.core.clinical import parse_age
from brats_viewer.core.labels import TumourVolumes
from brats_viewer.survival import wording
from brats_viewer.survival.cox import DAYS, CoxModel
from brats_viewer.survival.estimate import estimate_survival
from brats_viewer.survival.model import shipped_model

TYPICAL = TumourVolumes(enhancing_ml=20, necrosis_ml=10, oedema_ml=50)


@pytest.mark.parametrize(
    ("clinical", "volumes", "reason"),
    [
        (Clinical(), TYPICAL, "No age"),
        (Clinical(age_years=17.9), TYPICAL, "child"),
        (Clinical(age_years=0), TYPICAL, "child"),
        (Clinical(age_years=60), TumourVolumes(0, 30, 40), "no enhancing tumour"),
        (Clinical(age_years=60), TumourVolumes(0.01, 30, 40), "beyond a trace"),
        (Clinical(age_years=60, postoperative=True), TYPICAL, "post-operative"),
        (Clinical(age_years=60, diagnosis="Metastasis"), TYPICAL, "Metastasis"),
        (Clinical(age_years=60, diagnosis="recurrent GBM"), TYPICAL, "recurrent"),
        (Clinical(age_years=60, diagnosis="Glioblastoma, IDH-mutant"), TYPICAL, "IDH-mutant"),
    ],
)
def test_it_is_withheld_with_the_reason(clinical, volumes, reason):
    assert reason in estimate_survival(clinical, volumes).reason


@pytest.mark.parametrize("diagnosis", ["", "GBM", " glioblastoma ", "Glioblastoma, IDH-wildtype, CNS WHO grade 4"])
def test_glioblastoma_however_it_is_typed(diagnosis):
    assert not isinstance(estimate_survival(Clinical(age_years=60, diagnosis=diagnosis), TYPICAL), Withheld)


def test_ages_as_people_type_them():
    assert [parse_age(text) for text in ("62", " 62,5 ", "62.", "062Y", "62 years", "")] == [62, 62.5, 62, 62, 62, None]
    with pytest.raises(InputError):
        parse_age("1964-03-02")


def test_age_enhancement_and_resection_move_the_estimate():
    def median(volumes=TYPICAL, **entries):
        return estimate_survival(Clinical(**{"age_years": 60} | entries), volumes).median_days

    assert median(age_years=80) < median() < median(age_years=40)
    assert median(TumourVolumes(60, 10, 50)) < median()
    assert median(resection="biopsy") < median(resection="str") < median() < median(resection="gtr")


@given(
    st.floats(18, 120),
    st.sampled_from([None, "gtr", "str", "biopsy"]),
    st.builds(TumourVolumes, st.floats(0.1, 1000), st.floats(0, 1000), st.floats(0, 1000)),
)
def test_an_estimate_agrees_with_itself(age, resection, volumes):
    estimate = estimate_survival(Clinical(age_years=age, resection=resection), volumes)
    median, (early, late) = estimate.median_days, estimate.quartile_days
    assert estimate.survival_class == ("short" if median < 300 else "mid" if median <= 450 else "long")
    assert early < median < (late or np.inf)
    assert sum(estimate.probabilities.values()) == pytest.approx(1)
    assert min(estimate.probabilities.values()) >= 0
    assert sum(wording.percentages(estimate).values()) == 100


def test_the_fit_recovers_known_hazards_despite_censoring():
    random = np.random.default_rng(0)
    inputs = random.normal(size=(2000, 2))
    deaths, last_seen = random.exponential(400 / np.exp(inputs @ [0.7, 0])), random.uniform(0, 900, 2000)
    model = CoxModel.fit(inputs, np.minimum(deaths, last_seen), deaths < last_seen, np.zeros(2000))
    np.testing.assert_allclose(model.coefficients, [0.7, 0], atol=0.08)
    np.testing.assert_allclose(model.curves(np.zeros((1, 2)))[0, :60], np.exp(-DAYS[:60] / 400), atol=0.04)


def test_the_shipped_model_is_the_fit_to_the_cohorts(real_data):
    script = runpy.run_path(Path(__file__).parents[1] / "packaging" / "fit_survival_model.py")
    fitted, validation = script["fit"](real_data / "survival" / "cohorts.csv")
    shipped, shipped_validation = shipped_model()
    assert validation == shipped_validation
    assert validation["patients"] == 852
    for name, values in vars(fitted).items():
        np.testing.assert_allclose(getattr(shipped, name), values, atol=1e-5)
