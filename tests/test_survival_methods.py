"""Fitting, selecting and scoring."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.svm import SVR, LinearSVC

from brats_viewer.survival.curves import CLASS_DAYS, DAYS, class_index, kaplan_meier
from brats_viewer.survival.images import CHANNELS
from brats_viewer.survival.predictor import Predictor, Scale, deep_features
from brats_viewer.training.survival import metrics
from brats_viewer.training.survival.evaluation import cohorts_left_out, cross_validation, evaluate
from brats_viewer.training.survival.fitting import Candidates, Chosen, SurvivalRecipe, choose_inputs, fit_predictor
from brats_viewer.training.survival.methods import METHODS
from tests.survival_data import made_up

ON_FEATURES = [name for name, method in METHODS.items() if not method.needs_images]


def fitted(method, patients):
    return fit_predictor(method, Chosen(patients.names, {}), patients, seed=0)


@pytest.mark.parametrize("method", ON_FEATURES)
def test_every_method_learns_what_is_there(method):
    new = made_up(200, seed=1)
    days, risk, _ = fitted(method, made_up(censored=0.1)).predict(new.values)
    assert np.mean(class_index(days) == new.classes) > 0.55
    assert metrics.concordance(risk, new.days, new.died) > 0.75


def test_stored_arrays_predict_as_scikit_learn_does():
    patients = made_up()
    scale = Scale.of(patients.values)
    new = made_up(seed=1).values
    x, new_x = scale.standardised(patients.values), scale.standardised(new)
    for method, classifier in (("rf", RandomForestClassifier(50, random_state=0)), ("svc", LinearSVC(dual=False))):
        expected = CLASS_DAYS[classifier.fit(x, patients.classes).predict(new_x)]
        np.testing.assert_array_equal(fitted(method, patients).predict(new).days, expected)
    for method, regressors in (
        ("rf-regression", [RandomForestRegressor(50, random_state=0)]),
        ("svr", [SVR(kernel="linear")]),
        ("rbf-svm", [SVR(C=strength, gamma="auto") for strength in (0.1, 1, 10)]),
    ):
        risk = fitted(method, patients).predict(new).risk
        assert any(np.allclose(-risk, each.fit(x, stats.zscore(patients.days)).predict(new_x)) for each in regressors)


def test_the_ensemble_has_a_hundred_different_members():
    assert len(np.unique(fitted("svc-ensemble", made_up()).fit.weights["coefficients"], axis=0)) == 100


def test_cox_recovers_known_hazards_despite_censoring():
    random, patients = np.random.default_rng(0), made_up(2000, noise=0)
    deaths, last_seen = random.exponential(400 / np.exp(0.7 * patients.values[:, 1])), random.uniform(0, 900, 2000)
    predictor = fitted("cox", replace(patients, days=np.minimum(deaths, last_seen), died=deaths < last_seen))
    np.testing.assert_allclose(predictor.fit.weights["coefficients"], [0, 0.7], atol=0.08)
    curve = predictor.predict(np.array([[np.nan, 0]])).curves[0]
    np.testing.assert_allclose(curve[:60], np.exp(-DAYS[:60] / 400), atol=0.04)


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


def test_metrics_agree_with_their_definitions():
    patients = made_up(censored=0.3)
    days, died, risk = patients.days, patients.died, patients.values[:, 0].round(-1)
    assert metrics.spearman(risk, days) == pytest.approx(stats.spearmanr(risk, days).statistic)
    reference = stats.ecdf(stats.CensoredData.right_censored(days, ~died)).sf.evaluate(DAYS)
    np.testing.assert_allclose(kaplan_meier(days, died), reference)
    pairs = [np.sign(risk[i] - risk[j]) for i in np.flatnonzero(died) for j in np.flatnonzero(days > days[i])]
    assert metrics.concordance(risk, days, died) == pytest.approx((np.mean(pairs) + 1) / 2)

    four = replace(
        patients.rows(np.arange(4)), days=np.array([100.0, 200, 400, 500]), died=np.array([1, 0, 1, 0], bool)
    )
    guess = np.array([110.0, 900, 460, 600])
    scores = dict(zip(metrics.METRICS, metrics.scores(four, guess, -guess, np.full((4, 3), 1 / 3)), strict=True))
    assert [scores[name] for name in ("accuracy", "mse", "gap_short")] == pytest.approx([2 / 3, 1850, 1 / 3 - 1 / 4])


@pytest.mark.parametrize(("plan", "hidden", "clinical"), [("_CNN1", (128,), 0), ("_CNN2", (100, 20), 3)])
def test_a_cnn_gives_in_numpy_what_it_gives_in_torch(plan, hidden, clinical):
    import torch

    from brats_viewer.survival.predictor import Fit
    from brats_viewer.training.survival.methods import cnn

    torch.manual_seed(0)
    network = cnn.Network(getattr(cnn, plan), hidden, 64 if clinical else 32, clinical).eval()
    images, values = torch.randn(2, *[network.side] * 3, CHANNELS), torch.randn(2, clinical)
    scale = Scale(*(np.full(clinical, value) for value in (0, 1, -9, 9)))
    predictor = Predictor(("",) * clinical, scale, Fit("dense", network.weights() | {"days_scale": np.ones(2)}))
    risk = predictor.predict(values.numpy(), images.numpy()).risk
    np.testing.assert_allclose(-risk, network(images, values).detach(), atol=1e-3)


def test_a_cnn_learns_from_images_and_gives_deep_features(monkeypatch):
    from brats_viewer.training.survival.methods import cnn

    monkeypatch.setattr(cnn, "EPOCHS", 3)
    monkeypatch.setattr(cnn, "_LEARNING_RATE", 1e-3)
    patients = made_up(30)
    images = np.zeros((30, 32, 32, 32, CHANNELS), np.float32)
    images[:, 8:24, 8:24, 8:24] = stats.zscore(patients.days).reshape(-1, 1, 1, 1, 1)
    patients = replace(patients, images=images)
    chosen = choose_inputs(Candidates(("noise_0",), "univariate", keep=3, deep=True), patients, 0)
    assert deep_features(chosen.extractor, images[:1]).shape == (1, 120)
    assert all(name.startswith("deep_feature") for name in chosen.names)
    days = fit_predictor("linear", chosen, patients, 0).predict(np.full((30, 3), np.nan), images).days
    assert metrics.spearman(days, patients.days) > 0.8
