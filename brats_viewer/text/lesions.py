"""Lesions and their location in the words that the panel, the report and the command line all use."""

from typing import Any

from brats_viewer.features.atlas.location import Location, Midline
from brats_viewer.features.lesions.findings import SPECK_VOXELS, Findings, Lesion
from brats_viewer.text.words import listed, lower_bound, millilitres

RING_RULE = (
    "RANO diameters: the longest axial line through enhancing tumour and the longest across it, on the slice where "
    "their product is greatest. They span necrosis that the enhancing tumour encloses."
)
BY_READER = "drawn by the reader"
BY_ATLAS = "Location is estimated from an atlas, which mass effect can mislead."
_NUMBERS = ("One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine")


def location_sentence(findings: Findings) -> str:
    """How many lesions there are, where, and whether the midline is crossed. Empty with none."""
    lesions, location = findings.lesions, findings.location
    if not lesions:
        return ""
    count = len(lesions)
    number = f"{_NUMBERS[count - 1] if count <= len(_NUMBERS) else count} lesion{'s' if count > 1 else ''}"
    if findings.orientation_in_doubt:
        return f"{number}. The scans' orientation is in doubt, so no side or lobe is given."
    if location is None:
        return f"{number}. The atlas does not fit this scan, so no location is given."
    assert lesions[0].location is not None
    where = place_phrase(lesions[0].location)
    if count > 1:
        sides = {"bilateral": "on both sides", "midline": "in the midline"}.get(
            location.side, f"on the {location.side}"
        )
        where = f"{sides}; the main one is {where}"
    one = count == 1
    midline = {
        Midline.CLEAR: "It does not cross the midline" if one else "None crosses the midline",
        Midline.REACHES: f"{'It' if one else 'Tumour'} reaches or displaces the midline, without clearly crossing it",
        Midline.CROSSES: f"{'It' if one else 'Tumour'} crosses the midline, by invasion or mass effect",
    }[location.midline]
    return f"{number}, {where}. {midline}."


def place_phrase(location: Location) -> str:
    """Such as 'in the left temporal and parietal lobes, involving or displacing the insula'."""
    lobes, deep = location.lobes, location.deep_structures
    named_lobes = f"{listed(lobes)} lobe{'s' if len(lobes) > 1 or location.side == 'bilateral' else ''}"
    if location.places[0] in lobes:
        main, others = named_lobes, list(deep)
    else:
        main, others = deep[0], [*deep[1:], *([named_lobes] if lobes else [])]
    if location.side in ("left", "right"):
        phrase = f"in the {location.side} {main}"
    else:
        phrase = f"in the {main}{' on both sides' if location.side == 'bilateral' else ', in the midline'}"
    return f"{phrase}, involving or displacing the {listed(others)}" if others else phrase


def place_title(lesion: Lesion) -> str:
    """Such as 'Left temporal'; empty where the atlas does not fit."""
    return f"{lesion.location.side} {lesion.location.places[0]}".capitalize() if lesion.location else ""


def volume_text(lesion: Lesion) -> str:
    return (
        f"{lower_bound(millilitres(lesion.volume_ml), lesion.cut_off)} {'core' if lesion.has_core else 'FLAIR change'}"
    )


def diameters_text(lesion: Lesion) -> str:
    if lesion.diameters:
        return lower_bound(lesion.diameters.text, lesion.cut_off)
    if lesion.enhancing_ml is None:
        return "No contrast"
    return "Thin rim of a cavity" if lesion.enhancing_ml else "No enhancement"


def measurable_text(lesion: Lesion) -> str:
    """With the reason where it is not."""
    if lesion.measurable:
        return "measurable"
    if lesion.enhancing_ml is None:
        return "enhancement cannot be assessed"
    if lesion.diameters is None or not lesion.enhancing_ml:
        return "not measurable"
    if min(lesion.diameters.lengths_mm) < lesion.least_diameter_mm:
        return f"not measurable (under {lesion.least_diameter_mm:g} mm)"
    return "not measurable (one slice)"


def status_text(lesion: Lesion) -> str:
    return f"{measurable_text(lesion)}, {BY_READER}" if lesion.by_reader else measurable_text(lesion)


def specks_sentence(findings: Findings) -> str:
    specks = "1 speck" if findings.specks == 1 else f"{findings.specks} specks"
    return f"Not listed: {specks} of core, {SPECK_VOXELS / 1000} mL or less." if findings.specks else ""


def cut_off_sentence(findings: Findings) -> str:
    """Empty where the scans show all of the tumour."""
    if not findings.cut_off:
        return ""
    ends = "ends" if len(findings.lacking) == 1 else "end"
    return (
        f"The tumour is cut off where the {listed(findings.lacking or ['scans'])} {ends}, "
        "so it may be larger than measured."
    )


def lesion_lines(findings: Findings) -> list[str]:
    lines = []
    for number, lesion in enumerate(findings.lesions, 1):
        size = ", ".join(filter(None, [place_title(lesion), volume_text(lesion)]))
        lines.append(f"{number}. {size}. {diameters_text(lesion)}, {status_text(lesion)}.")
    return [*lines, *filter(None, [specks_sentence(findings)])]


def json_fields(findings: Findings) -> dict[str, Any]:
    """Their part of `result.json`."""
    lesions = [
        {
            "kind": "whole" if lesion.enhancing_ml is None else "core" if lesion.has_core else "oedema",
            "volume_ml": lesion.volume_ml,
            "enhancing_ml": lesion.enhancing_ml,
            "diameters_mm": lesion.diameters and lesion.diameters.lengths_mm,
            "axial_slice": lesion.diameters and lesion.diameters.slice_index + 1,
            "measurable": None if lesion.enhancing_ml is None else lesion.measurable,
            "cut_off": lesion.cut_off,
            "drawn_by_reader": lesion.by_reader,
            "location": _location_json(lesion.location),
        }
        for lesion in findings.lesions
    ]
    location = {"location": _location_json(findings.location), "location_sentence": location_sentence(findings)}
    return {"volumes_at_least": findings.cut_off, "lesions": lesions, "specks": findings.specks, **location}


def _location_json(location: Location | None) -> dict[str, Any] | None:
    names = ("side", "lobes", "deep_structures", "midline")
    return None if location is None else {name: getattr(location, name) for name in names}
