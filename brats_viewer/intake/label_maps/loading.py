"""Bring a label map that was made elsewhere onto a study."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from brats_viewer.core.errors import InputError
from brats_viewer.core.geometry.packed import Packed
from brats_viewer.core.label_schemes import LabelScheme
from brats_viewer.core.labels import BACKGROUND, Compartment, Region
from brats_viewer.core.segmentation import UNDIVIDED, Segmentation, Source
from brats_viewer.core.study import Study
from brats_viewer.intake.entries import Entry, file_on_disk
from brats_viewer.intake.formats import EXTENSION, header_file
from brats_viewer.intake.label_maps import numbering
from brats_viewer.intake.label_maps.appearance import appearances
from brats_viewer.intake.label_maps.label_file import LabelFile, read_label_volume
from brats_viewer.intake.label_maps.meanings import Answer, Meaning, parse_labels, says_nothing, segment_meaning
from brats_viewer.intake.label_maps.placed import PlacedMap
from brats_viewer.intake.label_maps.question import (
    ON_HEALTHY_BRAIN,
    AmbiguousLabels,
    question_about,
    values_in_question,
)


def load_label_map(path: Entry | str, study: Study, scheme_name: str | Mapping[int, str] | None = None) -> Segmentation:
    """Align the label map, DICOM segmentation or RTSTRUCT at `path` with `study` by world position; read its values.

    `scheme_name` is what `--labels` takes: a scheme's name, "1=oedema,2=enhancing", or such pairs as a mapping.
    Raises `AmbiguousLabels` when neither it, the segments' names nor the images settle what each value means.
    """
    answer = parse_labels(scheme_name)
    path = Path(path).expanduser() if isinstance(path, str | Path) else path
    file = _read(header_file(path), study)
    placed = PlacedMap(file, study)
    placed.check_reaches_brain()
    proposed = numbering.schemes_named_in(file.name, study.patient_id)

    scheme, is_checked = None, False
    if meanings := _stated_meanings(file, placed.values, answer):
        labels = _labels_of(meanings, placed)
        basis = "as the user gave them" if answer.meanings or answer.others is not None else "by the segments' names"
    elif answer.scheme:
        scheme = answer.scheme
        labels, basis = _by_given_scheme(placed, scheme), f"{scheme.title}, as the user gave it"
    else:
        scheme, tagged = _settled(placed, proposed)
        labels, is_checked = scheme.mapping(placed.values), not tagged
        basis = f"{scheme.title}, {'as its header says' if tagged else 'which the images agree with'}"

    mapping = tuple((value, int(label)) for value, label in sorted(labels.items()))
    is_undivided = UNDIVIDED in labels.values()
    labels = {value: Compartment.OEDEMA if label == UNDIVIDED else label for value, label in labels.items()}
    placed.check_inside([value for value, label in labels.items() if label in Region.WHOLE.labels])
    # Several schemes may read a file alike, so one that only the images chose says nothing about surgery.
    stated = [*proposed, *([scheme] if scheme and not is_checked else [])]
    mask = placed.labelled(labels)
    if scheme and Compartment.NECROSIS not in scheme.meanings:
        basis += "; it leaves necrosis unlabelled, so the core and whole tumour lack it"
    doubts = (
        ()
        if is_checked
        else _doubts(mask, study, only_place=is_undivided or bool(scheme and scheme.tag in file.description))
    )
    return Segmentation(
        Source.FILE,
        path.name,
        Packed.of(mask),
        notes=tuple(placed.notes),
        doubts=doubts,
        path=file_on_disk(path).resolve(),
        post_treatment=Compartment.CAVITY in labels.values() or any(each.post_treatment for each in stated),
        mapping=mapping,
        mapping_basis=basis if labels else "",
    )


def question_for_review(path: Entry, study: Study, mapping: Mapping[int, int]) -> AmbiguousLabels:
    """The question about the file at `path`, for a user who wants to change the `mapping` that it was read with."""
    cause = f"This is how {path.name} was read. Using it again replaces the outline and any correction."
    return AmbiguousLabels(cause, cause, values_in_question(PlacedMap(_read(path, study), study), mapping))


def _read(path: Entry, study: Study) -> LabelFile:
    if path.is_file() and not EXTENSION.search(path.name):
        from brats_viewer.intake.label_maps.dicom_file import read_dicom_labels

        return read_dicom_labels(path, study)
    return read_label_volume(path)


def _stated_meanings(file: LabelFile, values: list[int], answer: Answer) -> dict[int, Meaning | None]:
    """By the user's word, or else the segment's name; None where neither is clear. Empty if a scheme is to decide."""
    segments = {value: file.segments[value] for value in values if value in file.segments}
    named = {value: segment_meaning(*segments[value]) if value in segments else None for value in values}
    if answer.meanings or answer.others is not None:
        return {
            value: answer.meanings.get(value, answer.others if named[value] is None else named[value])
            for value in values
        }
    if None not in named.values():
        return named
    is_unnamed = all(says_nothing(f"{each.name} {each.code_meaning}") for each in segments.values())
    return {} if answer.scheme or is_unnamed else named


def _labels_of(meanings: Mapping[int, Meaning | None], placed: PlacedMap) -> dict[int, int]:
    """What the core has beyond the enhancing tumour is necrosis, and what the whole has beyond the core is oedema."""
    stated = set(meanings.values())
    labels = {value: meaning for value, meaning in meanings.items() if isinstance(meaning, int)}
    has_enhancing = Compartment.ENHANCING in stated
    for value, meaning in meanings.items():
        if meaning is Region.CORE and has_enhancing:
            labels[value] = Compartment.NECROSIS
        if meaning is Region.WHOLE and has_enhancing and stated & {Region.CORE, Compartment.NECROSIS}:
            labels[value] = Compartment.OEDEMA
        if meaning is Region.WHOLE and stated <= {Region.WHOLE, Compartment.CAVITY, BACKGROUND}:
            labels[value] = UNDIVIDED

    if unclear := [str(value) for value, meaning in meanings.items() if meaning is None]:
        raise question_about(placed, f"nothing says clearly what it means by {', '.join(unclear)}", labels)
    if undivided := [value for value in meanings if value not in labels]:
        region = "tumour core" if meanings[undivided[0]] is Region.CORE else "whole tumour"
        cause = f"its value {undivided[0]} is the {region}, with nothing to divide it into its compartments"
        raise question_about(placed, cause, labels)
    if set(labels.values()) == {BACKGROUND}:
        raise InputError(f"Every value of {placed.file.name} is ignored, so there is nothing to measure.")
    return labels


def _by_given_scheme(placed: PlacedMap, scheme: LabelScheme) -> dict[int, int]:
    if foreign := [value for value in placed.values if not scheme.covers(value)]:
        raise InputError(f"{placed.file.name} holds the label {foreign[0]}, which is not in {scheme.description}.")
    return scheme.mapping(placed.values)


def _settled(placed: PlacedMap, proposed: list[LabelScheme]) -> numbering.Numbering:
    looks = placed.looks
    is_all_seen = list(looks) == placed.values
    if is_all_seen and (settled := numbering.settle_numbering(looks, proposed, placed.file.description)):
        return settled
    cause = "the images confirm none of the known numberings"
    likeliest = numbering.likeliest_labels(looks)
    named = next((scheme for scheme in proposed if all(map(scheme.covers, placed.values))), None)
    if len(placed.values) == 1:
        cause = "its only value may be one compartment or the whole tumour"
    elif named and (reason := numbering.objection(named.mapping(looks), looks, proposed=True)):
        cause = f"the name suggests {named.title}, but {reason}"
    elif likeliest and (reason := numbering.objection(likeliest, looks)):
        cause = reason
    raise question_about(placed, cause, likeliest)


def _doubts(mask: np.ndarray, study: Study, only_place: bool) -> tuple[str, ...]:
    """Where the images speak against what a name, a header or the user said.

    `only_place` leaves the compartments unchecked: an undivided mask has none, and one exported here may hold blood.
    """
    looks = appearances(mask, study)
    looks.pop(Compartment.CAVITY, None)
    if numbering.lies_on_healthy_brain(looks):
        return (f"the label map {ON_HEALTHY_BRAIN}",)
    if only_place:
        return ()
    if order := numbering.better_order({label: label for label in looks}, looks):
        words = {label: Compartment(label).region.key for label in order}
        swaps = [f"its {words[label]} looks like {words[other]}" for label, other in order.items() if label != other]
        return (f"as the label map was read, {' and '.join(swaps)}",)
    if Compartment.ENHANCING not in looks and numbering.lacks_its_enhancement(looks):
        return (
            "part of it is bright on the T1c, but the label map has no value for enhancing tumour, "
            "so its 0 mL is not a finding",
        )
    return ()
