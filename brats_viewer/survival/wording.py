"""A survival estimate in the words that the panel, the report and the command line all use."""

import math
from typing import Any

from brats_viewer.survival.estimate import Withheld
from brats_viewer.survival.model import LONG_OVER_DAYS, SHORT_UNDER_DAYS, SurvivalEstimate, shipped_model

SURVIVAL_ASSUMES = (
    "Assumes a newly diagnosed, untreated glioblastoma in an adult. "
    "Days count from diagnosis or first surgery, not from today."
)
CLASS_TITLES = {
    "short": f"Short (under {SHORT_UNDER_DAYS} days)",
    "mid": f"Mid ({SHORT_UNDER_DAYS}–{LONG_OVER_DAYS} days)",
    "long": f"Long (over {LONG_OVER_DAYS} days)",
}


def median_sentence(estimate: SurvivalEstimate) -> str:
    early, late = estimate.quartile_days
    spread = f"half of such patients live {early} to {late} days" if late else "a quarter live beyond ten years"
    return f"Median {estimate.median_days} days; {spread}. The class is where the median falls."


def percentages(estimate: SurvivalEstimate) -> dict[str, int]:
    """Whole percentages that add up to 100: the largest remainders round up."""
    exact = {name: 100 * probability for name, probability in estimate.probabilities.items()}
    rounded = {name: math.floor(value) for name, value in exact.items()}
    for name in sorted(exact, key=lambda name: rounded[name] - exact[name])[: 100 - sum(rounded.values())]:
        rounded[name] += 1
    return rounded


def survival_reliability() -> str:
    _, validation = shipped_model()
    return (
        f"A rough guide: in cohorts that it was not fitted to, the class was right for "
        f"{validation['model']['accuracy']:.0%} of patients (age alone: {validation['age_alone']['accuracy']:.0%})."
    )


def console_lines(survival: SurvivalEstimate | Withheld) -> list[str]:
    if isinstance(survival, Withheld):
        return [f"Survival withheld. {survival.reason}"]
    chances = ", ".join(f"{name} {percent}%" for name, percent in percentages(survival).items())
    headline = f"Survival: {CLASS_TITLES[survival.survival_class]}; {chances}."
    return [headline, median_sentence(survival), SURVIVAL_ASSUMES, survival_reliability()]


def json_fields(survival: SurvivalEstimate | Withheld) -> dict[str, Any]:
    """Its part of `result.json`."""
    if isinstance(survival, Withheld):
        return {"survival": None, "survival_withheld_reason": survival.reason}
    estimate = {
        "class": survival.survival_class,
        "median_days": survival.median_days,
        "quartile_days": survival.quartile_days,
        "probabilities": survival.probabilities,
        "assumptions": SURVIVAL_ASSUMES,
        "reliability": survival_reliability(),
    }
    return {"survival": estimate, "survival_withheld_reason": None}


def report_content(survival: SurvivalEstimate | Withheld) -> dict[str, Any]:
    """What the report's template gets. When `hidden` is set, the report does not mention survival at all."""
    if isinstance(survival, Withheld):
        return {"hidden": survival.hidden, "withheld": survival.reason}
    return {
        "hidden": False,
        "withheld": None,
        "drivers": [],
        "curve": None,
        "title": CLASS_TITLES[survival.survival_class],
        "median": median_sentence(survival),
        "classes": [(CLASS_TITLES[name], percent) for name, percent in percentages(survival).items()],
        "caveats": f"{SURVIVAL_ASSUMES} {survival_reliability()}",
    }
