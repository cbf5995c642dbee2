"""A patient's row in the cohort's table."""

import math

from brats_viewer.case.results import Results
from brats_viewer.core.segmentation import Source
from brats_viewer.export.tables import result_content
from brats_viewer.text import results as results_text
from brats_viewer.text import sign_off as sign_off_text


def result_row(results: Results) -> dict[str, object]:
    """The same columns for every patient, with the values of `result.json`."""
    snapshot, content = results.snapshot, result_content(results)
    patient, survival = content["patient"], content["survival"] or {}
    unchanged = "automatic" if snapshot.segmentation.source is Source.MODEL else "label map"
    diameters = (lesion["diameters_mm"] for lesion in content["lesions"] if lesion["diameters_mm"])
    (long_mm, across_mm), location = max(diameters, key=math.prod, default=(None, None)), content["location"] or {}
    return {
        "mask": "corrected" if results.corrections.total_ml else unchanged,
        "mask_origin": snapshot.segmentation.name,
        "model_sha256": snapshot.segmentation.model_sha256,
        "check_closely": bool(snapshot.segmentation.doubts),
        "corrected_ml": results.corrections.total_ml,
        "signed_off": snapshot.sign_off and (snapshot.sign_off.time or "yes"),
        "signed_numbers": sign_off_text.numbers_status(results),
        "sign_off_note": " ".join([*snapshot.notes, *sign_off_text.sign_off_notes(results)]),
        "mask_sha256": content["mask"]["sha256"],
        "patient_id": patient["id"],
        "study_date": content["study_date"],
        "age": patient["age_years"],
        **{key: patient[key] for key in ("sex", "resection", "postoperative", "diagnosis", "idh", "mgmt")},
        **{f"{region}_ml": volume for region, volume in content["volumes_ml"].items()},
        "lesions": len(content["lesions"]),
        "measurable_lesions": sum(lesion["measurable"] for lesion in content["lesions"]),
        "long_diameter_mm": long_mm,
        "perpendicular_diameter_mm": across_mm,
        "side": location.get("side"),
        **{key: "; ".join(location.get(key, ())) for key in ("lobes", "deep_structures")},
        "midline": location.get("midline"),
        "survival_model": survival.get("model"),
        "survival_demonstration": survival.get("demonstration"),
        "survival_class": survival.get("class"),
        "survival_median_days": survival.get("median_days"),
        **{f"p_{name}": survival.get("probabilities", {}).get(name) for name in ("short", "mid", "long")},
        "survival_withheld_reason": content["survival_withheld_reason"],
        "warnings": " ".join(filter(None, [results_text.empty_finding(results), *content["warnings"]])),
        "synthetic": snapshot.study.synthetic,
        **results.features,
    }
