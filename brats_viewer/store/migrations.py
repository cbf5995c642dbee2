"""What older releases stored, in today's keys. Format 1 is 0.1.0's, and format 2 is 0.2.0's."""

from typing import Any

Json = dict[str, Any]


def migrated_details(stored: Json, version: int) -> Json:
    """`version` is the file's. Details are written whole, so they are always of that format."""
    if version < 2:
        stored = stored | {
            "clinical": stored["clinical"] | {"idh": None, "mgmt": None},
            "remarks": {"comments": "", "findings": "", "findings_basis": "", "key_images": []},
            "drawn_diameters": [],
            "survival_choice": {"model": "default", "hidden": False},
        }
    if version < 3:
        stored = stored | {
            "identity": None,
            "survival_choice": stored["survival_choice"] | {"in_dicom": False},
            # Its hash held 0.2.0's diameters, so it cannot be checked. The journal ties the text to the stored mask.
            "remarks": stored["remarks"]
            | {"impression": "", "impression_basis": "", "values": []}
            | {"findings_basis": "", "findings_release": stored["remarks"]["findings"] and "0.2.0"},
            "known_lesions": [],
            "loose_lines": [pair | {"plane": 2} for pair in stored["drawn_diameters"]],
            "study_number": None,
            "series": {},
            # False was an empty check box, which says nothing.
            "clinical": stored["clinical"] | {"postoperative": stored["clinical"]["postoperative"] or None},
            "sign_off": stored["sign_off"] and stored["sign_off"] | {"numbers": None},
            "sign_off_withdrawn": False,
            "last_signed": None,
        }
    return stored


def migrated_segmentation(stored: Json) -> Json:
    """Outlines are never rewritten, so one file can hold several formats. Those before 3 do not name theirs."""
    if stored.get("format", 2) < 3:
        stored = stored | {
            "probabilities": dict(zip(("whole", "core", "enhancing"), stored["probabilities"], strict=False)),
            "model_sha256": None,
            "model_version": None,
            "doubts": [],
            "other_labels": None,
            "other_notes": [],
            "large_cavity_ml": 0.0,
            "mapping": [],
            "mapping_basis": "",
        }
    return stored
