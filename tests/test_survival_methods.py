"""Fitting, selecting and scoring."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.svm import SVR, LinearSVC

from brats_viewer.runtime.worker import Worker
from brats_viewer.survival.curves import CLASS_DAYS, DAYS, class_index
from brats_viewer.survival.images import CHANNELS
from brats_viewer.survival.predictor import Predictor, Scale, deep_features
from brats_viewer.survival.storage import read_model
from brats_viewer.training.survival import metrics
from brats_viewer.training.survival.evaluation import cohorts_left_out, cross_validation, evaluate
from brats_viewer.training.survival.fitting import Candidates, Chosen, SurvivalRecipe, choose_inputs, fit_predictor
from brats_viewer.training.survival.methods import METHODS
from brats_viewer.training.survival.observed import kaplan_meier
from tests.survival_data import made_up

ON_FEATURES = [name for name, method in METHODS.items() if not method.needs_images]
# These can fit the noise too, and 120 patients are few. The others are held to what a linear model reaches.
FLEXIBLE_FLOORS = {"rf-regression": (0.73, 0.86), "rf": (0.7, 0.8), "ann": (0.58, 0.8), "rbf-svm": (0.58, 0.76)}


def fitted(method, patients):
    return fit_predictor(method, Chosen(patients.names, {}), patients, seed=0)


@pytest.mark.parametrize("method", ON_FEATURES)
def test_every_method_learns_what_is_there(method):
    new = made_up(200, seed=1)
    days, risk, _ = fitted(method, made_up(censored=0.1)).predict(new.values)
    accuracy, concordance = FLEXIBLE_FLOORS.get(method, (0.73, 0.88))
    assert np.mean(class_index(days) == new.classes) > accuracy
    assert metrics.concordance(risk, new.days, new.died) > concordance


def test_stored_arrays_predict_as_scikit_learn_does():
    patients = made_up()
    scale = Scale.of(patients.values)
    new = made_up(seed=1).values
    x, new_x = scale.standardised(patients.values), scale.standardised(new)
    for method, classifier in (("rf", RandomForestClassifier(50, random_state=0)), ("svc", LinearSVC(dual=False))):
        expected = CLASS_DAYS[classifier.fit(x, patients.classes).predict(new_x)]
        np.testing.assert_array_equal(fitted(method, patients).predict(new).days, expected)
    for method, regressor in (
        ("rf-regression", RandomForestRegressor(50, random_state=0)),
        ("svr", SVR(kernel="linear")),
    ):
        expected = regressor.fit(x, stats.zscore(patients.days)).predict(new_x)
        np.testing.assert_allclose(-fitted(method, patients).predict(new).risk, expected, atol=1e-8)


@pytest.mark.parametrize(("shuffled", "strength"), [(False, 10), (True, 0.1)])
def test_the_rbf_svm_fits_closely_where_there_is_a_signal_and_loosely_where_there_is_none(shuffled, strength):
    patients = made_up(200, noise=0).shuffled(0) if shuffled else made_up(200, noise=0)
    x = Scale.of(patients.values).standardised(patients.values)
    expected = SVR(C=strength, gamma="auto").fit(x, stats.zscore(patients.days)).predict(x)
    np.testing.assert_allclose(-fitted("rbf-svm", patients).predict(patients.values).risk, expected, atol=1e-8)


def test_the_ensemble_has_a_hundred_different_members():
    assert len(np.unique(fitted("svc-ensemble", made_up()).fit.weights["coefficients"], axis=0)) == 100


def test_cox_recovers_known_hazards_despite_censoring():
    random, patients = np.random.default_rng(0), made_up(2000, noise=0)
    deaths, last_seen = random.exponential(400 / np.exp(0.7 * patients.values[:, 1])), random.uniform(0, 900, 2000)
    predictor = fitted("cox", replace(patients, days=np.minimum(deaths, last_seen), died=deaths < last_seen))
    np.testing.assert_allclose(predictor.fit.weights["coefficients"], [0, 0.7], atol=0.08)
    curve = predictor.predict(np.array([[np.nan, 0]])).curves[0]
    np.testing.assert_allclose(curve[:60], np.exp(-DAYS[:60] / 400), atol=0.04)


def test_cox_holds_back_an_input_that_only_one_cohort_shows():
    patients = replace(made_up(300, noise=1), cohorts=np.repeat(["a", "b", "c"], 100))
    for rows, is_held in ((slice(0, 20), True), (slice(0, 300, 15), False)):
        values, days = patients.values.copy(), patients.days.copy()
        values[:, 2] = 0
        values[rows, 2], days[rows], values[290:, 2] = 1, days[rows] / 2, np.nan
        predictor = fitted("cox", replace(patients, values=values, days=days))
        ratio = np.exp(np.diff(predictor.predict(np.array([[60.0, 0, 0], [60, 0, 1]])).risk)).item()
        assert ratio == pytest.approx(1.5) if is_held else ratio > 4
        assert predictor.fit.weights["shrunk"].tolist() == [False, False, is_held]


def test_cox_agrees_with_lifelines_with_strata_and_ties():
    lifelines, pandas = pytest.importorskip("lifelines"), pytest.importorskip("pandas")
    patients = made_up(300, noise=2, censored=0.3)
    hospital = (patients.values[:, 2] > 0).astype(int)
    days = np.ceil(patients.days * (1 + hospital) * np.random.default_rng(1).exponential(size=300) / 60) * 60
    patients = replace(patients, days=days, cohorts=hospital.astype(str))
    predictor = fitted("cox", patients)
    frame = pandas.DataFrame(predictor.scale.standardised(patients.values), columns=patients.names)
    frame = frame.assign(days=days, died=patients.died, hospital=hospital)
    assert len(np.unique(days)) < 60
    reference = lifelines.CoxPHFitter(penalizer=1 / 300).fit(frame, "days", "died", strata="hospital")
    np.testing.assert_allclose(predictor.fit.weights["coefficients"], reference.params_, atol=1e-3)

    alone = fitted("cox", replace(patients, cohorts=np.full(300, "")))
    reference = lifelines.CoxPHFitter(penalizer=1 / 300).fit(frame.drop(columns="hospital"), "days", "died")
    expected = reference.predict_survival_function(frame[:5], DAYS[6:120:6]).T
    np.testing.assert_allclose(alone.predict(patients.values[:5]).curves[:, 6:120:6], expected, atol=1e-3)


@pytest.mark.parametrize("selection", ["sparse-svc", "univariate", "stepwise"])
def test_selection_finds_the_features_that_matter(selection):
    patients = made_up(noise=100)
    names = choose_inputs(Candidates(patients.names[::-1], selection, keep=5), patients, 0).names
    assert set(names[:2]) == {"age", "signal"}
    assert len(names) <= 5


@pytest.mark.parametrize("selection", ["sparse-svc", "univariate"])
def test_shuffled_outcomes_score_at_chance_unless_features_are_selected_first(selection):
    honest, optimistic = [], []
    for seed in range(3):
        patients = made_up(120, noise=400, seed=seed)
        days = np.random.default_rng(seed).permutation(np.repeat([147.0, 376, 626], 40) + np.tile(np.arange(40), 3))
        patients = replace(patients, days=days)
        recipes = [
            SurvivalRecipe("svc", Candidates(patients.names, selection, first=first), "") for first in (False, True)
        ]
        inside, first = evaluate(recipes, patients, cross_validation(patients, 1, seed))
        honest.append([inside.mean("accuracy"), inside.mean("concordance")])
        optimistic.append(first.mean("accuracy"))
    assert np.mean(honest, axis=0) == pytest.approx([1 / 3, 0.5], abs=0.06)
    assert np.mean(optimistic) > 0.5


@pytest.mark.parametrize("method", ["cox", "ann", "rbf-svm"])
def test_a_left_out_cohorts_outcomes_do_not_reach_its_predictions(method):
    patients = replace(made_up(80), cohorts=np.repeat(["a", "b"], 40))
    altered = replace(patients, days=np.concatenate([patients.days[:40][::-1], patients.days[40:]]))
    recipes = [SurvivalRecipe(method, Candidates(patients.names, "stepwise", keep=3), "")]
    [one], [other] = (evaluate(recipes, each, cohorts_left_out(each)) for each in (patients, altered))
    np.testing.assert_array_equal(one.risk[0, :40], other.risk[0, :40])
    assert not np.allclose(one.risk[0, 40:], other.risk[0, 40:])


def test_folds_are_stratified_and_figures_have_intervals():
    patients = made_up(censored=0.2)
    protocol = cross_validation(patients, 2, 0)
    counts = np.array([np.bincount(patients.classes[rows]) for rows in protocol.held_out(0)])
    assert np.ptp(counts, axis=0).max() <= 1
    assert not np.array_equal(*protocol.parts)
    [result] = evaluate([SurvivalRecipe("cox", Candidates(patients.names), "")], patients, protocol)
    mean, _, low, high = result.figure("concordance")
    assert 0.75 < low < mean < high < 1


def test_two_scans_of_one_person_share_a_fold():
    ids = np.array([f"BraTS-GLI-{row // 2:05}-00{row % 2}" for row in range(60)])
    [folds] = cross_validation(replace(made_up(60), ids=ids), 1, 0).parts
    np.testing.assert_array_equal(folds[::2], folds[1::2])
    assert set(folds) == set(range(5))


def test_metrics_agree_with_their_definitions():
    patients = made_up(censored=0.3)
    days, died, risk = patients.days, patients.died, patients.values[:, 0].round(-1)
    assert metrics.spearman(np.ones(len(days)), days) == 0
    assert metrics.spearman(risk, days) == pytest.approx(stats.spearmanr(risk, days).statistic)
    curve = kaplan_meier(np.array([10.0, 20, 30, 40]), np.array([True, False, True, False]))
    np.testing.assert_allclose(curve[[0, 1, 2, 3, -1]], [1, 3 / 4, 3 / 4, 3 / 8, 3 / 8])
    pairs = [np.sign(risk[i] - risk[j]) for i in np.flatnonzero(died) for j in np.flatnonzero(days > days[i])]
    assert metrics.concordance(risk, days, died) == pytest.approx((np.mean(pairs) + 1) / 2)

    four = replace(
        patients.rows(np.arange(4)), days=np.array([100.0, 200, 400, 500]), died=np.array([1, 0, 1, 0], bool)
    )
    guess = np.array([110.0, 900, 460, 600])
    scores = dict(
        zip(
            metrics.METRICS,
            metrics.scores(four, guess, -guess, class_index(guess), np.full((4, 3), 1 / 3)),
            strict=True,
        )
    )
    assert [scores[name] for name in ("accuracy", "mse", "gap_short")] == pytest.approx([2 / 3, 1850, 1 / 3 - 1 / 4])


@pytest.mark.parametrize(("plan", "hidden", "clinical"), [("_CNN1", (128,), 0), ("_CNN2", (100, 20), 3)])
def test_a_cnn_predicts_from_its_stored_arrays_as_it_did_in_training(plan, hidden, clinical):
    import torch

    from brats_viewer.survival.predictor import Fit
    from brats_viewer.training.survival.methods import cnn

    torch.manual_seed(0)
    network = cnn.SurvivalCnn(getattr(cnn, plan), hidden, 64 if clinical else 32, clinical).eval()
    images, values = torch.randn(2, *[network.side] * 3, CHANNELS), torch.randn(2, clinical)
    scale = Scale(*(np.full(clinical, value) for value in (0, 1, -9, 9)))
    predictor = Predictor(("",) * clinical, scale, Fit("dense", network.weights() | {"days_scale": np.ones(2)}))
    risk = predictor.predict(values.numpy(), predictor.convolved(images.numpy())).risk
    np.testing.assert_allclose(-risk, network(images, values).detach(), atol=1e-3)


def test_a_cnn_in_the_first_format_predicts_in_a_helper_process_as_it_did():
    predictor = read_model(Path(__file__).with_name("stored_formats") / "survival" / "cnn-1.safetensors", "").predictor
    images = np.sin(np.arange(2 * 32**3 * CHANNELS) ** 1.3).reshape(2, 32, 32, 32, CHANNELS).astype(np.float32)
    with closing(Worker()) as worker:
        seen = predictor.convolved(images, worker.call)
    risk = predictor.predict(np.array([[50.0], [75.0]]), seen).risk
    np.testing.assert_allclose(risk, [0.2511425, -0.1095622], atol=1e-5)


def test_a_cnn_learns_from_images_and_gives_deep_features(monkeypatch):
    from brats_viewer.training.survival.methods import cnn

    monkeypatch.setattr(cnn, "EPOCHS", 3)
    monkeypatch.setattr(cnn, "_LEARNING_RATE", 1e-3)
    patients = made_up(30)
    images = np.zeros((30, 32, 32, 32, CHANNELS), np.float32)
    images[:, 8:24, 8:24, 8:24] = stats.zscore(patients.days).reshape(-1, 1, 1, 1, 1)
    patients = replace(patients, images=images)
    chosen = choose_inputs(Candidates(("noise_0",), "univariate", keep=3, deep=True), patients, 0)
    assert all(name.startswith("deep_feature") for name in chosen.names)
    predictor = fit_predictor("linear", chosen, patients, 0)
    seen = predictor.convolved(images)
    assert deep_features(chosen.extractor, seen).shape == (30, 120)
    days = predictor.predict(np.full((30, 3), np.nan), seen).days
    assert metrics.spearman(days, patients.days) > 0.8
