"""Ask the user what a label map's values mean."""

from collections.abc import Mapping
from typing import NamedTuple

from brats_viewer.core.errors import InputError
from brats_viewer.core.geometry.packed import Packed
from brats_viewer.core.label_schemes import SCHEMES, spelled_out
from brats_viewer.intake.label_maps.numbering import in_words, lies_on_healthy_brain
from brats_viewer.intake.label_maps.placed import PlacedMap

ON_HEALTHY_BRAIN = "lies on brain that looks healthy, so it may be mirrored, shifted or made for other scans"
WHOLE_TUMOUR = (
    "A whole tumour under one value says nothing of which part enhances or is necrotic. "
    "If this is one, call it 'tumour' to measure the whole alone, or let the model outline the compartments."
)


class ValueInQuestion(NamedTuple):
    """`name` is the segment's, if any. `suggestion` is a label, `BACKGROUND` to ignore it, or None."""

    value: int
    name: str
    volume_ml: float
    appearance: str
    suggestion: int | None
    voxels: Packed


class AmbiguousLabels(InputError):
    """The user has to say what each of `values` means. `cause` says why, without the command line's remedy."""

    def __init__(self, message: str, cause: str = "", values: tuple[ValueInQuestion, ...] = ()) -> None:
        super().__init__(message)
        self.cause, self.values = cause, values


def question_about(placed: PlacedMap, reason: str, suggestion: Mapping[int, int]) -> AmbiguousLabels:
    """`reason` completes "The labels cannot be told: ...". `suggestion` has a label for some or all of the values."""
    file, looks = placed.file, placed.looks
    cause = f"The labels of {file.name} cannot be told: {reason}."
    if lies_on_healthy_brain(looks):
        cause = f"{file.name} {ON_HEALTHY_BRAIN}."
    elif len(placed.values) == 1 or "whole tumour" in reason:
        cause += f" {WHOLE_TUMOUR}"
    values = values_in_question(placed, suggestion)
    lines = [cause]
    for each in values:
        name = f" '{each.name}'" if each.name else ""
        lines.append(f"  {each.value}{name}: {each.volume_ml:.1f} mL; {each.appearance}")
    example = ",".join(f"{value}=..." for value in placed.values)
    lines.append(
        f"Say what each value is with --labels {example}: enhancing, necrosis, oedema, cavity, tumour or ignore."
    )
    if list(suggestion) == placed.values:
        lines.append(f"The images suggest --labels {spelled_out(suggestion).replace(' ', '')}")
    if schemes := [scheme for scheme in SCHEMES.values() if all(map(scheme.covers, placed.values))]:
        lines += ["Or name its scheme with --labels:", *(f"  {each.name} ({each.description})" for each in schemes)]
    return AmbiguousLabels("\n".join(lines), cause, values)


def values_in_question(placed: PlacedMap, suggestion: Mapping[int, int]) -> tuple[ValueInQuestion, ...]:
    file, looks = placed.file, placed.looks
    return tuple(
        ValueInQuestion(
            value,
            file.segments[value].name if value in file.segments else "",
            placed.volumes_ml[value],
            in_words(looks.get(value), alone=len(looks) == 1),
            suggestion.get(value),
            placed.voxels_of(value),
        )
        for value in placed.values
    )
