"""An evaluation as pictures."""

from io import BytesIO

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from brats_viewer.survival.curves import CLASSES, DAYS
from brats_viewer.training.survival.evaluation import Evaluation
from brats_viewer.training.survival.metrics import reliability
from brats_viewer.training.survival.observed import kaplan_meier
from brats_viewer.training.survival.runs import Comparison
from brats_viewer.training.survival.summary import TITLES

# Okabe and Ito's colours, which a red-green blind reader can tell apart.
_ORANGE, _GREY, _BLUE = _CLASS_COLOURS = ("#d55e00", "#777777", "#0072b2")
_MARKERS = "osD"
_ACROSS = 4


def plot_files(comparisons: list[Comparison]) -> dict[str, bytes]:
    evaluations = [evaluation for comparison in comparisons for evaluation in comparison]
    with rc_context({"font.size": 8, "axes.titlesize": 8, "axes.spines.top": False, "axes.spines.right": False}):
        figures = {"scores.png": _scores(comparisons)}
        for name, draw in (("calibration.png", _calibration), ("survival.png", _curves)):
            across, down = min(len(evaluations), _ACROSS), -(-len(evaluations) // _ACROSS)
            figures[name] = figure = Figure((3.2 * across, 3 * down), layout="constrained")
            for place, each in enumerate(evaluations, 1):
                axes = figure.add_subplot(down, across, place, title=f"{each.recipe.label}\n{each.protocol.title}")
                draw(axes, each)
                axes.legend(frameon=False)
        return {name: _png(figure) for name, figure in figures.items()}


def _scores(comparisons: list[Comparison]) -> Figure:
    heights = [len(comparison) + 2.5 for comparison in comparisons]
    figure = Figure((13, 0.3 * sum(heights) + 0.3), layout="constrained")
    parts = figure.subfigures(len(comparisons), squeeze=False, height_ratios=heights)[:, 0]
    for part, comparison in zip(parts, comparisons, strict=True):
        part.suptitle(f"{comparison[0].protocol.title}: means and 95% intervals; the dashed line is age alone")
        for axes, (metric, title) in zip(part.subplots(1, len(TITLES), sharey=True), TITLES.items(), strict=True):
            axes.axvline(comparison[0].mean(metric), color=_GREY, linestyle="--", linewidth=0.8)
            for row, each in enumerate(comparison):
                mean, _, low, high = each.figure(metric)
                colour = _ORANGE if each.recipe.candidates.first else _BLUE
                axes.plot([low, high], [row, row], "-", [mean], [row], "o", color=colour)
            axes.set_yticks(range(len(comparison)), [each.recipe.label for each in comparison])
            axes.set(title=title, ylim=(len(comparison) - 0.5, -0.5))
            axes.locator_params("x", nbins=4)
    return figure


def _calibration(axes: Axes, each: Evaluation) -> None:
    axes.plot([0, 1], [0, 1], color="#cccccc", linewidth=0.8)
    groups = reliability(each.patients, each.probabilities[0])
    for name, points, colour, marker in zip(CLASSES, groups, _CLASS_COLOURS, _MARKERS, strict=True):
        axes.plot(*points.T, color=colour, marker=marker, markersize=4, label=name)
    axes.set(xlabel="Predicted probability, by fifths", ylabel="Observed share", xlim=(0, 1), ylim=(0, 1))


def _curves(axes: Axes, each: Evaluation) -> None:
    for index, (name, colour) in enumerate(zip(CLASSES, _CLASS_COLOURS, strict=True)):
        if given := each.patients.rows(each.classes[0] == index):
            alive = np.where(given.days.max() + DAYS[1] >= DAYS, kaplan_meier(given.days, given.died), np.nan)
            axes.step(DAYS, alive, where="post", color=colour, label=f"given {name} ({len(given)})")
    axes.set(xlabel="Days", ylabel="Share alive", xlim=(0, 1500), ylim=(0, 1))


def _png(figure: Figure) -> bytes:
    picture = BytesIO()
    figure.savefig(picture, dpi=110)
    return picture.getvalue()
