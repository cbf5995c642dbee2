"""What an operation left: residual volumes, the extent of resection, and the class of RANO resect."""

from dataclasses import dataclass

from brats_viewer.core.labels import TumourVolumes

LATEST_DAYS = 3
"""RANO resect wants an MRI within 72 hours, before the margin begins to enhance."""
EARLY_DAYS = 14
"""Up to here the volumes are still given, without a class."""

TITLES = {
    "1": "supramaximal resection",
    "2A": "complete resection",
    "2B": "near total resection",
    "3A": "subtotal resection",
    "3B": "partial resection",
    "4": "biopsy",
}
_MOST_NON_ENHANCING_ML, _NEAR_TOTAL_ML, _SUBTOTAL_ML = 5.0, 1.0, 5.0


@dataclass(frozen=True)
class Resection:
    """`category` is a key of `TITLES`, or None where it is withheld. `removed` is a share of the enhancing tumour."""

    category: str | None
    enhancing_ml: float
    non_enhancing_ml: float | None
    removed: float | None
    reasons: tuple[str, ...]


def resect_class(enhancing_ml: float, non_enhancing_ml: float | None) -> str | None:
    """By the residual volumes. None where it turns on the non-enhancing one, and that is not known."""
    if enhancing_ml > _SUBTOTAL_ML:
        return "3B"
    if enhancing_ml > _NEAR_TOTAL_ML:
        return "3A"
    if enhancing_ml > 0:
        return "2B"
    if non_enhancing_ml is None:
        return None
    return "1" if non_enhancing_ml <= _MOST_NON_ENHANCING_ML else "2A"


def assess_resection(
    after: TumourVolumes, before: TumourVolumes | None, days: int | None, biopsy: bool = False
) -> Resection | None:
    """From the volumes `after` and `before` an operation `days` earlier, which is None if it was not entered.

    None for a scan without contrast.
    """
    if after.enhancing_ml is None:
        return None
    non_enhancing_ml = None if after.whole_ml is None else round(after.whole_ml - after.enhancing_ml, 3)
    category, removed, reasons = resect_class(after.enhancing_ml, non_enhancing_ml), None, []
    if category is None:
        reasons.append("Without a T2 or FLAIR, class 1 cannot be told from 2A.")
    if before is None or before.at_least or before.enhancing_ml is None:
        reasons.append(
            "There is no whole scan with contrast from before the operation, so the extent of resection is unknown."
        )
    elif before.enhancing_ml:
        removed = max(1 - after.enhancing_ml / before.enhancing_ml, 0.0)
    else:
        category = None
        reasons.append("The tumour did not enhance before the operation. RANO resect is for enhancing glioblastoma.")
    if biopsy or removed == 0:
        category = "4"
        reasons.append("The operation was a biopsy." if biopsy else "The enhancing tumour is no smaller than before.")
    if days is None:
        reasons.append("The date of the operation was not entered. The class holds only for an MRI within 72 hours.")
    elif days > LATEST_DAYS and not biopsy:
        category = None
        reasons.append(f"The MRI is {days} days after the operation. RANO resect needs one within 72 hours.")
    if after.at_least:
        category = removed = None
        reasons.append("The scans cut the tumour off, so more of it may remain.")
    reasons.append("Blood can pass for enhancing tumour, and oedema counts as non-enhancing tumour: check the outline.")
    return Resection(category, after.enhancing_ml, non_enhancing_ml, removed, tuple(reasons))
