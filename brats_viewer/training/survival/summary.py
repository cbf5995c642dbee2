"""An evaluation as text, JSON and a table."""

import json
import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from brats_viewer.survival.curves import CLASSES, known_days
from brats_viewer.tables.writer import csv_bytes
from brats_viewer.training.survival.evaluation import Evaluation
from brats_viewer.training.survival.fitting import Candidates, SurvivalRecipe
from brats_viewer.training.survival.metrics import GAPS, METRICS, reliability
from brats_viewer.training.survival.papers import Published
from brats_viewer.training.survival.runs import Comparison

FORMAT_VERSION = 1
TITLES = {
    "accuracy": "Accuracy",
    "mse": "MSE",
    "median_se": "Median SE",
    "spearman": "Spearman",
    "concordance": "Concordance",
}
_GAINS = ("accuracy", "concordance")
_LEGEND = (
    "Figures are the mean ± the deviation over folds or cohorts, with the mean's 95% interval beneath.\n"
    "Errors are in days². A gap is a class's mean probability less its observed share."
)
_OPTIMISTIC = "Optimistic: the features were selected on all patients, so these figures will not hold on new ones."

Papers = Mapping[SurvivalRecipe, Published | None]


def summary_text(comparisons: list[Comparison], published: Papers) -> str:
    patients = comparisons[0][0].patients
    recipes = dict.fromkeys(evaluation.recipe for comparison in comparisons for evaluation in comparison)
    lines = [f"{len(patients)} patients, of whom {np.count_nonzero(~patients.died)} were last seen alive."]
    for candidates in dict.fromkeys(recipe.candidates for recipe in recipes):
        labels = ", ".join(recipe.label for recipe in recipes if recipe.candidates == candidates)
        lines.append(f"{labels}: {_inputs_in_words(candidates)}.")
    for comparison in comparisons:
        lines += ["", comparison[0].protocol.title, *_aligned(list(_score_rows(comparison, published)))]
        lines += ["", *_aligned(list(_calibration_rows(comparison)))]
    return "\n".join([*lines, "", _LEGEND, *[_OPTIMISTIC] * any(recipe.candidates.first for recipe in recipes)])


def summary_json(comparisons: list[Comparison], published: Papers) -> bytes:
    patients = comparisons[0][0].patients
    content = {
        "format_version": FORMAT_VERSION,
        "patients": len(patients),
        "deaths": int(patients.died.sum()),
        "results": [_result(each, one[0], published.get(each.recipe)) for one in comparisons for each in one],
    }
    return (json.dumps(_rounded(content), indent=1) + "\n").encode()


def predictions_csv(comparisons: list[Comparison]) -> bytes:
    """What each patient was given while held out, in the first repeat."""
    rows: list[list[object]] = [["protocol", "method", "id", "days", "event", "class", "median_days"]]
    rows[0] += [f"p_{name}" for name in CLASSES]
    for each in (evaluation for comparison in comparisons for evaluation in comparison):
        patients, days = each.patients, each.days[0]
        columns = (
            patients.ids,
            patients.days,
            patients.died.astype(int),
            np.take(CLASSES, each.classes[0]),
            np.array(known_days(days), object),
        )
        table = zip(*(column.tolist() for column in (*columns, *each.probabilities[0].round(4).T)), strict=True)
        rows += [[each.protocol.title, each.recipe.label, *row] for row in table]
    return csv_bytes(rows)


def _inputs_in_words(candidates: Candidates) -> str:
    names = candidates.names
    words = f"{len(names)} features" if len(names) > 8 else ", ".join(names) or "the scans alone"
    words += " and the deep features" * candidates.deep
    if candidates.selection == "none":
        return words
    where = "on all patients first" if candidates.first else "inside each fold"
    return f"up to {candidates.keep} of {words}, by {candidates.selection} selection {where}"


def _score_rows(comparison: Comparison, published: Papers) -> Iterator[list[str]]:
    yield ["", *TITLES.values()]
    for each in comparison:
        figures = {metric: each.figure(metric) for metric in TITLES}
        yield [each.recipe.label, *(f"{_text(m, f.mean)} ± {_text(m, f.deviation)}" for m, f in figures.items())]
        yield ["", *(f"{_text(m, f.low)} to {_text(m, f.high)}" for m, f in figures.items())]
        if each is not comparison[0]:
            gains = {metric: each.figure(metric, less=comparison[0]) for metric in _GAINS}
            texts = {metric: f"{gain.low:+.3f} to {gain.high:+.3f}" for metric, gain in gains.items()}
            yield ["  gain over age", *(texts.get(metric, "") for metric in TITLES)]
        for part, cohort in enumerate(each.protocol.cohorts):
            yield [f"  {cohort}", *(_text(metric, each.by_part[metric][part]) for metric in TITLES)]
        if (paper := published.get(each.recipe)) and not each.protocol.cohorts:
            yield ["  in the paper", *(_text(m, getattr(paper, m)) if m in paper._fields else "" for m in TITLES)]


def _calibration_rows(comparison: Comparison) -> Iterator[list[str]]:
    yield ["Calibration", *(f"Gap, {name}" for name in CLASSES)]
    for each in comparison:
        yield [each.recipe.label, *(f"{f.mean:+.3f} ({f.low:+.2f} to {f.high:+.2f})" for f in map(each.figure, GAPS))]
        for part, cohort in enumerate(each.protocol.cohorts):
            yield [f"  {cohort}", *(f"{each.by_part[gap][part]:+.3f}" for gap in GAPS)]


def _text(metric: str, value: float) -> str:
    return f"{value:.0f}" if metric.endswith("se") else f"{value:.3f}"


def _aligned(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _result(each: Evaluation, baseline: Evaluation, published: Published | None) -> dict[str, Any]:
    candidates, groups = each.recipe.candidates, reliability(each.patients, each.probabilities[0])
    return {
        "protocol": each.protocol.title,
        "method": each.recipe.method,
        "label": each.recipe.label,
        "inputs": _inputs_in_words(candidates),
        "optimistic": candidates.first,
        "scores": {metric: each.figure(metric)._asdict() for metric in METRICS},
        "gain_over_age": {metric: each.figure(metric, less=baseline)._asdict() for metric in _GAINS},
        "cohorts": {
            cohort: {metric: each.by_part[metric][part] for metric in METRICS}
            for part, cohort in enumerate(each.protocol.cohorts)
        },
        "predicted_and_observed": dict(zip(CLASSES, groups.tolist(), strict=True)),
        "published": published and published._asdict(),
    }


def _rounded(content: Any) -> Any:
    """JSON has no NaN."""
    if isinstance(content, dict):
        return {key: _rounded(value) for key, value in content.items()}
    if isinstance(content, list):
        return list(map(_rounded, content))
    if isinstance(content, float):
        return None if math.isnan(content) else round(content, 4)
    return content
