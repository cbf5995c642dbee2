"""Names and headers propose a numbering, and the images confirm it.

The thresholds were set on the training pack. Levels are those of `ValueAppearance`.
"""

import re
from collections.abc import Iterator, Mapping
from itertools import chain, permutations
from typing import NamedTuple

from brats_viewer.core.label_schemes import SCHEMES, LabelScheme
from brats_viewer.core.labels import TRACE_ENHANCEMENT_ML, TUMOUR_COMPARTMENTS, Compartment
from brats_viewer.intake.identify.naming import POST_TREATMENT_ID
from brats_viewer.intake.label_maps.appearance import ValueAppearance

Looks = Mapping[int, ValueAppearance]
Labels = Mapping[int, int]
"""The program's label for each of a file's values."""

_SCHEME_IN_NAME = {
    "nnunet": r"nn[-_ ]?u[-_ ]?net",
    "hdglio": r"hd[-_ ]?glio",
    "deepbratumia": r"bratumia",
    "brats2024": POST_TREATMENT_ID,
    "brats2023": r"brats-(gli|ssa)-\d+-0\d\d",
    "brats2021": r"brats(20)?(1[789]|2[01])_|upenn-gbm|ucsf-pdgm",
    "bratsped": r"brats-ped",
    "decathlon": r"^brats_\d{3}\b",
    "brats2015": r"vsd\.brain",
}

_ENHANCES = 0.65
_LEAST_LEAD = 0.15
"""Of the enhancing value over every other."""
_MOST_STRAY_SHARE = 0.15
"""Of a value's voxels that may look like a compartment for which the file has no value."""
_NOTABLE_SHARE, _TRACE_SHARE = 0.05, 0.01
"""A whole tumour under one value has far more oedema than enhancement, so there even a trace counts."""
_OUTER, _OUTER_BESIDE_NECROSIS, _LEAST_EXPOSURE_LEAD = 0.6, 0.45, 0.05
_BRIGHT, _ABNORMAL = 0.5, 0.75
_FLUID_ON_FLAIR = -0.75


class Numbering(NamedTuple):
    """`tagged` says that the header of a file exported here gave it, and the images did not have to."""

    scheme: LabelScheme
    tagged: bool = False


def schemes_named_in(*names: str) -> list[LabelScheme]:
    """Those that the names of a file or patient suggest, the first name's first."""
    return [
        SCHEMES[scheme]
        for name in names
        for scheme, pattern in _SCHEME_IN_NAME.items()
        if re.search(pattern, name, re.IGNORECASE)
    ]


def settle_numbering(looks: Looks, proposed: list[LabelScheme], description: str = "") -> Numbering | None:
    """The scheme that the images agree with, or None when the user has to be asked.

    `proposed` come from `schemes_named_in`, and `description` is the text in the file's header.
    """
    possible = [scheme for scheme in (*proposed, *SCHEMES.values()) if all(map(scheme.covers, looks))]
    for scheme in possible:
        if scheme.tag in description and not _outlived_its_header(scheme.mapping(looks), looks):
            return Numbering(scheme, tagged=True)
    if lies_on_healthy_brain(looks):
        return None
    for scheme in possible:
        if objection(scheme.mapping(looks), looks, proposed=scheme in proposed) is None:
            return Numbering(scheme)
    return None


def objection(labels: Labels, looks: Looks, *, proposed: bool = False) -> str | None:
    """Why the images do not bear `labels` out. They need show less of what a name has `proposed`."""
    values = _by_compartment(labels)
    return next(chain(_contradictions(values, looks, proposed), _doubts(values, looks, proposed)), None)


def better_order(labels: Labels, looks: Looks) -> Labels | None:
    """The same labels on other values, where the images bear that out and not `labels`."""
    if len(labels) > len(Compartment) or not _is_contradicted(labels, looks):
        return None
    orders = (dict(zip(labels, order, strict=True)) for order in permutations(labels.values()))
    return next((order for order in orders if objection(order, looks) is None), None)


