"""A visit's response in the cohort's table."""

from brats_viewer.core.lesion_edits import Extent
from brats_viewer.response.comparison import Comparison

NO_RESPONSE: dict[str, object] = {"visit": 1} | dict.fromkeys(
    (
        *("days_since_first_visit", "baseline_visit", "response", "response_preliminary", "response_signed"),
        *("response_criteria", "response_mode", "change_from_baseline", "change_from_nadir"),
        *("flair_change_from_baseline", "flair_change_from_nadir", "resection_class", "response_flags"),
        "response_reasons",
    )
)
"""Of a patient with one visit."""


def response_row(comparison: Comparison, index: int, deidentify: bool) -> dict[str, object]:
    """For the visit numbered `index`. With `deidentify` there are no reasons, since they hold dates."""
    compared = comparison.visits[index]
    row = NO_RESPONSE | {
        "visit": index + 1,
        "days_since_first_visit": (compared.visit.date - comparison.visits[0].visit.date).days,
        "baseline_visit": compared.baseline and compared.baseline.index + 1,
        "resection_class": compared.resection and compared.resection.category,
        "response_flags": "; ".join(flag.kind for flag in compared.flags),
    }
    if (response := compared.response) is None:
        return row
    decided = compared.signed or response
    for extent, burden in response.burdens.items():
        prefix = "flair_" if extent is Extent.FLAIR else ""
        row[f"{prefix}change_from_baseline"], row[f"{prefix}change_from_nadir"] = (
            burden.from_baseline,
            burden.from_nadir,
        )
    return row | {
        "response": decided.category,
        "response_preliminary": decided.preliminary,
        "response_signed": compared.signed is not None,
        "response_criteria": comparison.patient.criteria.method,
        "response_mode": response.mode,
        "response_reasons": None if deidentify else " ".join(response.reasons),
    }
