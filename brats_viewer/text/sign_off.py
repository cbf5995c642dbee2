"""What a sign-off covers, in the words that the panel, the report and the files all use."""

from typing import Any

from brats_viewer.case.results import Results
from brats_viewer.case.signed_numbers import SignedLesion, SignedNumbers
from brats_viewer.core.labels import Region

WITHDRAWN = "This case was signed off and has been changed since, so the sign-off no longer holds."
NUMBERS_NOT_KEPT = (
    "The sign-off is from a release that did not keep the signed numbers. It covers the outline and any lines that "
    "the reader drew. The lesions and automatic diameters shown were computed afresh, and are not signed."
)
_ENTRY_TITLES = {"age_years": "age", "postoperative": "post-operative state", "idh": "IDH", "mgmt": "MGMT"}


def entries_added(names: list[str]) -> str:
    """`names` are fields of `Clinical`."""
    return f"Entered after the sign-off, and not covered by it: {_entries(names)}."


def entries_differ(names: list[str]) -> str:
    """`names` are fields of `Clinical`."""
    return (
        f"These results are not signed off, because entries differ from those that were signed: {_entries(names)}. "
        "The stored case keeps its sign-off."
    )


def sign_off_notes(results: Results) -> list[str]:
    """Empty unless a sign-off was withdrawn, or does not cover the numbers that are shown."""
    sign_off = results.snapshot.sign_off
    if sign_off is None:
        return [WITHDRAWN] if results.snapshot.sign_off_withdrawn else []
    if sign_off.numbers is None:
        return [NUMBERS_NOT_KEPT]
    if results.numbers_are_signed:
        return []
    signed, now = sign_off.numbers, results.numbers
    return [
        f"The numbers shown are not all those that were signed with release {signed.release}. "
        + " ".join(_differences(signed, now))
    ]


def numbers_status(results: Results) -> str | None:
    """For programs: how the signed numbers compare with those computed now. None without a sign-off."""
    if (sign_off := results.snapshot.sign_off) is None:
        return None
    if sign_off.numbers is None:
        return "not kept"
    return "same" if results.numbers_are_signed else "different"


def json_fields(results: Results) -> dict[str, Any]:
    """Its part of `result.json`."""
    if (sign_off := results.snapshot.sign_off) is None:
        return {"sign_off": None}
    content = {"reader": sign_off.reader, "time": sign_off.time, "corrected_ml": sign_off.corrected_ml}
    numbers = sign_off.numbers and _numbers_json(sign_off.numbers)
    return {"sign_off": content | {"numbers": numbers, "numbers_status": numbers_status(results)}}


def _entries(names: list[str]) -> str:
    return ", ".join(_ENTRY_TITLES.get(name, name) for name in names)


def _numbers_json(numbers: SignedNumbers) -> dict[str, Any]:
    return {
        "release": numbers.release,
        "model_sha256": numbers.model_sha256,
        "volumes_ml": dict(numbers.volumes_ml),
        "lesions": [
            {
                "id": lesion.id,
                "volume_ml": lesion.volume_ml,
                "diameters_mm": lesion.diameters_mm,
                "measurable": lesion.measurable,
                "flair_diameters_mm": lesion.flair_diameters_mm,
                "target": lesion.target,
            }
            for lesion in numbers.lesions
        ],
    }


def _differences(signed: SignedNumbers, now: SignedNumbers) -> list[str]:
    titles = {region.key: region.title for region in Region}
    volumes = [
        f"{titles.get(key, key)}: signed {_volume(signed.volumes_ml[key])}, now {_volume(now.volumes_ml.get(key))}."
        for key in signed.changed_volumes(now)
    ]
    before, after = ({lesion.id: lesion for lesion in numbers.lesions} for numbers in (signed, now))
    lesions = [
        f"Lesion {number}: signed {_lesion(before.get(number))}, now {_lesion(after.get(number))}."
        for number in before | after
        if before.get(number) != after.get(number)
    ]
    return volumes + lesions


def _volume(volume_ml: float | None) -> str:
    """Unrounded, so that two which differ never read the same."""
    return "withheld" if volume_ml is None else f"{volume_ml:g} mL"


def _lesion(lesion: SignedLesion | None) -> str:
    if lesion is None:
        return "not listed"
    size = "{:.1f} × {:.1f} mm".format(*lesion.diameters_mm) if lesion.diameters_mm else "no diameters"
    facts = [_volume(lesion.volume_ml), "measurable" if lesion.measurable else "not measurable"]
    if lesion.target:
        facts.append("target")
    if lesion.flair_diameters_mm:
        facts.append("{:.1f} × {:.1f} mm on FLAIR".format(*lesion.flair_diameters_mm))
    return f"{size} ({', '.join(facts)})"
