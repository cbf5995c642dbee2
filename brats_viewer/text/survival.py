"""A survival estimate in the words that the panel, the report and the command line all use."""

import math
from typing import Any

from brats_viewer.survival.choice import DEFAULT_MODEL
from brats_viewer.survival.curves import DAYS, LONG_OVER_DAYS, MONTH_DAYS, SHORT_UNDER_DAYS, days_until
from brats_viewer.survival.estimate import Withheld
from brats_viewer.survival.model import Model, SurvivalCard, SurvivalEstimate
from brats_viewer.text.words import listed

SURVIVAL_ASSUMES = (
    "The model is for adults with a newly diagnosed glioblastoma, scanned before surgery. "
    "Time counts from diagnosis or first surgery, not from today."
)
NOT_SIGNED = "A statistical estimate, not a finding. The reader’s signature does not cover this section."
_SHORT_MONTHS, _LONG_MONTHS = (round(days / MONTH_DAYS) for days in (SHORT_UNDER_DAYS, LONG_OVER_DAYS))
CLASS_TITLES = {
    "short": f"Short (under {_SHORT_MONTHS} months)",
    "mid": f"Mid ({_SHORT_MONTHS}–{_LONG_MONTHS} months)",
    "long": f"Long (over {_LONG_MONTHS} months)",
}
_SHOWN = DAYS <= 1100


def premise(estimate: SurvivalEstimate) -> str:
    """What the estimate rests on. It opens the sentence that `headline` ends."""
    return "For a newly diagnosed glioblastoma" if estimate.diagnosed else "If this is a newly diagnosed glioblastoma"


def headline(estimate: SurvivalEstimate) -> str:
    """The chances of being alive, such as '55% alive at 12 months, 20% at 24 months'."""
    known = [(_chance(chance), months) for months, chance in estimate.alive.items() if chance is not None]
    if not known:
        return "The model’s patients were followed for under a year"
    (first, months), *later = known
    return ", ".join([f"{first} alive at {months} months", *(f"{chance} at {then} months" for chance, then in later)])


def class_sentence(estimate: SurvivalEstimate) -> str:
    percent = percentages(estimate)[estimate.survival_class]
    named = f"{CLASS_TITLES[estimate.survival_class].lower()}, at {percent}%"
    if percent > 50:
        return f"The most probable class is {named}."
    return f"No class is more likely than not; the most probable is {named}."


def median_sentence(estimate: SurvivalEstimate) -> str:
    """A method without a curve of its own gives a bare figure, which is in the files and may lie in another class."""
    early, late = estimate.quartile_days
    if early is None:
        spread = "most such patients outlive the follow-up"
    elif late is None:
        spread = f"a quarter of such patients die within {_months(early)}, and a quarter outlive the follow-up"
    else:
        spread = f"a quarter of such patients die within {_months(early)}, and a quarter live over {_months(late)}"
    [median] = days_until(estimate.curve[None], 0.5)
    sentence = f"Median {'beyond the follow-up' if math.isnan(median) else 'about ' + _months(median)}; {spread}."
    if estimate.source.predictor.fit.kind == "cox":
        return sentence
    return f"{sentence} These figures are of the patients whom the method rated as it rates this one."


def _chance(probability: float) -> str:
    """No cohort is large enough for 0% or 100%."""
    if probability < 0.01:
        return "under 1%"
    return "over 99%" if probability > 0.99 else f"{probability:.0%}"


def _months(days: float) -> str:
    months = max(round(days / MONTH_DAYS), 1)
    return "1 month" if months == 1 else f"{months} months"


def percentages(estimate: SurvivalEstimate) -> dict[str, int]:
    """Whole percentages that add up to 100: the largest remainders round up."""
    exact = {name: 100 * probability for name, probability in estimate.probabilities.items()}
    rounded = {name: math.floor(value) for name, value in exact.items()}
    for name in sorted(exact, key=lambda name: rounded[name] - exact[name])[: 100 - sum(rounded.values())]:
        rounded[name] += 1
    return rounded


