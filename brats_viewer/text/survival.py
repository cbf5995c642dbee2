"""A survival estimate in the words that the panel, the report and the command line all use."""

import math
from typing import Any

from brats_viewer.survival.choice import DEFAULT_MODEL
from brats_viewer.survival.curves import DAYS, LONG_OVER_DAYS, SHORT_UNDER_DAYS
from brats_viewer.survival.estimate import Withheld
from brats_viewer.survival.model import Model, SurvivalCard, SurvivalEstimate
from brats_viewer.text.words import listed

SURVIVAL_ASSUMES = (
    "Assumes a newly diagnosed, untreated glioblastoma in an adult. "
    "Days count from diagnosis or first surgery, not from today."
)
CLASS_TITLES = {
    "short": f"Short (under {SHORT_UNDER_DAYS} days)",
    "mid": f"Mid ({SHORT_UNDER_DAYS}–{LONG_OVER_DAYS} days)",
    "long": f"Long (over {LONG_OVER_DAYS} days)",
}
_SHOWN = DAYS <= 1100


def median_sentence(estimate: SurvivalEstimate) -> str:
    early, late = estimate.quartile_days
    if estimate.source.predictor.fit.kind == "cox":
        spread = f"half of such patients live {early} to {late} days" if late else "a quarter outlive the follow-up"
        median = f"{estimate.median_days} days" if estimate.median_days else "beyond the follow-up"
        return f"Median {median}; {spread}. The class is where the median falls."
    spread = f"half lived {early} to {late} days" if late else "a quarter outlived the follow-up"
    days = f"{estimate.median_days} days" if estimate.median_days else "over ten years"
    return (
        f"The method gives {days}. The chances and the curve are those of patients whom it gave this class: {spread}."
    )


def percentages(estimate: SurvivalEstimate) -> dict[str, int]:
    """Whole percentages that add up to 100: the largest remainders round up."""
    exact = {name: 100 * probability for name, probability in estimate.probabilities.items()}
    rounded = {name: math.floor(value) for name, value in exact.items()}
    for name in sorted(exact, key=lambda name: rounded[name] - exact[name])[: 100 - sum(rounded.values())]:
        rounded[name] += 1
    return rounded


def driver_sentences(estimate: SurvivalEstimate) -> list[str]:
    sentences = []
    for opening, lengthens, sign in (("Shorter", False, "−"), ("Longer", True, "+")):
        causes = [
            driver.cause + (f" ({sign}{driver.days} days)" if driver.days else "")
            for driver in estimate.drivers
            if driver.lengthens == lengthens
        ]
        if causes:
            sentences.append(f"{opening} than typical, given {listed(causes)}.")
    if sentences or estimate.source.predictor.voxel_mm:
        return sentences
    return ["Nothing that the model weighs sets this patient apart from a typical one."]


def reliability(card: SurvivalCard) -> str:
    validation = card.validation
    where = "A rough guide: at other hospitals"
    if not validation.other_cohorts:
        where = f"Untested at other hospitals. In {'an optimistic ' * validation.optimistic}cross-validation"
    return (
        "{} it named the right class for {:.0%} of patients (age alone: {:.0%}) "
        "and the longer survivor in {:.0%} of pairs (age alone: {:.0%})."
    ).format(where, *validation.accuracy, *validation.concordance)


def origin(card: SurvivalCard) -> str:
    fitted = f"{card.title}, fitted to {card.patients} patients"
    return f"{fitted}: only a demonstration of the method, and not for the PDF." if card.demonstration else f"{fitted}."


def description(card: SurvivalCard) -> str:
    return f"{origin(card)} {reliability(card)}"


def caveats(model: Model) -> list[str]:
    which = [] if model.name == DEFAULT_MODEL else [f"Model “{model.name}”. {origin(model.card)}"]
    return [*which, SURVIVAL_ASSUMES, reliability(model.card)]


def curve_content(estimate: SurvivalEstimate) -> dict[str, Any]:
    """The first three years, beside the training patients' Kaplan–Meier curve."""
    return {
        "days": DAYS[_SHOWN].tolist(),
        "patient": estimate.curve[_SHOWN].round(4).tolist(),
        "cohort": estimate.source.cohort_curve[_SHOWN].round(4).tolist(),
        "cohort_title": f"All {estimate.source.card.patients} patients",
        "bounds": [SHORT_UNDER_DAYS, LONG_OVER_DAYS],
    }


def console_lines(survival: SurvivalEstimate | Withheld) -> list[str]:
    if isinstance(survival, Withheld):
        return [] if survival.hidden else [f"Survival withheld. {survival.reason}"]
    chances = ", ".join(f"{name} {percent}%" for name, percent in percentages(survival).items())
    headline = f"Survival: {CLASS_TITLES[survival.survival_class]}; {chances}."
    return [headline, median_sentence(survival), *driver_sentences(survival), *caveats(survival.source)]


def json_fields(survival: SurvivalEstimate | Withheld) -> dict[str, Any]:
    """Its part of `result.json`."""
    if isinstance(survival, Withheld):
        return {"survival": None, "survival_withheld_reason": survival.reason}
    estimate = {
        "class": survival.survival_class,
        "median_days": survival.median_days,
        "quartile_days": survival.quartile_days,
        "probabilities": survival.probabilities,
        "drivers": driver_sentences(survival),
        "model": survival.model,
        "demonstration": survival.demonstration,
        "assumptions": SURVIVAL_ASSUMES,
        "reliability": reliability(survival.source.card),
    }
    return {"survival": estimate, "survival_withheld_reason": None}


def report_content(survival: SurvivalEstimate | Withheld) -> dict[str, Any]:
    """What the report's template gets. When `hidden` is set, the report does not mention survival at all."""
    if isinstance(survival, Withheld):
        return {"hidden": survival.hidden, "withheld": survival.reason}
    if survival.demonstration:
        reason = "The chosen model only demonstrates a method, on too few patients for its estimate to be reported."
        return report_content(Withheld(reason))
    return {
        "hidden": False,
        "withheld": None,
        "title": CLASS_TITLES[survival.survival_class],
        "median": median_sentence(survival),
        "classes": [(CLASS_TITLES[name], percent) for name, percent in percentages(survival).items()],
        "drivers": driver_sentences(survival),
        "curve": curve_content(survival),
        "caveats": " ".join(caveats(survival.source)),
    }
