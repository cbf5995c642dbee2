"""A patient's rows in the cohort's two tables."""

import math
from typing import Any

from brats_viewer.case.results import Results
from brats_viewer.core.lesion_edits import Regrouping
from brats_viewer.core.segmentation import Source
from brats_viewer.export.tables import result_content
from brats_viewer.text import lesions as lesion_text
from brats_viewer.text import results as results_text
from brats_viewer.text import sign_off as sign_off_text


def result_row(results: Results) -> dict[str, object]:
    """The same columns for every patient, with the values of `result.json`."""
    snapshot, content = results.snapshot, result_content(results)
    patient, survival = content["patient"], content["survival"] or {}
    unchanged = "automatic" if snapshot.segmentation.source is Source.MODEL else "label map"
    lesions, targets, location = content["lesions"], content["targets"], content["location"] or {}
    measurable = sum(bool(lesion["measurable"]) for lesion in lesions)
    long_mm, across_mm = _largest(lesions, "diameters_mm")
    flair_long_mm, flair_across_mm = _largest(lesions, "flair_diameters_mm")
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
        "volumes_at_least": content["volumes_at_least"],
        "lesions": len(content["lesions"]),
        "measurable_lesions": None if results.volumes.enhancing_ml is None else measurable,
        "long_diameter_mm": long_mm,
        "perpendicular_diameter_mm": across_mm,
        "flair_long_diameter_mm": flair_long_mm,
        "flair_perpendicular_diameter_mm": flair_across_mm,
        "diameters_by_reader": any(lesion.by_reader for lesion in results.findings.lesions),
        "lesions_regrouped_by_reader": snapshot.lesion_edits.regrouping != Regrouping(),
        "targets": len(targets["lesions"]),
        "targets_by_reader": targets["chosen_by_reader"],
        **{key: targets[key] for key in ("sum_of_products_mm2", "flair_sum_of_products_mm2")},
        "side": location.get("side"),
        **{key: "; ".join(location.get(key, ())) for key in ("lobes", "deep_structures")},
        "midline": location.get("midline"),
        "survival_model": survival.get("model"),
        "survival_demonstration": survival.get("demonstration"),
        "survival_premise": survival.get("premise"),
        **{name: survival.get(name) for name in ("p_alive_12_months", "p_alive_24_months")},
        "survival_class": survival.get("class"),
        "survival_class_probability": survival.get("class_probability"),
        "survival_median_days": survival.get("median_days"),
        **{f"p_{name}": survival.get("probabilities", {}).get(name) for name in ("short", "mid", "long")},
        "survival_withheld_reason": content["survival_withheld_reason"],
        "warnings": " ".join(filter(None, [results_text.empty_finding(results), *content["warnings"]])),
        "synthetic": snapshot.study.synthetic,
        **results.features,
    }


def lesion_rows(results: Results) -> list[dict[str, object]]:
    """A row for each lesion, with the values of `result.json`."""
    return list(map(_lesion_row, lesion_text.json_fields(results.findings)["lesions"]))


def _lesion_row(lesion: dict[str, Any]) -> dict[str, object]:
    row = {"lesion": lesion["id"]}
    for key, value in lesion.items():
        if key.endswith("diameters_mm"):
            prefix = key.removesuffix("diameters_mm")
            row[f"{prefix}long_diameter_mm"], row[f"{prefix}perpendicular_diameter_mm"] = value or (None, None)
        elif key not in ("id", "location", "axial_slice"):
            row[key] = value
    location = lesion["location"] or {}
    return row | {"side": location.get("side"), "lobes": "; ".join(location.get("lobes", ()))}


def _largest(lesions: list[dict[str, Any]], key: str) -> tuple[float | None, ...]:
    return max(filter(None, (lesion[key] for lesion in lesions)), key=math.prod, default=(None, None))
