"""Lesions and their location in the words that the panel, the report and the command line all use."""

from typing import Any

from brats_viewer.core.geometry.orientation import Plane
from brats_viewer.core.lesion_edits import Extent
from brats_viewer.features.atlas.location import Location, Midline
from brats_viewer.features.lesions.findings import SPECK_VOXELS, Findings, Lesion
from brats_viewer.features.lesions.rano import Form, Size
from brats_viewer.text.words import capitalised, listed, lower_bound, millilitres

RANO_RULE = (
    "Diameters by RANO 2.0: the longest line through the lesion and the longest across it, in the plane that shows it "
    "largest. A thick ring is measured across its necrosis; of a thin rim only a nodule counts."
)
BY_READER = "drawn by the reader"
BY_ATLAS = "Location is estimated from an atlas, which mass effect can mislead."
_FORMS = {Form.RING: "across a thick ring", Form.NODULE: "nodule in a rim"}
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
    where = place_phrase(lesions[0].location or location)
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


def title(lesion: Lesion) -> str:
    """The reader's name for it, or else its place."""
    return lesion.name or place_title(lesion)


def volume_text(lesion: Lesion) -> str:
    if not lesion.outlined:
        return "not outlined"
    if lesion.has_core and lesion.leading_extent is Extent.ENHANCING:
        return f"{lower_bound(millilitres(lesion.volume_ml), lesion.cut_off)} core"
    return f"{lower_bound(millilitres(lesion.flair_ml or lesion.volume_ml), lesion.flair_cut_off)} in all"


def diameters_text(lesion: Lesion, extent: Extent | None = None) -> str:
    """Of the leading extent, unless one is given."""
    extent = extent or lesion.leading_extent
    if size := lesion.size_of(extent):
        return lower_bound(size.diameters.text, lesion.flair_cut_off if extent is Extent.FLAIR else lesion.cut_off)
    if lesion.is_rim:
        return "Thin rim"
    return "Not assessed" if lesion.enhancing_ml is None else "No enhancement"


def measurable_text(size: Size | None) -> str:
    """With the reason where it is not."""
    if size is None:
        return "not measurable"
    if size.measurable:
        return "measurable"
    if size.form is Form.THIN_RIM:
        return "not measurable (thin rim)"
    return f"not measurable ({'one slice' if size.is_large_enough else f'under {size.least_diameter_mm:g} mm'})"


def status_text(lesion: Lesion) -> str:
    """What its leading diameters are of, and whether they count."""
    size = lesion.leading
    parts = ["on FLAIR" if lesion.leading_extent is Extent.FLAIR else "", _FORMS.get(size.form, "") if size else ""]
    if size is None and lesion.is_rim:
        return "not measurable (thin rim)"
    parts.append("measurable, target" if lesion.target else measurable_text(size))
    if size and size.by_reader:
        parts.append(BY_READER)
    return ", ".join(filter(None, parts))


def other_extent_text(lesion: Lesion) -> str:
    """The diameters that do not lead; empty where there are none."""
    if lesion.leading_extent is Extent.FLAIR:
        size, text = lesion.enhancing, f"enhancement {diameters_text(lesion, Extent.ENHANCING)}"
    elif lesion.within:
        return f"within the FLAIR change of lesion {lesion.within}"
    else:
        size, text = lesion.flair, f"{diameters_text(lesion, Extent.FLAIR)} on FLAIR"
    if size is None:
        return ""
    return f"{text}, {BY_READER}" if size.by_reader else text


def details_text(lesion: Lesion) -> str:
    return "; ".join(filter(None, [volume_text(lesion), other_extent_text(lesion)]))


def targets_sentence(findings: Findings) -> str:
    """Empty without lesions."""
    sums = []
    for extent in Extent:
        targets = [lesion for lesion in findings.targets if lesion.leading_extent is extent]
        if targets:
            cut_off = any(each.flair_cut_off if extent is Extent.FLAIR else each.cut_off for each in targets)
            amount = lower_bound(f"{findings.sum_of_products_mm2(extent):.0f} mm²", cut_off)
            which = f"lesion{'s' if len(targets) > 1 else ''} {listed([str(lesion.id) for lesion in targets])}"
            sums.append(f"{amount}{' on FLAIR' if extent is Extent.FLAIR else ''} ({which})")
    if not sums:
        return "There is no target lesion by RANO 2.0." if findings.lesions else ""
    whose = "the reader's" if findings.targets_by_reader else "the proposed"
    return f"Sum of products of {whose} targets, by RANO 2.0: {listed(sums)}."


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
    for lesion in findings.lesions:
        facts = [
            title(lesion),
            *map(capitalised, [f"{diameters_text(lesion)}, {status_text(lesion)}", details_text(lesion)]),
        ]
        lines.append(f"{lesion.id}. {'. '.join(filter(None, facts))}.")
    return [*lines, *filter(None, [targets_sentence(findings), specks_sentence(findings)])]


def json_fields(findings: Findings) -> dict[str, Any]:
    """Their part of `result.json`."""
    lesions = list(map(_lesion_json, findings.lesions))
    targets = {
        "criteria": "RANO 2.0",
        "lesions": [lesion.id for lesion in findings.targets],
        "chosen_by_reader": findings.targets_by_reader,
        "sum_of_products_mm2": findings.sum_of_products_mm2(Extent.ENHANCING),
        "flair_sum_of_products_mm2": findings.sum_of_products_mm2(Extent.FLAIR),
    }
    location = {"location": _location_json(findings.location), "location_sentence": location_sentence(findings)}
    return {
        "volumes_at_least": findings.cut_off,
        "lesions": lesions,
        "targets": targets,
        "specks": findings.specks,
        **location,
    }


def _lesion_json(lesion: Lesion) -> dict[str, Any]:
    kind = "whole" if lesion.enhancing_ml is None else "core" if lesion.has_core else "oedema"
    pair = lesion.diameters
    return {
        "id": lesion.id,
        "name": lesion.name,
        "kind": kind if lesion.outlined else "lines",
        "volume_ml": lesion.volume_ml if lesion.outlined else None,
        "enhancing_ml": lesion.enhancing_ml if lesion.outlined else None,
        "flair_ml": lesion.flair_ml,
        "leading": lesion.leading_extent.value,
        "target": lesion.target,
        **_size_json(lesion.enhancing, ""),
        "measurable": None if lesion.enhancing_ml is None else lesion.measurable,
        "measured_as": lesion.enhancing and lesion.enhancing.form.value,
        "axial_slice": pair.slice_index + 1 if pair and pair.plane is Plane.AXIAL else None,
        **_size_json(lesion.flair, "flair_"),
        "within": lesion.within,
        "cut_off": lesion.cut_off,
        "flair_cut_off": lesion.flair_cut_off,
        "location": _location_json(lesion.location),
    }


def _size_json(size: Size | None, prefix: str) -> dict[str, Any]:
    fields = {
        "diameters_mm": size and size.diameters.lengths_mm,
        "plane": size and size.diameters.plane.title.lower(),
        "slice": size and size.diameters.slice_index + 1,
        "measurable": bool(size and size.measurable),
        "drawn_by_reader": bool(size and size.by_reader),
    }
    return {prefix + key: value for key, value in fields.items()}


def _location_json(location: Location | None) -> dict[str, Any] | None:
    names = ("side", "lobes", "deep_structures", "midline")
    return None if location is None else {name: getattr(location, name) for name in names}