def driver_sentences(estimate: SurvivalEstimate) -> list[str]:
    """They speak of what moves the estimate, and not of where it ends, so that they cannot contradict the class."""
    sentences = []
    for opening, lengthens in (("Lowered", False), ("Raised", True)):
        causes = [
            driver.cause + (f" (about {_months(driver.days)})" if driver.days else "")
            for driver in estimate.drivers
            if driver.lengthens == lengthens
        ]
        if causes:
            sentences.append(f"{opening} by {listed(causes)}.")
    if not sentences and not estimate.source.predictor.voxel_mm:
        sentences.append("No single finding moves the estimate much.")
    return sentences + untested_sentences(estimate)


def untested_sentences(estimate: SurvivalEstimate) -> list[str]:
    if not estimate.untested:
        return []
    return [
        f"The effect of {listed(estimate.untested)} is held back: it was much larger in the one cohort that showed it, "
        "and could not be tested in another."
    ]


def reliability(card: SurvivalCard) -> str:
    validation = card.validation
    where = "A rough guide: at other hospitals"
    if not validation.other_cohorts:
        where = f"Untested at other hospitals. In {'an optimistic ' * validation.optimistic}cross-validation"
    named = ["the longer survivor in {:.0%} of pairs (age alone: {:.0%})".format(*validation.concordance)]
    if validation.accuracy:
        named.insert(0, "the right class for {:.0%} of patients (age alone: {:.0%})".format(*validation.accuracy))
    return f"{where} {'it' if card.method == 'cox' else 'the method'} named {listed(named)}."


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
        "ticks": [(months * MONTH_DAYS, str(months)) for months in (0, 12, 24)] + [(36 * MONTH_DAYS, "36 months")],
    }


def console_lines(survival: SurvivalEstimate | Withheld) -> list[str]:
    if isinstance(survival, Withheld):
        return [] if survival.hidden else [f"Survival withheld. {survival.reason}"]
    chances = ", ".join(f"{name} {percent}%" for name, percent in percentages(survival).items())
    return [
        f"Survival: {_opening(survival)}",
        f"{class_sentence(survival)} ({chances.capitalize()}.)",
        median_sentence(survival),
        *driver_sentences(survival),
        *caveats(survival.source),
    ]


def _opening(estimate: SurvivalEstimate) -> str:
    return f"{premise(estimate)}: {headline(estimate)}."


def json_fields(survival: SurvivalEstimate | Withheld) -> dict[str, Any]:
    """Its part of `result.json`."""
    if isinstance(survival, Withheld):
        return {"survival": None, "survival_withheld_reason": survival.reason}
    estimate = {
        "premise": premise(survival),
        **{f"p_alive_{months}_months": chance for months, chance in survival.alive.items()},
        "class": survival.survival_class,
        "class_probability": survival.class_probability,
        "median_days": survival.median_days,
        "quartile_days": survival.quartile_days,
        "probabilities": survival.probabilities,
        "summary": f"{_opening(survival)} {class_sentence(survival)}",
        "drivers": driver_sentences(survival),
        "model": survival.model,
        "demonstration": survival.demonstration,
        "assumptions": SURVIVAL_ASSUMES,
        "reliability": reliability(survival.source.card),
    }
    return {"survival": estimate, "survival_withheld_reason": None}


def report_content(survival: SurvivalEstimate | Withheld) -> dict[str, Any]:
    """What the report's template gets. When `hidden` is set, the report does not mention survival at all.

    The section follows the findings and the signature, and reads: `not_signed`, then either `withheld` or `title`,
    `median`, `classes`, `curve`, `drivers` and `caveats`.
    """
    if isinstance(survival, Withheld):
        return {"hidden": survival.hidden, "withheld": survival.reason, "not_signed": NOT_SIGNED}
    if survival.demonstration:
        reason = "The chosen model only demonstrates a method, on too few patients for its estimate to be reported."
        return report_content(Withheld(reason))
    return {
        "hidden": False,
        "withheld": None,
        "not_signed": NOT_SIGNED,
        "title": _opening(survival),
        "median": f"{class_sentence(survival)} {median_sentence(survival)}",
        "classes": [(CLASS_TITLES[name], percent) for name, percent in percentages(survival).items()],
        "drivers": driver_sentences(survival),
        "curve": curve_content(survival),
        "caveats": " ".join(caveats(survival.source)),
    }