def likeliest_labels(looks: Looks) -> Labels:
    """A suggestion for the user: a scheme's reading, or any other, that the images allow. It may be empty."""
    if not 1 < len(looks) <= len(Compartment) or lies_on_healthy_brain(looks):
        return {}
    readings: list[Labels] = [scheme.mapping(looks) for scheme in SCHEMES.values() if all(map(scheme.covers, looks))]
    for compartments in (TUMOUR_COMPARTMENTS, tuple(Compartment)):
        readings += [dict(zip(looks, order, strict=True)) for order in permutations(compartments, len(looks))]
    return next((labels for labels in readings if not _is_contradicted(labels, looks)), {})


def lies_on_healthy_brain(looks: Looks) -> bool:
    """Whether most of it stands out on no sequence. Without a FLAIR, a lesion may well not."""
    lesion = [look for look in looks.values() if look.flair is not None and not _is_fluid(look)]
    levels = [max(level for level in (look.flair, look.t2, look.enhancement) if level is not None) for look in lesion]
    return sum(look.volume_ml * (level - _ABNORMAL) for look, level in zip(lesion, levels, strict=True)) < 0


def lacks_its_enhancement(looks: Looks) -> bool:
    """For a mask without enhancing tumour: whether a part of it plainly enhances all the same."""
    return any(look.enhancing_share > _NOTABLE_SHARE for look in looks.values())


def in_words(look: ValueAppearance | None, alone: bool) -> str:
    """For the user who is asked about a value, which may be `alone` in its file."""
    if look is None:
        return "outside the scans, or covered by other segments"
    words = []
    if look.enhancement is not None and look.enhancement > _ENHANCES:
        words.append("enhances")
    elif look.enhancement is not None:
        words.append("enhances in part" if look.enhancing_share > _NOTABLE_SHARE else "shows no clear enhancement")
    if look.flair is not None and abs(look.flair) > _BRIGHT:
        words.append("bright on FLAIR" if look.flair > 0 else "dark on FLAIR")
    if not alone:
        words.append("lies outermost" if look.exposure > _OUTER_BESIDE_NECROSIS else "lies within the others")
    return ", ".join(words) or "no T1c to judge it by"


def _outlived_its_header(labels: Labels, looks: Looks) -> bool:
    """Scripts that renumber a mask, or make it binary, often keep its header."""
    if list(labels) == [1] and not lies_on_healthy_brain(looks):
        return labels[1] == Compartment.NECROSIS and looks[1].enhancing_share > _TRACE_SHARE
    return better_order(labels, looks) is not None


def _by_compartment(labels: Labels) -> dict[Compartment, list[int]]:
    return {part: [value for value in labels if labels[value] == part] for part in Compartment}


def _is_contradicted(labels: Labels, looks: Looks) -> bool:
    return any(_contradictions(_by_compartment(labels), looks, proposed=True))


def _contradictions(values: dict[Compartment, list[int]], looks: Looks, proposed: bool) -> Iterator[str]:
    yield from _against_enhancement(values, looks, proposed)
    yield from _against_oedema(values, looks)
    for value in values[Compartment.CAVITY]:
        if any((looks[other].flair or 0) < (looks[value].flair or 0) for other in values[Compartment.NECROSIS]):
            yield f"the value {value} is less like fluid than the necrosis is"


def _doubts(values: dict[Compartment, list[int]], looks: Looks, proposed: bool) -> Iterator[str]:
    """What the images cannot tell. Nothing but plain fluid sets a cavity apart from necrosis."""
    necrosis = values[Compartment.NECROSIS]
    if len(looks) == 1 and not (proposed and values[Compartment.OEDEMA]):
        yield "its only value may be one compartment or the whole tumour"
    if len(necrosis) > 1 and not (proposed and values[Compartment.ENHANCING]):
        yield "one of its two inner values may be a cavity, or enhance faintly"
    for value in values[Compartment.CAVITY]:
        if not _is_fluid(looks[value]) and not (proposed and necrosis):
            yield f"the value {value} may be a cavity or necrosis"
    if not proposed and not values[Compartment.CAVITY]:
        for value in necrosis:
            if _is_fluid(looks[value]):
                yield f"the value {value} is as dark as fluid on FLAIR, so it may be a cavity"


def _against_enhancement(values: dict[Compartment, list[int]], looks: Looks, proposed: bool) -> Iterator[str]:
    """The enhancing value enhances, and more than any other. If there is none, nothing does."""
    levels = {value: look.enhancement for value, look in looks.items() if look.enhancement is not None}
    if len(levels) < len(looks):
        yield "there is no T1c to show which value enhances"
        return
    # A speck takes on its surroundings' brightness, so it neither rivals the enhancing value nor stands in for it.
    rivals = [value for value, look in looks.items() if look.volume_ml >= TRACE_ENHANCEMENT_ML]
    if not set(values[Compartment.ENHANCING]) & set(rivals):
        unenhanced = [value for value in looks if value not in values[Compartment.ENHANCING]]
        for value in unenhanced:
            most_share = _TRACE_SHARE if len(looks) == 1 else _MOST_STRAY_SHARE
            if levels[value] > _ENHANCES or looks[value].enhancing_share > most_share:
                yield f"the value {value} holds tissue that enhances"
            leads = [levels[value] - levels[other] for other in unenhanced if other != value]
            if value not in values[Compartment.OEDEMA] and min(leads, default=0) > _LEAST_LEAD:
                yield f"the value {value} may enhance faintly"
    # Among all three compartments the order alone tells, however faint the contrast.
    is_complete = all(values[part] for part in TUMOUR_COMPARTMENTS) and len(rivals) == len(looks)
    for value in values[Compartment.ENHANCING]:
        if levels[value] < _ENHANCES and not (proposed and is_complete):
            yield f"the value {value} does not enhance"
        if any(levels[value] - levels[other] < _LEAST_LEAD for other in rivals if other != value):
            yield f"the value {value} does not enhance more than the others"
        # Without a value for necrosis, a ring is open towards its unlabelled centre and a whole core is not.
        most_share = _MOST_STRAY_SHARE if looks[value].exposure > _OUTER_BESIDE_NECROSIS else _NOTABLE_SHARE
        if not values[Compartment.NECROSIS] and looks[value].unenhanced_share > most_share:
            yield f"a part of the value {value} does not enhance"


def _against_oedema(values: dict[Compartment, list[int]], looks: Looks) -> Iterator[str]:
    """Oedema is bright on FLAIR and lies outermost. Necrosis lies within, as does a cavity that is not plain fluid."""
    inner = values[Compartment.NECROSIS] + [each for each in values[Compartment.CAVITY] if not _is_fluid(looks[each])]
    for value in values[Compartment.OEDEMA]:
        look = looks[value]
        brightness = look.t2 if look.flair is None else look.flair
        if brightness is not None and brightness < _BRIGHT:
            yield f"the value {value} is not bright where oedema would be"
        beside = [looks[other].exposure + _LEAST_EXPOSURE_LEAD for other in inner]
        if look.exposure < max([_OUTER_BESIDE_NECROSIS, *beside] if inner else [_OUTER]):
            yield f"the value {value} does not lie outermost, as oedema would"
    if not values[Compartment.OEDEMA]:
        for value in inner:
            if looks[value].exposure > _OUTER_BESIDE_NECROSIS:
                yield f"the value {value} lies outermost, as oedema would"


def _is_fluid(look: ValueAppearance) -> bool:
    return look.flair is not None and look.flair < _FLUID_ON_FLAIR and (look.t2 is None or look.t2 > 0)
